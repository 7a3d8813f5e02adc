"""The three MCP tools: their schemas, drawn from schemas/, and what they do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop import recording
from goodvibes_memory.loop.given import prepared
from goodvibes_memory.quoting import block, inert, one_line
from goodvibes_memory.recall.digest import BUDGET
from goodvibes_memory.recall.query import recall
from goodvibes_memory.recall.upkeep import near_duplicate
from goodvibes_memory.store import changes
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import KINDS, kind_named
from goodvibes_memory.store.schema import entry_schema
from goodvibes_memory.store.store import Store, find

_MAX_REPLY = 8000
_NOT_OFFERED = ("id", "date", "status", "superseded_by", "fingerprint", "fix_did_not_help")
Arguments = dict[str, Any]


class Tool(NamedTuple):
    description: str
    schema: dict[str, Any]
    run: Callable[[Store, Arguments], str]


def call(store: Store, name: str, arguments: Arguments) -> str:
    """Raises StoreError with what the model should do differently."""
    if name not in TOOLS:
        raise StoreError(f"There is no tool {one_line(name, 40)}. Use {', '.join(TOOLS)}.")
    tool = TOOLS[name]
    if error := best_match(Draft202012Validator(tool.schema).iter_errors(arguments)):
        where = ".".join(map(str, error.path)) or "arguments"
        raise StoreError(f"{where}: {one_line(error.message, 300)}. It takes: {', '.join(tool.schema['properties'])}.")
    return tool.run(store, arguments)


def _recall(store: Store, arguments: Arguments) -> str:
    if "id" in arguments:
        text = inert(dump(find(store.read_all(), arguments["id"])), keep="\n")
        return block([text if len(text) <= _MAX_REPLY else f"{text[:_MAX_REPLY]}… (cut; the file has the rest)"])
    found = recall(
        store,
        arguments.get("query", ""),
        file=arguments.get("file"),
        kinds=[arguments["kind"]] if "kind" in arguments else [],
        tags=[arguments["tag"]] if "tag" in arguments else [],
        since=arguments.get("since"),
        limit=arguments.get("limit") and int(arguments["limit"]),
        budget=_MAX_REPLY if "limit" in arguments else BUDGET,
    )
    return found.text or "No match."


def _add(store: Store, arguments: Arguments) -> str:
    fields = dict(arguments)
    kind, supersedes = kind_named(fields.pop("kind")), fields.pop("supersedes", None)
    added = changes.add(store, kind, prepared(kind, fields, store.root), supersedes=supersedes)
    said = [f"{'Added' if added.is_new else 'Already recorded as'} {one_line(added.entry['id'], 64)}."]
    said += [f"It supersedes {one_line(entry['id'], 64)}." for entry in added.superseded[:5]]
    if added.is_new and (twin := near_duplicate(added.entry, added.others)):
        said.append(f"It is a near-duplicate of {one_line(twin['id'], 64)}.")
    return " ".join(said)


def _update(store: Store, arguments: Arguments) -> str:
    fields = dict(arguments)
    reference, fix = fields.pop("id"), fields.pop("fix", None)
    if not fields and fix is None:
        raise StoreError("Give a fix, or at least one field to set.")
    said = ""
    if fix is not None:
        entry, replaced = recording.resolve(store, reference, fix)
        said = f" It replaces this fix:\n{block([one_line(replaced, 1500)])}" if replaced else ""
    if fields:
        kind = kind_named(find(store.read_all(), reference)["kind"])
        if foreign := [name for name in fields if name not in kind.fields]:
            raise StoreError(f"A {kind.name} has no {foreign[0]}. Its fields are: {', '.join(kind.fields)}.")
        entry = changes.edit(store, reference, prepared(kind, fields, store.root))
    return f"Updated {one_line(entry['id'], 64)}.{said}"


def _entry_fields() -> dict[str, Any]:
    """One flat object, since several model providers refuse `oneOf` in a tool's schema."""
    fields: dict[str, Any] = {}
    for kind in reversed(KINDS):
        for name, rules in entry_schema(kind)["properties"].items():
            if name not in _NOT_OFFERED:
                is_shared = all(name in other.fields for other in KINDS)
                fields[name] = {
                    **rules,
                    "description": ("" if is_shared else f"({kind.name}) ") + rules["description"],
                }
    return fields


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _text(description: str) -> dict[str, str]:
    return {"type": "string", "description": description}


_KIND = {"type": "string", "enum": [kind.name for kind in KINDS]}
_NEEDS = "; ".join(f"a {kind.name} needs {kind.headline} and {kind.body}" for kind in KINDS)
TOOLS = {
    "recall": Tool(
        "Search this project's decisions, patterns, dead ends and preferences. With no arguments, the digest.",
        _object(
            [],
            query=_text("Words to search for."),
            id=_text("Show this one entry in full instead."),
            file=_text("Only entries about this path."),
            kind=_KIND,
            tag=_text("Only entries with this tag."),
            since=_text("Only entries since a date, or a span such as 7d."),
            limit={"type": "integer", "minimum": 1, "maximum": 50},
        ),
        _recall,
    ),
    "add": Tool(
        f"Record what the next agent would otherwise rediscover the hard way: {_NEEDS}.",
        _object(
            ["kind"],
            kind=_KIND,
            supersedes=_text("The id of an entry that this one replaces."),
            **_entry_fields(),
        ),
        _add,
    ),
    "update": Tool(
        "Set fields of an entry, or resolve a failure by giving its fix.",
        _object(
            ["id"],
            id=_text("The entry's id."),
            fix=_text("What ended the failure."),
            status=entry_schema(KINDS[0])["properties"]["status"],
            **_entry_fields(),
        ),
        _update,
    ),
}
