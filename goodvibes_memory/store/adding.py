"""Add entries: each only once, and in place of what it supersedes."""

from collections import defaultdict
from typing import NamedTuple

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import Entry, content, is_live, kind_of
from goodvibes_memory.store.jsontext import as_typed
from goodvibes_memory.store.kinds import FAILURE, PREFERENCE, Kind
from goodvibes_memory.store.paths import with_portable_paths
from goodvibes_memory.store.store import Store, find
from goodvibes_memory.store.transaction import update, update_all

# What makes an entry reach an agent passes to its successor, unless that is given its own.
_REACH = ("holds", "pinned")
_INHERITED = ("files", "tags", *_REACH)
_ERRORS = ("error", "errors", "fingerprint")


class Added(NamedTuple):
    entry: Entry
    is_new: bool
    superseded: list[Entry]
    file: list[Entry]  # all of the file's entries


def add_all(store: Store, kind: Kind, batch: list[Entry], *, supersedes: str | None = None) -> list[Added]:
    """Add entries in one write: all of them, or none."""
    if supersedes is None:
        return update(store, kind, lambda draft: _Adder(draft, store.root).add_all(batch))
    if len(batch) != 1 or not isinstance(batch[0], dict):
        raise StoreError("Only one entry can supersede another. Add them one at a time.")
    target = find(store.read_all(), supersedes)
    old_kind = kind_of(target)

    def supersede(drafts: dict[Kind, Draft]) -> list[Added]:
        old = find(drafts[old_kind].entries, target["id"])
        keeps_errors = kind is FAILURE and "error" not in batch[0]
        added = _Adder(drafts[kind], store.root).add(_heir(batch[0], old, _INHERITED + _ERRORS * keeps_errors))
        if added.entry.get("superseded_by") == old["id"]:  # or else each would lead to the other
            raise InvalidEntryError("It is older than what it replaces. Nothing was written. Leave out the date.")
        if old is not added.entry and old not in added.superseded:
            old.update(status="superseded", superseded_by=added.entry["id"])
            drafts[kind].referred_to.add(added.entry["id"])
            added.superseded.append(old)
        return [added]

    # In this order, a crash between two files leaves two live entries rather than none.
    return update_all(store, [kind, old_kind], supersede)


def _heir(new: Entry, old: Entry, names: tuple[str, ...]) -> Entry:
    return new | {name: old[name] for name in names if name in old and name not in new}


class _Adder:
    """Adds entries to a draft. They are indexed, so that a long batch takes linear time."""

    def __init__(self, draft: Draft, root: str) -> None:
        self._draft = draft
        self._root = root
        self._by_headline: dict[str, list[Entry]] = defaultdict(list)
        for entry in draft.entries:
            self._by_headline[entry[draft.kind.headline]].append(entry)
        self._by_content: dict[str, list[Entry]] = defaultdict(list)
        self._live_values: dict[str, list[Entry]] = defaultdict(list)  # of each preference's key
        self._ids = {entry["id"] for entry in draft.entries}
        self._earlier: set[str] = set()  # ids that count as a row's twin even if they are superseded

    def add_all(self, batch: list[Entry]) -> list[Added]:
        if len(batch) == 1:
            return [self.add(batch[0])]
        # When a batch is run again, a row that was superseded since, perhaps by a later row, must not come back.
        self._earlier = set(self._ids)
        added = []
        for number, fields in enumerate(batch, 1):
            try:
                added.append(self.add(fields))
            except InvalidEntryError as error:
                raise InvalidEntryError(f"Row {number}: {error}") from None
        return added

    def add(self, fields: Entry) -> Added:
        draft = self._draft
        if not isinstance(fields, dict):
            raise InvalidEntryError(f"A {draft.kind.name} must be an object with fields. Nothing was written.")
        entry = draft.admit({"date": today(), **with_portable_paths(fields, self._root)})
        headline = entry[draft.kind.headline]
        for stored in self._by_headline.pop(headline, []):  # only these are worth the cost of indexing
            self._by_content[_essence(stored)].append(stored)
            if draft.kind is PREFERENCE and is_live(stored):
                self._live_values[headline].append(stored)
        for rival in self._live_values[headline]:
            entry = _heir(entry, rival, _REACH)
        twin = self._twin_of(entry, is_dated="date" in fields)
        if twin is None:
            self._append(entry)
        entry = twin or entry
        is_a_value = draft.kind is PREFERENCE and is_live(entry)
        return Added(entry, twin is None, self._settle_key(entry) if is_a_value else [], draft.entries)

    def _settle_key(self, new: Entry) -> list[Entry]:
        """A key has one live value: this one, unless it is older. Returns those that it supersedes."""
        live = self._live_values[new["key"]]
        rivals = [other for other in live if other is not new]
        for rival in rivals:
            if str(new.get("date")) < str(rival.get("date")) <= today():
                new.update(status="superseded", superseded_by=rival["id"])
                return []
        for rival in rivals:
            rival.update(status="superseded", superseded_by=new["id"])
        live[:] = [new]
        return rivals

    def _append(self, entry: Entry) -> None:
        self._draft.name(entry)
        if entry["id"] in self._ids:
            raise InvalidEntryError(f'The "id" {entry["id"]} belongs to another entry. Nothing was written.')
        self._ids.add(entry["id"])
        entry["kind"] = self._draft.kind.name
        self._draft.entries.append(entry)
        self._by_content[_essence(entry)].append(entry)

    def _twin_of(self, new: Entry, *, is_dated: bool) -> Entry | None:
        """The entry that says the same. Saying it again on a later day adds nothing."""
        for stored in self._by_content[_essence(new)]:
            is_named_alike = new.get("id", stored["id"]) == stored["id"]
            is_dated_alike = not is_dated or new["date"] == stored.get("date")
            has_its_status = new.get("status") == stored.get("status") and is_live(new) == is_live(stored)
            is_history = stored["id"] in self._earlier or new["date"] < today()
            if is_named_alike and is_dated_alike and (has_its_status or is_history):
                return stored
        return None


def _essence(entry: Entry) -> str:
    return as_typed({**content(entry), "date": None, "status": None, "superseded_by": None})
