"""Gemini CLI."""

import re

from goodvibes_memory.clients.payload import Payload, get, text
from goodvibes_memory.clients.record import ANY, Client, compacted, edited, started, viewed
from goodvibes_memory.event import FAILED, Event

_SHELL = "run_shell_command"
_TRAILER = r"(?:\nExit Code: (\d{1,9}))?(\nSignal: .*)?(\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?\Z"


def ran(event: Event, payload: Payload) -> Event | None:
    """The exit code is a line near the end of what the model gets, and is absent on success."""
    content = text(payload, "tool_response", "llmContent")
    content = content.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    trailer = re.search(_TRAILER, content[-2000:])
    if not trailer or not content.startswith("Output: "):  # cancelled, timed out or sent to the background
        return None
    output = content[len("Output: ") : len(content) - len(trailer[0])].removeprefix("(empty)")
    code, signal, children = trailer.groups()
    if code and not _is_own_line(f"{output[-200:]}\nExit Code: {code}", payload):
        return event.exited(int(code), output)
    is_unknown = signal or children or not trailer[0]
    return event.exited(None if is_unknown else 0, output)


def _is_own_line(ending: str, payload: Payload) -> bool:
    """A command's own last line can look like the exit code. That one the user sees too."""
    display = text(payload, "tool_response", "returnDisplay")
    return ending.strip() in display and "PGID" not in display


def _failed(event: Event, payload: Payload) -> Event | None:
    error = get(payload, "tool_response", "error")
    return event.ended(FAILED, None, text(error, "message")) if error else None


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    events = (
        ("SessionStart", ANY, started),
        ("AfterTool", _SHELL, ran),
        ("AfterTool", "read_file", lambda *call: _failed(*call) or viewed(*call)),
        ("AfterTool", "replace|write_file", lambda *call: _failed(*call) or edited(*call)),
        ("AfterTool", ANY, _failed),
        ("PreCompress", "manual", compacted),  # "auto" fires before every request, whether or not anything is dropped
    )
    project_variable = "GEMINI_PROJECT_DIR"

    signs = (".gemini", "GEMINI.md")
    programs = ("gemini",)
    trust = "trust the folder when it asks, and start it in the project's top folder"
    hooks_file = mcp_file = ".gemini/settings.json"
    rules_file = ""  # a command in `tools.allowed` makes it deny every other command
    timeout = ("timeout", 10_000)  # milliseconds

    def begin(self, payload: Payload) -> Event:
        event = super().begin(payload)
        event.tool = event.tool or text(payload, "trigger")  # which its matchers treat as a tool
        return event

    def sample(self, cwd: str, command: str, output: str) -> Payload:
        response = {"llmContent": f"Output: {output}\nExit Code: 1"}
        call = {"tool_name": _SHELL, "tool_input": {"command": command}, "tool_response": response}
        return {"hook_event_name": "AfterTool", "cwd": cwd, **call}


CLIENT = Gemini()
