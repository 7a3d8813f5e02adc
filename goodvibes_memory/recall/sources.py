"""Gather entries from the project, from other projects and from the user's own store, and filter them."""

from __future__ import annotations

import os
import re
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.dates import is_iso, iso_date
from goodvibes_memory.store.entries import is_live, strings
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import home, is_within, named_root
from goodvibes_memory.store.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.kinds import Kind

GLOBAL = "global"
STORE = "store"  # the field that labels an entry from elsewhere


class Borrowed(dict):  # type: ignore[type-arg]
    """An entry from another store. The class says so, since a stored field of any name could be a user's own."""


def gather(
    store: Store, *, kinds: Iterable[Kind] = KINDS, also: Iterable[str] = (), superseded: bool = False
) -> list[Entry]:
    entries = [entry for entry in store.read_all(kinds) if superseded or is_live(entry)]
    own_keys = {entry["key"] for entry in entries if entry["kind"] == "preference" and is_live(entry)}
    others = {named_root(path): path for path in also}
    for root, label in {**others, home(): GLOBAL}.items():
        other = Store(root, warn=store.warn)
        if root in others and not other.exists():
            raise StoreError(f"{label} has no .goodvibes/memory. Name the other project's top folder.")
        for entry in other.read_all(kinds) if root != store.root and other.exists() else ():
            is_overridden = label == GLOBAL and entry["kind"] == "preference" and entry["key"] in own_keys
            if superseded or (is_live(entry) and not is_overridden):
                entries.append(Borrowed({**entry, STORE: label}))
    return entries


def origin(entry: Entry) -> str:
    """Which other store an entry is from; empty for the project's own."""
    return str(entry[STORE]) if isinstance(entry, Borrowed) else ""


def day(entry: Entry) -> str:
    date = entry.get("date")
    return date if isinstance(date, str) and is_iso(date) else ""


def newest_first(entries: list[Entry]) -> list[Entry]:
    """Within a day, later in the file is newer."""
    return sorted(reversed(entries), key=day, reverse=True)


def first_day(since: str) -> str:
    """The date that `7d`, `2w`, `36h` or a date itself stands for."""
    if span := re.fullmatch(r"(\d{1,5}) ?([hdwmy])", since.strip().lower()):
        hours = int(span[1]) * {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}[span[2]]
        return time.strftime("%Y-%m-%d", time.gmtime(max(0, time.time() - hours * 3600)))
    if re.fullmatch(r"\d{4}-\d\d-\d\d", date := iso_date(since)):
        return date
    raise StoreError(f"Cannot tell when {since!r} is. Write a span such as 7d or 2w, or a date as YYYY-MM-DD.")


def texts(value: Any) -> list[str]:
    """All the words in a JSON value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return [text for item in value for text in texts(item)] if isinstance(value, list) else [str(value)]


def project_path(path: str, root: str) -> str:
    """A path as entries write it. A relative one starts from the working directory if it exists there."""
    full = os.path.realpath(path)
    if is_within(full, root) and (os.path.isabs(path) or os.path.exists(full) or path.startswith("..")):
        path = os.path.relpath(full, root)
    return _tidy(path)


def closeness(entry: Entry, path: str) -> int:
    """3 if the entry lists this file, 2 for a glob that fits it, 1 for a folder around it or a file inside it."""
    best = 0
    for named in map(_tidy, strings(entry, "files")):
        if named == path:
            return 3
        if path.startswith(named + "/") or named.startswith(path + "/") or "." in (named, path):
            best = max(best, 1)
        elif is_glob(named) and _fits(path, named):
            best = 2
    return best


def mentions(entry: Entry, path: str) -> bool:
    pattern = rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)"
    return any(path in text and re.search(pattern, text) for text in texts(list(entry.values())))


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def _fits(path: str, glob: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(path, glob) or fnmatchcase(path, glob.replace("**/", ""))


def _tidy(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./").rstrip("/")
