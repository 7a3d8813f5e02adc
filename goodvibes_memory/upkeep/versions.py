"""The versions of entries that the safety net has, and whether a file holds them."""

import re
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, content, derived_id, differing, read_entry, stored_key
from goodvibes_memory.store.jsontext import JsonText, as_typed, dump, same
from goodvibes_memory.store.kinds import PREFERENCE, Kind
from goodvibes_memory.store.safety_net import Net, Record
from goodvibes_memory.store.store import Store, safe_id
from goodvibes_memory.store.typing_names import Any

LOST, REPLACED, REMOVED = "lost", "replaced", "removed"  # the last two were done through us


class Version:
    """One text of an entry, and what last happened to it."""

    def __init__(self, kind: Kind, record: Record, side: str) -> None:
        self.kind = kind
        self.record = record
        self.text: str = record[side] if isinstance(record[side], str) else _as_text(kind, record[side])
        self.stored = JsonText(self.text, "").value
        self.entry: Entry = read_entry(kind, self.stored) or {}
        self.key = key_of(self.entry)
        self.why = LOST if side == "new" else REPLACED if record.get("new") else REMOVED  # if the files lack it
        self.fields: list[str] = []  # those that an edit changed
        self.history = [self]  # the versions that our edits link to it, oldest first
        self.reference = safe_id(self.entry["id"])

    @property
    def date(self) -> str:
        return time.strftime("%Y-%m-%d", time.gmtime(self.record["time"]))

    def is_in(self, other: Entry) -> bool:
        """Whether `other` says all that this does."""
        # A preference's value is only had while it is live, and a removed entry only as it was.
        if self.why == REMOVED or (self.why == LOST and self.kind is PREFERENCE):
            return not differing(self.entry, other)
        return all(name in other and _holds(other[name], value) for name, value in content(self.entry).items())


class Index:
    """The entries of one file."""

    def __init__(self, kind: Kind, values: list[Any]) -> None:
        self._kind = kind
        self.entries: dict[int, Entry] = {}  # by place in the file
        self._by_id: dict[str, dict[int, Entry]] = {}
        for place, value in enumerate(values):
            self.put(place, value)

    def put(self, place: int, value: Any) -> None:
        if entry := read_entry(self._kind, value):
            self.entries[place] = self._by_id.setdefault(_stem(entry), {})[place] = entry

    def namesakes(self, version: Version) -> dict[int, Entry]:
        return self._by_id.get(version.key[0], {})

    def holds(self, version: Version) -> bool:
        return any(map(version.is_in, self.namesakes(version).values()))

    def continued(self, version: Version) -> tuple[int, list[str]] | None:
        """The place of the entry that a version is an edit of, and the fields that others have changed in it since.

        An id is not proof, as a teammate's entry may have the same title and day. So it must share its text
        with a version in the net, and the two changes must concern different fields.
        """
        kind = self._kind
        found = []
        for place, entry in self.namesakes(version).items():
            for base in version.history:
                ours, theirs = differing(base.entry, version.entry), differing(base.entry, entry)
                shares_text = any(name in entry and name not in theirs for name in (kind.body, "suggestion"))
                if ours and (shares_text or not theirs) and {*ours, kind.headline, "date"}.isdisjoint(theirs):
                    found.append((place, theirs))
        return min(found, key=lambda pair: len(pair[1]), default=None)


def versions(store: Store, kind: Kind) -> list[Version]:
    """Each text in the net once, oldest first."""
    found: dict[tuple[str, str], Version] = {}
    for record in Net(store).records(kind):
        try:
            sides = [Version(kind, record, side) for side in ("old", "new") if record.get(side)]
        except (StoreError, TypeError, KeyError):  # state that is not as we wrote it
            continue
        for version in sides:
            version.fields = differing(sides[0].entry, sides[-1].entry)
            _link(found.pop(version.key, version), version)
            _link(sides[0], version)
            found[version.key] = version
    return list(found.values())


def key_of(entry: Entry) -> tuple[str, str]:
    return _stem(entry), as_typed(content(entry))


def untitled(kind: Kind, entry: Entry) -> str:
    """What is left of an entry when a hand changes its headline or date, and so its id."""
    return as_typed({**content(entry), kind.headline: None, "date": None})


def _stem(entry: Entry) -> str:
    """Its id without the suffix that a clash of ids gives."""
    return re.sub("(-[0-9a-f]{6})+$", "", entry["id"])


def _link(earlier: Version, later: Version) -> None:
    if earlier.history is not later.history:
        for version in later.history:
            earlier.history.append(version)
            version.history = earlier.history


def _as_text(kind: Kind, entry: Entry) -> str:
    """Version 0.2 logged an entry as it was read, and not its text."""
    added = ("kind", "id") if entry["id"] == derived_id(kind, entry) else ("kind",)
    return dump({stored_key(name): entry[name] for name in entry if name not in added}).replace("\n", "\n  ")


def _holds(whole: Any, part: Any) -> bool:
    if isinstance(whole, list) and isinstance(part, list):
        return all(item in whole for item in part)
    return part == PLACEHOLDER or same(whole, part)
