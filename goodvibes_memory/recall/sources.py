"""Gather entries from every store that applies, and tell where they are from, when, and about which files."""

import os
import re
import time
from collections.abc import Callable, Sequence

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.worktrees import worktree_lessons
from goodvibes_memory.store.dates import is_iso, iso_date, today
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, content, is_live, strings
from goodvibes_memory.store.kinds import FAILURE, KINDS, Kind
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.location import home, is_within, named_root, stores_above
from goodvibes_memory.store.paths import fits, is_glob, is_inside, tidy
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any

GLOBAL = "global"
LOCAL = "local"
STORE = "store"  # the field that labels an entry from elsewhere
_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}


class Source:
    """A store that is read, as seen from the project."""

    def __init__(self, store: Store, label: str = "", way_down: str = "") -> None:
        self.store = store
        self.label = label  # empty for the project's own
        self.way_down = way_down  # from a store above, the path to the project
        self.root = "" if store.root == home() else store.root  # where its entries' paths start

    def read(self, kinds: Sequence[Kind] = KINDS) -> list[Entry]:
        return self.store.read_all(kinds)

    def failures(self, is_worth_parsing: Callable[[str], bool]) -> list[Any]:
        """As they are stored, unless a look at the file's text rules them all out."""
        data, name = self.store.data(FAILURE), self.store.name(FAILURE)
        return Document(data, name).values if is_worth_parsing(Decoded(data, name).text) else []

    def holding(self, entry: Entry) -> Entry:
        """The entry, knowing where it is from. Most of the project's own have no need to."""
        if not self.label and "files" not in entry and "suggestion" not in entry:
            return entry
        held = _Held(entry)
        held.source = self
        if self.label:
            held[STORE] = self.label
        return held


class _Worktree(Source):
    """Of another worktree, only the lessons that were written there are read."""

    def __init__(self, other: str, lessons: list[Entry], root: str) -> None:
        super().__init__(Store(other), f"worktree {os.path.basename(other)}")
        self.lessons = lessons
        self.root = root

    def read(self, kinds: Sequence[Kind] = KINDS) -> list[Entry]:
        return self.lessons if FAILURE in kinds else []

    def failures(self, is_worth_parsing: Callable[[str], bool]) -> list[Any]:
        return [{**content(lesson), "id": lesson["id"]} for lesson in self.lessons]


class _Held(dict):  # type: ignore[type-arg]
    """The source is an attribute, since a stored field of any name could be a user's own."""

    source: Source


def sources(store: Store, also: Sequence[str] = ()) -> list[Source]:
    """Nearest first: the project's store and those above it, the other projects named, and the user's own."""
    if store.is_local:
        return [Source(store)]
    found = []
    for root in (store.root, *stores_above(store.root)):
        way_down = "" if root == store.root else os.path.relpath(store.root, root)
        local = LocalStore(root, warn=store.warn)
        if local.exists():
            found.append(Source(local, LOCAL, way_down))
        if way_down:
            way_up = os.path.relpath(root, store.root).replace(os.sep, "/")
            found.append(Source(Store(root, warn=store.warn), way_up, way_down))
        else:
            found += [*_worktrees(store), Source(store)]
    for path, label in [*((path, path) for path in also), (home(), GLOBAL)]:
        other = Store(path if label == GLOBAL else named_root(path), warn=store.warn)
        if not other.exists() and label != GLOBAL:
            raise StoreError(f"{path} has no .goodvibes/memory. Name the other project's top folder.")
        if other.exists() and all(other.root != source.store.root for source in found):
            found.append(Source(other, label))
    return found


def _worktrees(store: Store) -> list[Source]:
    """They come before the project's own, where one of their lessons may stand with an earlier fix or none."""
    lessons: dict[str, list[Entry]] = {}
    for root, lesson in worktree_lessons(store):
        lessons.setdefault(root, []).append(lesson)
    return [_Worktree(root, found, store.root) for root, found in lessons.items()]


