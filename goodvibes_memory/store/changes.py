"""The deliberate writes: add, supersede, edit, resolve and remove."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import Entry, content, fix_of, is_live
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import FAILURE, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.store import Store, find

T = TypeVar("T")


class Added:
    def __init__(self, entry: Entry, *, is_new: bool, superseded: list[Entry], others: list[Entry]) -> None:
        self.entry = entry
        self.is_new = is_new
        self.superseded = superseded
        self.others = others  # the rest of the file's live entries


def add(store: Store, kind: Kind, fields: Entry, *, supersedes: str | None = None) -> Added:
    return add_all(store, kind, [fields], supersedes=supersedes)[0]


def add_all(store: Store, kind: Kind, batch: list[Entry], *, supersedes: str | None = None) -> list[Added]:
    """Add entries in one write: all of them, or none."""
    if not all(isinstance(fields, dict) for fields in batch):
        raise InvalidEntryError(f"A {kind.name} must be an object with fields. Nothing was written.")
    if supersedes is not None and len(batch) != 1:
        raise StoreError("Only one entry can supersede another. Add them one at a time.")
    with store.locked():
        old = None if supersedes is None else find(store.read_all(), supersedes)
        added = store.update(kind, lambda draft: [_add(draft, fields, old) for fields in batch])
        # In this order, a crash in between leaves two live entries rather than none.
        if old and old["kind"] != kind.name:
            successor = {"status": "superseded", "superseded_by": added[0].entry["id"]}
            added[0].superseded.append(edit(store, f"{old['kind']}:{old['id']}", successor))
    return added


def edit(store: Store, reference: str, fields: Entry, unset: tuple[str, ...] = ()) -> Entry:
    def change(draft: Draft, entry: Entry) -> Entry:
        if "suggestion" in fields:
            entry.pop("fix_did_not_help", None)
        if fields.get("status") == "active":
            entry.pop("superseded_by", None)
        for name in unset:
            entry.pop(name, None)
        entry.update(fields)
        return entry

    return _change_entry(store, reference, change)


def resolve(store: Store, reference: str, fix: str) -> tuple[Entry, str | None]:
    return _change_entry(store, reference, lambda draft, entry: set_fix(entry, fix))


def set_fix(entry: Entry, fix: str) -> tuple[Entry, str | None]:
    """Mark a failure as resolved. Also returns the fix that this one replaces."""
    if entry.get("kind", FAILURE.name) != FAILURE.name:
        raise StoreError(f"{entry['id']} is a {entry['kind']}, and only a failure is resolved. Use `gv-memory edit`.")
    replaced = fix_of(entry)
    entry.pop("fix_did_not_help", None)
    entry.pop("superseded_by", None)
    entry.update(suggestion=fix, status="resolved")
    return entry, None if replaced == fix else replaced


def remove(store: Store, reference: str) -> Entry:
    def change(draft: Draft, entry: Entry) -> Entry:
        draft.entries.remove(entry)
        return entry

    return _change_entry(store, reference, change)


def _change_entry(store: Store, reference: str, change: Callable[[Draft, Entry], T]) -> T:
    target = find(store.read_all(), reference)
    return store.update(kind_named(target["kind"]), lambda draft: change(draft, find(draft.entries, target["id"])))


def _add(draft: Draft, fields: Entry, old: Entry | None) -> Added:
    entry = draft.admit({"date": today(), **fields})
    live = [other for other in draft.entries if is_live(other)]
    twin = next((other for other in live if _is_twin(draft.kind, other, entry, is_dated="date" in fields)), None)
    if twin is None:
        draft.name(entry)
        entry["kind"] = draft.kind.name
        draft.entries.append(entry)
    entry = twin or entry
    others = [other for other in live if other is not entry]
    replaced = [
        other for other in others if draft.kind is PREFERENCE and is_live(entry) and other["key"] == entry["key"]
    ]
    if old and old["kind"] != draft.kind.name:
        draft.referred_to.add(entry["id"])
    elif old and old["id"] != entry["id"] and (target := find(draft.entries, old["id"])) not in replaced:
        replaced.append(target)
    for other in replaced:
        other.update(status="superseded", superseded_by=entry["id"])
    return Added(entry, is_new=twin is None, superseded=replaced, others=list(filter(is_live, others)))


def _is_twin(kind: Kind, stored: Entry, new: Entry, *, is_dated: bool) -> bool:
    """Whether `new` says the same as `stored`. Saying it again on a later day adds nothing."""
    if stored[kind.headline] != new[kind.headline] or new.get("id", stored["id"]) != stored["id"]:
        return False
    return same(content(stored), content(new if is_dated else {**new, "date": stored.get("date")}))
