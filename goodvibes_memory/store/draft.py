"""A file's entries as a list to change, and the rules that each change must pass before it is written."""

from typing import Any

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store import schema, spread
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import (
    ID_LENGTH,
    Entry,
    content,
    copied,
    derived_id,
    label_of,
    read_entries,
    read_fields,
    with_fields,
)
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import MAX_DEPTH, canonical, depth_of, dump, load, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.redact import redact_value

MAX_ENTRY = 64 * 2**10


class Draft:
    """Values that are no entries are not in `entries`, and stay in the file."""

    def __init__(self, kind: Kind, document: Document) -> None:
        self.kind = kind
        self.document = document
        self._read = read_entries(kind, document.values)
        self.entries: list[Entry] = list(filter(None, self._read))
        self._before = {place: copied(entry) for place, entry in enumerate(self._read) if entry}
        self.referred_to: set[str] = set()  # ids that must be written out, though they could be derived
        self.has_redacted = False
        self.keeps_ambiguous_dates = False  # for entries that another store already holds
        self._taken = {entry["id"] for entry in self.entries}
        self._taken |= {taken.rpartition("-")[0] for taken in self._taken}  # the stems of long ids

    def admit(self, entry: Entry, before: Entry | None = None) -> Entry:
        """An entry as it would be stored: what is new in it is checked and redacted."""
        before = before or {}
        supplied = {name: value for name, value in entry.items() if name not in before or not same(value, before[name])}
        fields = {name: before[name] for name in before if name in entry}
        for name, value in self._within_limits(supplied).items():
            label, old = label_of(self.kind, entry, name), before.get(name)
            if isinstance(value, list) and isinstance(old, list):
                fields[name] = [item if item in old else redact_value(item, label) for item in value]
            else:
                fields[name] = redact_value(value, label)
            self.has_redacted |= fields[name] != value
        if fields.pop("kind", self.kind.name) not in (self.kind.name, self.kind.plural):
            fields["_kind"] = entry["kind"]
        # Faults that the entry already had must not block a change to another field.
        excused = schema.faults(self.kind, before).keys() - supplied.keys() if before else set()
        if self.keeps_ambiguous_dates and is_ambiguous(str(fields.get("date"))):
            excused.add("date")
        found = schema.faults(self.kind, fields).items()
        if faults := [f'"{name}" {fault}' for name, fault in found if name not in excused]:
            raise self._invalid("; ".join(faults))
        return fields

    def name(self, entry: Entry) -> None:
        """Give a new entry an id that no other has. It follows from the content, so clones agree on it."""
        if "id" not in entry:
            entry["id"] = derived_id(self.kind, entry)
            while entry["id"] in self._taken:
                entry["id"] = short_hash(entry["id"], canonical(content(entry)), length=ID_LENGTH)
        self._taken.add(entry["id"])

    def render(self, root: str = "") -> bytes:
        """The file's new bytes, in the project at `root`. Afterwards `entries` holds what is stored, ids included."""
        stored, before = self.document.values, self._before
        pairs = list(zip(self.entries, self._origins(), strict=True))
        for entry, origin in pairs:
            if origin is None or entry.get("superseded_by") != before[origin].get("superseded_by"):
                self.referred_to.add(str(entry.get("superseded_by")))
        in_use = {before[origin]["id"] for _, origin in pairs if origin is not None}
        items = [(origin, self._stored(entry, origin, in_use)) for entry, origin in pairs]
        for place in sorted(set(range(len(stored))) - before.keys()):
            items.insert(place, (place, stored[place]))
        return self.document.with_values(spread.placed(items, root))

    def _origins(self) -> list[int | None]:
        """Where each entry was in the file: known by the object itself, or else by its id."""
        if not all(isinstance(entry, dict) for entry in self.entries):
            raise self._invalid("it must be an object with fields")
        by_object = {id(self._read[place]): place for place in self._before}
        origins = [by_object.pop(id(entry), None) for entry in self.entries]
        by_id = {self._before[place]["id"]: place for place in by_object.values()}
        return [
            by_id.pop(str(entry.get("id")), None) if origin is None else origin
            for entry, origin in zip(self.entries, origins, strict=True)
        ]

    def _stored(self, entry: Entry, origin: int | None, in_use: set[str]) -> Any:
        """An entry as the file will hold it."""
        before, stored = ({}, {}) if origin is None else (self._before[origin], self.document.values[origin])
        if before:
            entry.update(id=entry.get("id", before["id"]), kind=self.kind.name)
            if same(entry, before) and entry["id"] not in self.referred_to:
                return stored
        fields = self.admit(entry, before)
        self.name(fields)
        entry.update(fields, kind=self.kind.name)
        id = fields["id"]
        if id != before.get("id") and id in in_use:
            raise self._invalid(f'"id" {id} belongs to another entry')
        in_use.add(id)
        is_written = id in self.referred_to or "id" in read_fields(self.kind, stored)
        if not is_written and id == derived_id(self.kind, fields):
            del fields["id"]
        ordered = {name: fields[name] for name in self.kind.fields if name in fields}
        return with_fields(self.kind, stored, ordered | fields)

    def _within_limits(self, fields: Entry) -> Entry:
        try:
            text = dump(fields, indent=None)
            plain: Entry = load(text)
            too_deep = depth_of(plain) > MAX_DEPTH - (2 if self.document.wrapper else 1)
        except RecursionError:
            too_deep = True
        except (TypeError, ValueError) as error:
            raise self._invalid(f"it is not JSON ({error})") from None
        if too_deep:
            raise self._invalid(f"it is nested more than {MAX_DEPTH} deep")
        if len(text.encode()) > MAX_ENTRY:
            raise self._invalid("it is over the limit of 64 KB an entry. Keep long text in a file, and name that")
        return plain

    def _invalid(self, cause: str) -> InvalidEntryError:
        return InvalidEntryError(f"Not a valid {self.kind.name}: {cause}. Nothing was written.")
