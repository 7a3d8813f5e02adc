"""Claude Code."""

from __future__ import annotations

import os

from goodvibes_memory.clients.payload import attempt, get, split_exit_code, text
from goodvibes_memory.event import EDITED, FAILED, SHELL, START, SUCCEEDED, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring

_EDITS = ("Edit", "MultiEdit", "Write")


def read(payload: Payload) -> Event | None:
    name, response = text(payload, "hook_event_name"), get(payload, "tool_response")
    event = Event(
        START,
        session=f"{text(payload, 'session_id')}/{text(payload, 'agent_id')}",
        cwd=text(payload, "cwd"),
        project=os.environ.get("CLAUDE_PROJECT_DIR", ""),
        tool=text(payload, "tool_name"),
        attempt=attempt(get(payload, "tool_input")),
        call=text(payload, "tool_use_id") or text(payload, "source"),
    )
    if name in ("SessionStart", "SubagentStart"):
        return event
    if name == "PostToolUseFailure" and text(payload, "error") and not payload.get("is_interrupt"):
        return event.ended(FAILED, *split_exit_code(text(payload, "error")))
    if name != "PostToolUse" or get(response, "interrupted") or get(response, "backgroundTaskId"):
        return None
    if event.tool != SHELL:
        return event.ended(EDITED) if event.tool in _EDITS else None
    output = f"{text(response, 'stdout')}\n{text(response, 'stderr')}"
    # Exit 1 of grep, diff and test arrives as a success, with its meaning.
    is_answer = get(response, "exitMeaning") or get(response, "returnCodeInterpretation")
    return event.ended(FAILED, 1, output) if is_answer else event.ended(SUCCEEDED, 0, output)


def reply(payload: Payload, text: str) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": text}}


def hooks(command: str) -> Payload:
    run = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    on_success = {"matcher": "|".join((SHELL, *_EDITS)), **run}
    return {
        "hooks": {
            "SessionStart": [run],
            "SubagentStart": [run],
            "PostToolUse": [on_success],
            "PostToolUseFailure": [run],
        }
    }


def wiring() -> Wiring:
    from goodvibes_memory.wiring.plan import JsonPart, Wiring, hook_command, mcp_server

    # Its hooks start wherever the agent's last `cd` left it.
    command = 'cd "${CLAUDE_PROJECT_DIR:-.}" 2>/dev/null; ' + hook_command("claude")
    return Wiring(
        title="Claude Code",
        signs=(".claude", "CLAUDE.md"),
        programs=("claude",),
        hooks=JsonPart(".claude/settings.json", hooks(command)),
        mcp=JsonPart(".mcp.json", {"mcpServers": mcp_server()}),
        skills=".claude/skills",
        trust="start a new session, and accept the folder's trust dialog if it asks",
        sample=lambda cwd, command, output: {
            "hook_event_name": "PostToolUseFailure",
            "cwd": cwd,
            "tool_name": SHELL,
            "tool_input": {"command": command},
            "error": f"Exit code 1\n{output}",
        },
    )
