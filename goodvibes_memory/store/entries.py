"""Stored values read as entries: today's field names, tidy values, an `id` and a `kind`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from goodvibes_memory.store.dates import is_iso, iso_date
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import Spelled, canonical, same
from goodvibes_memory.store.kinds import LIST_FIELDS, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.typing_names import Any

Entry = dict[str, Any]

ID_LENGTH = 8
PLACEHOLDER = "Manual intervention required"
NO_REASON = "Lesson"  # stands where a lesson was given no reason, and is never told
_EXHAUSTED = ("Exhausted N attempts across N phases", "Same failure recurred N times within 24h")
_COUNTED = ("Failed N times", "Failed once")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@lru_cache(maxsize=256)
def field_names(kind: Kind, keys: tuple[str, ...]) -> tuple[str, ...]:
    """The name under which each stored key is read. No two keys get the same name."""
    # An entry's own "kind" steps aside for ours.
    names = {key: f"_{key}" if key.lstrip("_") == "kind" else key for key in keys}
    earlier = dict(kind.earlier)
    if "title" in map(_fold, keys):
        earlier.pop("scope", None)  # too common a word to claim outside the earlier shape
    taken = set(keys)
    for table in ({name: name for name in kind.fields}, earlier):
        known = {_fold(spelling): name for spelling, name in table.items()}
        for key in keys:
            name = known.get(_fold(key))
            if name and name not in taken:
                names[key] = name
                taken.add(name)
    return tuple(names.values())


def stored_key(name: str) -> str:
    return name[1:] if name != "kind" and name.lstrip("_") == "kind" else name


def read_fields(kind: Kind, stored: Entry) -> Entry:
    """A copy of a stored object as its clean twin would be written."""
    fields = {}
    for name, value in zip(field_names(kind, tuple(stored)), stored.values(), strict=True):
        if type(value) is str and value and (name not in _TIDY or (name == "date" and is_iso(value))):  # nearly always
            fields[name] = value
        elif name == "value" or name not in kind.fields:
            fields[name] = copied(value)
        elif value not in (None, ""):
            fields[name] = _TIDY.get(name, _as_text)(value)
    # Earlier patterns had their date only in the id.
    if "date" not in fields and (day := re.search(r"_(20\d{6})_", str(fields.get("id")))):
        fields["date"] = iso_date(day[1])
    return fields


def with_fields(kind: Kind, stored: Entry, fields: Entry) -> Entry:
    """A stored object changed so that it reads as `fields`. Its keys, and what is unchanged, keep their spelling."""
    before = read_fields(kind, stored)
    keys = dict(zip(field_names(kind, tuple(stored)), stored, strict=True))
    removed = before.keys() - fields.keys()
    changed = {key: stored[key] for name, key in keys.items() if name not in removed}
    for name, value in fields.items():
        if name in before and same(value, before[name]):
            continue
        key = keys.get(name, stored_key(name))
        if name not in keys and key in changed:  # an earlier shape has this key for another field
            owner = list(keys)[list(keys.values()).index(key)]
            changed = {owner if old == key else old: item for old, item in changed.items()}
            keys[owner] = owner
        changed[key] = value
    return changed


def read_entry(kind: Kind, stored: Any) -> Entry | None:
    """None for a value that is no entry: not an object, or without a headline."""
    if not isinstance(stored, dict):
        return None
    entry = read_fields(kind, stored)
    if not isinstance(entry.get(kind.headline), str):
        return None
    if not isinstance(entry.get("id"), str):
        entry["id"] = derived_id(kind, entry)
    entry["kind"] = kind.name
    return entry


def read_entries(kind: Kind, values: Iterable[Any]) -> list[Entry | None]:
    entries = [read_entry(kind, stored) for stored in values]
    counts = Counter(entry["id"] for entry in entries if entry)
    for entry in entries:
        if entry and counts[entry["id"]] > 1:
            entry["id"] = long_id(entry)
    return entries


def derived_id(kind: Kind, entry: Entry) -> str:
    return short_hash(kind.name, str(entry.get(kind.headline)), str(entry.get("date", "")), length=ID_LENGTH)


def long_id(entry: Entry) -> str:
    """Tells apart entries with one id by their content, so that file order does not matter."""
    return f"{entry['id']}-{short_hash(canonical(content(entry)), length=6)}"


def differing(a: Entry, b: Entry) -> list[str]:
    """The fields that two versions of an entry do not share."""
    return [name for name in content({**a, **b}) if name not in a or name not in b or not same(a[name], b[name])]


def content(entry: Entry) -> Entry:
    return {name: value for name, value in entry.items() if name not in ("id", "kind")}


def kind_of(entry: Entry) -> Kind:
    return kind_named(entry["kind"])


def headline(entry: Entry) -> str:
    return str(entry[kind_of(entry).headline])


def label_of(kind: Kind, fields: Entry, name: str) -> str:
    """The name that a field's value goes by, which may mark it as a secret. A preference's value goes by its key."""
    return str(fields.get("key")) if kind is PREFERENCE and name == "value" else name


def strings(entry: Entry, field: str) -> list[str]:
    """The texts in a list field, whatever else a hand put there."""
    value = entry.get(field)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def is_live(entry: Entry) -> bool:
    return bool(entry["status"] != "superseded" if "status" in entry else "superseded_by" not in entry)


def fix_of(entry: Entry) -> str | None:
    """What to do instead. In the plugin's earlier shape, an unresolved failure may still say how to prevent it."""
    suggestion = entry.get("suggestion")
    if suggestion is None or str(suggestion).strip().upper() == "UNRESOLVED":
        suggestion = entry.get("prevention")
    if isinstance(suggestion, str) and suggestion.strip() not in ("", PLACEHOLDER):
        return suggestion
    return None


