"""GitHub Copilot CLI. Its own hooks get camelCase payloads; those that it borrows from Claude Code, snake_case."""

from __future__ import annotations

import os
import re

from goodvibes_memory.clients.payload import attempt, get, text
from goodvibes_memory.event import EDITED, FAILED, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring

_CLAUDE_NAMES = {"Bash": "bash", "Read": "view", "Edit": "edit", "Write": "create"}


def read(payload: Payload) -> Event | None:
    tool = text(payload, "toolName") or text(payload, "tool_name")
    result = text(payload, "toolResult", "textResultForLlm") or text(payload, "tool_result", "text_result_for_llm")
    event = Event(
        START,
        session=(text(payload, "sessionId") or text(payload, "session_id")) + "/",
        cwd=text(payload, "cwd"),
        project=os.environ.get("COPILOT_PROJECT_DIR", ""),
        tool=_CLAUDE_NAMES.get(tool, tool),
        attempt=attempt(get(payload, "toolArgs") or get(payload, "tool_input")),
        call=text(payload, "source") or _instant(payload.get("timestamp")),
    )
    if not tool:
        return event if "source" in payload else None
    if event.tool == "bash":
        output, _, last = result.rstrip().rpartition("<shellId: ")
        code = re.fullmatch(r"\S+ completed with exit code (\d{1,9})>", last)
        return event.exited(int(code[1]), output) if code else None
    if text(payload, "error"):
        return event.ended(FAILED, None, text(payload, "error"))
    return event.ended(EDITED) if event.tool in ("edit", "create", "apply_patch") else None


def _instant(timestamp: object) -> str:
    """There is no call id, but both deliveries of an event carry one instant: as a number, or as ISO text."""
    if isinstance(timestamp, int):
        import time

        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(timestamp // 1000)) + f".{timestamp % 1000:03}Z"
    return timestamp if isinstance(timestamp, str) else ""


def reply(payload: Payload, text: str) -> Payload:
    return {"additionalContext": text}


def wiring() -> Wiring:
    from goodvibes_memory.wiring.plan import JsonPart, Wiring, hook_command, mcp_server

    run = {"type": "command", "command": hook_command("copilot"), "timeoutSec": 10}
    events = {"sessionStart": [run], "postToolUse": [run], "postToolUseFailure": [run]}
    return Wiring(
        title="Copilot CLI",
        signs=(".github/hooks", ".github/copilot", ".github/copilot-instructions.md"),
        programs=("copilot",),
        hooks=JsonPart(".github/hooks/goodvibes-memory.json", {"hooks": events}, base={"version": 1}),
        mcp=JsonPart(".mcp.json", {"mcpServers": mcp_server()}),
        trust="trust the folder when it asks; until then it skips hooks",
        sample=lambda cwd, command, output: {
            "cwd": cwd,
            "toolName": "bash",
            "toolArgs": {"command": command},
            "toolResult": {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code 1>"},
        },
    )
