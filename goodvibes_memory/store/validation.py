"""Hold entries to the schemas in schemas/, and to the limits."""

from functools import cache

from goodvibes_memory.store import Entry, Json
from goodvibes_memory.store.kinds import Kind, entry_schema

_TYPE_WORDS = {"array": "a list of texts", "string": "text", "boolean": "true or false"}


def faults(kind: Kind, fields: Entry) -> dict[str, str]:
    """What is wrong with an entry, by field."""
    schema = entry_schema(kind)
    found = {name: "is missing" for name in schema["required"] if name not in fields}
    for error in _validator(kind).iter_errors(fields):
        if error.path:
            found[error.path[0]] = _expectation(schema["properties"][error.path[0]], error.validator)
    return {name: f'"{name}" {fault}' for name, fault in found.items()}


@cache
def _validator(kind: Kind) -> Json:
    from jsonschema import Draft202012Validator  # it takes longer to load than a whole read

    return Draft202012Validator(entry_schema(kind), format_checker=Draft202012Validator.FORMAT_CHECKER)


def _expectation(rules: Json, broken: str) -> str:
    if "format" in rules:
        return "must be a date, written YYYY-MM-DD"
    if "enum" in rules:
        return f"must be one of {', '.join(rules['enum'])}"
    if broken == "pattern":
        return "must not be empty"
    return f"must be {_TYPE_WORDS[rules['type']]}"
