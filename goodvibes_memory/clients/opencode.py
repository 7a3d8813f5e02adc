"""OpenCode. It has no command hooks: hooks/opencode.js passes its events on, with `directory` added."""

from __future__ import annotations

import json

from goodvibes_memory.clients.payload import attempt, get, text
from goodvibes_memory.event import EDITED, FAILED, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload
    from goodvibes_memory.wiring.plan import Wiring


def read(payload: Payload) -> Event | None:
    part = get(payload, "properties", "part")
    call = get(payload, "input") or part
    event = Event(
        START,
        session=text(call, "sessionID") or text(payload, "properties", "sessionID"),
        cwd=text(payload, "directory") or text(payload, "properties", "info", "directory"),
        tool=text(call, "tool"),
        attempt=attempt(get(call, "args") or get(part, "state", "input")),
        call=text(call, "callID"),
    )
    if payload.get("type") == "session.created":
        return event
    if part:
        is_failure = get(part, "state", "status") == "error" and event.tool != "bash"  # bash: aborted or declined
        return event.ended(FAILED, None, text(part, "state", "error")) if is_failure else None
    if event.tool == "bash":
        output = text(payload, "output", "output").removeprefix("(no output)")
        return event.exited(get(payload, "output", "metadata", "exit"), output)
    return event.ended(EDITED) if event.tool in ("edit", "write", "apply_patch") else None


def reply(payload: Payload, text: str) -> Payload:
    return {"context": text}


def wiring() -> Wiring:
    from goodvibes_memory.resources import resource
    from goodvibes_memory.wiring.plan import SERVER, JsonPart, OwnFile, Wiring, hook_command, mcp_server

    with open(resource("hooks", "opencode.js"), encoding="utf-8") as file:
        plugin = file.read().replace('"gv-memory-hook --client opencode"', json.dumps(hook_command("opencode")))
    server = mcp_server()[SERVER]
    return Wiring(
        title="OpenCode",
        signs=(".opencode", "opencode.json", "opencode.jsonc"),
        programs=("opencode",),
        hooks=OwnFile(".opencode/plugins/goodvibes-memory.js", plugin),
        mcp=JsonPart(
            "opencode.json",
            {"mcp": {SERVER: {"type": "local", "command": [server["command"], *server["args"]]}}},
        ),
        trust="start a new session; it asks for no approval",
        sample=lambda cwd, command, output: {
            "directory": cwd,
            "input": {"tool": "bash", "args": {"command": command}},
            "output": {"output": output, "metadata": {"exit": 1}},
        },
    )
