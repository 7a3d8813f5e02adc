"""One hook call: its event, its project, and what it has to say."""

import json
import os
import time
from collections.abc import Callable, Iterable

from goodvibes_memory.event import START, Event
from goodvibes_memory.store.location import MEMORY
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.telling.journal import Context, Journal, Record, session_name

LOCK_PATIENCE = 1.0  # seconds
ACTIVITY = "activity.log"  # what `stats` counts
_MAX_ACTIVITY = 2 * 2**20


class Turn:
    def __init__(self, event: Event, root: str, program: Callable[[], str], *, is_quiet: bool) -> None:
        self.event = event
        self.root = root
        self.program = program  # how the agent starts gv-memory
        self.is_quiet = is_quiet
        self.state = State(root)
        self.journal = Journal(self.state, event.session)
        self.records = self.journal.records()  # as they were when the hook began
        self.context = Context(self.records)
        self._texts: list[str] = []
        self._entries: list[str] = []

    def say(self, text: str, entries: Iterable[Record] = ()) -> None:
        if text and not self.is_quiet:
            self._texts.append(text)
            self._entries += [entry["id"] for entry in entries]

    def finish(self) -> str:
        """All that the model is told. A start, and anything said, is counted for `stats`."""
        text = "\n".join(self._texts)
        if text or (self.event.what == START and os.path.isdir(os.path.join(self.root, MEMORY))):
            row = [int(time.time()), session_name(self.event.session), self.event.what, len(text), self._entries]
            clone_state(self.root).append(json.dumps(row).encode(), ACTIVITY, limit=_MAX_ACTIVITY)
        return text
