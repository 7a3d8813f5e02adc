"""What one agent has been through so far, worked out from its records."""

from collections.abc import Iterable

from goodvibes_memory.diagnosis.vocabulary import REFUSALS, is_suspicious, says
from goodvibes_memory.event import SUCCEEDED, Event
from goodvibes_memory.telling.journal import Record

_FRESH = 30 * 60  # seconds after which an agent has moved on from an error
_LOOKS = ("ls", "cat", "head", "tail", "sed", "nl", "grep", "rg", "find", "which", "pwd")
_OPENING = 2000  # characters of output in which a program refuses its arguments


class Loop:
    """The repeats of one error since it last passed."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.attempts: list[Record] = []
        self.count = 0  # attempts since the last sign of progress
        self.peak = 0
        self.blocks = False  # a set-up error that the agent has not yet got past
        self._smallest: dict[str, int] = {}  # the fewest failures that each command has shown

    @property
    def headline(self) -> str:
        """Its first wording. An attempt whose output led with another error has none."""
        return next((attempt["headline"] for attempt in self.attempts if attempt["headline"]), "")

    def add(self, attempt: Record) -> None:
        run = repr(attempt["targets"])
        size: int = attempt["size"]
        is_progress = 0 < size < self._smallest.get(run, 0)
        if size:
            self._smallest[run] = min(size, self._smallest.get(run, size))
        self.count = 1 if is_progress else self.count + 1
        self.peak = max(self.peak, self.count)
        self.blocks = attempt["blocks"]
        self.attempts.append(attempt)


class Session:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.loops: dict[str, Loop] = {}
        self.calls: set[str] = set()  # the failed calls, so that one delivered twice counts once
        self.jobs: dict[str, str] = {}  # the commands that went to the background
        for record in records:
            self.apply(record)

    def apply(self, record: Record) -> None:
        if record.get("call") in self.calls:
            return
        if record.get("call"):
            self.calls.add(record["call"])
        if "failed" in record:
            self.loops.setdefault(record["failed"], Loop(record["failed"])).add(record)
        for key in self.loops.keys() & record.get("past", ()):
            self.loops[key].blocks = False
        for key in record.get("ended", ()):
            self.loops.pop(key, None)
        self.jobs.update(record.get("jobs", {}))

    def obstacles(self, now: float) -> list[Loop]:
        """The set-up errors that the agent is still trying to get past."""
        return [loop for loop in self.loops.values() if loop.blocks and now - loop.attempts[-1]["time"] < _FRESH]

    def could_learn_from(self, event: Event, now: float) -> bool:
        """A quick look at a tool call, without parsing it. Most are passes that hide no failure and end no count."""
        if event.what != SUCCEEDED or _could_hide_failure(event.attempt, event.output):
            return True
        if self.obstacles(now) and not _is_a_look(event.attempt):
            return True
        attempts = (attempt for loop in self.loops.values() for attempt in loop.attempts)
        programs = {target[0] for attempt in attempts for target in attempt["targets"]}
        return any(program in event.attempt for program in programs)


def _is_a_look(command: str) -> bool:
    return command.partition(" ")[0] in _LOOKS and not any(mark in command for mark in ";&\n")


def _could_hide_failure(command: str, output: str) -> bool:
    if any(mark in command for mark in "|;&\n"):
        return "$?" in command or "$LASTEXITCODE" in command or is_suspicious(output)
    return says(output[:_OPENING].lower(), REFUSALS)
