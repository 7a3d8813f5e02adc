"""Claude Code: a `tool_use` block, and on a later line the `tool_result` with its id."""

from typing import Any

from goodvibes_memory.clients import claude
from goodvibes_memory.clients.payload import get, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript, items
from goodvibes_memory.event import POSIX, POWERSHELL, SHELL, Event

_SHELLS = {"Bash": POSIX, "PowerShell": POWERSHELL}


def claims(transcript: Transcript, record: Any) -> bool:
    if get(record, "message", "content") is None and record.get("type") != "progress":
        return False
    transcript.folder = text(record, "cwd")
    return True


def calls(transcript: Transcript) -> Calls:
    waiting: dict[str, tuple[Any, Any]] = {}
    for line in transcript.records(b'"command"', result=b'"tool_use_id"', waiting=waiting):
        if text(line, "data", "type") == "agent_progress":  # older versions wrap a subagent's lines
            inner = line["data"].get("message")
            line |= {key: get(inner, key) for key in ("message", "toolUseResult")}
            line["agentId"] = text(line, "data", "agentId") or text(line, "parentToolUseID")
        for block in items(line, "message", "content"):
            if text(block, "name") in _SHELLS:
                waiting[text(block, "id")] = line, block
            elif started := waiting.pop(text(block, "tool_use_id"), None):
                yield line.get("timestamp"), _ended(transcript, *started, block, line.get("toolUseResult"))


def _ended(transcript: Transcript, line: Any, call: Any, result: Any, response: Any) -> Event | None:
    parts = [text(part, "text") for part in items(result, "content")]
    shown = text(result, "content") + "\n".join(parts)
    is_error = bool(result.get("is_error"))
    never_ran = is_error and not shown.startswith("Exit code ")
    if never_ran or get(call, "input", "run_in_background"):
        return None
    payload = {
        "hook_event_name": "PostToolUseFailure" if is_error else "PostToolUse",
        # A fork's copy of a line names the session that made the call.
        "session_id": text(line, "requestSessionId") or text(line, "sessionId") or transcript.session,
        "agent_id": line.get("agentId"),
        "cwd": line.get("cwd"),
        "tool_use_id": call.get("id"),
        "tool_name": SHELL,
        "tool_input": {"command": text(call, "input", "command")},
        "tool_response": {"stdout": shown} if get(response, "stdout") is None else response,
        "error": shown,
        "is_interrupt": "[Request interrupted by user" in shown[:200],
    }
    if event := claude.CLIENT.read(payload):
        event.shell = _SHELLS[call["name"]]
    return event
