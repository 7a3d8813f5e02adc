"""Hold entries to the schemas in schemas/."""

import datetime
import json
import re
from functools import cache
from typing import Any

from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.resources import resource

_TYPE_WORDS = {"array": "a list of texts", "string": "text", "boolean": "true or false"}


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


def plainly_fits(value: Any, rules: dict[str, Any]) -> bool:
    """A shortcut that can only say yes: loading jsonschema takes longer than the rest of an `add`.

    It knows the keywords that our schemas use, and a test holds it to jsonschema.
    """
    match rules.get("type"), value:
        case "object", dict():
            known = rules["properties"].items()
            fits = all(plainly_fits(value[name], rule) for name, rule in known if name in value)
            return fits and value.keys() >= set(rules["required"])
        case "array", list():
            return all(plainly_fits(item, rules["items"]) for item in value)
        case "string", str() if "format" in rules:
            return _is_date(value)
        case "string", str():
            return value in rules.get("enum", [value]) and bool(re.search(rules.get("pattern", ""), value))
        case ("boolean", bool()) | (None, _):
            return True
    return False


def _expectation(rules: dict[str, Any], broken: str) -> str:
    if rules.get("format") == "date":
        return "must be a date, written YYYY-MM-DD"
    if "enum" in rules:
        return f"must be one of {', '.join(rules['enum'])}"
    if broken == "pattern":
        return "must not be empty"
    return f"must be {_TYPE_WORDS[rules['type']]}"


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
