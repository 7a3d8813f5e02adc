"""`gv-memory mcp`: four tools over stdio, on the official SDK. Needs the `mcp` extra."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from goodvibes_memory import __version__, api
from goodvibes_memory.errors import StoreError, missing_extra
from goodvibes_memory.quoting import NAME, block, clipped, for_a_model, inert
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.search import Query
from goodvibes_memory.store.entries import kind_of, safe_id
from goodvibes_memory.store.files import QUOTE, LocalStore, Store
from goodvibes_memory.store.jsontext import dump, parse
from goodvibes_memory.store.kinds import KINDS, LIST_FIELDS, entry_schema
from goodvibes_memory.store.location import choose_root, has_store

try:
    import anyio
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError
    from pydantic import BeforeValidator, Field, ValidationError, create_model
except ImportError:
    raise missing_extra("The MCP server", "mcp") from None

_MAX_REPLY = 8000
_FIELDS = {name: rule["description"] for kind in KINDS for name, rule in entry_schema(kind)["properties"].items()}
for _name in "id date superseded_by fingerprint fix_did_not_help".split():
    del _FIELDS[_name]
_FIELDS |= {"fix": "What works instead.", "supersedes": "The id of an entry that this replaces."}
_ID = "An entry's id."
_KIND = "rule, lesson, decision, pattern, failure or preference."


def recall(store: Store, id: str = "", query: str = "", kind: str = "", tag: str = "", **options: Any) -> str:
    """Search this project's rules, lessons, decisions and patterns. With no arguments, what a session starts with."""
    if id:
        entry = api.look_up(store, id)
        return block([clipped(dump(entry, "  "), _MAX_REPLY - 500), *lines.marks(entry)])
    budget = _MAX_REPLY if "limit" in options else None
    filters = Query(query, kinds=kind.split(), tags=[tag] if tag else [], budget=budget, **options)
    _, texts, rest = api.recall(store, filters)
    return f"{block(texts)}\n{rest}" if texts else rest or "No match."


def add(store: Store, kind: str, supersedes: str | None = None, **fields: Any) -> str:
    """Record what the next agent should know. A rule needs text; a lesson needs fix, and is told when its error
    recurs; a decision needs title and rationale; a pattern name and description; a failure approach and reason;
    a preference key and value."""
    return f"Added {safe_id(api.Memory(store).add(kind, fields, supersedes=supersedes))}."


def update(store: Store, id: str, supersedes: str | None = None, **fields: Any) -> str:
    """Set fields of an entry, or resolve a failure by giving its fix."""
    memory = api.Memory(store)
    if fields.keys() == {"fix"} and not supersedes:
        return f"Updated {safe_id(memory.resolve(id, fields['fix']))}."
    if "fix" in fields:
        fields |= {"suggestion": fields.pop("fix"), "status": "resolved"}
    kind = kind_of(memory.get(id))
    foreign = fields.keys() - kind.fields  # one schema offers the fields of all four kinds
    if foreign:
        raise StoreError(f"A {kind.name} has no {min(foreign)}. Its fields are: {', '.join(kind.fields)}.")
    return f"Updated {safe_id(memory.update(id, fields, supersedes=supersedes))}."


def remove(store: Store, id: str) -> str:
    """Delete a wrong entry. To replace one, add with supersedes."""
    return f"Removed {safe_id(api.Memory(store).remove(id))}."


def _arguments(required: str, /, **described: str) -> Any:
    """A model of a tool's arguments. It is flat and has no unions, which some providers refuse."""
    texts = Annotated[list[str], BeforeValidator(_as_list)]
    special = dict.fromkeys(LIST_FIELDS, texts) | {"pinned": bool, "local": bool, "limit": int, "value": Any}
    described["local"] = "Use the entries that are true of this machine only."
    fields: Any = {}
    for name, text in described.items():
        default: Any = None if name == required else str
        fields[name] = special.get(name, str), Field(description=text, default_factory=default)
    return create_model("Arguments", __config__={"extra": "forbid", "coerce_numbers_to_str": True}, **fields)


