"""Three-way merge of a memory file: by id, then by field. All else is a conflict."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from goodvibes_memory.store import Entry
from goodvibes_memory.store.entries import differing, read_entries
from goodvibes_memory.store.jsontext import Document, comments
from goodvibes_memory.store.kinds import LIST_FIELDS, PREFERENCE, Kind
from goodvibes_memory.store.layout import Container, Slot, array_in, rewritten


class _Item(NamedTuple):
    slot: Slot = Slot()
    value: Any = {}
    entry: Entry = {}  # empty for a value that is no entry


_NO_ITEM = _Item()


class Merge:
    """`ways` has the merged text twice: with each conflict settled for our side, and for theirs."""

    def __init__(self, kind: Kind, base: Document, ours: Document, theirs: Document) -> None:
        self.kind = kind
        self.conflicts: list[str] = []
        arrays = list(map(array_in, (base, ours, theirs)))
        old = self._items(base, arrays[0], None)
        mine, other = self._items(ours, arrays[1], old), self._items(theirs, arrays[2], old)
        self._gone_from_both = [old[key].entry for key in old.keys() - mine - other.keys()]
        pairs = [self._merge(*(side.get(key, _NO_ITEM) for side in (old, mine, other))) for key in _order(mine, other)]
        openings = self._pick("the top of the file", [array.opening for array in arrays], str.split)
        closings = self._pick("the end of the file", [array.closing for array in arrays], str.split)
        array = arrays[1] if mine else arrays[2]
        self.ways = []
        for way in (0, 1):
            array.opening, array.closing = openings[way], closings[way]
            self.ways.append(array.joined([pair[way] for pair in pairs]))

    def _items(self, document: Document, array: Container, base: dict[str, _Item] | None) -> dict[str, _Item]:
        """A file's values, each under the key by which the other sides know it."""
        unchanged = {repr(item.value): key for key, item in (base or {}).items()}  # a clash of ids changes an id
        items = {}
        for item in map(_Item, array.slots, document.values, read_entries(self.kind, document.values)):
            key = repr(item.value)
            if key in unchanged:
                key = unchanged[key].rstrip("+")
            elif item.entry and self._goes_by_id(item, base):
                key = item.entry["id"]
            while key in items:  # an exact copy is a value of its own
                key += "+"
            items[key] = item
        return items

    def _goes_by_id(self, item: _Item, base: dict[str, _Item] | None) -> bool:
        """A new entry's derived id does not: two people may each write their own under one headline and date."""
        if base is None or item.entry["id"] in base:
            return True
        return self.kind is PREFERENCE or "id" in item.value

    def _merge(self, base: _Item, ours: _Item, theirs: _Item) -> Sequence[Slot]:
        """What stands in the result for one key, our way and theirs."""
        if ours.slot == theirs.slot:
            return ours.slot, ours.slot
        sides, entry = (base, ours, theirs), ours.entry or theirs.entry
        name = f'the {self.kind.name} "{str(entry.get(self.kind.headline))[:60]}"'
        if sides.count(_NO_ITEM) == 2 and self._is_retitled(entry):
            self.conflicts.append(name)
            return ours.slot, theirs.slot
        if not (ours.entry and theirs.entry) or base in (ours, theirs):
            return [item.slot for item in self._pick(name, sides, _meaning)]
        return self._merge_entry(name, sides)

    def _merge_entry(self, name: str, sides: Sequence[_Item]) -> list[Slot]:
        values = self._merge_fields(name, *(side.value for side in sides))
        parts = zip(*(side.slot for side in sides), strict=True)
        ways = zip(*(self._pick(f"a comment on {name}", part, comments) for part in parts), strict=True)
        slots = map(Slot._make, ways)
        return [slot._replace(text=rewritten(slot.text, value)) for slot, value in zip(slots, values, strict=True)]

    def _merge_fields(self, name: str, *sides: Entry) -> list[Entry]:
        merged = {key: self._merge_field(name, key, sides) for key in sides[1] | sides[2]}
        return [{key: pair[way] for key, pair in merged.items() if pair[way] is not ...} for way in (0, 1)]

    def _merge_field(self, name: str, key: str, sides: Sequence[Entry]) -> Sequence[Any]:
        """Its value our way and theirs. `...` stands for a field that is absent."""
        base, ours, theirs = values = [side.get(key, []) for side in sides]
        if ours and theirs:
            if key in LIST_FIELDS and set(map(type, values)) == {list}:
                return [_united(*values)] * 2
            if key == "superseded_by" and self.kind is PREFERENCE and not base:
                return ours, ours  # both successors stay, and are marked if they differ
        return self._pick(f'"{key}" of {name}', [side.get(key, ...) for side in sides], repr)

    def _pick(self, what: str, sides: Sequence[Any], meaning: Callable[[Any], object]) -> tuple[Any, Any]:
        """The side that changed, twice. If both changed its meaning, and not alike, ours and theirs."""
        base, ours, theirs = sides
        if meaning(ours) == meaning(base) != meaning(theirs) or repr(ours) == repr(base):
            return theirs, theirs
        if meaning(theirs) in (meaning(base), meaning(ours)):
            return ours, ours
        self.conflicts.append(what)
        return ours, theirs

    def _is_retitled(self, entry: Entry) -> bool:
        """Whether a new entry is an old one under another headline or date, which the other side changed or removed."""
        return any({self.kind.headline, "date"}.issuperset(differing(entry, old)) for old in self._gone_from_both)


def _meaning(item: _Item) -> object:
    """All but the layout."""
    return repr(item.value), comments("\n".join(item.slot))


def _order(ours: dict[str, _Item], theirs: dict[str, _Item]) -> list[str]:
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
