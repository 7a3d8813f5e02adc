"""Gemini CLI."""

from __future__ import annotations

import os
import re

from goodvibes_memory.clients import claude
from goodvibes_memory.clients.payload import attempt, get, text
from goodvibes_memory.event import EDITED, FAILED, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring

_SHELL = "run_shell_command"
_TRAILER = r"(?:\nExit Code: (\d{1,9}))?(\nSignal: .*)?(\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?\Z"

reply = claude.reply


def read(payload: Payload) -> Event | None:
    response = get(payload, "tool_response")
    event = Event(
        START,
        session=text(payload, "session_id"),
        cwd=text(payload, "cwd"),
        project=os.environ.get("GEMINI_PROJECT_DIR", ""),
        tool=text(payload, "tool_name"),
        attempt=attempt(get(payload, "tool_input")),
        call=text(payload, "source") or text(payload, "timestamp"),
    )
    if payload.get("hook_event_name") == "SessionStart":
        return event
    if payload.get("hook_event_name") != "AfterTool":
        return None
    if event.tool == _SHELL:
        return _shell(event, text(response, "llmContent"), text(response, "returnDisplay"))
    if get(response, "error"):
        return event.ended(FAILED, None, text(response, "error", "message"))
    return event.ended(EDITED) if event.tool in ("replace", "write_file") else None


def _shell(event: Event, content: str, display: str) -> Event | None:
    """The exit code is a line near the end of what the model gets, and is absent on success."""
    content = content.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    trailer = re.search(_TRAILER, content[-2000:])
    if not trailer or not content.startswith("Output: "):  # cancelled, timed out or sent to the background
        return None
    output = content[len("Output: ") : len(content) - len(trailer[0])].removeprefix("(empty)")
    # A command's own last line can look the same. That one the user sees too.
    is_own_line = (
        trailer[1] and f"{output[-200:]}\nExit Code: {trailer[1]}".strip() in display and "PGID" not in display
    )
    if trailer[1] and not is_own_line:
        return event.exited(int(trailer[1]), output)
    return event.exited(None if trailer[2] or trailer[3] or not trailer[0] else 0, output)


def wiring() -> Wiring:
    from goodvibes_memory.wiring.plan import JsonPart, Wiring, hook_command, mcp_server

    run = {"hooks": [{"type": "command", "command": hook_command("gemini"), "timeout": 10_000}]}  # milliseconds
    return Wiring(
        title="Gemini CLI",
        signs=(".gemini", "GEMINI.md"),
        programs=("gemini",),
        hooks=JsonPart(".gemini/settings.json", {"hooks": {"SessionStart": [run], "AfterTool": [run]}}),
        mcp=JsonPart(".gemini/settings.json", {"mcpServers": mcp_server()}),
        trust="trust the folder when it asks, and start it in the project's top folder",
        sample=lambda cwd, command, output: {
            "hook_event_name": "AfterTool",
            "cwd": cwd,
            "tool_name": _SHELL,
            "tool_input": {"command": command},
            "tool_response": {"llmContent": f"Output: {output}\nExit Code: 1"},
        },
    )