def _as_list(value: Any) -> Any:
    """Some clients send every value as text."""
    if not isinstance(value, str):
        return value
    return parse(value) if value.startswith('["') else [value]


_TOOLS: dict[Callable[..., str], Any] = {
    recall: _arguments(
        "",
        query="Words to search for.",
        id="Show this entry in full instead.",
        error="A failed command's output, to find its lessons.",
        file="Only entries about this path.",
        kind=_KIND,
        tag="Only entries with this tag.",
        since="A date, or a span such as 7d.",
        limit="At most this many.",
    ),
    add: _arguments("kind", kind=_KIND, text="A rule, in the user's words.", **_FIELDS),
    update: _arguments("id", id=_ID, **_FIELDS),
    remove: _arguments("id", id=_ID),
}


def serve(root: str | None) -> None:
    """Without a root, the project is asked of the client. The working directory is often somewhere else."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, _TOOLS)))

    async def call_tool(context: Any, params: Any) -> types.CallToolResult:
        said: list[tuple[int, str]] = []
        is_error = False
        try:
            tool, arguments = _checked(params.name, params.arguments or {})
            kind_of_store = LocalStore if arguments.pop("local", False) else Store
            store = kind_of_store(root or await _clients_project(context.session), lambda *note: said.append(note))
            reply = await anyio.to_thread.run_sync(lambda: tool(store, **arguments))
        except ValidationError as error:
            reply, is_error = "\n".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors()), True
        except (StoreError, OSError) as error:
            reply, is_error = for_a_model([str(error)], []), True
        quoted = [clipped(text, 1500) for level, text in said if level == QUOTE]
        notes = for_a_model([text for level, text in dict.fromkeys(said) if level > QUOTE], quoted)
        text = inert(f"{reply}\n{notes}".strip(), keep="\n")
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def run() -> None:
        server: Server[Any] = Server(NAME, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _described(tool: Callable[..., str]) -> types.Tool:
    # Sandboxed, Codex refuses a tool that may be destructive. `restore` undoes `update` and `remove`.
    hints = types.ToolAnnotations(read_only_hint=tool is recall, destructive_hint=tool is remove, open_world_hint=False)
    schema = _TOOLS[tool].model_json_schema()
    return types.Tool(name=tool.__name__, description=tool.__doc__, input_schema=schema, annotations=hints)


def _checked(name: str, sent: dict[str, Any]) -> tuple[Callable[..., str], dict[str, Any]]:
    """Models send null or "" for what they mean to leave out. Only a preference's value may be that."""
    meant = {key: value for key, value in sent.items() if value not in (None, "")}
    if "value" in sent and ("key" in meant or sent.keys() == {"id", "value"}):
        meant["value"] = sent["value"]
    for tool, model in _TOOLS.items():
        if tool.__name__ == name:
            return tool, model(**meant).model_dump(exclude_unset=True)
    raise StoreError(f"There is no tool {name}.")


async def _clients_project(session: Any) -> str:
    folders = [os.environ.get("CLAUDE_PROJECT_DIR", "")]
    if getattr(session.client_capabilities, "roots", None) is not None:
        # Newer protocol versions drop roots, but most clients still speak an older one.
        with warnings.catch_warnings(), anyio.move_on_after(10), suppress(MCPError):
            warnings.simplefilter("ignore")
            folders = [url2pathname(urlparse(str(root.uri)).path) for root in (await session.list_roots()).roots]
    roots = {choose_root(None, folder) for folder in filter(os.path.isdir, folders)}
    roots = set(filter(has_store, roots)) or roots
    if len(roots) != 1:
        raise StoreError("This server will not guess its project. Ask the user to run `gv-memory init --mcp`.")
    return roots.pop()
