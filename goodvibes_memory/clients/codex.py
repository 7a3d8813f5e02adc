"""OpenAI Codex CLI."""

import json
import re

from goodvibes_memory.clients.base import Client, Payload, edited_file, either, get, items, read_log, text, used_file
from goodvibes_memory.event import BEFORE, POSIX, POWERSHELL, PROMPTED, START, Event
from goodvibes_memory.store import TYPE_CHECKING
from goodvibes_memory.store.state import json_or_none

if TYPE_CHECKING:
    from goodvibes_memory.clients.transcripts import Calls, Transcript


def _session_started(event: Event, payload: Payload) -> Event | None:
    has_earlier_digest = payload.get("source") in ("resume", "fork")
    return None if has_earlier_digest else event


def _before(event: Event, payload: Payload) -> Event | None:
    will_not_run = payload.get("review_only")
    return None if will_not_run else event.ended(BEFORE)


def _ran(event: Event, payload: Payload) -> Event:
    """The payload says neither how a command ended nor which shell ran it. The session's own log usually does."""
    item = _logged(text(payload, "transcript_path"), event.call)
    if command := get(item, "command"):
        event.shell = _shell_of(str(command[0]))
    return event.exited(get(item, "exit_code"), text(payload, "tool_response"))


def _shell_of(program: str) -> str:
    return POWERSHELL if re.search(r"(?i)pwsh|powershell|\bcmd\b", program) else POSIX


def _logged(rollout: str, call: str) -> object:
    for line in reversed(read_log(rollout).split("\n")):
        if call in line:
            item = get(json_or_none(line.encode()), "payload", "item")
            if get(item, "id") == call and get(item, "exit_code") is not None:
                return item
    return None


def _executed(transcript: "Transcript", item: Payload) -> Event | None:
    if item.get("status") in ("declined", "in_progress"):
        return None
    return _past_call(transcript, text(item, "id"), item).exited(item.get("exit_code"), text(item, "aggregated_output"))


def _past_call(transcript: "Transcript", call: str, arguments: Payload) -> Event:
    words = [word for word in items(arguments, "command") if isinstance(word, str)]  # a shell, its flags, the script
    event = transcript.event(call, words[-1] if words else either(arguments, "cmd", "command"))
    if program := words[0] if words else text(arguments, "shell"):
        event.shell = _shell_of(program)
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


class Codex(Client):
    name = "codex"
    events = {
        "SessionStart": _session_started,
        "SubagentStart": START,
        "PostToolUse Bash": _ran,
        "PostToolUse apply_patch": edited_file,
        "PostToolUse": used_file,
        "UserPromptSubmit": PROMPTED,
        "PreToolUse Bash": _before,
    }

    signs = ".codex"
    home = ("CODEX_HOME", ".codex")
    hooks_file = "hooks.json"
    project_hooks_file = ".codex/hooks.json"
    next_step = "approve the hooks with /hooks"
    mcp_file = ".codex/config.toml"
    transcripts = ("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl")

    def mcp_settings(self, name: str, command: list[str]) -> str:
        return f"[mcp_servers.{name}]\ncommand = {json.dumps(command[0])}\nargs = {json.dumps(command[1:])}\n"

    def claims(self, transcript: "Transcript", record: Payload) -> bool:
        if "payload" not in record:
            return False
        transcript.folder = text(record, "payload", "cwd")
        if record.get("type") == "session_meta":
            thread = text(record, "payload", "id")
            transcript.session = text(record, "payload", "session_id") or thread
            transcript.agent = thread.removeprefix(transcript.session)
        return True

    def calls(self, transcript: "Transcript") -> "Calls":
        """A `CommandExecution` item, or where there is none, a function call and its output."""
        waiting: dict[str, Event] = {}  # by call id
        running: dict[str, Event] = {}  # commands that outlived their call, by the id that `write_stdin` polls
        ended: set[str] = set()  # a long command ends twice: in its item, and in the answer to a poll
        for line in transcript.records(b'"function_call"', b'"CommandExecution"', result=b'"call_id"', waiting=waiting):
            payload = line.get("payload")
            call, tool, event = text(payload, "call_id"), text(payload, "name"), None
            if text(payload, "item", "type") == "CommandExecution":
                event = _executed(transcript, get(payload, "item"))
                waiting.pop(text(payload, "item", "id"), None)
            elif tool in ("exec_command", "shell_command", "shell"):
                waiting[call] = _past_call(transcript, call, transcript.parse(text(payload, "arguments")))
            elif tool == "write_stdin":
                process = str(transcript.parse(text(payload, "arguments")).get("session_id"))
                if process in running:
                    waiting[call] = running[process]
            elif call in waiting:
                event = _continued(waiting.pop(call), text(payload, "output"), running)
            if event and event.call not in ended:
                ended.update(filter(None, [event.call]))
                yield line.get("timestamp"), event


CLIENT = Codex()
