"""What is wrong or unusual in one file, by line and field."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.store import schema
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import Entry, field_names, label_of, read_fields, stored_key
from goodvibes_memory.store.jsontext import as_typed, canonical, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.redact import redact, redact_value
from goodvibes_memory.store.store import Store

_FIX = "`gv-memory check --fix`"


class Finding(NamedTuple):
    """An `error` fails `check`; a `warning` is a form that reads fine; a `note` is advice about content."""

    level: str
    file: str
    line: int
    field: str | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.level}: {self.message}"


def check_file(store: Store, kind: Kind) -> list[Finding]:
    return [Finding(level, store.name(kind), *rest) for level, *rest in _faults(store, kind)]


def _faults(store: Store, kind: Kind) -> Iterator[tuple[Any, ...]]:
    """Each as a level, a line, a field and a message."""
    try:
        document = store.document(kind)
    except DamagedFileError as error:
        yield "error", error.line, None, f"{error.cause}, at column {error.column}. Mend it, or run {_FIX}."
        return
    except StoreError as error:
        yield "error", 1, None, str(error)
        return
    source = document.source
    for form in loose_forms(document):
        yield "warning", 1, None, f"the file {form}; {_FIX} rewrites it."
    for position, comment in source.comments():
        if redact(comment) != comment:
            yield (
                "error",
                source.text.count("\n", 0, position) + 1,
                None,
                "a comment seems to hold a secret. Remove it.",
            )
    seen = set()
    for stored, (line, start) in zip(document.values, document.lines(), strict=True):
        for level, field, message in _entry_faults(kind, stored):
            place = start
            if field and field in (names := field_names(kind, tuple(stored))):
                place = source.items(start)[0][names.index(field)][0]
            yield level, line + source.text.count("\n", start, place), field, message
        if (key := as_typed(stored)) in seen:
            yield "warning", line, None, f"an exact duplicate; {_FIX} removes it."
        seen.add(key)


def loose_forms(document: Document) -> list[str]:
    decoded = document.decoded
    forms = {
        "has no array yet": document.data and (document.is_blank or document.source.value == {}),
        f"is saved as {decoded.codec.upper()}": decoded.codec != "utf-8",
        "has a byte-order mark": decoded.bom and decoded.codec == "utf-8",
        "has bytes that are not UTF-8, read as Windows-1252": decoded.has_legacy_bytes,
        "has comments, trailing commas or unescaped control characters": document.source.is_loose,
        "wraps its array in an object": document.wrapper,
    }
    return list(filter(forms.get, forms))


def as_stored(fields: Entry) -> Entry:
    return {stored_key(name): value for name, value in fields.items()}


def _entry_faults(kind: Kind, stored: Any) -> Iterator[tuple[str, str | None, str]]:
    if not isinstance(stored, dict):
        yield "error", None, f"{canonical(stored)[:40]} is not an entry. Remove it, or make it an object."
        return
    fields = read_fields(kind, stored)
    for field, fault in schema.faults(kind, fields).items():
        if field == "date" and is_ambiguous(str(fields.get("date"))):
            yield "warning", field, f'"date" {fields["date"]} is ambiguous: day or month first? Write it YYYY-MM-DD.'
        else:
            yield "error", field, f'"{field}" {fault}.'
    for field, value in fields.items():
        if redact_value(value, label_of(kind, fields, field)) != value:
            yield "error", field, f'"{field}" seems to hold a secret. Replace it with a <placeholder>, and revoke it.'
    tidy = as_stored(fields)
    changed = [key for key in stored if key not in tidy or not same(stored[key], tidy[key])]
    if keys := changed or list(tidy.keys() - stored):
        yield "warning", keys[0], f"an earlier or loose form of {', '.join(map(canonical, keys))}; {_FIX} rewrites it."
