"""OpenAI Codex CLI."""

import json
import re

from goodvibes_memory.clients.base import Client, Payload, edited_file, either, get, items, read_log, text, used_file
from goodvibes_memory.event import BEFORE, PROMPTED, START, Event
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
    """The payload does not say how a command ended. The session's own log usually does."""
    code = None
    for line in read_log(text(payload, "transcript_path")).split("\n"):
        if event.call in line and '"exit_code"' in line:
            code = get(json_or_none(line.encode()), "payload", "item", "exit_code")
    return event.exited(code, text(payload, "tool_response"))


def _past_call(transcript: "Transcript", call: str, arguments: Payload) -> Event:
    words = items(arguments, "command")  # a shell, its flags, the script
    return transcript.event(call, text(words[-1]) if words else either(arguments, "cmd", "command"))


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
        if record.get("type") == "session_meta":
            transcript.folder = text(record, "payload", "cwd")
            transcript.session = either(record.get("payload"), "session_id", "id")
        return "payload" in record

    def calls(self, transcript: "Transcript") -> "Calls":
        """A `CommandExecution` item, or where there is none, a function call and its output."""
        waiting: dict[str, Event] = {}  # by call id
        for line in transcript.records(b'"function_call"', b'"CommandExecution"', result=b'"call_id"', waiting=waiting):
            payload, stamp = line.get("payload"), line.get("timestamp")
            call, item = text(payload, "call_id"), get(payload, "item")
            if get(item, "exit_code") is not None and item.get("status") != "declined":
                waiting.pop(text(item, "id"), None)
                event = _past_call(transcript, text(item, "id"), item)
                yield stamp, event.exited(item["exit_code"], text(item, "aggregated_output"))
            elif text(payload, "name") in ("exec_command", "shell_command", "shell"):
                waiting[call] = _past_call(transcript, call, transcript.parse(text(payload, "arguments")))
            elif call in waiting:
                ended = re.search(r"(?s)(?:with code|Exit code:) (\d{1,9})\n.*?Output:\n?(.*)", text(payload, "output"))
                event = waiting.pop(call)
                yield stamp, event.exited(int(ended[1]), ended[2]) if ended else None


CLIENT = Codex()
