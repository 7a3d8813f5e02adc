"""What one agent has been through so far, worked out from its records."""

import os
from collections.abc import Iterable

from goodvibes_memory.diagnosis.vocabulary import REFUSALS, is_suspicious, says
from goodvibes_memory.event import FILE_VIEWERS, SUCCEEDED, Event
from goodvibes_memory.store.location import is_within
from goodvibes_memory.telling.journal import Record

_FRESH = 30 * 60  # seconds after which an agent has moved on from an error
_MAX_LOOPS = 50  # the errors that failed last. Each event is compared with all of them
_LOOKS = (*FILE_VIEWERS, "ls", "grep", "rg", "find", "which", "pwd")
_OPENING = 2000  # characters of output in which a program refuses its arguments


class Loop:
    """The repeats of one error since it last passed."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.attempts: list[Record] = []
        self.blocks = False  # it may be worth a lesson, and the agent has not yet got past it
        self.is_edited = False  # the agent has edited the code since the last attempt

    @property
    def headline(self) -> str:
        """Its first wording. An attempt whose output led with another error has none."""
        return next((attempt["headline"] for attempt in self.attempts if attempt["headline"]), "")

    @property
    def package(self) -> str:
        return str(self.attempts[0].get("package", ""))

    def add(self, attempt: Record) -> None:
        same_runs = [earlier for earlier in self.attempts if earlier["targets"] == attempt["targets"]]
        if 0 < attempt.get("failures", 0) < min((run.get("failures", 0) for run in same_runs), default=0):
            attempt["headline"] = self.headline
            self.attempts.clear()  # fewer failures than before are progress
        self.blocks = attempt["blocks"]
        self.is_edited = False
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
        if record.get("edited"):
            for loop in self.loops.values():
                loop.is_edited = True
        if "failed" in record:
            self._count(record)
        for key in self.loops.keys() & record.get("past", ()):
            self.loops[key].blocks = False
        for key in record.get("ended", ()):
            self.loops.pop(key, None)
        self.jobs.update(record.get("jobs", {}))

    def _count(self, attempt: Record) -> None:
        loop = self.loops.pop(attempt["failed"], Loop(attempt["failed"]))
        loop.add(attempt)
        self.loops[loop.key] = loop
        if len(self.loops) > _MAX_LOOPS:
            del self.loops[next(iter(self.loops))]

    def obstacles(self, now: float) -> list[Loop]:
        """The errors that the agent is still trying to get past."""
        return [loop for loop in self.loops.values() if loop.blocks and now - loop.attempts[-1]["time"] < _FRESH]

    def awaits_edit(self, now: float) -> bool:
        return any(not loop.is_edited for loop in self.obstacles(now))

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
    return command.partition(" ")[0] in _LOOKS and not says(command, (";", "&", "\n", ">", " -i"))


def _could_hide_failure(command: str, output: str) -> bool:
    if any(mark in command for mark in "|;&\n"):
        return "$?" in command or "$LASTEXITCODE" in command or is_suspicious(output)
    return says(output[:_OPENING].lower(), REFUSALS)


def is_code(path: str, root: str) -> bool:
    """Whether an edit to this file is part of the task. Dot-files and what lies outside the project are set-up."""
    path = os.path.realpath(path)
    return is_within(path, root) and f"{os.sep}." not in path.removeprefix(root) and not path.endswith(".log")
