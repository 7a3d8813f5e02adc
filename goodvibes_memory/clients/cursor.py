"""Cursor, built from its documents and never run. They leave open which event a failed command takes."""

from goodvibes_memory.clients.base import (
    Client,
    Payload,
    compacted,
    edited_file,
    either,
    failed_with,
    get,
    text,
    used_file,
)
from goodvibes_memory.event import SHELL, START, Event
from goodvibes_memory.store.state import json_or_none


def _ran(event: Event, payload: Payload) -> Event:
    result = json_or_none(text(payload, "tool_output").encode(errors="replace"))
    if not result:
        return event.exited(None, text(payload, "tool_output"))
    return event.exited(get(result, "exitCode"), "\n".join(text(result, key) for key in ("output", "stdout", "stderr")))


def _failed(event: Event, payload: Payload) -> Event | None:
    if payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied":
        return None
    if event.tool == "Shell":
        event.tool = SHELL
    return failed_with(event, text(payload, "error_message"))


def _folder(path: str) -> str:
    """On Windows it writes /c:/Users."""
    return path[1:] if path[2:3] == ":" else path


class Cursor(Client):
    name = "cursor"
    events = {
        "sessionStart": START,
        "preCompact": compacted,
        "postToolUse Shell": _ran,
        "postToolUse Write|Edit": edited_file,
        "postToolUse": used_file,
        "postToolUseFailure": _failed,
    }
    context_key = "additional_context"

    can_hold = False
    signs = ".cursor .cursorrules"
    home = ("", ".cursor")
    hooks_file = "hooks.json"
    project_hooks_file = ".cursor/hooks.json"
    is_flat = True
    mcp_file = ".cursor/mcp.json"

    def mcp_settings(self, name: str, command: list[str]) -> Payload | str:
        return super().mcp_settings(name, [*command[:-1], "${workspaceFolder}"])  # it starts a server elsewhere

    def event_name(self, payload: Payload) -> str:
        name = text(payload, "hook_event_name")
        return name[:1].lower() + name[1:]  # a hook borrowed from Claude Code may get that client's spelling

    def begin(self, payload: Payload) -> Event:
        event = super().begin(payload)
        roots = [_folder(root) for root in payload.get("workspace_roots") or [""]]
        event.session = either(payload, "conversation_id", "session_id") + "/"
        event.cwd = _folder(event.cwd) or roots[0]
        event.project = next((root for root in roots if event.cwd.startswith(root)), roots[0])
        return event


CLIENT = Cursor()
