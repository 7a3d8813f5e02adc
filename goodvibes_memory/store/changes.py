"""The deliberate writes: add, supersede, edit, resolve and remove."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from goodvibes_memory.errors import InvalidEntryError, StoreError
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, content, fix_of, is_live
from goodvibes_memory.store.jsontext import as_typed
from goodvibes_memory.store.kinds import FAILURE, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.store import Store, find

T = TypeVar("T")

_INHERITED = ("files", "tags")


class Added(NamedTuple):
    entry: Entry
    is_new: bool
    superseded: list[Entry]
    file: list[Entry]  # all of the file's entries

    @property
    def others(self) -> list[Entry]:
        return [other for other in self.file if other is not self.entry and is_live(other)]


def add(store: Store, kind: Kind, fields: Entry, *, supersedes: str | None = None) -> Added:
    return add_all(store, kind, [fields], supersedes=supersedes)[0]


def add_all(store: Store, kind: Kind, batch: list[Entry], *, supersedes: str | None = None) -> list[Added]:
    """Add entries in one write: all of them, or none."""
    if not all(isinstance(fields, dict) for fields in batch):
        raise InvalidEntryError(f"A {kind.name} must be an object with fields. Nothing was written.")
    if supersedes is None:
        return store.update(kind, lambda draft: list(map(_Adder(draft).add, batch)))
    if len(batch) != 1:
        raise StoreError("Only one entry can supersede another. Add them one at a time.")
    target = find(store.read_all(), supersedes)
    old_kind = kind_named(target["kind"])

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
    return store.update_all([kind, old_kind], supersede)


def edit(store: Store, reference: str, fields: Entry, unset: tuple[str, ...] = (), *, fix: str | None = None) -> Entry:
    def change(draft: Draft, entry: Entry) -> Entry:
        if "suggestion" in fields:
            _refuse_empty_fix(fields["suggestion"], entry)
            entry.pop("fix_did_not_help", None)
        if fields.get("status") == "active":
            entry.pop("superseded_by", None)
        if "error" in unset:  # the hook would go on matching it by that
            entry.pop("fingerprint", None)
        for name in unset:
            entry.pop(name, None)
        if fix is not None:
            set_fix(entry, fix)
        entry.update(fields)
        return entry

    return _change_entry(store, reference, change)


def resolve(store: Store, reference: str, fix: str) -> tuple[Entry, str | None]:
    return _change_entry(store, reference, lambda draft, entry: set_fix(entry, fix))


def set_fix(entry: Entry, fix: str) -> tuple[Entry, str | None]:
    """Mark a failure as resolved. Also returns the fix that this one replaces."""
    if entry.get("kind", FAILURE.name) != FAILURE.name:
        raise StoreError(f"{entry['id']} is a {entry['kind']}, and only a failure is resolved. Use `gv-memory edit`.")
    _refuse_empty_fix(fix, {})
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


def _refuse_empty_fix(fix: object, entry: Entry) -> None:
    """A command that was run as printed must not replace somebody's fix with its placeholder."""
    if not isinstance(fix, str) or fix == entry.get("suggestion"):
        return
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^\s*<[^<>]*>\s*$", "", fix))).lower()
    if words in ("", "text", "fix", "todo", "tbd", "unresolved", PLACEHOLDER.lower()):
        raise InvalidEntryError(
            f'"{fix}" is a placeholder, not a fix. Nothing was written. Say what ended the failure.'
        )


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
