"""One hook call: its event, its project, and the message that it sends."""

from __future__ import annotations

import json
import os
import sys
import time
from collections import namedtuple
from itertools import groupby

from goodvibes_memory.diagnosis.vocabulary import could_hide_failure
from goodvibes_memory.event import EDITED, POSIX, READ, START, SUCCEEDED, Event
from goodvibes_memory.hook.session import Session
from goodvibes_memory.quoting import NAME, block, command_line
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.state import LOCAL, STATE, State

MAX_MESSAGE = 9000  # bytes. Clients cut longer ones
TOLD_LOG = "told.log"
_SAME_START = 10  # seconds within which two starts are two deliveries of one
_ALLOWANCE = 40  # entries that prompts and files bring in one context, apart from those that are promised

# Our words, and perhaps a line of stored text under them. The rest is for `gv-memory log`.
Note = namedtuple("Note", "heading line moment id subject", defaults=["", "", "", ""])


class Turn:
    is_served = True  # otherwise the project has no store, and only the user's own entries are told

    def __init__(self, event: Event, root: str, state: State, *, is_quiet: bool) -> None:
        self.event = event
        self.root = root
        self.state = state
        self.is_quiet = is_quiet
        self.session = Session(state, event.session)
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

    def has_chores(self) -> bool:
        names_a_memory_file = ".json" in self.event.attempt and ".goodvibes" in self.event.attempt + self.event.cwd
        has_waiting_entries = os.path.exists(os.path.join(self.root, STATE, LOCAL))
        return any([names_a_memory_file, has_waiting_entries, self.session.unwritten])

    def had(self, entry: Entry, *moments: str) -> bool:
        """Whether this context has had the entry, with this text, at one of these moments or else at any."""
        past = self.session.told.get(text_key(entry), [])
        return bool(set(past).intersection(moments or past))

    def has_allowance(self) -> bool:
        return sum(not {"file", "prompt"}.isdisjoint(past) for past in self.session.told.values()) < _ALLOWANCE

    def tell(self, moment: str, heading: str, entry: Entry, line: str, subject: str = "") -> None:
        if not self.is_quiet:
            self.session.told.setdefault(text_key(entry), []).append(moment)
            self.notes.append(Note(heading, line, moment, entry.get("id", ""), subject))

    def say(self, heading: str, *lines: str) -> None:
        self.notes += [Note(heading, line) for line in lines or [""]]

    def finish(self) -> str:
        """This event's notes, then those that waited. What does not fit waits for the next event."""
        notes = [] if self.is_quiet else self.notes + [Note(*note) for note in self.session.waiting]
        count = fitting(notes) if self.event.takes_reply else 0
        self.session.waiting = [list(note) for note in notes[count:]]
        sent = notes[:count]
        if 0 < count < len(notes):
            sent.append(Note(f"more notes follow with the next message: {len(notes) - count}."))
        return self.send(sent)

    def send(self, notes: list[Note]) -> str:
        """The text of these notes, which is logged for `log` and `stats`."""
        text = _message(notes)
        if text or self.event.what == START:
            told = [note[2:] for note in notes if note.id]
            self.state.append(TOLD_LOG, json.dumps([time.time(), self.event.session, len(text), told]), 2**20)
        return text

    def command(self, flags: list[str], rest: str) -> str:
        """A command of ours that the agent can run as printed. `flags` choose the store."""
        name = "gv-memory.exe" if os.name == "nt" else "gv-memory"
        beside = os.path.join(os.path.dirname(sys.executable), name)
        program = [beside] if os.path.exists(beside) else [sys.executable, "-m", "goodvibes_memory"]
        is_on_path = any(
            os.path.isfile(os.path.join(folder, name)) for folder in os.environ.get("PATH", "").split(os.pathsep)
        )
        if is_on_path and "UV" not in os.environ:  # uv puts its own environment on the hook's PATH only
            program = ["gv-memory"]
        return f"`{command_line(program + flags, is_powershell=self.event.shell != POSIX)} {rest}`"


def concerns_the_loop(event: Event, loops: dict[str, Json]) -> bool:
    """A quick look at a tool call. Most are passes that hide no failure and end no count."""
    if event.what == READ:
        return False
    if event.what not in (SUCCEEDED, EDITED) or could_hide_failure(event.attempt, event.output):
        return True
    return any(loop["is_open"] or loop["program"] in event.attempt for loop in loops.values())


def text_key(entry: Entry) -> str:
    return short_hash(repr(dict(entry)), length=10)


def fitting(notes: list[Note]) -> int:
    """How many of these notes one message takes, with room left for a line that counts the rest."""
    size, heading = 100, None
    for count, note in enumerate(notes):
        size += len(_message([note]).encode()) + 1
        if note.heading == heading:  # they share the heading and the block
            size -= len(_message([note._replace(line=" ")]).encode()) - 1
        heading = note.heading
        if size > MAX_MESSAGE:
            return max(count, 1)
    return len(notes)


def _message(notes: list[Note]) -> str:
    parts = []
    for heading, group in groupby(notes, key=lambda note: note.heading):
        parts.append(f"{NAME}: {heading}")
        if lines := [note.line for note in group if note.line]:
            parts.append(block(lines))
    return "\n".join(parts)
