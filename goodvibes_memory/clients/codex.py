"""OpenAI Codex CLI."""

from __future__ import annotations

import json
import os

from goodvibes_memory.clients import claude
from goodvibes_memory.clients.payload import attempt, get, text
from goodvibes_memory.event import EDITED, SHELL, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring

_ROLLOUT_TAIL = 4 * 2**20

reply = claude.reply


def read(payload: Payload) -> Event | None:
    event = Event(
        START,
        session=f"{text(payload, 'session_id')}/{text(payload, 'agent_id')}",
        cwd=text(payload, "cwd"),
        tool=text(payload, "tool_name"),
        attempt=attempt(get(payload, "tool_input")),
        call=text(payload, "tool_use_id") or text(payload, "source"),
    )
    if payload.get("hook_event_name") in ("SessionStart", "SubagentStart"):
        return event
    if payload.get("hook_event_name") != "PostToolUse":
        return None
    if event.tool == SHELL:
        return event.exited(_exit_code(text(payload, "transcript_path"), event.call), text(payload, "tool_response"))
    return event.ended(EDITED) if event.tool == "apply_patch" else None


def _exit_code(rollout: str, call: str) -> object:
    """The payload does not say how a command ended. The session's own log usually does."""
    if not call or not os.path.isfile(rollout):
        return None
    try:
        with open(rollout, "rb") as file:
            file.seek(max(0, os.path.getsize(rollout) - _ROLLOUT_TAIL))
            lines = file.read().split(b"\n")
        for line in reversed(lines):
            if call.encode() in line and b"CommandExecution" in line:
                item = get(json.loads(line), "payload", "item")
                if get(item, "id") == call and get(item, "exit_code") is not None:
                    return item["exit_code"]
    except (OSError, ValueError):
        pass
    return None


def wiring() -> Wiring:
    from goodvibes_memory.wiring.plan import SERVER, JsonPart, TextPart, Wiring, hook_command, mcp_server

    run = {"hooks": [{"type": "command", "command": hook_command("codex"), "timeout": 10}]}
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in mcp_server()[SERVER].items())
    return Wiring(
        title="Codex CLI",
        signs=(".codex",),
        programs=("codex",),
        hooks=JsonPart(
            ".codex/hooks.json",
            {"hooks": {"SessionStart": [run], "PostToolUse": [{"matcher": "Bash|apply_patch", **run}]}},
        ),
        mcp=TextPart(".codex/config.toml", f"[mcp_servers.{SERVER}]\n{settings}"),
        trust="trust the project, then approve both hooks with /hooks; until then Codex skips them silently",
        sample=lambda cwd, command, output: {
            "hook_event_name": "PostToolUse",
            "cwd": cwd,
            "tool_name": SHELL,
            "tool_input": {"command": command},
            "tool_response": output,
        },
    )
