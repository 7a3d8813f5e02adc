"""What a client's record holds, and the readers that several tables of events share."""

import os
from collections.abc import Callable

from goodvibes_memory.clients.payload import Payload, attempt, either, get, text
from goodvibes_memory.clients.transcript import Calls, Transcript
from goodvibes_memory.event import (
    DETACHED,
    POSIX,
    POWERSHELL,
    SHELL,
    START,
    Event,
)

# What an event is, or a function that works that out. It returns None for one that we have no use for.
Reading = str | Callable[[Event, Payload], Event | None]

SERVER = "goodvibes-memory"


class Client:
    """The defaults are Claude Code's conventions, which most clients follow.

    A key of `events` is an event's name and, unless it is for any tool, the tools that it is for. The first key that
    fits a payload reads it, and `init` wires exactly the events and tools that have a key.
    """

    name: str
    title: str
    events: dict[str, Reading]
    project_variable = ""  # the environment variable that names the folder where it was started
    shell = POWERSHELL if os.name == "nt" else POSIX  # the language of its commands
    shells: dict[str, str] = {}  # the tools that have a language of their own
    context_key = ""  # of a reply, if that is flat

    signs: tuple[str, ...]  # paths that show that a project uses it
    trust: str  # what the user must do before it runs hooks
    skills_folder = ".agents/skills"
    hooks_file: str
    git = "git"  # how a hook runs git in the folder where the session started
    takes_plain_text = False  # from a hook at a session's start
    shows_stderr = False  # to the user, also of a hook that exits 0
    timeout = ("timeout", 10)
    is_flat = False  # its hooks stand in no groups, and their file has a version
    mcp_file: str
    mcp_folder = "."  # how its MCP settings name the project
    rules_file = ""  # none, unless a project can allow a command without taking anything away or leaving a sandbox
    instead_of_rules = "allow gv-memory when it asks. Doing so for good also allows --global and --from"

    own_folder: tuple[str, str]  # the variable that moves it, and its default under the home
    transcripts: tuple[tuple[str, str], ...] = ()  # each place in that folder, and a glob for the files there

    def read(self, payload: Payload) -> Event | None:
        name, event = self.event_name(payload), self.begin(payload)
        event.shell = self.shells.get(either(payload, "toolName", "tool_name").removeprefix("read_"), self.shell)
        event.project = event.project or os.environ.get(self.project_variable, "")
        event.prompt = text(payload, "prompt")
        for key, reading in self.events.items():
            key_name, _, tools = key.partition(" ")
            if key_name == name and (not tools or event.tool in tools.split("|")):
                return reading(event, payload) if callable(reading) else event.ended(reading)
        return None

    def event_name(self, payload: Payload) -> str:
        return either(payload, "hook_event_name", "hookEventName")

    def begin(self, payload: Payload) -> Event:
        """The fields that all its events have."""
        return Event(
            START,
            session=f"{either(payload, 'session_id', 'sessionId')}/{text(payload, 'agent_id')}",
            cwd=text(payload, "cwd"),
            tool=text(payload, "tool_name"),
            attempt=attempt(get(payload, "tool_input")),
            call=either(payload, "tool_use_id", "source", "timestamp"),
        )

    def reply(self, payload: Payload, text: str) -> Payload:
        if self.context_key:
            return {self.context_key: text}
        return {"hookSpecificOutput": {"hookEventName": self.event_name(payload), "additionalContext": text}}

    def denial(self, payload: Payload, text: str) -> Payload:
        """The reply that stops a command, and gives the model this text in place of its result."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": self.event_name(payload), **decision}}

    def mcp(self, command: list[str]) -> Payload | str:
        """The settings that register an MCP server."""
        return {"mcpServers": {SERVER: {"command": command[0], "args": command[1:]}}}

    def rules(self, allowed: list[str], asked: list[str]) -> Payload | str:
        """The settings that allow whatever starts with one of `allowed`, unless it fits a pattern in `asked`."""
        raise NotImplementedError

    def claims(self, transcript: Transcript, record: Payload) -> bool:
        """Whether a record shows a transcript to be its own. If so, this notes what it says of the session."""
        return False

    def calls(self, transcript: Transcript) -> Calls:
        """The shell calls in one of its transcripts."""
        raise NotImplementedError


def patched(event: Event, payload: Payload) -> Event:
    headers = ("*** Update File", "*** Add File", "*** Delete File", "*** Move to")
    lines = (line.partition(": ") for line in event.attempt.split("\n"))
    return event.edited([path.strip() for header, _, path in lines if header in headers])


def detached(event: Event, job: str) -> Event:
    event.tool, event.job = SHELL, job
    return event.ended(DETACHED)
