"""One hook call: its event, its project, and the message that it sends."""

import json
import os
import sys
import time
from itertools import groupby

from goodvibes_memory.diagnosis import could_hide_failure
from goodvibes_memory.event import EDITED, POSIX, READ, START, SUCCEEDED, Event
from goodvibes_memory.hook.session import Session
from goodvibes_memory.quoting import NAME, block, command_line
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.location import home, root_flags
from goodvibes_memory.store.state import State, clone_state

TOLD_LOG = "told.log"
ADD_LESSON = 'add lesson --error "..." --fix "..."'
PROGRAM = [sys.executable, "-I", "-m", "goodvibes_memory"]  # gv-memory, where that is off PATH
_MAX_MESSAGE = 9000  # bytes. Clients cut longer ones
_SAME_START = 10  # seconds within which two starts are two deliveries of one
_ALLOWANCE = 40  # entries that prompts and files bring in one context, apart from those that are promised


class Note:
    """Our words, and perhaps a line of stored text under them. `told` is its moment, id and subject, for the log."""

    def __init__(self, heading: str, line: str = "", told: Json = None) -> None:
        self.heading = heading
        self.line = line
        self.told = told


class Turn:
    def __init__(self, event: Event, root: str, is_served: bool, is_quiet: bool) -> None:
        self.event = event
        self.root = root
        self.is_served = is_served  # otherwise the project has no store, and only the user's own entries are told
        self.is_quiet = is_quiet
        self.state = clone_state(root) if is_served else State(home())
        self.session = Session(self.state, event.session)
        self.notes: list[Note] = []

    def is_second_delivery(self) -> bool:
        """The plugin and the wired hook may both be on, and some clients run the hooks of others."""
        event, calls = self.event, self.session.calls
        key = short_hash(event.what, event.call, event.attempt, event.output[-2000:])
        if event.what == START:  # a start has no id, and a context can start many times
            is_known = [key] == list(calls)[-1:] and time.time() - calls[key] < _SAME_START
        else:
            is_known = bool(event.call) and key in calls
        calls.pop(key, None)
        self.session.calls = dict([*calls.items(), (key, time.time())][-30:])
        return is_known

    def moments_of(self, entry: Entry) -> list[str]:
        """Those at which this context has had the entry, with this text."""
        return self.session.told.get(text_key(entry), [])

    def has_allowance(self) -> bool:
        return sum(past[-1] in ("file", "prompt") for past in self.session.told.values()) < _ALLOWANCE

    def tell(self, moment: str, heading: str, entry: Entry, line: str, subject: str = "") -> None:
        self.session.told.setdefault(text_key(entry), []).append(moment)
        self.notes.append(Note(heading, line, [moment, entry["id"], subject]))

    def say(self, heading: str, line: str = "") -> None:
        self.notes.append(Note(heading, line))

    def finish(self) -> str:
        """This event's notes, then those that waited. What does not fit waits for the next event."""
        if self.is_quiet:
            return ""
        notes = self.notes + [Note(**fields) for fields in self.session.waiting]
        count = fitting(notes) if self.event.takes_reply else 0
        sent, self.session.waiting = notes[:count], list(map(vars, notes[count:]))
        if 0 < count < len(notes):
            sent.append(Note(f"more notes follow with the next message: {len(notes) - count}."))
        return self.send(sent)

    def send(self, notes: list[Note]) -> str:
        """The text of these notes, which is logged for `log` and `stats`."""
        text = _message(notes)
        if text:
            told = [note.told for note in notes if note.told]
            self.state.append(TOLD_LOG, json.dumps([time.time(), self.event.session, len(text), told]), 2**20)
        return text

    def command(self, rest: str, flags: list[str] | None = None) -> str:
        """A command of ours that the agent can run as printed. `flags` choose another store than the project's."""
        name = "gv-memory.exe" if os.name == "nt" else "gv-memory"
        is_on_path = any(os.path.isfile(f"{folder}/{name}") for folder in os.getenv("PATH", "").split(os.pathsep))
        # uv puts its own environment on the hook's PATH only.
        program = ["gv-memory"] if is_on_path and "UV" not in os.environ else PROGRAM
        if flags is None:
            flags = root_flags(self.root, self.event.cwd)
        return f"`{command_line(program + flags, self.event.shell != POSIX)} {rest}`"


def concerns_the_loop(event: Event, loops: Json) -> bool:
    """A quick look at a tool call. Most are passes that hide no failure and end no count."""
    if event.what not in (SUCCEEDED, EDITED):
        return event.what != READ
    is_awaited = any(loop["is_open"] or loop["program"] in event.attempt for loop in loops.values())
    return is_awaited or could_hide_failure(event.attempt, event.output)


def text_key(entry: Entry) -> str:
    return short_hash(repr(entry))


def fitting(notes: list[Note]) -> int:
    """How many of these notes one message takes. Each heading costs a block, and a last line may count the rest."""
    size, heading = 100, None
    for count, note in enumerate(notes):
        size += len(note.line.encode()) + note.line.count("<") * 2 + 1  # a `<` may become a wider character
        if note.heading != heading:
            heading = note.heading
            size += len(_message([Note(heading, " ")]).encode())
        if size > _MAX_MESSAGE:
            return max(count, 1)
    return len(notes)


def _message(notes: list[Note]) -> str:
    parts = []
    for heading, group in groupby(notes, lambda note: note.heading):
        parts.append(f"{NAME}: {heading}")
        if lines := [note.line for note in group if note.line]:
            parts.append(block(lines))
    return "\n".join(parts)
