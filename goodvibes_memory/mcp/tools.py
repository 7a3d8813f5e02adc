"""The MCP tools: their schemas, drawn from schemas/, and the operation that each runs."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from goodvibes_memory.errors import StoreError
from goodvibes_memory.operations import reading, writing
from goodvibes_memory.quoting import inert_json, one_line
from goodvibes_memory.store.entries import kind_of
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import FAILURE, KINDS, PREFERENCE, Kind
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.schema import entry_schema
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling import lines
from goodvibes_memory.telling.digest import BUDGET

_MAX_REPLY = 8000
_NOT_OFFERED = ("id", "date", "status", "superseded_by", "fingerprint", "fix_did_not_help")
Arguments = dict[str, Any]


class Reply(NamedTuple):
    messages: Sequence[str] = ()  # our own words
    quoted: Sequence[str] = ()  # stored text
    listing: str = ""  # entries that stand in their block already


class Tool(NamedTuple):
    description: str
    schema: dict[str, Any]
    run: Callable[[Store, Arguments], Reply]


def call(store: Store, name: str, sent: Arguments) -> Reply:
    """Raises StoreError with what the model should do differently."""
    if name not in TOOLS:
        raise StoreError(f"There is no tool {one_line(name, 40)}. Use {', '.join(TOOLS)}.")
    tool = TOOLS[name]
    arguments = _as_meant(sent, tool.schema["properties"])
    if error := best_match(Draft202012Validator(tool.schema).iter_errors(arguments)):
        where = ".".join(map(str, error.path)) or "arguments"
        raise StoreError(f"{where}: {one_line(error.message, 300)}. It takes: {', '.join(tool.schema['properties'])}.")
    if arguments.pop("local", False):
        store = LocalStore(store.root, warn=store.warn, patience=store.patience)
    return tool.run(store, arguments)


def _as_meant(sent: Arguments, rules: dict[str, Any]) -> Arguments:
    """Models send null or "" for what they mean to leave out, and some clients send every value as text."""
    given = {name: value for name, value in sent.items() if value not in (None, "")}
    arguments = {name: _as_type(value, rules.get(name, {}).get("type")) for name, value in given.items()}
    if isinstance(arguments.get("kind"), str) and arguments["kind"] != "lesson":
        arguments["kind"] = kind_of(arguments).name
    is_about_value = arguments.get("kind") == PREFERENCE.name or sent.keys() == {"id", "value"}
    if is_about_value and "value" in sent and "value" in rules:  # a preference may well be null or empty
        arguments["value"] = sent["value"]
    return arguments


def _as_type(value: Any, wanted: str | None) -> Any:
    if wanted == "string" and type(value) is int:  # an id can be all digits
        return str(value)
    if wanted in (None, "string") or not isinstance(value, str):
        return value
    if wanted == "array" and not (value.startswith("[") and value.endswith("]")):
        return [value]
    with suppress(ValueError, RecursionError):
        return json.loads(value)
    return value


def _recall(store: Store, arguments: Arguments) -> Reply:
    if "id" in arguments:
        return _show(store, arguments["id"])
    limit = int(arguments["limit"]) if "limit" in arguments else None
    found = reading.recall(
        store,
        arguments.get("query", ""),
        error=arguments.get("error"),
        file=arguments.get("file"),
        kinds=[arguments["kind"]] if "kind" in arguments else [],
        tags=[arguments["tag"]] if "tag" in arguments else [],
        since=arguments.get("since"),
        limit=limit,
        budget=_MAX_REPLY if limit else BUDGET,
    )
    return Reply(listing=found.text or "No match.")


def _show(store: Store, reference: str) -> Reply:
    entry = reading.show(store, reference)
    text = inert_json(dump(entry))
    if len(text) > _MAX_REPLY:
        text = f"{text[:_MAX_REPLY]}… (cut; the file has the rest)"
    missing = lines.gone_mark(entry)
    return Reply([], [text, f"[{one_line(missing, 400)}]"] if missing else [text])


def _add(store: Store, arguments: Arguments) -> Reply:
    fields = dict(arguments)
    kind, supersedes = fields.pop("kind"), fields.pop("supersedes", None)
    if "fix" in fields:
        fields["suggestion"] = fields.pop("fix")
    (added,) = writing.add(store, kind, [fields], supersedes=supersedes)
    return _reply("Added" if added.is_new else "Already recorded as", writing.explained(store, added))


def _update(store: Store, arguments: Arguments) -> Reply:
    fields = dict(arguments)
    reference, supersedes = fields.pop("id"), fields.pop("supersedes", None)
    if not fields and not supersedes:
        raise StoreError("Give a fix, or at least one field to set.")
    if "fix" in fields and supersedes:
        fields["suggestion"] = fields.pop("fix")
    if fix := fields.pop("fix", None):
        _refuse_foreign(FAILURE, fields)
        return _reply("Updated", writing.resolve(store, reference, fix, fields))
    before = writing.own_entry(store, reference)
    _refuse_foreign(kind_of(before), fields)
    return _reply("Updated", writing.edit(store, before, fields, (), supersedes))


def _remove(store: Store, arguments: Arguments) -> Reply:
    return _reply("Removed", writing.remove(store, arguments["id"]))


def _refuse_foreign(kind: Kind, fields: Arguments) -> None:
    """One schema offers the fields of all four kinds."""
    for name in fields:
        if name not in kind.fields:
            raise StoreError(f"A {kind.name} has no {name}. Its fields are: {', '.join(kind.fields)}.")


def _reply(verb: str, done: writing.Done) -> Reply:
    said = " ".join([f"{verb} {writing.id_of(done.entry)}.", *done.remarks])
    return Reply([said], [one_line(text, 1500) for text in done.quoted])


def _entry_fields() -> dict[str, Any]:
    """One flat object without `pattern`: some model providers refuse that, and `oneOf`, in a tool's schema."""
    fields: dict[str, Any] = {}
    for kind in reversed(KINDS):
        for name, rules in entry_schema(kind)["properties"].items():
            if name in _NOT_OFFERED:
                continue
            fields[name] = {keyword: rule for keyword, rule in rules.items() if keyword != "pattern"}
            if not all(name in other.fields for other in KINDS):
                fields[name]["description"] = f"({kind.name}) {rules['description']}"
    return fields


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    properties["local"] = {"type": "boolean", "description": "Use the entries that are true of this machine only."}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _text(description: str) -> dict[str, str]:
    return {"type": "string", "description": description}


