"""Copilot CLI: `tool.execution_start` and `tool.execution_complete`, joined by the call's id."""

import re
from typing import Any

from goodvibes_memory.clients.payload import get, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript
from goodvibes_memory.event import POSIX, POWERSHELL, UNKNOWN, Event

_SHELLS = {"bash": POSIX, "powershell": POWERSHELL}


def claims(transcript: Transcript, record: Any) -> bool:
    if record.get("type") == "session.start":
        transcript.session, transcript.folder = (
            text(record, "data", "sessionId"),
            text(record, "data", "context", "cwd"),
        )
    return record.get("type") in ("session.start", "tool.execution_start")


def calls(transcript: Transcript) -> Calls:
    waiting: dict[str, Event] = {}  # by call id
    running: dict[str, Event] = {}  # commands in the background, by the id that `read_bash` polls
    for line in transcript.records(b'"tool.execution_start"', result=b'"tool.execution_complete"', waiting=waiting):
        data = line.get("data")
        call, tool = text(data, "toolCallId"), text(data, "toolName")
        process = text(data, "arguments", "shellId") or text(data, "arguments", "sessionId")
        if text(line, "type") == "tool.execution_complete" and call in waiting:
            yield line.get("timestamp"), _continued(waiting.pop(call), data, running)
        elif tool in _SHELLS:
            session, command = f"{transcript.session}/{text(line, 'agentId')}", text(data, "arguments", "command")
            waiting[call] = Event(UNKNOWN, session=session, cwd="", attempt=command, call=call)
            waiting[call].shell = _SHELLS[tool]
        elif tool.removeprefix("read_") in _SHELLS and process in running:
            waiting[call] = running.pop(process)


def _continued(event: Event, data: object, running: dict[str, Event]) -> Event | None:
    content = text(data, "result", "content")
    trailer = re.search(r"<[^<>]*>\s*\Z", content[-500:])
    status = trailer[0] if trailer else ""
    event.output += content.removesuffix(status)
    code = get(data, "shellExecution", "exitCode")
    if code is None and (written := re.search(r"exit code (\d{1,9})>", status)):
        code = int(written[1])
    if code is not None:
        return event.exited(code, event.output)
    if process := re.search(r"(?:shellId|sessionId): ([^\s>]+)", status):
        running[process[1]] = event
    return None
