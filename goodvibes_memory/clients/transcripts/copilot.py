"""Copilot CLI: `tool.execution_start` and `tool.execution_complete`, joined by the call's id."""

from typing import Any

from goodvibes_memory.clients import copilot
from goodvibes_memory.clients.payload import get, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript
from goodvibes_memory.event import POSIX, POWERSHELL, Event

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
        call, tool, job = text(data, "toolCallId"), text(data, "toolName"), text(data, "arguments", "shellId")
        if line.get("type") == "tool.execution_complete" and call in waiting:
            yield line.get("timestamp"), _continued(waiting.pop(call), data, running)
        elif tool in _SHELLS:
            command = text(data, "arguments", "command")
            waiting[call] = transcript.event(call, command, shell=_SHELLS[tool], agent=text(line, "agentId"))
        elif tool.removeprefix("read_") in _SHELLS and job in running and running[job].exit_code is None:
            waiting[call] = running[job]


def _continued(event: Event, data: object, running: dict[str, Event]) -> Event | None:
    output, job, code = copilot.split_result(text(data, "result", "content"))
    event.is_cut = output.startswith(copilot.TOO_LARGE)  # we open no file that a transcript names
    event.output += copilot.preview(output) if event.is_cut else output
    if code is None:
        code = get(data, "shellExecution", "exitCode")
    if code is None:
        running[job] = event
        return None
    return event.exited(code, event.output)
