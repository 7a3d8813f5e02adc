"""The versions of entries that the safety net has seen, and whether a file still says what they said."""

from __future__ import annotations

import time

from goodvibes_memory.store.entries import PLACEHOLDER, Entry, content, differing, read_entry
from goodvibes_memory.store.jsontext import as_typed, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.safety_net import Record
from goodvibes_memory.typing_names import Any

LOST, REPLACED, REMOVED = "lost", "replaced", "removed"  # the last two were done through us
BOOKKEEPING = ("status", "superseded_by", "fix_did_not_help", "pinned", "date")


class Version:
    """`fields` are those that an edit changed, or none if the whole entry is meant."""

    def __init__(self, record: Record, entry: Entry, why: str, fields: list[str]) -> None:
        self.record = record
        self.entry = entry
        self.why = why  # it is not in the files, if it is not
        self.fields = fields
        self.reference: str = entry["id"]
        self.date = time.strftime("%Y-%m-%d", time.gmtime(record["time"]))

    def missing_from(self, other: Entry) -> list[str]:
        """The fields in which `other` does not say all that this does."""
        names = self.fields or list(content(self.entry))
        if self.why != LOST or not self.fields:
            names = [name for name in names if name not in BOOKKEEPING]
        return [name for name in names if name in self.entry and not _holds(other.get(name), self.entry[name])]


class Index:
    """The entries of one file, found by what a hand edit may have left alone."""

    def __init__(self, kind: Kind, values: list[Any]) -> None:
        self._kind = kind
        self._entries: dict[tuple[str, str], list[Entry]] = {}
        for entry in filter(None, (read_entry(kind, value) for value in values)):
            self.add(entry)

    def add(self, entry: Entry) -> None:
        for name in ("id", self._kind.headline, self._kind.body):
            self._entries.setdefault((name, str(entry.get(name))), []).append(entry)

    def with_id(self, id: str) -> list[Entry]:
        return self._entries.get(("id", id), [])

    def holds(self, version: Version) -> bool:
        alike = self.with_id(version.entry["id"]) + self._sharing(self._kind.headline, version.entry)
        return any(not version.missing_from(entry) for entry in alike)

    def has_body_of(self, entry: Entry) -> bool:
        """Whether the entry is here under another headline or date."""
        others = self._sharing(self._kind.body, entry)
        return any(len(differing(entry, other)) == 1 for other in others if self._kind.body != "value")

    def _sharing(self, name: str, entry: Entry) -> list[Entry]:
        return self._entries.get((name, str(entry.get(name))), [])


def versions_in(records: list[Record]) -> list[Version]:
    """Each version once, oldest first, with what last happened to it."""
    versions: dict[str, Version] = {}

    def note(record: Record, side: str, why: str, fields: list[str]) -> Version | None:
        key = as_typed(record[side])
        earlier = versions.pop(key, None)
        versions[key] = Version(record, record[side], why, fields)
        return earlier

    for record in filter(lambda record: "key" in record, records):
        if not record["old"]:
            note(record, "new", LOST, [])
        elif not record["new"]:
            note(record, "old", REMOVED, [])
        elif fields := differing(record["old"], record["new"]):
            earlier = note(record, "old", REPLACED, fields)
            if earlier and earlier.why == LOST:  # one checkout erases a whole series of edits
                fields = list(dict.fromkeys(earlier.fields + fields))
            note(record, "new", LOST, fields)
    return list(versions.values())


def _holds(whole: Any, part: Any) -> bool:
    if isinstance(whole, list) and isinstance(part, list):
        return all(item in whole for item in part)
    if isinstance(whole, str) and isinstance(part, str):
        return part in (whole, PLACEHOLDER, *whole.split("\nOr: "))  # a merge joins two fixes
    return same(whole, part)
