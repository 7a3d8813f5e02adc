"""Gather the entries of every store that applies, each knowing where it is from."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import is_iso
from goodvibes_memory.store.entries import fix_of, is_live, phrases_of, recorded_error, strings
from goodvibes_memory.store.files import LocalStore, Store
from goodvibes_memory.store.jsontext import dump, load
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.location import has_store, home, named_root, other_worktrees, relative, stores_above
from goodvibes_memory.store.state import DAY, LOCAL
from goodvibes_memory.store.undo import Version, logged

GLOBAL = "global"
WORKTREE = "worktree"


class Found(Entry):
    """An entry with its origin. That is kept in attributes, since a field of any name could be a user's own."""

    label = ""  # of its store; empty for the project's own. It is shown as the field "store"
    root = ""  # of its store
    base = ""  # the folder that its `files` start from
    is_in_conflict = False  # its key has another live value

    def store(self) -> Store:
        return (LocalStore if self.label == LOCAL else Store)(self.root)


Pair = tuple[Found, Found]  # an entry, and the live one that it stands for: itself, or its last successor


def is_lesson(entry: Entry) -> bool:
    return bool(fix_of(entry)) and "fix_did_not_help" not in entry


def is_unexplained(entry: Entry) -> bool:
    """Six red runs are often just debugging, so an automatic entry is no hint until somebody gives it a fix."""
    return bool(recorded_error(entry)) and not fix_of(entry)


def gather(store: Store, also: Sequence[str] = ()) -> list[Found]:
    """Every entry, superseded or not. The nearest store's come first."""
    if not store.is_shared:
        return found_in(store, store.read_all())
    entries = []
    for source, label in _sources(store, also):
        entries += found_in(source, source.read_all(), label, store.root)
    if lessons := _worktree_lessons(store, entries):
        entries = [entry for entry in entries if entry.label or entry["id"] not in lessons]
    return [*lessons.values(), *entries]


def found_in(source: Store, entries: list[Entry], label: str = "", project: str = "") -> list[Found]:
    found = list(map(Found, entries))
    values = defaultdict(set)
    for entry in _live_preferences(found):
        values[entry["key"]].add(repr(entry.get("value")))
    for entry in _live_preferences(found):
        entry.is_in_conflict = len(values[entry["key"]]) > 1
    for entry in found:
        entry.label, entry.root = label, source.root
        entry.base = project if label == GLOBAL else source.root  # the user's own are about any project
        if label:
            entry["store"] = label
    return found


def current(entries: list[Found], also: Sequence[str] = ()) -> list[Pair]:
    """Newest first. A preference hides the other values of its key in the stores further away."""
    by_id = {entry["id"]: entry for entry in reversed(entries)}
    nearest = {entry["key"]: entry for entry in reversed(_live_preferences(entries))}
    pairs = []
    for entry in newest_first(entries):
        live = entry if is_live(entry) else _last_successor(entry, by_id)
        if live and (live["kind"] != "preference" or not _hides(nearest[live["key"]], live, also)):
            pairs.append((entry, live))
    return pairs


def _last_successor(entry: Found, by_id: dict[str, Found]) -> Found | None:
    for _ in range(100):  # a merge can make a circle
        entry = by_id.get(str(entry.get("superseded_by")), entry)
        if is_live(entry):
            return entry
    return None


def _hides(nearest: Found, other: Found, also: Sequence[str]) -> bool:
    return other.label not in (nearest.label, *also) and nearest.get("value") != other.get("value")


def live_entries(store: Store, also: Sequence[str] = ()) -> list[Found]:
    return [entry for entry, live in current(gather(store, also), also) if entry is live]


def newest_first(entries: list[Found]) -> list[Found]:
    """Within a day, later in the file is newer."""
    return sorted(reversed(entries), key=day, reverse=True)


def day(entry: Entry) -> str:
    date = str(entry.get("date"))
    return date if is_iso(date) else ""


def packed(root: str, field: str) -> list[str]:
    """For the hook's index: a line for each entry that has files, holds or errors. Tabs part its JSON from those."""
    rows = []
    for entry, live in current(gather(Store(root))):
        triggers = strings(entry, field)
        if field == "files":  # those of a superseded entry lead to its successor
            is_indexed = bool(triggers)
            triggers.insert(0, entry.base)
        elif field == "holds":
            is_indexed = entry is live and bool(triggers)
        else:
            is_indexed = entry is live and entry["kind"] == "failure"
            triggers = phrases_of(entry)
        if is_indexed and not is_unexplained(live):
            rows.append(
                "\t".join(map(inert, [dump([live.label, live.root, live.base, live.is_in_conflict, live]), *triggers]))
            )
    return rows


def unpacked(text: str) -> Found:
    *origin, fields = load(text)
    entry = Found(fields)
    entry.label, entry.root, entry.base, entry.is_in_conflict = origin
    return entry


def _live_preferences(entries: list[Found]) -> list[Found]:
    return [entry for entry in entries if entry["kind"] == "preference" and is_live(entry)]


def _sources(store: Store, also: Sequence[str]) -> list[tuple[Store, str]]:
    """Each with its label: the project's store and those above it, the other projects named, and the user's own."""
    found: list[tuple[Store, str]] = []
    for root in (store.root, *stores_above(store.root)):
        found.append((LocalStore(root, store.tell), LOCAL))
        found.append((Store(root, store.tell), "" if root == store.root else relative(root, store.root)))
    for path in also:
        if not has_store(named_root(path)):
            raise StoreError(f"{path} has no .goodvibes/memory. Name the other project's top folder.")
        found.append((Store(named_root(path), store.tell), path))
    return [*found, (Store(home(), store.tell), GLOBAL)]


def _worktree_lessons(store: Store, entries: list[Found]) -> dict[str, Found]:
    """By id, the lessons that the clone's other worktrees have written within a week, and still have."""
    others = other_worktrees(store.root)
    if not others:
        return {}
    lessons: dict[str, Found] = {}
    own = {entry["id"]: entry for entry in entries if not entry.label}
    for version in logged(store, since=time.time() - 7 * DAY):
        entry = {name: value for name, value in version.entry.items() if name not in ("pinned", "holds")}
        # To tag a lesson that came through git is not to write it.
        if version.why == "lost" and fix_of(entry) not in ("", fix_of(version.other)):
            lessons.pop(entry["id"], None)
            if version.root in others and version.entry != own.get(entry["id"]) and _still_has(version):
                (lessons[entry["id"]],) = found_in(store, [entry], f"{WORKTREE} {os.path.basename(version.root)}")
    return lessons


def _still_has(version: Version) -> bool:
    """Whether the worktree that wrote it does. The search starts at the end, where most new entries are."""
    try:
        return Store(version.root).data(FAILURE).rfind(version.text.encode(errors="replace")) >= 0
    except StoreError:
        return False
