"""OpenCode. It has no command hooks: hooks/opencode.js passes its events on, with `directory` added."""

import json

from goodvibes_memory.clients.payload import Payload, attempt, get, text
from goodvibes_memory.clients.record import ANY, SERVER, Client, edited, patched, started, viewed
from goodvibes_memory.event import FAILED, START, Event
from goodvibes_memory.resources import template


def ran(event: Event, payload: Payload) -> Event:
    output = text(payload, "output", "output").removeprefix("(no output)")
    return event.exited(get(payload, "output", "metadata", "exit"), output)


def _failed(event: Event, payload: Payload) -> Event | None:
    state = get(payload, "properties", "part", "state")
    is_failure = get(state, "status") == "error" and event.tool != "bash"  # bash: aborted or declined
    return event.ended(FAILED, None, text(state, "error")) if is_failure else None


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    events = (
        ("session.created", ANY, started),
        ("tool.execute.after", "bash", ran),
        ("tool.execute.after", "read", viewed),
        ("tool.execute.after", "edit|write", edited),
        ("tool.execute.after", "apply_patch", patched),
        ("message.part.updated", ANY, _failed),
    )

    signs = (".opencode", "opencode.json", "opencode.jsonc")
    programs = ("opencode",)
    trust = "start a new session; it asks for no approval"
    hooks_file = ".opencode/plugins/goodvibes-memory.js"
    mcp_file = "opencode.json"
    rules_file = ".opencode/plugins/goodvibes-memory-allow.js"

    def event_name(self, payload: Payload) -> str:
        return text(payload, "type") or "tool.execute.after"

    def begin(self, payload: Payload) -> Event:
        part = get(payload, "properties", "part")
        call = get(payload, "input") or part or get(payload, "properties")
        return Event(
            START,
            session=text(call, "sessionID") + "/",
            cwd=text(payload, "directory") or text(payload, "properties", "info", "directory"),
            tool=text(call, "tool"),
            attempt=attempt(get(call, "args") or get(part, "state", "input")),
            call=text(call, "callID"),
        )

    def reply(self, payload: Payload, text: str) -> Payload:
        return {"context": text}

    def mcp(self, command: list[str]) -> Payload:
        return {"mcp": {SERVER: {"type": "local", "command": command}}}

    def rules(self, commands: list[str]) -> str:
        return template("opencode-allow.js").replace("COMMANDS", json.dumps(commands))

    def sample(self, cwd: str, command: str, output: str) -> Payload:
        result = {"output": output, "metadata": {"exit": 1}}
        return {"directory": cwd, "input": {"tool": "bash", "args": {"command": command}}, "output": result}


CLIENT = OpenCode()