def is_lesson(entry: Entry) -> bool:
    """Whether it is a failure with a fix that is not known to have failed."""
    return entry["kind"] == "failure" and bool(fix_of(entry)) and "fix_did_not_help" not in entry


def is_automatic(entry: Entry) -> bool:
    """Whether a hook wrote this failure's reason: ours, or the GoodVibes plugin's."""
    reason = " ".join("N" if word.isdigit() else word for word in str(entry.get("reason"))[:80].split(" "))
    if reason in _COUNTED:  # a person may well write that too
        return str(entry.get("approach")).startswith(f"{entry.get('tool', 'Bash')} failed: ")
    return reason in _EXHAUSTED


def is_unexplained(entry: Entry) -> bool:
    """Six red runs are often just debugging, so an automatic entry with no lesson is no hint."""
    return entry["kind"] == "failure" and is_automatic(entry) and not fix_of(entry)


def errors_of(entry: Entry) -> list[str]:
    """The texts by which a failure is recognised."""
    first = entry.get("error")
    further = strings(entry, "errors")
    return [first, *further] if isinstance(first, str) else further


def copied(value: Any) -> Any:
    """A deep copy of a JSON value, many times faster than `copy.deepcopy`."""
    if isinstance(value, dict):
        return {key: item if type(item) is str else copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value


def _fold(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "").replace(" ", "")


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (str, int, float, Spelled) else copied(value)


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    return [item if type(item) is str else _as_text(item) for item in items if item is not None]


def _as_date(value: Any) -> Any:
    return iso_date(str(value)) if type(value) in (str, int) else copied(value)


def _as_status(value: Any) -> Any:
    word = str(value).strip().lower()
    if word == "deprecated":
        return "superseded"
    return word if word in ("active", "superseded", "resolved") else copied(value)


def _as_flag(value: Any) -> Any:
    return _TRUTH.get(str(value).strip().lower(), copied(value))


_TIDY = {"date": _as_date, "status": _as_status, "pinned": _as_flag, **dict.fromkeys(LIST_FIELDS, _as_list)}
