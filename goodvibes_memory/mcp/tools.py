"""The MCP tools: their schemas, drawn from schemas/, and the operation that each runs."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from goodvibes_memory.errors import StoreError
from goodvibes_memory.operations import reading, writing
from goodvibes_memory.quoting import block, for_a_model, inert_json, one_line
from goodvibes_memory.store.entries import kind_of
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import FAILURE, KINDS, Kind
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.schema import entry_schema
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.digest import BUDGET

_MAX_REPLY = 8000
_NOT_OFFERED = "id date status superseded_by fingerprint fix_did_not_help".split()
Arguments = dict[str, Any]


class Tool(NamedTuple):
    description: str
    schema: dict[str, Any]
    run: Callable[..., str]  # takes the store, and the arguments by name


def call(store: Store, name: str, sent: Arguments) -> str:
    """Raises StoreError with what the model should do differently."""
    if name not in TOOLS:
        raise StoreError(f"There is no tool {name}. Use {', '.join(TOOLS)}.")
    tool = TOOLS[name]
    rules = tool.schema["properties"]
    arguments = _as_meant(sent, rules)
    if error := best_match(Draft202012Validator(tool.schema).iter_errors(arguments)):
        where = ".".join(map(str, error.path)) or "arguments"
        raise StoreError(f"{where}: {one_line(error.message, 300)}. It takes: {', '.join(rules)}.")
    if arguments.pop("local", False):
        store = LocalStore(store.root, warn=store.warn, patience=store.patience)
    return tool.run(store, **arguments)


def _as_meant(sent: Arguments, rules: dict[str, Any]) -> Arguments:
    """Models send null or "" for what they mean to leave out, and some clients send every value as text."""
    arguments = {
        name: _as_type(value, rules.get(name, {}).get("type"))
        for name, value in sent.items()
        if value not in (None, "")
    }
    if isinstance(arguments.get("kind"), str) and arguments["kind"] != "lesson":
        arguments["kind"] = kind_of(arguments).name
    is_about_value = arguments.get("kind") == "preference" or sent.keys() == {"id", "value"}
    if is_about_value and "value" in sent and "value" in rules:  # a preference may well be null or empty
        arguments["value"] = sent["value"]
    return arguments


def _as_type(value: Any, wanted: str | None) -> Any:
    if wanted == "string" and type(value) is int:  # an id can be all digits
        return str(value)
    if wanted in (None, "string") or not isinstance(value, str):
        return value
    if wanted == "array" and value[0] + value[-1] != "[]":
        return [value]
    with suppress(ValueError, RecursionError):
        return json.loads(value)
    return value


def _recall(store: Store, id: str = "", tag: str = "", limit: int = 0, **options: Any) -> str:
    if id:
        entry = reading.show(store, id)
        text = inert_json(dump(entry))
        if len(text) > _MAX_REPLY:
            text = f"{text[:_MAX_REPLY]}… (cut; the file has the rest)"
        return block([text, *reading.missing_note(entry)])
    budget = _MAX_REPLY if limit else BUDGET
    return reading.recall(store, tags=tag, limit=int(limit) or None, budget=budget, **options).text or "No match."


def _add(store: Store, kind: str, supersedes: str | None = None, **fields: Any) -> str:
    if "fix" in fields:
        fields["suggestion"] = fields.pop("fix")
    (added,) = writing.add(store, kind, [fields], supersedes=supersedes)
    return _reply("Added" if added.is_new else "Already recorded as", writing.explained(store, added))


def _update(store: Store, id: str, fix: str = "", supersedes: str = "", **fields: Any) -> str:
    if fix and not supersedes:
        _refuse_foreign(FAILURE, fields)
        return _reply("Updated", writing.resolve(store, id, fix, fields))
    if fix:
        fields["suggestion"] = fix
    if not fields and not supersedes:
        raise StoreError("Give a fix, or a field to set.")
    before = writing.own_entry(store, id)
    _refuse_foreign(kind_of(before), fields)
    return _reply("Updated", writing.edit(store, before, fields, (), supersedes))


def _remove(store: Store, id: str) -> str:
    return _reply("Removed", writing.remove(store, id))


def _refuse_foreign(kind: Kind, fields: Arguments) -> None:
    """One schema offers the fields of all four kinds."""
    for name in fields.keys() - kind.fields:
        raise StoreError(f"A {kind.name} has no {name}. Its fields are: {', '.join(kind.fields)}.")


def _reply(verb: str, done: writing.Done) -> str:
    said = " ".join([f"{verb} {writing.id_of(done.entry)}.", *done.remarks])
    return for_a_model([said], [one_line(text, 1500) for text in done.quoted])


def _entry_fields() -> dict[str, Any]:
    """One flat object without `pattern`: some model providers refuse that, and `oneOf`, in a tool's schema."""
    fields: dict[str, Any] = {}
    for kind in reversed(KINDS):
        for name, rules in entry_schema(kind)["properties"].items():
            if name in _NOT_OFFERED:
                continue
            fields[name] = {keyword: rule for keyword, rule in rules.items() if keyword != "pattern"}
            if "items" in rules:
                fields[name]["items"] = {"type": "string"}
            if not all(name in other.fields for other in KINDS):
                fields[name]["description"] = f"({kind.name}) {rules['description']}"
    return fields


def _tool(run: Callable[..., str], description: str, /, *required: str, **properties: Any) -> Tool:
    """A property that is given as a sentence is a text."""
    for name, rule in properties.items():
        if isinstance(rule, str):
            properties[name] = {"type": "string", "description": rule}
    properties["local"] = {"type": "boolean", "description": "Use the entries that are true of this machine only."}
    schema = {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
    return Tool(description, schema, run)


_KIND = {"type": "string", "enum": [*(kind.name for kind in KINDS), "lesson"]}
_FIELDS = {"fix": "What works instead.", "supersedes": "The id of an entry that this replaces.", **_entry_fields()}
_NEEDS = "; ".join(f"a {kind.name} needs {kind.headline} and {kind.body}" for kind in KINDS)
TOOLS = {
    "recall": _tool(
        _recall,
        "Search this project's decisions, patterns, dead ends and preferences. With no arguments, the digest.",
        query="Words to search for.",
        id="Show this entry in full instead.",
        error="A failed command's output, to find its lessons.",
        file="Only entries about this path.",
        kind=_KIND,
        tag="Only entries with this tag.",
        since="A date, or a span such as 7d.",
        limit={"type": "integer", "minimum": 1, "maximum": 50},
    ),
    "add": _tool(
        _add,
        f"Record what the next agent should know: {_NEEDS}; a lesson needs fix, and is told when its error recurs.",
        "kind",
        kind=_KIND,
        **_FIELDS,
    ),
    "update": _tool(
        _update,
        "Set fields of an entry, or resolve a failure by giving its fix.",
        "id",
        id="The entry's id.",
        status=entry_schema(FAILURE)["properties"]["status"],
        **_FIELDS,
    ),
    "remove": _tool(_remove, "Delete a wrong entry. To replace one, add with supersedes.", "id", id="The entry's id."),
}
