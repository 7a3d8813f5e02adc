"""Three-way merge of a file's values: by entry, then by field."""

import re
from typing import Any, NamedTuple

from goodvibes_memory.quoting import one_line
from goodvibes_memory.sharing.pairing import pair
from goodvibes_memory.store.entries import Entry, field_names, fix_of, is_automatic, read_fields, with_fields
from goodvibes_memory.store.jsontext import as_typed, same
from goodvibes_memory.store.kinds import LIST_FIELDS, PREFERENCE, Kind

ABSENT: Any = object()
RIVAL_FIX = "\nOr: "  # stands between the fixes that two branches gave one error, until somebody chooses


class Slot(NamedTuple):
    """One entry of the result. The two values differ only where the sides truly disagree."""

    our_place: int | None
    their_place: int | None
    ours: Any
    theirs: Any


class _Version:
    """One side's entry, by today's field names. Reading drops details, such as a time of day, that are edits too."""

    def __init__(self, kind: Kind, stored: Entry) -> None:
        self.typed = dict(zip(field_names(kind, tuple(stored)), stored.values(), strict=True))
        self.read = read_fields(kind, stored)

    def get(self, name: str) -> Any:
        return self.typed.get(name, ABSENT)

    def repeats(self, other: "_Version", name: str) -> bool:
        """Whether this field is the other's, at most tidied as `check --fix` would."""
        return same(self.get(name), other.get(name)) or same(self.get(name), other.read.get(name, ABSENT))


class Merge:
    def __init__(self, kind: Kind, base: list[Any] | None, ours: list[Any], theirs: list[Any]) -> None:
        """`base` is None if the common ancestor is not known."""
        self.kind = kind
        self.slots: list[Slot] = []
        self.conflicts: list[str] = []
        old, mine, other = (dict(enumerate(values)) for values in (base or [], ours, theirs))
        to_ours, to_theirs = pair(kind, old, mine), pair(kind, old, other)
        our_origins, their_origins = _inverse(to_ours), _inverse(to_theirs)
        twins = pair(kind, _without(mine, our_origins), _without(other, their_origins), is_descendant=False)
        if base is not None:
            twins = {a: b for a, b in twins.items() if not _are_namesakes(kind, ours[a], theirs[b])}
        twins |= {to_ours[origin]: to_theirs[origin] for origin in to_ours.keys() & to_theirs.keys()}
        for place, twin in _in_order(len(ours), len(theirs), twins):
            origin = our_origins.get(place, their_origins.get(twin, -1))
            self._settle(place, twin, old.get(origin, ABSENT), mine.get(place, ABSENT), other.get(twin, ABSENT))

    def _settle(self, our_place: int | None, their_place: int | None, base: Any, ours: Any, theirs: Any) -> None:
        if same(theirs, base) or same(theirs, ours):
            theirs = ours
        elif same(ours, base):
            ours = theirs
        elif ours is ABSENT or theirs is ABSENT:
            kept, old = _Version(self.kind, theirs if ours is ABSENT else ours), _Version(self.kind, base)
            if all(kept.repeats(old, name) for name in kept.typed | old.typed):  # it was only tidied
                return
            self.conflicts.append(f"{self._name(kept)} was removed on one side and changed on the other")
        else:
            ours, theirs = self._by_field(base, ours, theirs)
        if (ours, theirs) != (ABSENT, ABSENT):
            self.slots.append(Slot(our_place, their_place, ours, theirs))

    def _by_field(self, stored_base: Any, stored: Entry, their_stored: Entry) -> list[Entry]:
        base = _Version(self.kind, {} if stored_base is ABSENT else stored_base)
        ours, theirs = _Version(self.kind, stored), _Version(self.kind, their_stored)
        _forget_old_fixs_failure(base, ours, theirs)
        _forget_old_fixs_failure(base, theirs, ours)
        agreed = _one_error(base.read, ours, theirs)
        our_way, their_way = {}, {}
        for name in {**ours.typed, **theirs.typed}:
            values = _merged_field(name, base, ours, theirs)
            if len(values) > 1 and name in agreed:
                values = [agreed[name]]
            if len(values) > 1:
                self.conflicts.append(f'{self._name(ours)} has a different "{name}" on each side')
            our_way[name], their_way[name] = values[0], values[-1]
        ways = ({name: value for name, value in way.items() if value is not ABSENT} for way in (our_way, their_way))
        return [with_fields(self.kind, stored, fields) for fields in ways]

    def _name(self, version: _Version) -> str:
        return f'the {self.kind.name} "{one_line(str(version.read.get(self.kind.headline)), 60)}"'


