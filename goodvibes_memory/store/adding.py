"""Add entries: each only once, and in place of what it supersedes."""

from collections import defaultdict
from typing import NamedTuple

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import Entry, content, is_live, kind_of
from goodvibes_memory.store.jsontext import as_typed
from goodvibes_memory.store.kinds import PREFERENCE, Kind
from goodvibes_memory.store.paths import with_portable_paths
from goodvibes_memory.store.store import Store, find
from goodvibes_memory.store.transaction import update, update_all

_INHERITED = ("files", "tags")


class Added(NamedTuple):
    entry: Entry
    is_new: bool
    superseded: list[Entry]
    file: list[Entry]  # all of the file's entries


def add_all(store: Store, kind: Kind, batch: list[Entry], *, supersedes: str | None = None) -> list[Added]:
    """Add entries in one write: all of them, or none."""
    if not all(isinstance(fields, dict) for fields in batch):
        raise InvalidEntryError(f"A {kind.name} must be an object with fields. Nothing was written.")
    batch = [with_portable_paths(fields, store.root) for fields in batch]
    if supersedes is None:
        return update(store, kind, lambda draft: list(map(_Adder(draft).add, batch)))
    if len(batch) != 1:
        raise StoreError("Only one entry can supersede another. Add them one at a time.")
    target = find(store.read_all(), supersedes)
    old_kind = kind_of(target)

    def supersede(drafts: dict[Kind, Draft]) -> list[Added]:
        old = find(drafts[old_kind].entries, target["id"])
        inherited = {name: old[name] for name in _INHERITED if name in old and name not in batch[0]}
        added = _Adder(drafts[kind]).add({**batch[0], **inherited})
        if old is not added.entry and old not in added.superseded:
            old.update(status="superseded", superseded_by=added.entry["id"])
            drafts[kind].referred_to.add(added.entry["id"])
            added.superseded.append(old)
        return [added]

    # In this order, a crash between two files leaves two live entries rather than none.
    return update_all(store, [kind, old_kind], supersede)


class _Adder:
    """Adds entries to a draft. The live ones are indexed, so that a long batch takes linear time."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._by_headline: dict[str, list[Entry]] = defaultdict(list)
        for entry in filter(is_live, draft.entries):
            self._by_headline[entry[draft.kind.headline]].append(entry)
        self._by_content: dict[str, list[Entry]] = defaultdict(list)

    def add(self, fields: Entry) -> Added:
        draft = self._draft
        entry = draft.admit({"date": today(), **fields})
        twin = self._twin_of(entry, is_dated="date" in fields)
        if twin is None:
            draft.name(entry)
            entry["kind"] = draft.kind.name
            draft.entries.append(entry)
            self._by_content[_undated(entry)].append(entry)
        entry = twin or entry
        superseded = []
        if draft.kind is PREFERENCE and is_live(entry):  # a key has one live value
            superseded = [other for other in self._by_headline[entry["key"]] if other is not entry]
            self._by_headline[entry["key"]] = [entry]
        for other in superseded:
            other.update(status="superseded", superseded_by=entry["id"])
        return Added(entry, twin is None, superseded, draft.entries)

    def _twin_of(self, new: Entry, *, is_dated: bool) -> Entry | None:
        """The live entry that says the same. Saying it again on a later day adds nothing."""
        headline = new[self._draft.kind.headline]
        namesakes = self._by_headline[headline]
        for stored in namesakes:  # only these are worth the cost of indexing by content
            self._by_content[_undated(stored)].append(stored)
        if self._draft.kind is not PREFERENCE:
            namesakes.clear()
        for stored in filter(is_live, self._by_content[_undated(new)]):
            if new.get("id", stored["id"]) == stored["id"] and (not is_dated or new["date"] == stored.get("date")):
                return stored
        return None


def _undated(entry: Entry) -> str:
    return as_typed({**content(entry), "date": None})
