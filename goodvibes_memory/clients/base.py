"""What a client's record holds, and helpers for payloads whose shape is another program's to change."""

import json
import os
from collections.abc import Callable

from goodvibes_memory.event import DETACHED, EDITED, FAILED, POSIX, POWERSHELL, READ, SHELL, Event
from goodvibes_memory.store import TYPE_CHECKING, Json

if TYPE_CHECKING:  # only `learn` loads it
    from goodvibes_memory.clients.transcripts import Calls, Transcript

Payload = dict[str, Json]
# What an event is, or a function that works that out. It returns None for one that we have no use for.
Reading = str | Callable[[Event, Payload], Event | None]

_TARGETS = ("command", "file_path", "filePath", "notebook_path", "path", "url", "patchText", "input")
_PATCH_HEADERS = ("*** Update File", "*** Add File", "*** Delete File", "*** Move to")
_LOG_TAIL = 4 * 2**20


class Client:
    """The defaults are Claude Code's conventions, which most clients follow.

    A key of `events` is an event's name and, unless it is for any tool, the tools that it is for. The first key that
    fits a payload reads it, and `init` wires exactly the events and tools that have a key.
    """

    name: str
    events: dict[str, Reading]
    project_variable = ""  # the environment variable that names the folder where it was started
    shell = POWERSHELL if os.name == "nt" else POSIX  # the language of its commands and hooks
    shells: dict[str, str] = {}  # the tools that have a language of their own
    context_key = ""  # of a reply, if that is flat
    can_hold = True

    signs: str  # the paths that show that a project uses it
    home: tuple[str, str]  # the variable that moves the user's own settings, and their default folder
    hooks_file: str  # in that folder
    project_hooks_file: str  # where 0.3.0 put them
    timeout: Payload = {"timeout": 10}
    is_flat = False  # its hooks stand in no groups, and their file has a version
    next_step = "start a new session"  # before it runs new hooks
    skills_folder = ".agents/skills"
    mcp_file: str
    transcripts: tuple[str, ...] = ()  # globs in the folder that `data_home` or else `home` names
    data_home: tuple[str, str] | None = None

    def read(self, payload: Payload) -> Event | None:
        name, event = self.event_name(payload), self.begin(payload)
        event.shell = self.shells.get(either(payload, "toolName", "tool_name").removeprefix("read_"), self.shell)
        event.project = os.getenv(self.project_variable, event.project)
        event.prompt = text(payload, "prompt")
        event.can_hold &= self.can_hold
        for key, reading in self.events.items():
            key_name, _, tools = key.partition(" ")
            if key_name == name and (not tools or event.tool in tools.split("|")):
                return reading(event, payload) if callable(reading) else event.ended(reading)
        return None

    def event_name(self, payload: Payload) -> str:
        return either(payload, "hook_event_name", "hookEventName")

    def begin(self, payload: Payload) -> Event:
        """The fields that all its events have."""
        session = f"{either(payload, 'session_id', 'sessionId')}/{text(payload, 'agent_id')}"
        call = either(payload, "tool_use_id", "source", "timestamp")
        return Event(
            session, text(payload, "cwd"), text(payload, "tool_name"), attempt(payload.get("tool_input")), call
        )

    def reply(self, payload: Payload, text: str) -> Payload:
        if self.context_key:
            return {self.context_key: text}
        return {"hookSpecificOutput": {"hookEventName": self.event_name(payload), "additionalContext": text}}

    def denial(self, payload: Payload, text: str) -> Payload:
        """The reply that stops a command, and gives the model this text in place of its result."""
        if self.context_key:
            return {"denial": text}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": self.event_name(payload), **decision}}

    def mcp_settings(self, name: str, command: list[str]) -> Payload | str:
        return {"mcpServers": {name: {"command": command[0], "args": command[1:]}}}

    def claims(self, transcript: "Transcript", record: Payload) -> bool:
        """Whether a record shows a transcript to be its own. If so, this notes what it says of the session."""
        return False

    def calls(self, transcript: "Transcript") -> "Calls":
        """The shell calls in one of its transcripts."""
        raise NotImplementedError


def used_file(event: Event, payload: Payload) -> Event:
    event.files = (event.attempt,)
    return event.ended(READ)


def edited_file(event: Event, payload: Payload) -> Event:
    """The tool got a path, or a patch that names its files."""
    lines = [line.partition(": ") for line in event.attempt.split("\n")]
    event.files = tuple(path.strip() for header, _, path in lines if header in _PATCH_HEADERS) or (event.attempt,)
    return event.ended(EDITED)


def compacted(event: Event, payload: Payload) -> Event:
    """The context starts afresh, and the client takes no text just now."""
    event.takes_reply = False
    return event


def detached(event: Event, job: str) -> Event:
    event.tool, event.job = SHELL, job
    return event.ended(DETACHED)


def failed_with(event: Event, error: str) -> Event:
    """A shell's error may open with a line `Exit code N`."""
    first, _, rest = error.partition("\n")
    code = first.removeprefix("Exit code ")
    if code != first and code.isdecimal():
        return event.ended(FAILED, int(code[:11]), rest)
    return event.ended(FAILED, None, error)


def get(payload: Json, *keys: str) -> Json:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text(payload: Json, *keys: str) -> str:
    value = get(payload, *keys)
    return value if isinstance(value, str) else ""


def items(payload: Json, *keys: str) -> list[Json]:
    value = get(payload, *keys)
    return value if isinstance(value, list) else []


def either(payload: Json, *spellings: str) -> str:
    """The text under the first of these keys that has any."""
    return next(filter(None, (text(payload, key) for key in spellings)), "")


def attempt(arguments: Json) -> str:
    """What a tool was asked to do: its command or file, or else all its arguments."""
    if isinstance(arguments, dict) and arguments:
        return either(arguments, *_TARGETS) or json.dumps(arguments, sort_keys=True, ensure_ascii=False)
    return text(arguments)


def read_log(path: str) -> str:
    """The last few megabytes of a log that a payload names; empty if it cannot be read."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _LOG_TAIL))
        return file.read().decode("utf-8", "replace")