def gather(
    store: Store,
    *,
    kinds: Sequence[Kind] = KINDS,
    also: Sequence[str] = (),
    superseded: bool = False,
    overridden: bool = False,
) -> list[Entry]:
    """`overridden` keeps the preferences whose key a nearer store has too."""
    entries: list[Entry] = []
    settled: set[str] = set()  # the keys of preferences that a nearer store has
    updated: set[str] = set()  # the ids of lessons from other worktrees
    for source in sources(store, also):
        found = source.read(kinds)
        if isinstance(source, _Worktree):
            updated.update(entry["id"] for entry in found)
        elif updated and not source.label:
            found = [entry for entry in found if entry["id"] not in updated]
        if not superseded:
            found = list(filter(is_live, found))
        if not overridden and source.label not in also:
            found = [entry for entry in found if entry["kind"] != "preference" or entry["key"] not in settled]
            settled.update(entry["key"] for entry in found if entry["kind"] == "preference" and is_live(entry))
        entries += map(source.holding, found)
    return entries


def origin(entry: Entry) -> str:
    """Which other store an entry is from; empty for the project's own."""
    return entry.source.label if isinstance(entry, _Held) else ""


def is_distant(entry: Entry) -> bool:
    """Whether an entry is from a store that is not this project's."""
    return isinstance(entry, _Held) and origin(entry) not in ("", LOCAL) and not isinstance(entry.source, _Worktree)


def root_of(entry: Entry) -> str:
    """The folder that an entry's paths start from. The user's own entries are about any project, and have none."""
    return entry.source.root if isinstance(entry, _Held) else ""


def day(entry: Entry) -> str:
    """A date in the future is a slip, and counts as today's."""
    date = str(entry.get("date"))
    return min(date, today()) if is_iso(date) else ""


def newest_first(entries: list[Entry]) -> list[Entry]:
    """Within a day, later in the file is newer."""
    days = {date: day({"date": date}) for date in {str(entry.get("date")) for entry in entries}}
    return sorted(reversed(entries), key=lambda entry: days[str(entry.get("date"))], reverse=True)


def first_day(since: str) -> str:
    """The date that `7d`, `2w`, `36h` or a date itself stands for. Like an entry's date, it is in UTC."""
    if span := re.fullmatch(r"(\d{1,5}) ?([hdwmy])", since.strip().lower()):
        hours = int(span[1]) * _HOURS[span[2]]
        return _utc_day(max(0, time.time() - hours * 3600))
    date = iso_date(since)
    try:
        midnight = time.strptime(date, "%Y-%m-%d")
    except ValueError:
        advice = "Write a span such as 7d or 2w, or a date as YYYY-MM-DD."
        raise StoreError(f"Cannot tell when {since!r} is. {advice}") from None
    if date == time.strftime("%Y-%m-%d"):  # east of UTC, this morning's entries bear yesterday's date
        return _utc_day(time.mktime(midnight))
    return date


def _utc_day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def texts(value: Any) -> list[str]:
    """All the words in a JSON value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in texts(item)]
    return [str(value)]


def project_path(path: str, root: str) -> str:
    """A path as entries write it. A relative one starts from the working directory if it exists there."""
    full = os.path.realpath(path)
    starts_here = os.path.isabs(path) or os.path.exists(full) or path.startswith("..")
    if starts_here and is_within(full, root):
        path = os.path.relpath(full, root)
    return tidy(path)


def closeness(entry: Entry, path: str) -> int:
    """3 if the entry lists this file, 2 for a glob that fits it, 1 for a folder around it or a file inside it."""
    path = _as_its_store_has_it(path, entry)
    best = 0
    for named in map(tidy, strings(entry, "files")):
        if named == path:
            return 3
        if is_inside(path, named) or is_inside(named, path):
            best = max(best, 1)
        elif is_glob(named) and fits(path, named):
            best = 2
    return best


def mentions(entry: Entry, path: str) -> bool:
    path = _as_its_store_has_it(path, entry)
    pattern = rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)"
    return any(path in text and re.search(pattern, text) for text in texts(list(entry.values())))


def _as_its_store_has_it(path: str, entry: Entry) -> str:
    if isinstance(entry, _Held) and entry.source.way_down:
        return tidy(os.path.normpath(f"{entry.source.way_down}/{path}"))
    return path
