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

_FIX = "`gv-memory check --fix` rewrites it"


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
    name = store.name(kind)
    try:
        document = store.document(kind)
    except DamagedFileError as error:
        advice = "Mend it there, or run `gv-memory check --fix`"
        return [Finding("error", name, error.line, None, f"{error.cause}, at column {error.column}. {advice}.")]
    except StoreError as error:
        return [Finding("error", name, 1, None, str(error))]
    findings = [Finding("warning", name, 1, None, f"{form}; {_FIX}.") for form in loose_forms(document)]
    for position, comment in document.source.comments():
        if redact(comment) != comment:
            line = document.source.text.count("\n", 0, position) + 1
            findings.append(Finding("error", name, line, None, "a comment seems to hold a secret. Remove it."))
    return findings + list(_value_findings(kind, document))


def _value_findings(kind: Kind, document: Document) -> Iterator[Finding]:
    seen: set[str] = set()
    for stored, (line, start) in zip(document.values, document.lines(), strict=True):
        found = list(_entry_findings(kind, stored))
        if (key := as_typed(stored)) in seen:
            found.append(("warning", None, "an exact duplicate; `gv-memory check --fix` removes it."))
        seen.add(key)
        for level, field, message in found:
            yield Finding(
                level, document.name, line + _lines_down(kind, document, stored, start, field), field, message
            )


def _lines_down(kind: Kind, document: Document, stored: Any, start: int, field: str | None) -> int:
    """How many lines below the start of its entry a field stands."""
    names = field_names(kind, tuple(stored)) if field else ()
    if field not in names:
        return 0
    return document.source.text.count("\n", start, document.source.items(start)[0][names.index(field)][0])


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
    return [f"the file {form}" for form, applies in forms.items() if applies]


def as_stored(fields: Entry) -> Entry:
    return {stored_key(name): value for name, value in fields.items()}


def _entry_findings(kind: Kind, stored: Any) -> Iterator[tuple[str, str | None, str]]:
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
    if keys := _loose_keys(stored, as_stored(fields)):
        yield "warning", keys[0], f"an earlier or loose form of {', '.join(map(canonical, keys))}; {_FIX}."


def _loose_keys(stored: Entry, tidy: Entry) -> list[str]:
    changed = [key for key in stored if key not in tidy or not same(stored[key], tidy[key])]
    return changed or [key for key in tidy if key not in stored]
