"""`check --fix`: finish a conflict that git's index holds, rewrite loose forms, and follow renames."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from goodvibes_memory.commands.history import file_at
from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.by_file import is_gone, plain_part
from goodvibes_memory.store import Entry
from goodvibes_memory.store.entries import read_fields, renamed, stored_key, strings
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import Document, as_typed, comments, decode, dump, uncommented, without_last_commas
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.layout import array_in
from goodvibes_memory.store.merge import Merge
from goodvibes_memory.store.writing import editing, locked


def repair(store: Store, kind: Kind) -> Iterator[str]:
    """Yields what was done. Raises StoreError, with the file untouched, where only a person can decide."""
    old = store.data(kind)
    if not old:
        return
    merged = _finished_merge(store, kind, old)
    new = _rewritten(kind, Document(merged, store.name(kind)))
    if new != old:
        backup = f"backups/{time.time_ns()}-{kind.filename}"
        with locked(store):
            store.state.write(old, backup)
            if not store.replace(kind, old, new):
                raise StoreError("it changed meanwhile. Run this again.")
        done = "rewrote its loose forms" if merged == old else "merged both sides; `git add` it to go on"
        yield f"{done}. Its backup is {store.state.path(backup)}"
    with editing(store, kind) as drafts:
        for entry in drafts[kind].entries:
            for named in strings(entry, "files"):
                if moved := _new_name(named, store.root):
                    entry["files"][entry["files"].index(named)] = moved
                    yield f"{named} is now {moved}"


def is_plain(document: Document) -> bool:
    is_distinct = len(set(map(as_typed, document.values))) == len(document.values)
    is_json = without_last_commas(uncommented(document.text)) == document.text
    is_utf8 = json.detect_encoding(document.data) == "utf-8"
    return is_distinct and is_json and is_utf8 and not document.wrapper


def in_strict_form(kind: Kind, stored: Any) -> Any:
    """Where today's shape says less, as with a time of day, the original stays beside it."""
    if not isinstance(stored, dict):
        return stored
    strict = {stored_key(name): value for name, value in read_fields(kind, stored).items()}
    for name, value in renamed(kind, stored).items():
        if name in ("date", "status") and strict.get(name, value) != value:
            strict.setdefault(f"original_{name}", value)
    return strict


def _finished_merge(store: Store, kind: Kind, data: bytes) -> bytes:
    stages = [file_at(store, kind, f":{stage}") for stage in (1, 2, 3)]
    # Without markers, git may have left just our side, as it does with a file that it takes for binary.
    if not (all(stages[1:]) and (b"<<<<<<<" in data or data == stages[1])):
        return data
    sides = list(map(Document, stages))
    merge = Merge(kind, *sides)
    if merge.conflicts:
        raise StoreError(f"both sides changed {', '.join(merge.conflicts[:5])}. Settle it by hand.")
    unmarked = re.sub(r"(?m)^[<=>|]{7}.*", "", decode(data, ""))
    if _lines(unmarked) - _lines("\n".join(side.text for side in sides)):
        raise StoreError("somebody has typed in it since git stopped. Settle it by hand.")
    return sides[1].encode(merge.ways[0])


def _lines(text: str) -> set[str]:
    return {line.strip(" \t\r,") for line in ["", *text.split("\n")]}


def _rewritten(kind: Kind, document: Document) -> bytes:
    """Plain UTF-8 JSON in today's shape. What has no place there goes to a `comments` field."""
    values = [in_strict_form(kind, value) for value in document.values]
    distinct: dict[str, Entry] = dict(zip(map(as_typed, values), values, strict=True))
    distinct.pop("null", None)
    is_strict = is_plain(document) and list(distinct) == list(map(as_typed, document.values))
    if is_strict or not document.is_utf:
        return document.data
    array = array_in(document)
    left = comments(f"{array.opening}\n{array.closing}")
    if document.wrapper:
        left += [f"{key}: {dump(value)}" for key, value in document.top.items() if key != document.wrapper]
    for key, slot in zip(list(map(as_typed, values)), array.slots, strict=True):
        left += comments("\n".join(slot))
        if left and key.startswith("{"):
            distinct[key]["comments"] = [*filter(None, [distinct[key].get("comments")]), *left]
            left = []
    if left:
        raise StoreError("it has a comment, and no entry to hold it.")
    return Document(b"").encode(dump(list(distinct.values()), "  ") + "\n")


def _new_name(named: str, root: str) -> str:
    """What a missing path is called now; empty if git does not know. A glob moves with its folder."""
    start = path = plain_part(named)
    for _ in range(10):  # it may have moved several times
        if not is_gone(path, root):
            return named.replace(start, path, 1) if path not in (start, "") else ""
        last = git(root, "log", "-1", "--format=%H", "--", f":(literal){path}")
        path = _moved(path, root, "HEAD") or _moved(path, root, f"{last}^!")
    return ""


def _moved(path: str, root: str, change: str) -> str:
    """Where one change took a file, or most of the files that it took from a folder."""
    words = git(root, "diff", "-z", "--name-status", "--relative", "-M", "--diff-filter=R", change, "--").split("\0")
    places: Counter[str] = Counter()
    for old, new in zip(words[1::3], words[2::3], strict=False):
        rest = old.removeprefix(path)
        if f"{old}/".startswith(f"{path}/") and new.endswith(rest):
            places[new.removesuffix(rest)] += 1
    return max(places, key=places.__getitem__, default="")
