"""Cursor, built from its documents and never run. They leave open which event a failed command takes."""

from __future__ import annotations

import json

from goodvibes_memory.clients.payload import attempt, get, split_exit_code, text
from goodvibes_memory.event import EDITED, FAILED, SHELL, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring


def read(payload: Payload) -> Event | None:
    name, tool = text(payload, "hook_event_name").lower(), text(payload, "tool_name")
    roots = payload.get("workspace_roots") or [""]
    cwd = text(payload, "cwd")
    event = Event(
        START,
        session=text(payload, "conversation_id") or text(payload, "session_id"),
        cwd=cwd or roots[0],
        project=next((root for root in roots if cwd.startswith(root)), roots[0]),
        tool=SHELL if tool == "Shell" else tool,
        attempt=attempt(get(payload, "tool_input")),
        call=text(payload, "tool_use_id"),
    )
    if name == "sessionstart":
        return event
    if name == "posttoolusefailure":
        is_declined = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
        return None if is_declined else event.ended(FAILED, *split_exit_code(text(payload, "error_message")))
    if name != "posttooluse":
        return None
    if event.tool != SHELL:
        return event.ended(EDITED) if tool in ("Write", "Edit") else None
    try:
        result = json.loads(text(payload, "tool_output"))
    except ValueError:
        return event.exited(None, text(payload, "tool_output"))
    return event.exited(get(result, "exitCode"), "\n".join(text(result, key) for key in ("output", "stdout", "stderr")))


def reply(payload: Payload, text: str) -> Payload:
    return {"additional_context": text}


def wiring() -> Wiring:
    from goodvibes_memory.wiring.plan import JsonPart, Wiring, hook_command, mcp_server

    run = {"command": hook_command("cursor"), "timeout": 10}
    events = {
        "sessionStart": [run],
        "postToolUse": [{**run, "matcher": "Shell|Write"}],
        "postToolUseFailure": [run],
    }
    return Wiring(
        title="Cursor",
        signs=(".cursor", ".cursorrules"),
        programs=("cursor", "cursor-agent"),
        hooks=JsonPart(".cursor/hooks.json", {"hooks": events}, base={"version": 1}),
        mcp=JsonPart(".cursor/mcp.json", {"mcpServers": mcp_server("${workspaceFolder}")}),
        trust="trust the workspace",
        sample=lambda cwd, command, output: {
            "hook_event_name": "postToolUseFailure",
            "cwd": cwd,
            "tool_name": "Shell",
            "tool_input": {"command": command},
            "error_message": output,
        },
    )