def add_comment(entry: Entry, text: str) -> None:
    """Keep a text that has no other place in the file."""
    text = re.sub(r"^(?://|#|/\*)|\*/$", "", text).strip()
    own = entry.get("comments", [])
    entry["comments"] = [*own, text] if isinstance(own, list) else [own, text]


def _merged_field(name: str, base: _Version, ours: _Version, theirs: _Version) -> list[Any]:
    """The one value that keeps both sides' work, or else both values."""
    if same(ours.get(name), base.get(name)):
        return [theirs.get(name)]
    if theirs.repeats(base, name) or theirs.repeats(ours, name):
        return [ours.get(name)]
    if ours.repeats(base, name) or ours.repeats(theirs, name):
        return [theirs.get(name)]
    if name in LIST_FIELDS | {"comments"}:
        old, mine, other = (version.read.get(name, []) for version in (base, ours, theirs))
        if all(isinstance(items, list) for items in (old, mine, other)):
            return [_united(old, mine, other)]
    return [ours.get(name), theirs.get(name)]


def _forget_old_fixs_failure(base: _Version, reopened: _Version, mended: _Version) -> None:
    """The old fix failed on one side. That says nothing about the new fix from the other."""
    has_new_fix = fix_of(reopened.read) == fix_of(base.read) != fix_of(mended.read)
    if base.typed and has_new_fix and "fix_did_not_help" in reopened.read:
        for fields in (reopened.typed, reopened.read):
            del fields["fix_did_not_help"]
            fields["status"] = mended.read.get("status", "active")


def _one_error(base: Entry, ours: _Version, theirs: _Version) -> Entry:
    """What two records of one error agree on, though they differ: neither was there first to be overruled."""
    if "fingerprint" not in ours.read or ours.read["fingerprint"] != theirs.read.get("fingerprint"):
        return {}
    # Sorted, so that every clone gets the same result whichever side it is on.
    first, second = sorted((ours, theirs), key=lambda version: (str(version.get("date")), as_typed(version.typed)))
    agreed = {"fix_did_not_help": first.get("fix_did_not_help")}
    fixes = list(filter(None, (fix_of(first.read), fix_of(second.read))))
    if fixes and not fix_of(base):
        agreed["suggestion"] = RIVAL_FIX.join(dict.fromkeys(RIVAL_FIX.join(fixes).split(RIVAL_FIX)))
    if base:
        return agreed
    if second.get("date") == second.read.get("date"):  # no time of day is lost
        agreed["date"] = first.get("date")
    if not is_automatic(first.read) or not is_automatic(second.read):
        return agreed
    if "resolved" in (first.get("status"), second.get("status")):
        agreed["status"] = "resolved"
    if second.read["approach"] not in first.read["approach"]:  # it may hold somebody's note
        for fields in (first.typed, first.read):
            add_comment(fields, second.read["approach"])
    return agreed | {"approach": first.get("approach"), "reason": first.get("reason")}


def _are_namesakes(kind: Kind, ours: Any, theirs: Any) -> bool:
    """Whether two people each wrote an entry of their own, on one day and under one headline."""
    if kind is PREFERENCE or same(ours, theirs):
        return False
    mine, other = read_fields(kind, ours), read_fields(kind, theirs)
    if "fingerprint" in mine and mine.get("files") != other.get("files"):  # a lesson for each package
        return True
    is_one = "id" in mine or "id" in other or (is_automatic(mine) and is_automatic(other))
    return not is_one and mine.get(kind.body) != other.get(kind.body)


def _in_order(ours: int, theirs: int, twins: dict[int, int]) -> list[tuple[Any, Any]]:
    """Each entry's place on our side and on theirs, or None. Our order is kept.

    An entry that only they have stays before the one that followed it, so that `init --spread` is not undone.
    """
    ranks: dict[Any, tuple[int, int]] = {(place, twins.get(place)): (place, theirs) for place in range(ours)}
    our_places = _inverse(twins)
    following = ours
    for place in reversed(range(theirs)):
        following = our_places.get(place, following)
        if place not in our_places:
            ranks[None, place] = (following, place)
    return sorted(ranks, key=ranks.__getitem__)


def _united(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    old, mine, other = ({as_typed(item): item for item in items} for items in (base, ours, theirs))
    removed = old.keys() - (mine.keys() & other.keys())
    return [item for key, item in {**mine, **other}.items() if key not in removed]


def _inverse(pairs: dict[int, int]) -> dict[int, int]:
    return {b: a for a, b in pairs.items()}


def _without(values: dict[int, Any], places: dict[int, int]) -> dict[int, Any]:
    return {place: value for place, value in values.items() if place not in places}
