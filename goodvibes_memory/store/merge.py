"""Three-way merge of a memory file: by id, then by field. All else is a conflict."""

from collections import Counter
from typing import Any, NamedTuple

from goodvibes_memory.store import Entry
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.draft import array_in
from goodvibes_memory.store.entries import differing, read_entries
from goodvibes_memory.store.jsontext import as_typed, comments, same
from goodvibes_memory.store.kinds import LIST_FIELDS, PREFERENCE, Kind
from goodvibes_memory.store.layout import Slot, rewritten

_ABSENT: Any = ...


class _Item(NamedTuple):
    slot: Slot
    value: Any
    entry: Entry  # empty for a value that is no entry

    def is_same_as(self, other: "_Item") -> bool:
        """Apart from the layout."""
        return same(self.value, other.value) and comments("\n".join(self.slot)) == comments("\n".join(other.slot))


_NO_ITEM = _Item(Slot("", "", ""), _ABSENT, {})


class Merge:
    """`our_way` and `their_way` are the merged text with each conflict settled for that side."""

    def __init__(self, kind: Kind, base: Document, ours: Document, theirs: Document) -> None:
        self.kind = kind
        self.conflicts: list[str] = []
        arrays = [array_in(document) for document in (base, ours, theirs)]
        old = _items(kind, base, arrays[0].slots, {})
        known = {repr(item.value): key for key, item in old.items()}
        mine = _items(kind, ours, arrays[1].slots, known)
        other = _items(kind, theirs, arrays[2].slots, known)
        self._gone_from_both = [item.entry for key, item in old.items() if key not in mine and key not in other]
        pairs = []
        for key in _in_order(mine, other):
            pairs += self._merge_item(*(side.get(key, _NO_ITEM) for side in (old, mine, other)))
        array = arrays[1] if arrays[1].slots else arrays[2]
        openings = self._merge_text("the text above the entries", *(one.opening for one in arrays))
        closings = self._merge_text("the text below the entries", *(one.closing for one in arrays))
        ways = []
        for side in (0, 1):
            array.opening, array.closing = openings[side], closings[side]
            ways.append(array.joined([pair[side] for pair in pairs]))
        self.our_way, self.their_way = ways

    def _merge_item(self, base: _Item, ours: _Item, theirs: _Item) -> list[tuple[Slot, Slot]]:
        """What stands in the result for one id, our way and theirs."""
        name = f'the {self.kind.name} "{str((ours.entry or theirs.entry).get(self.kind.headline))[:60]}"'
        if base is _NO_ITEM and _NO_ITEM in (ours, theirs) and self._is_retitled(ours.entry or theirs.entry):
            self.conflicts.append(f"{name} was retitled on one side, and retitled or removed on the other")
            return [(ours.slot, theirs.slot)]
        if theirs == base or (theirs.is_same_as(base) and ours != base) or theirs.is_same_as(ours):
            return [(ours.slot, ours.slot)]
        if ours.is_same_as(base):
            return [(theirs.slot, theirs.slot)]
        if not (ours.entry and theirs.entry):
            self.conflicts.append(f"{name} was removed on one side and changed on the other")
            return [(ours.slot, theirs.slot)]
        if base is _NO_ITEM and self._are_namesakes(ours, theirs):
            return [(ours.slot, ours.slot), (theirs.slot, theirs.slot)]
        return [self._merge_entry(name, base, ours, theirs)]

    def _merge_entry(self, name: str, base: _Item, ours: _Item, theirs: _Item) -> tuple[Slot, Slot]:
        values = self._merge_fields(name, base.value if base.entry else {}, ours.value, theirs.value)
        # The comments inside an entry go with the text that they are in.
        what = f"a comment on {name}"
        texts = self._merge_text(what, base.slot.text, ours.slot.text, theirs.slot.text, by=comments)
        leads, gaps, tails = (self._merge_text(what, base.slot[at], ours.slot[at], theirs.slot[at]) for at in (0, 3, 4))
        our_way, their_way = (Slot(leads[n], "", rewritten(texts[n], values[n]), gaps[n], tails[n]) for n in (0, 1))
        return our_way, their_way

    def _merge_fields(self, name: str, base: Entry, ours: Entry, theirs: Entry) -> list[Entry]:
        our_way, their_way = {}, {}
        for key in ours | theirs:
            old, mine, other = (side.get(key, _ABSENT) for side in (base, ours, theirs))
            if same(other, old) or same(other, mine):
                other = mine
            elif same(mine, old):
                mine = other
            elif key in LIST_FIELDS and all(isinstance(side.get(key, []), list) for side in (base, ours, theirs)):
                mine = other = _united(*(side.get(key, []) for side in (base, ours, theirs)))
            else:
                self.conflicts.append(f'{name} has a different "{key}" on each side')
            our_way[key], their_way[key] = mine, other
        return [{key: value for key, value in way.items() if value is not _ABSENT} for way in (our_way, their_way)]

    def _merge_text(self, what: str, base: str, ours: str, theirs: str, by: Any = str.split) -> tuple[str, str]:
        """Take the side that changed. Texts that are equal `by` a function count as unchanged."""
        if by(theirs) in (by(base), by(ours)):
            return (theirs, theirs) if ours == base else (ours, ours)
        if by(ours) == by(base):
            return theirs, theirs
        self.conflicts.append(f"both sides changed {what}")
        return ours, theirs

    def _is_retitled(self, entry: Entry) -> bool:
        """Whether a new id is an old entry under another headline or date. We do not follow that, but must see it."""
        return any({self.kind.headline, "date"}.issuperset(differing(entry, old)) for old in self._gone_from_both)

    def _are_namesakes(self, ours: _Item, theirs: _Item) -> bool:
        """Whether two people each wrote an entry of their own, on one day and under one headline."""
        if self.kind is PREFERENCE or "id" in ours.value or "id" in theirs.value:
            return False
        return not LIST_FIELDS.issuperset(differing(ours.entry, theirs.entry))


def _items(kind: Kind, document: Document, slots: list[Slot], known: dict[str, str]) -> dict[str, _Item]:
    """A file's values by id. An unchanged one keeps the key that it had, since a clash of ids can change its id."""
    items = {}
    seen: Counter[str] = Counter()
    for item in map(_Item, slots, document.values, read_entries(kind, document.values)):
        key = known.get(repr(item.value), str(item.entry.get("id", as_typed(item.value)))).partition("\0")[0]
        seen[key] += 1
        items[f"{key}\0{seen[key]}"] = item
    return items


def _in_order(ours: dict[str, _Item], theirs: dict[str, _Item]) -> list[str]:
    """Our order. An entry that only they have stays before the one that followed it, so that spreading is kept."""
    ranks = {key: (place, len(theirs)) for place, key in enumerate(ours)}
    following = len(ours)
    for place, key in reversed(list(enumerate(theirs))):
        following = ranks.setdefault(key, (following, place))[0]
    return sorted(ranks, key=ranks.__getitem__)


def _united(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Both sides' additions and removals."""
    added = [item for item in theirs if item not in base + ours]
    return [item for item in ours if item in theirs or item not in base] + added
