"""Stored values read as entries: today's field names, tidy values, an `id` and a `kind`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from goodvibes_memory.errors import UnknownIdError
from goodvibes_memory.store import TYPE_CHECKING, Entry, Json, short_hash
from goodvibes_memory.store.dates import iso_date
from goodvibes_memory.store.jsontext import Spelled, same
from goodvibes_memory.store.kinds import LIST_FIELDS, Kind, kind_named

if TYPE_CHECKING:
    from typing import TypeVar

    SomeEntry = TypeVar("SomeEntry", bound=Entry)

PLACEHOLDER = "Manual intervention required"
_NO_FIX = ("", "UNRESOLVED", PLACEHOLDER.upper())
NO_REASON = "Lesson"  # stands where a lesson was given no reason, and is never told
_HOOKS_REASONS = ("Exhausted ", "Failed ", "Same failure recurred ")
_NUMBERS = {int, float, Spelled}
_STATUSES = {name: name for name in ("active", "resolved", "superseded")} | {"deprecated": "superseded"}
_TRUTH = dict.fromkeys(["true", "yes", "1"], True) | dict.fromkeys(["false", "no", "0"], False)


@lru_cache(maxsize=256)
def _field_names(kind: Kind, keys: tuple[str, ...]) -> tuple[str, ...]:
    """The name under which each stored key is read. No two keys get the same name."""
    names = {key: key for key in keys}
    if "kind" in names:  # an entry's own "kind" steps aside for ours
        names["kind"] = "_kind_" if "_kind" in names else "_kind"
    spellings = {name: name for name in kind.fields} | kind.other_names
    if "title" in map(_fold, keys):
        spellings.pop("scope", None)  # too common a word to claim outside the earlier shape
    for spelling, name in spellings.items():
        for key in keys:
            if _fold(key) == _fold(spelling) and name not in names.values():
                names[key] = name
    return tuple(names.values())


def renamed(kind: Kind, stored: Entry) -> Entry:
    """A stored object under today's field names, with its values as they were typed."""
    keys = tuple(stored)
    names = _field_names(kind, keys)
    if names == keys:
        return dict(stored)
    return dict(zip(names, stored.values(), strict=True))


def stored_key(name: str) -> str:
    return "kind" if name == "_kind" else name


def read_fields(kind: Kind, stored: Entry) -> Entry:
    """A stored object as its clean twin would be written."""
    fields = renamed(kind, stored)
    for name, value in fields.copy().items():
        if type(value) is str and value and name not in _TIDY:  # as nearly all are
            continue
        if name in kind.fields and name != "value":
            fields[name] = _TIDY.get(name, _as_text)(value)
            if value in (None, ""):
                del fields[name]
    # The earlier patterns had their date only in the id.
    if "date" not in fields and (day := re.search(r"_(20\d{6})_", str(fields.get("id")))):
        fields["date"] = iso_date(day[1])
    return fields


def read_entry(kind: Kind, stored: Json) -> Entry:
    """Empty for a value that is no entry: not an object, or without a headline."""
    if not isinstance(stored, dict):
        return {}
    entry = read_fields(kind, stored)
    if not isinstance(entry.get(kind.headline), str):
        return {}
    if not isinstance(entry.get("id"), str):
        entry["id"] = derived_id(kind, entry)
    entry["kind"] = kind.name
    return entry


def read_entries(kind: Kind, values: Iterable[Json]) -> list[Entry]:
    """One for each value, in order. Entries that share an id each get a suffix."""
    entries = [read_entry(kind, stored) for stored in values]
    counts = Counter(entry.get("id") for entry in entries)
    for entry in filter(None, entries):
        if counts[entry["id"]] > 1:
            entry["id"] = long_id(entry)
    return entries


def derived_id(kind: Kind, entry: Entry) -> str:
    return short_hash(kind.name, str(entry.get(kind.headline)), str(entry.get("date", "")), length=8)


def long_id(entry: Entry) -> str:
    """Tells apart entries with one id by their content, so that file order does not matter."""
    return f"{entry['id']}-{short_hash(json.dumps(content(entry), sort_keys=True), length=6)}"


