"""Gather the entries of every store that applies, each knowing where it is from."""

import os
import time
from collections.abc import Sequence

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import is_iso, utc_day
from goodvibes_memory.store.entries import fix_of, is_live
from goodvibes_memory.store.files import LocalStore, Store
from goodvibes_memory.store.jsontext import as_typed
from goodvibes_memory.store.kinds import FAILURE, KINDS, Kind
from goodvibes_memory.store.location import home, named_root, other_worktrees, relative, stores_above
from goodvibes_memory.store.state import DAY, LOCAL
from goodvibes_memory.store.undo import logged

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


def gather(store: Store, kinds: Sequence[Kind] = KINDS, also: Sequence[str] = ()) -> list[Found]:
    """Every entry, superseded or not. The nearest store's come first."""
    lessons = _worktree_lessons(store) if FAILURE in kinds else {}
    entries = list(lessons.values())
    for source, label in _sources(store, also):
        own = found_in(source, source.read_all(kinds), label, store.root)
        entries += [entry for entry in own if label or entry["id"] not in lessons]
    return entries


def found_in(source: Store, entries: list[Entry], label: str = "", project: str = "") -> list[Found]:
    found = list(map(Found, entries))
    values: dict[str, set[str]] = {}
    preferences = [entry for entry in found if entry["kind"] == "preference" and is_live(entry)]
    for entry in preferences:
        values.setdefault(entry["key"], set()).add(as_typed(entry.get("value")))
    for entry in preferences:
        entry.is_in_conflict = len(values[entry["key"]]) > 1
    for entry in found:
        entry.label, entry.root = label, source.root
        entry.base = project if label == GLOBAL else source.root  # the user's own are about any project
        if label:
            entry["store"] = label
    return found


def current(entries: list[Found], also: Sequence[str] = ()) -> list[tuple[Found, Found]]:
    """Each entry, newest first, with the live one that it stands for: itself, or its last successor.

    A preference hides those of its key in the stores further away.
    """
    by_id = {entry["id"]: entry for entry in reversed(entries)}
    nearest = {entry["key"]: entry for entry in reversed(entries) if entry["kind"] == "preference" and is_live(entry)}
    pairs = []
    for entry in newest_first(entries):
        live = _last_successor(entry, by_id)
        if live and (live.label in also or not _is_hidden(live, nearest)):
            pairs.append((entry, live))
    return pairs


def live_entries(store: Store, kinds: Sequence[Kind] = KINDS, also: Sequence[str] = ()) -> list[Found]:
    return [entry for entry, live in current(gather(store, kinds, also), also) if entry is live]


def newest_first(entries: list[Found]) -> list[Found]:
    """Within a day, later in the file is newer."""
    days = {date: day(date) for date in {str(entry.get("date")) for entry in entries}}
    return sorted(reversed(entries), key=lambda entry: days[str(entry.get("date"))], reverse=True)


def day(date: object) -> str:
    """A date in the future is a slip, and counts as today's."""
    return min(str(date), utc_day()) if is_iso(str(date)) else ""


def _last_successor(entry: Found | None, by_id: dict[str, Found]) -> Found | None:
    for _ in range(100):  # a merge can make a circle
        if not entry or is_live(entry):
            return entry
        entry = by_id.get(str(entry.get("superseded_by")))
    return None


def _is_hidden(entry: Found, nearest: dict[str, Found]) -> bool:
    if entry["kind"] != "preference":
        return False
    nearer = nearest[entry["key"]]
    # One value can have another moment in each store, and all of those must come.
    return nearer.label != entry.label and nearer.get("value") != entry.get("value")


def _sources(store: Store, also: Sequence[str]) -> list[tuple[Store, str]]:
    """Each with its label: the project's store and those above it, the other projects named, and the user's own."""
    if not store.is_shared:
        return [(store, "")]
    found: list[tuple[Store, str]] = []
    for root in (store.root, *stores_above(store.root)):
        found.append((LocalStore(root, store.tell), LOCAL))
        found.append((Store(root, store.tell), "" if root == store.root else relative(root, store.root)))
    for path in also:
        found.append((Store(named_root(path), store.tell), path))
        if not found[-1][0].exists():
            raise StoreError(f"{path} has no .goodvibes/memory. Name the other project's top folder.")
    return [*found, (Store(home(), store.tell), GLOBAL)]


def _worktree_lessons(store: Store) -> dict[str, Found]:
    """By id, the lessons that the clone's other worktrees have written within a week, and still have."""
    others = other_worktrees(store.root) if store.is_shared else []
    lessons: dict[str, Found] = {}
    for version in logged(store, since=time.time() - 7 * DAY) if others else ():
        entry = {name: value for name, value in version.entry.items() if name not in ("pinned", "holds")}
        # To tag a lesson that came through git is not to write it.
        if version.why != "lost" or fix_of(entry) in ("", fix_of(version.other)):
            continue
        lessons.pop(entry["id"], None)
        if (
            version.root in others
            and _has_text(Store(version.root), version.text)
            and not _has_text(store, version.text)
        ):
            label = f"{WORKTREE} {os.path.basename(version.root)}"
            (lessons[entry["id"]],) = found_in(store, [entry], label)
    return lessons


def _has_text(store: Store, text: str) -> bool:
    try:
        return text.encode("utf-8", "replace") in store.data(FAILURE)
    except StoreError:
        return False
