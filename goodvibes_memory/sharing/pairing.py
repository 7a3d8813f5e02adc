"""Tell which entries in two versions of a file are the same entry."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from operator import itemgetter
from typing import Any

from goodvibes_memory.store.entries import Entry, content, derived_id, is_automatic, is_live, read_entry
from goodvibes_memory.store.jsontext import canonical
from goodvibes_memory.store.kinds import PREFERENCE, Kind


def pair(kind: Kind, old: dict[int, Any], new: dict[int, Any], *, is_descendant: bool = True) -> dict[int, int]:
    """Map places in `old` to places in `new`.

    If `new` grew out of `old`, an entry may have been edited by hand. If both are additions made apart,
    only what names the same thing is paired.
    """
    pairs = _unchanged(old, new)
    left = _entries(kind, old, set(pairs))
    right = _entries(kind, new, set(pairs.values()))

    def apart_from_headline(entry: Entry) -> Hashable:
        # A value such as `true`, or a hook's stock phrases, say nothing about which entry this is.
        is_bland = kind is PREFERENCE or is_automatic(entry)
        return None if is_bland else canonical({**content(entry), kind.headline: None})

    keys: list[Callable[[Entry], Hashable]] = [canonical, itemgetter("id")]
    if is_descendant:
        keys += [
            lambda entry: str(entry.get("fingerprint", "")),
            partial(derived_id, kind),
            apart_from_headline,
            lambda entry: canonical({**content(entry), "date": None}),
        ]
    else:
        keys.append(_recorded_error)
    for key in keys:
        mine, theirs = _unique(left, key), _unique(right, key)
        for shared in mine.keys() & theirs.keys():
            pairs[mine[shared]] = theirs[shared]
            del left[mine[shared]], right[theirs[shared]]
    return pairs


def _unchanged(old: dict[int, Any], new: dict[int, Any]) -> dict[int, int]:
    places: dict[str, list[int]] = defaultdict(list)
    for place, value in reversed(new.items()):
        places[repr(value)].append(place)
    return {place: found.pop() for place, value in old.items() if (found := places.get(repr(value)))}


def _entries(kind: Kind, values: dict[int, Any], paired: set[int]) -> dict[int, Entry]:
    entries = {place: read_entry(kind, value) for place, value in values.items() if place not in paired}
    return {place: entry for place, entry in entries.items() if entry}


def error_key(entry: Entry) -> str:
    """One error can have a lesson for each package, so the files are part of what an entry is about."""
    return canonical([entry.get("fingerprint"), entry.get("files")])


def _recorded_error(entry: Entry) -> Hashable:
    """Two people's own accounts of one error are two entries. The hook's two records of it are one."""
    return "fingerprint" in entry and is_automatic(entry) and is_live(entry) and error_key(entry)


def _unique(entries: dict[int, Entry], key: Callable[[Entry], Hashable]) -> dict[Hashable, int]:
    places: dict[Hashable, list[int]] = defaultdict(list)
    for place, entry in entries.items():
        places[key(entry)].append(place)
    return {value: found[0] for value, found in places.items() if value and len(found) == 1}