_KIND = {"type": "string", "enum": [*(kind.name for kind in KINDS), "lesson"]}
_FIX = _text("What ended the failure, or what works instead.")
_SUPERSEDES = _text("The id of an entry that this one replaces.")
_NEEDS = "; ".join(f"a {kind.name} needs {kind.headline} and {kind.body}" for kind in KINDS)
TOOLS = {
    "recall": Tool(
        "Search this project's decisions, patterns, dead ends and preferences. With no arguments, the digest.",
        _object(
            [],
            query=_text("Words to search for."),
            id=_text("Show this one entry in full instead."),
            error=_text("The output of a failed command, to find the lessons about its error."),
            file=_text("Only entries about this path."),
            kind=_KIND,
            tag=_text("Only entries with this tag."),
            since=_text("Only entries since a date, or a span such as 7d."),
            limit={"type": "integer", "minimum": 1, "maximum": 50},
        ),
        _recall,
    ),
    "add": Tool(
        f"Record what the next agent would otherwise rediscover the hard way: {_NEEDS}; "
        "a lesson needs fix, and is told again when its error comes.",
        _object(
            ["kind"],
            kind=_KIND,
            fix=_FIX,
            supersedes=_SUPERSEDES,
            **_entry_fields(),
        ),
        _add,
    ),
    "update": Tool(
        "Set fields of an entry, or resolve a failure by giving its fix.",
        _object(
            ["id"],
            id=_text("The entry's id."),
            fix=_FIX,
            supersedes=_SUPERSEDES,
            status=entry_schema(KINDS[0])["properties"]["status"],
            **_entry_fields(),
        ),
        _update,
    ),
    "remove": Tool(
        "Delete an entry that is wrong or of no use. To replace one and keep it on record, add with supersedes.",
        _object(["id"], id=_text("The entry's id.")),
        _remove,
    ),
}