def safe_id(entry: Entry) -> str:
    """An id for a command that we print. One that a shell could misread gets a hash, which commands take too."""
    id: str = entry["id"]
    return id if re.fullmatch(r"(?a)[^\W_][\w.-]{0,63}", id) else short_hash(id)


def matching(entries: Sequence[SomeEntry], reference: str) -> list[SomeEntry]:
    """The entries that an id, a prefix of one, or KIND:ID can mean."""
    exact = [one for one in entries if reference in (one["id"], f"{one['kind']}:{one['id']}", safe_id(one))]
    if exact or not reference:
        return exact
    return [entry for entry in entries if entry["id"].startswith(reference)]


def find(entries: Sequence[SomeEntry], reference: str, lister: str = "list --all") -> SomeEntry:
    found = matching(entries, reference)
    names = sorted({f"{entry['kind']}:{safe_id(entry)}" for entry in found})
    if not names:
        raise UnknownIdError(f"No entry has the id {reference!r}. `gv-memory {lister}` shows the ids.")
    if len(names) > 1:
        raise UnknownIdError(f"{reference!r} fits {len(names)} entries. Use one of: {', '.join(names[:5])}.")
    return found[0]


def content(entry: Entry) -> Entry:
    return {name: value for name, value in entry.items() if name not in ("id", "kind")}


def differing(one: Entry, other: Entry) -> list[str]:
    """The fields that two versions of an entry do not share."""
    return [name for name in content(one | other) if not same(one.get(name, ...), other.get(name, ...))]


def kind_of(entry: Entry) -> Kind:
    return kind_named(entry["kind"])


def headline(entry: Entry) -> str:
    return str(entry[kind_of(entry).headline])


def strings(entry: Entry, field: str) -> list[str]:
    """The texts in a field, whatever else a hand put there."""
    if field not in entry:
        return []
    value = entry[field]
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if type(item) is str and item.strip()]


def is_live(entry: Entry) -> bool:
    if "status" in entry:
        return bool(entry["status"] != "superseded")
    return "superseded_by" not in entry


def is_rule(entry: Entry) -> bool:
    """`add rule` makes up a key that ends in a hash. It is never told."""
    return entry["kind"] == "preference" and bool(re.search(" #[0-9a-f]{8}$", entry["key"]))


def fix_of(entry: Entry) -> str:
    """What to do instead. In the plugin's earlier shape, an unresolved failure may still say how to prevent it."""
    if entry.get("kind") != "failure":
        return ""
    for name in ("suggestion", "prevention"):
        text = entry.get(name)
        if isinstance(text, str) and text.strip().upper() not in _NO_FIX:
            return text
    return ""


def recorded_error(entry: Entry) -> str:
    """The error in an approach that a hook wrote: ours, or the GoodVibes plugin's."""
    if entry["kind"] != "failure" or not str(entry.get("reason")).startswith(_HOOKS_REASONS):
        return ""
    tool, _, error = entry["approach"].partition(" failed: ")
    return str(error) if tool == entry.get("tool", "Bash") else ""


def errors_of(entry: Entry) -> list[str]:
    """The texts by which a failure is recognised."""
    return strings(entry, "error") + strings(entry, "errors")


def phrases_of(entry: Entry) -> list[str]:
    """The texts that are looked for in an output: those that were typed, and a recorded error with gaps."""
    gapped = re.findall(".*….*", recorded_error(entry))
    return [" ".join(text.split()) for text in errors_of(entry) + gapped]


def _fold(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _as_text(value: Json) -> Json:
    return str(value) if type(value) in _NUMBERS else value


def _as_list(value: Json) -> list[Json]:
    items = value if isinstance(value, list) else [value]
    return [_as_text(item) for item in items if item is not None]


_TIDY = {
    "date": lambda value: iso_date(str(value)) if type(value) in (str, int) else value,
    "status": lambda value: _STATUSES.get(str(value).strip().lower(), value),
    "pinned": lambda value: _TRUTH.get(str(value).strip().lower(), value),
} | dict.fromkeys(LIST_FIELDS, _as_list)
