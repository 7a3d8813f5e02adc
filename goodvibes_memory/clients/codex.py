"""OpenAI Codex CLI."""

import json

from goodvibes_memory.clients.payload import Payload, get, read_log, text
from goodvibes_memory.clients.record import ANY, SERVER, Client, patched, started
from goodvibes_memory.event import CMD, POSIX, POWERSHELL, Event

_SHELLS = {"pwsh": POWERSHELL, "powershell": POWERSHELL, "cmd": CMD}


def _session_started(event: Event, payload: Payload) -> Event | None:
    has_earlier_digest = payload.get("source") in ("resume", "fork")
    return None if has_earlier_digest else event


def _ran(event: Event, payload: Payload) -> Event:
    """The payload says neither how a command ended nor which shell ran it. The session's own log usually does."""
    item = _logged(text(payload, "transcript_path"), event.call)
    if command := get(item, "command"):
        program = str(command[0]).replace("\\", "/").rpartition("/")[2]
        event.shell = _SHELLS.get(program.lower().removesuffix(".exe"), POSIX)
    return event.exited(get(item, "exit_code"), text(payload, "tool_response"))


def _logged(rollout: str, call: str) -> object:
    for line in reversed((read_log(rollout) or "").split("\n")):
        if call in line and "CommandExecution" in line:
            try:
                item = get(json.loads(line), "payload", "item")
            except ValueError:  # a line that is still being written
                continue
            if get(item, "id") == call and get(item, "exit_code") is not None:
                return item
    return None


class Codex(Client):
    name = "codex"
    title = "Codex CLI"
    events = (
        ("SessionStart", ANY, _session_started),
        ("SubagentStart", ANY, started),
        ("PostToolUse", "Bash", _ran),
        ("PostToolUse", "apply_patch", patched),
    )

    signs = (".codex",)
    programs = ("codex",)
    trust = "trust the project, then approve the hooks with /hooks; until then Codex skips them silently"
    hooks_file = ".codex/hooks.json"
    hooks_start_in = "below"
    command_keys = (("command", "sh"), ("commandWindows", "cmd or powershell"))
    mcp_file = ".codex/config.toml"
    rules_file = ".codex/rules/goodvibes-memory.rules"

    def mcp(self, command: list[str]) -> str:
        return f"[mcp_servers.{SERVER}]\ncommand = {json.dumps(command[0])}\nargs = {json.dumps(command[1:])}\n"

    def rules(self, commands: list[str]) -> str:
        patterns = (json.dumps(command.split()) for command in commands)
        return "".join(f'prefix_rule(pattern = {pattern}, decision = "allow")\n' for pattern in patterns)

    def sample(self, cwd: str, command: str, output: str) -> Payload:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
        return {"hook_event_name": "PostToolUse", "cwd": cwd, **call}


CLIENT = Codex()
