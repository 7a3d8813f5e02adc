"""Three-way merge of a file's values: by entry, then by field."""

from __future__ import annotations

from typing import Any, NamedTuple

from goodvibes_memory.quoting import one_line
from goodvibes_memory.sharing.pairing import pair
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic, read_fields, with_fields
from goodvibes_memory.store.jsontext import canonical, same
from goodvibes_memory.store.kinds import LIST_FIELDS, PREFERENCE, Kind

ABSENT: Any = object()


class Slot(NamedTuple):
    """One entry of the result. The two values differ only where the sides truly disagree."""

    our_place: int | None
    their_place: int | None
    ours: Any
    theirs: Any


class Merge:
    def __init__(self, kind: Kind, base: list[Any] | None, ours: list[Any], theirs: list[Any]) -> None:
        """`base` is None if the common ancestor is not known."""
        self.kind = kind
        is_base_known, base = base is not None, base or []
        self.slots: list[Slot] = []
        self.conflicts: list[str] = []
        old, mine, other = dict(enumerate(base)), dict(enumerate(ours)), dict(enumerate(theirs))
        to_ours = pair(kind, old, mine, is_descendant=True)
        to_theirs = pair(kind, old, other, is_descendant=True)
        from_ours = {place: origin for origin, place in to_ours.items()}
        from_theirs = {place: origin for origin, place in to_theirs.items()}
        added_by_both = pair(
            kind,
            {place: value for place, value in mine.items() if place not in from_ours},
            {place: value for place, value in other.items() if place not in from_theirs},
            is_descendant=False,
        )
        if is_base_known:
            added_by_both = {a: b for a, b in added_by_both.items() if not _are_namesakes(kind, ours[a], theirs[b])}
        for place, value in mine.items():
            origin = from_ours.get(place)
            twin = added_by_both.get(place) if origin is None else to_theirs.get(origin)
            self._settle(place, twin, _at(base, origin), value, _at(theirs, twin))
        settled = set(added_by_both.values()) | {to_theirs[origin] for origin in to_ours if origin in to_theirs}
        for place, value in other.items():
            if place not in settled:
                self._settle(None, place, _at(base, from_theirs.get(place)), ABSENT, value)

    def values(self) -> list[Any]:
        return [slot.ours for slot in self.slots if slot.ours is not ABSENT]

    def _settle(self, our_place: int | None, their_place: int | None, base: Any, ours: Any, theirs: Any) -> None:
        if same(theirs, base) or same(theirs, ours):
            theirs = ours
        elif same(ours, base):
            ours = theirs
        elif ours is not ABSENT and theirs is not ABSENT:
            ours, theirs = self._by_field({} if base is ABSENT else base, ours, theirs)
        else:
            kept = read_fields(self.kind, theirs if ours is ABSENT else ours)
            if _says_the_same(kept, read_fields(self.kind, base)):  # only tidied, as by `check --fix`
                return
            self.conflicts.append(f"{self._name(kept)} was removed on one side and changed on the other")
        if ours is not ABSENT or theirs is not ABSENT:
            self.slots.append(Slot(our_place, their_place, ours, theirs))

    def _by_field(self, stored_base: Entry, stored: Entry, their_stored: Entry) -> tuple[Entry, Entry]:
        base, ours, theirs = (read_fields(self.kind, value) for value in (stored_base, stored, their_stored))
        for reopened, mended in ((ours, theirs), (theirs, ours)):
            # The old fix failed on one side. That says nothing about the new fix from the other.
            if "fix_did_not_help" in reopened and fix_of(reopened) == fix_of(base) != fix_of(mended) and base:
                del reopened["fix_did_not_help"]
                reopened["status"] = mended.get("status", "active")
        agreed = _one_error(base, ours, theirs)
        sides: tuple[Entry, Entry] = {}, {}
        for name in {**ours, **theirs}:
            old, mine, other = (fields.get(name, ABSENT) for fields in (base, ours, theirs))
            if same(other, old) or same(other, mine):
                other = mine
            elif same(mine, old):
                mine = other
            elif name in agreed:
                mine = other = agreed[name]
            elif name in LIST_FIELDS and isinstance(mine, list) and isinstance(other, list):
                mine = other = _united(old if isinstance(old, list) else [], mine, other)
            else:
                self.conflicts.append(f'{self._name(ours)} has a different "{name}" on each side')
            for side, value in zip(sides, (mine, other), strict=True):
                if value is not ABSENT:
                    side[name] = value
        return with_fields(self.kind, stored, sides[0]), with_fields(self.kind, stored, sides[1])

    def _name(self, fields: Entry) -> str:
        return f'the {self.kind.name} "{one_line(str(fields.get(self.kind.headline)), 60)}"'


def _are_namesakes(kind: Kind, ours: Any, theirs: Any) -> bool:
    """Whether two people each wrote an entry of their own, on one day and under one headline."""
    if kind is PREFERENCE or same(ours, theirs):
        return False
    mine, other = read_fields(kind, ours), read_fields(kind, theirs)
    is_one = "id" in mine or "id" in other or (is_automatic(mine) and is_automatic(other))
    return not is_one and mine.get(kind.body) != other.get(kind.body)


def _at(values: list[Any], place: int | None) -> Any:
    return ABSENT if place is None else values[place]


def _says_the_same(fields: Entry, base: Entry) -> bool:
    return same(
        {name: value for name, value in fields.items() if name in base or not name.startswith("original_")},
        base,
    )


def _united(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    old, mine, other = ({canonical(item): item for item in items} for items in (base, ours, theirs))
    return [item for key, item in {**mine, **other}.items() if key not in old or (key in mine and key in other)]


def _one_error(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    """What two records of one error agree on, though they differ: neither was there first to be overruled."""
    if "fingerprint" not in ours or ours["fingerprint"] != theirs.get("fingerprint"):
        return {}
    # Sorted, so that every clone gets the same result whichever side it is on.
    both = sorted((ours, theirs), key=lambda fields: (str(fields.get("date")), canonical(fields)))
    agreed = {}
    if not fix_of(base) and (fixes := [fix for fields in both if (fix := fix_of(fields))]):
        longest = max(fixes, key=len)
        agreed["suggestion"] = longest if all(fix in longest for fix in fixes) else "\nOr: ".join(fixes)
    if is_automatic(ours) and is_automatic(theirs) and not base:
        agreed |= {name: both[0][name] for name in ("approach", "reason", "tool") if name in both[0]}
        if "resolved" in (ours.get("status"), theirs.get("status")):
            agreed["status"] = "resolved"
    for name in ("date", "fix_did_not_help"):
        if name in ours and name in theirs:
            agreed[name] = min(str(ours[name]), str(theirs[name]))
    return agreed
