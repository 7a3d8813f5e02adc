"""A file's entries as a list to change, and the rules that each change must pass before it is written."""

from __future__ import annotations

from typing import Any

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store import schema
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import (
    ID_LENGTH,
    Entry,
    content,
    derived_id,
    label_of,
    read_entries,
    read_fields,
    stored_key,
    with_fields,
)
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import MAX_DEPTH, canonical, dump, is_deeper_than, load, same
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
        self.referred_to: set[str] = set()  # ids that must be written out, though they could be derived
        self.has_redacted = False
        self.keeps_ambiguous_dates = False  # for entries that another store already holds
        self._taken = {entry["id"] for entry in self.entries}
        self._taken |= {taken.rpartition("-")[0] for taken in self._taken}  # the stems of long ids

    def admit(self, entry: Entry) -> Entry:
        """A new entry as it would be stored: checked and redacted."""
        fields = self._supplied(entry, {})
        if fields.pop("kind", self.kind.name) not in (self.kind.name, self.kind.plural):
            fields["_kind"] = entry["kind"]
        found = schema.faults(self.kind, fields)
        if self.keeps_ambiguous_dates and is_ambiguous(str(fields.get("date"))):
            del found["date"]
        if found:
            raise self._invalid(schema.describe(found))
        return fields

    def name(self, entry: Entry) -> None:
        """Give a new entry an id that no other has. It follows from the content, so clones agree on it."""
        if "id" not in entry:
            entry["id"] = derived_id(self.kind, entry)
            while entry["id"] in self._taken:
                entry["id"] = short_hash(entry["id"], canonical(content(entry)), length=ID_LENGTH)
        self._taken.add(entry["id"])

    def render(self) -> bytes:
        """The file's new bytes. Afterwards `entries` holds what is stored, ids included."""
        before = read_entries(self.kind, self.document.values)
        origins = self._origins(before)
        self.referred_to |= {
            successor
            for entry, origin in zip(self.entries, origins, strict=True)
            if isinstance(successor := entry.get("superseded_by"), str)
            and (origin is None or successor != (before[origin] or {}).get("superseded_by"))
        }
        in_use = {(before[origin] or {})["id"] for origin in origins if origin is not None}
        items: list[tuple[int | None, Any]] = []
        for entry, origin in zip(self.entries, origins, strict=True):
            if origin is None:
                items.append((None, self._new(entry, in_use)))
            else:
                items.append((origin, self._changed(entry, before[origin] or {}, self.document.values[origin], in_use)))
        for index, entry_or_none in enumerate(before):
            if entry_or_none is None:
                items.insert(index, (index, self.document.values[index]))
        if len(items) == len(before) and all(
            origin == index and value is self.document.values[index] for index, (origin, value) in enumerate(items)
        ):
            return self.document.data
        return self.document.with_values(items)

    def _origins(self, before: list[Entry | None]) -> list[int | None]:
        """Where each entry was in the file: known by the object itself, or else by its id."""
        if not all(isinstance(entry, dict) for entry in self.entries):
            raise self._invalid("it must be an object with fields")
        by_object = {id(entry): index for index, entry in enumerate(self._read) if entry}
        origins = [by_object.pop(id(entry), None) for entry in self.entries]
        by_id = {(before[index] or {})["id"]: index for index in by_object.values()}
        return [
            by_id.pop(str(entry.get("id")), None) if origin is None else origin
            for entry, origin in zip(self.entries, origins, strict=True)
        ]

    def _new(self, entry: Entry, in_use: set[str]) -> Entry:
        fields = self.admit(entry)
        self.name(fields)
        self._claim(fields["id"], in_use)
        entry.update(fields, kind=self.kind.name)
        if fields["id"] == derived_id(self.kind, fields) and fields["id"] not in self.referred_to:
            del fields["id"]
        order = [name for name in self.kind.fields if name in fields] + list(fields)
        return {stored_key(name): fields[name] for name in order}

    def _changed(self, entry: Entry, before: Entry, stored: Entry, in_use: set[str]) -> Entry:
        entry.setdefault("id", before["id"])
        entry["kind"] = before["kind"]
        if same(entry, before) and entry["id"] not in self.referred_to:
            return stored
        supplied = {name: value for name, value in entry.items() if name not in before or not same(value, before[name])}
        entry.update(self._supplied(supplied, before))
        old = read_fields(self.kind, stored)
        fields = content(entry)
        if "id" in supplied:
            self._claim(str(entry["id"]), in_use)
        if "id" in old or entry["id"] in self.referred_to or entry["id"] != derived_id(self.kind, entry):
            fields["id"] = entry["id"]
        # Faults that the entry already had must not block a change to another field.
        known = schema.faults(self.kind, old)
        found = schema.faults(self.kind, entry)
        if found := {name: fault for name, fault in found.items() if name in supplied or name not in known}:
            raise self._invalid(schema.describe(found))
        return with_fields(self.kind, stored, fields)

    def _claim(self, new_id: str, in_use: set[str]) -> None:
        if new_id in in_use:
            raise self._invalid(f'"id" {new_id} belongs to another entry')
        in_use.add(new_id)

    def _supplied(self, fields: Entry, before: Entry) -> Entry:
        """Newly supplied fields as plain JSON within the limits, without secrets."""
        try:
            text = dump(fields, indent=None)
            plain: Entry = load(text)
            too_deep = is_deeper_than(MAX_DEPTH - (2 if self.document.wrapper else 1), plain)
        except RecursionError:
            too_deep = True
        except (TypeError, ValueError) as error:
            raise self._invalid(f"it is not JSON ({error})") from None
        if too_deep:
            raise self._invalid(f"it is nested more than {MAX_DEPTH} deep")
        if len(text.encode()) > MAX_ENTRY:
            raise self._invalid("it is over the limit of 64 KB an entry. Keep long text in a file, and name that")
        clean, whole = {}, {**before, **plain}
        for name, value in plain.items():
            label = label_of(self.kind, whole, name)
            if isinstance(value, list) and isinstance(before.get(name), list):
                clean[name] = [item if item in before[name] else redact_value(item, label) for item in value]
            else:
                clean[name] = redact_value(value, label)
        self.has_redacted |= clean != plain
        return clean

    def _invalid(self, cause: str) -> InvalidEntryError:
        return InvalidEntryError(f"Not a valid {self.kind.name}: {cause}. Nothing was written.")
