"""`gv-memory mcp`: the tools over stdio, on the official SDK. Needs the `mcp` extra."""

import os
import warnings
from contextlib import suppress
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from goodvibes_memory import __version__
from goodvibes_memory.errors import StoreError
from goodvibes_memory.extras import install_command
from goodvibes_memory.mcp.tools import TOOLS, call
from goodvibes_memory.quoting import NAME, for_a_model, inert, one_line
from goodvibes_memory.store.location import choose_root, has_store
from goodvibes_memory.store.store import Store

try:
    import anyio
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.shared.exceptions import MCPError
except ImportError:
    raise StoreError(f"The MCP server needs an extra. Run: {install_command('mcp')}") from None


def serve(root: str | None) -> None:
    """Without a root, the project is asked of the client. The working directory is often somewhere else."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, TOOLS)))

    async def call_tool(context: Any, params: Any) -> types.CallToolResult:
        said: list[str] = []
        is_error = False
        try:
            store = Store(root or await _clients_project(context.session), warn=said.append, patience=10)
            reply = await anyio.to_thread.run_sync(call, store, params.name, params.arguments or {})
        except (StoreError, OSError) as error:
            said.insert(0, str(error))
            reply, is_error = "", True
        cautions = for_a_model([one_line(text, 1000) for text in dict.fromkeys(said)][:3], [])
        text = inert(f"{reply}\n{cautions}".strip(), keep="\n")
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def run() -> None:
        server: Server[Any] = Server(NAME, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _described(name: str) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=name == "recall", open_world_hint=False)
    tool = TOOLS[name]
    return types.Tool(name=name, description=tool.description, input_schema=tool.schema, annotations=hints)


async def _clients_project(session: Any) -> str:
    folders = []
    if getattr(session.client_capabilities, "roots", None) is not None:
        # Newer protocol versions drop roots, but most clients still speak an older one.
        with warnings.catch_warnings(), anyio.move_on_after(10), suppress(MCPError):
            warnings.simplefilter("ignore")
            uris = [urlparse(str(root.uri)) for root in (await session.list_roots()).roots]
            folders = [url2pathname(uri.path) for uri in uris if uri.scheme == "file"]
    folders = folders or [os.environ.get("CLAUDE_PROJECT_DIR", "")]
    roots = {choose_root(None, folder) for folder in folders if os.path.isdir(folder)}
    if len(roots) > 1:
        roots = set(filter(has_store, roots))
    if len(roots) != 1:
        raise StoreError(
            "This server cannot tell which project it serves, and will not guess. "
            "Ask the user to run `gv-memory init --mcp`, or to start it as `gv-memory --root PROJECT mcp`."
        )
    return roots.pop()
