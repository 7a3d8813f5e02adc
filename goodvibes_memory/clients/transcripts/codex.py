"""Codex CLI: a `CommandExecution` item, or where there is none, a function call and its output."""

import re
from typing import Any

from goodvibes_memory.clients.payload import either, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript, items
from goodvibes_memory.event import POSIX, POWERSHELL, Event

_SHELL_TOOLS = ("exec_command", "shell_command", "shell")


def claims(transcript: Transcript, record: Any) -> bool:
    if "payload" not in record:
        return False
    transcript.folder = text(record, "payload", "cwd")
    if record.get("type") == "session_meta":
        thread = text(record, "payload", "id")
        transcript.session = text(record, "payload", "session_id") or thread
        transcript.agent = thread.removeprefix(transcript.session)
    return True


def calls(transcript: Transcript) -> Calls:
    waiting: dict[str, Event] = {}  # by call id
    running: dict[str, Event] = {}  # commands that outlived their call, by the id that `write_stdin` polls
    ended: set[str] = set()  # a long command ends twice: in its item, and in the answer to a poll
    for line in transcript.records(b'"function_call"', b'"CommandExecution"', result=b'"call_id"', waiting=waiting):
        payload = line.get("payload")
        call, tool, event = text(payload, "call_id"), text(payload, "name"), None
        if text(payload, "item", "type") == "CommandExecution":
            event = _executed(transcript, payload["item"])
            waiting.pop(text(payload, "item", "id"), None)
        elif tool in _SHELL_TOOLS:
            waiting[call] = _started(transcript, call, transcript.parse(text(payload, "arguments")))
        elif tool == "write_stdin":
            process = str(transcript.parse(text(payload, "arguments")).get("session_id"))
            if process in running:
                waiting[call] = running[process]
        elif call in waiting:
            event = _continued(waiting.pop(call), text(payload, "output"), running)
        if event and event.call not in ended:
            if event.call:
                ended.add(event.call)
            yield line.get("timestamp"), event


def _executed(transcript: Transcript, item: Any) -> Event | None:
    if item.get("status") in ("declined", "in_progress"):
        return None
    return _started(transcript, text(item, "id"), item).exited(item.get("exit_code"), text(item, "aggregated_output"))


def _started(transcript: Transcript, call: str, arguments: Any) -> Event:
    words = [word for word in items(arguments, "command") if isinstance(word, str)]  # a shell, its flags, the script
    event = transcript.event(call, words[-1] if words else either(arguments, "cmd", "command"))
    if program := words[0] if words else text(arguments, "shell"):
        event.shell = POWERSHELL if re.search("(?i)pwsh|powershell", program) else POSIX
    return event


def _continued(event: Event, result: str, running: dict[str, Event]) -> Event | None:
    if event.exit_code is not None:  # polled once too often
        return None
    header, _, output = result.partition("\nOutput:")
    event.output += output.removeprefix("\n")
    if process := re.search(r"running with session ID (\d+)", header):
        running[process[1]] = event
    code = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,10})$", header)
    return event.exited(int(code[1]), event.output) if code else None
