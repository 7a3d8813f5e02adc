"""Claude Code: a `tool_use` block, and on a later line the `tool_result` with its id."""

from typing import Any

from goodvibes_memory.clients import claude
from goodvibes_memory.clients.payload import either, get, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript, items
from goodvibes_memory.event import POSIX, Event

_SHELL_TOOLS = ("Bash", "PowerShell")


def claims(transcript: Transcript, record: Any) -> bool:
    if get(record, "message", "content") is None and record.get("type") != "progress":
        return False
    transcript.folder = text(record, "cwd")
    return True


def calls(transcript: Transcript) -> Calls:
    waiting: dict[str, Event] = {}  # by call id
    for line in transcript.records(b'"command"', result=b'"tool_use_id"', waiting=waiting):
        if line.get("type") == "progress":  # older versions wrap a subagent's lines
            line |= {key: get(line, "data", "message", key) for key in ("message", "toolUseResult")}
            line["agentId"] = text(line, "data", "agentId")
        for block in items(line, "message", "content"):
            if event := waiting.pop(text(block, "tool_use_id"), None):
                yield line.get("timestamp"), _ended(event, block, line.get("toolUseResult"))
            elif text(block, "name") in _SHELL_TOOLS and not get(block, "input", "run_in_background"):
                event = _started(transcript, line, block)
                waiting[event.call] = event


def _started(transcript: Transcript, line: Any, call: Any) -> Event:
    event = transcript.event(text(call, "id"), text(call, "input", "command"), shell=POSIX, cwd=text(line, "cwd"))
    session = either(line, "requestSessionId", "sessionId")  # a fork's copy of a line names the original in the first
    event.session, event.tool = f"{session or transcript.session}/{text(line, 'agentId')}", call["name"]
    return event


def _ended(event: Event, result: Any, response: Any) -> Event | None:
    shown = text(result, "content") or "\n".join(text(part, "text") for part in items(result, "content"))
    if not result.get("is_error"):
        return claude.ran(event, {"tool_response": {"stdout": shown} if get(response, "stdout") is None else response})
    has_ended = shown.startswith("Exit code ") and "[Request interrupted by user" not in shown[:200]
    return claude.failed(event, {"error": shown}) if has_ended else None
