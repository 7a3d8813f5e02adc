"""One hook call: its event, its project, and what it has to say."""

import json
import time
from collections.abc import Callable
from functools import cached_property

from goodvibes_memory.event import PROMPTED, READ, START, Event
from goodvibes_memory.store.location import has_store
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.telling.journal import Context, Journal, Record, session_name

LOCK_PATIENCE = 1.0  # seconds
ACTIVITY = "activity.log"  # what `stats` counts
_MAX_ACTIVITY = 2 * 2**20
_ALLOWANCE = 40  # entries that prompts and files bring in one context. A hold or a known error is always told


class Turn:
    def __init__(self, event: Event, root: str, program: Callable[[], str], *, is_quiet: bool) -> None:
        self.event = event
        self.root = root
        self.program = program  # how the agent starts gv-memory
        self.is_quiet = is_quiet
        self.state = State(root)
        self.journal = Journal(self.state, event.session)
        self._said: list[tuple[str, str, list[str]]] = []  # a moment, a text, and the ids in it

    @cached_property
    def records(self) -> list[Record]:
        """The journal, before this call added to it."""
        return self.journal.records()

    @cached_property
    def context(self) -> Context:
        return Context(self.records)

    @property
    def has_allowance(self) -> bool:
        return not self.is_quiet and len(self.context.had(PROMPTED, READ)) < _ALLOWANCE

    def tell(self, moment: str, heading: str, entries: list[Record]) -> None:
        """Give the entries that this context has not yet had at such a moment."""
        had = self.context.had(moment)
        if news := self.journal.first_to_tell(moment, [entry for entry in entries if entry["id"] not in had]):
            from goodvibes_memory.quoting import NAME
            from goodvibes_memory.telling import lines

            length = lines.BRIEF if moment in (PROMPTED, READ) else max(lines.FULL // len(news), lines.BRIEF)
            self.say(f"{NAME}: {heading}\n{lines.selection(news, length=length).text}", moment, news)

    def say(self, text: str, moment: str = "", entries: list[Record] | None = None) -> None:
        if text and not self.is_quiet:
            self._said.append((moment, text, [entry["id"] for entry in entries or ()]))

    def finish(self) -> str:
        """All that the model is told. A start, and anything said, is counted for `stats`."""
        said = self._said
        if not said and self.event.what == START and has_store(self.root):
            said = [(START, "", [])]
        for number, (moment, text, ids) in enumerate(said):
            size = len(text) + bool(number)  # with the line break before it
            row = [int(time.time()), session_name(self.event.session), moment, size, ids]
            clone_state(self.root).append(json.dumps(row).encode(), ACTIVITY, limit=_MAX_ACTIVITY)
        return "\n".join(text for _, text, _ in said)
