"""Hold entries to the schemas in schemas/."""

import datetime
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.resources import resource

_TYPES = {"object": dict, "array": list, "string": str, "boolean": bool}
_TYPE_WORDS = {"object": "an object", "array": "a list", "string": "text", "boolean": "true or false"}


@cache
def entry_schema(kind: Kind) -> dict[str, Any]:
    with open(resource("schemas", f"{kind.plural}.schema.json"), encoding="utf-8") as file:
        schema: dict[str, Any] = json.load(file)["items"]
    return schema


def faults(kind: Kind, fields: Entry) -> dict[str, str]:
    """What is wrong with an entry, by field."""
    schema = entry_schema(kind)
    if plainly_fits(fields, schema):
        return {}
    from jsonschema import Draft202012Validator

    found = {}
    validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
    for error in validator.iter_errors(fields):
        if error.validator == "required":
            found.update({name: "is missing" for name in schema["required"] if name not in fields})
        else:
            field = str(error.path[0])
            found[field] = _expectation(schema["properties"][field], str(error.validator))
    return found


def describe(found: dict[str, str]) -> str:
    return "; ".join(f'"{field}" {fault}' for field, fault in found.items())


def plainly_fits(value: Any, schema: dict[str, Any]) -> bool:
    """A shortcut that can only say yes: loading jsonschema takes longer than the rest of an `add`.

    A keyword that it does not know counts as a doubt, which jsonschema settles.
    """
    return all(keyword in _KEYWORDS and _KEYWORDS[keyword](value, rule) for keyword, rule in schema.items())


def _expectation(rules: dict[str, Any], broken: str) -> str:
    if rules.get("format") == "date":
        return "must be a date, written YYYY-MM-DD"
    if "enum" in rules:
        return f"must be one of {', '.join(rules['enum'])}"
    if broken == "pattern":
        return "must not be empty"
    return f"must be {_TYPE_WORDS[rules['type']]}" + (" of texts" if "items" in rules else "")


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


_KEYWORDS: dict[str, Callable[[Any, Any], bool]] = {
    "description": lambda value, rule: True,
    "type": lambda value, rule: type(value) is _TYPES.get(rule),
    "enum": lambda value, rule: isinstance(value, str) and value in rule,
    "format": lambda value, rule: rule == "date" and isinstance(value, str) and _is_date(value),
    "pattern": lambda value, rule: isinstance(value, str) and re.search(rule, value) is not None,
    "items": lambda value, rule: isinstance(value, list) and all(plainly_fits(item, rule) for item in value),
    "required": lambda value, rule: isinstance(value, dict) and all(name in value for name in rule),
    "properties": lambda value, rule: (
        isinstance(value, dict) and all(plainly_fits(value[name], rule[name]) for name in value if name in rule)
    ),
}
