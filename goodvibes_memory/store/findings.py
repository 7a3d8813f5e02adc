"""What is wrong or unusual in one file, by line and field."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document, has_foreign_bytes
from goodvibes_memory.store.draft import array_in
from goodvibes_memory.store.entries import field_names, read_fields, stored_key
from goodvibes_memory.store.files import NOT_UTF8, Store
from goodvibes_memory.store.jsontext import as_typed, comments, dump, plain_json, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.layout import Container
from goodvibes_memory.store.redact import redact, redact_field
from goodvibes_memory.store.validation import faults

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


def check_file(store: Store, kind: Kind) -> Iterator[Finding]:
    name = store.name(kind)
    try:
        document = store.document(kind)
    except DamagedFileError as error:
        yield Finding("error", name, error.line, None, f"{error.cause}, at column {error.column}. Mend it there.")
        return
    except StoreError as error:
        yield Finding("error", name, 1, None, str(error))
        return
    if has_foreign_bytes(document.text):
        yield Finding("warning", name, 1, None, NOT_UTF8)
    for form in loose_forms(document):
        yield Finding("warning", name, 1, None, f"the file {form}; {_FIX} rewrites it.")
    for comment in comments(document.text):
        if redact(comment) != comment:
            line = document.text.partition(comment)[0].count("\n") + 1
            yield Finding("error", name, line, None, "a comment seems to hold a secret. Remove it.")
    seen = set()
    for stored, (line, text) in zip(document.values, lines_of(document), strict=True):
        for level, field, message in _entry_faults(kind, stored):
            yield Finding(level, name, line + _lines_above(kind, stored, text, field), field, message)
        if as_typed(stored) in seen:
            yield Finding("warning", name, line, None, f"an exact duplicate; {_FIX} removes it.")
        seen.add(as_typed(stored))


def lines_of(document: Document) -> Iterator[tuple[int, str]]:
    """The line on which each value starts, with its text."""
    array = array_in(document)
    line, counted = 1, 0
    for start, slot in zip(array.starts, array.slots, strict=True):
        line += document.text.count("\n", counted, start)
        counted = start
        yield line, slot.text


def loose_forms(document: Document) -> list[str]:
    encoding = json.detect_encoding(document.data)
    forms = {
        "has a byte-order mark, or is not UTF-8": encoding != "utf-8",
        "has comments or trailing commas": plain_json(document.text) != document.text,
        "wraps its array in an object": document.wrapper,
    }
    return list(filter(forms.get, forms))


def in_strict_form(kind: Kind, stored: Entry) -> Entry:
    return {stored_key(name): value for name, value in read_fields(kind, stored).items()}


def _lines_above(kind: Kind, stored: Any, text: str, field: str | None) -> int:
    if not field or field not in field_names(kind, tuple(stored)):
        return 0
    return text.count("\n", 0, Container(text).starts[field_names(kind, tuple(stored)).index(field)])


def _entry_faults(kind: Kind, stored: Any) -> Iterator[tuple[str, str | None, str]]:
    if not isinstance(stored, dict):
        yield "error", None, f"{dump(stored, None)[:40]} is not an entry. Remove it, or make it an object."
        return
    fields = read_fields(kind, stored)
    for field, fault in faults(kind, fields).items():
        if field == "date" and is_ambiguous(str(fields.get("date"))):
            yield "warning", field, f'"date" {fields["date"]} is ambiguous: day or month first? Write it YYYY-MM-DD.'
        else:
            yield "error", field, f"{fault}."
    for field, value in fields.items():
        if redact_field(fields, field) != value:
            yield "error", field, f'"{field}" seems to hold a secret. Replace it with a <placeholder>, and revoke it.'
    strict = in_strict_form(kind, stored)
    if keys := [key for key in stored if not same(stored[key], strict.get(key, ...))]:
        yield "warning", keys[0], f"an earlier or loose form of {dump(keys, None)[1:-1]}; {_FIX} rewrites it."
