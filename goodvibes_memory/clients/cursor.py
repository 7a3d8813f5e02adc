"""Cursor, built from its documents and never run. They leave open which event a failed command takes."""

import json
import re

from goodvibes_memory.clients.payload import Payload, either, get, split_exit_code, text
from goodvibes_memory.clients.record import Client
from goodvibes_memory.event import COMPACTED, EDITED, FAILED, READ, SHELL, START, Event


def _ran(event: Event, payload: Payload) -> Event:
    try:
        result = json.loads(text(payload, "tool_output"))
    except ValueError:
        return event.exited(None, text(payload, "tool_output"))
    return event.exited(get(result, "exitCode"), "\n".join(text(result, key) for key in ("output", "stdout", "stderr")))


def _failed(event: Event, payload: Payload) -> Event | None:
    if payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied":
        return None
    if event.tool == "Shell":
        event.tool = SHELL
    return event.ended(FAILED, *split_exit_code(text(payload, "error_message")))


def _folder(path: str) -> str:
    """On Windows it writes /c:/Users."""
    return path[1:] if path[2:3] == ":" and re.match("/[A-Za-z]", path) else path


class Cursor(Client):
    name = "cursor"
    title = "Cursor"
    events = {
        "sessionStart": START,
        "preCompact": COMPACTED,
        "postToolUse Shell": _ran,
        "postToolUse Read": READ,
        "postToolUse Write|Edit": EDITED,
        "postToolUseFailure": _failed,
    }
    context_key = "additional_context"

    signs = (".cursor", ".cursorrules")
    trust = "trust the workspace"
    hooks_file = ".cursor/hooks.json"
    is_flat = True
    mcp_file = ".cursor/mcp.json"
    mcp_folder = "${workspaceFolder}"
    # No rules: a project's list would replace the one that each user keeps in the editor.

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
