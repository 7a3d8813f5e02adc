"""`learn`: replay past sessions through the loop's core, and list the errors that recur and have no lesson."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop import commands, core, offers
from goodvibes_memory.loop.groups import Group, grouped
from goodvibes_memory.loop.session import Session
from goodvibes_memory.loop.sightings import NOTE, ROUTINE, Sighting, Sightings, kind_of
from goodvibes_memory.recall.by_error import entries_about
from goodvibes_memory.shell.steps import Step
from goodvibes_memory.store.entries import is_lesson
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.journal import Record, session_name

_MAX_THEN = 3
# What a session that met an error counts for. Transcripts are read without their edits, but a command that failed
# and then passed unchanged, with no other work between, was mended by one.
_WORKED_AROUND = 2  # the same program, run in another way
_UNKNOWN = 1
_MENDED = 0.5
# Factors. An error that names a word of the command is about how to run it. Any other in a long output, or
# at a line and column, is likely to be one of a report's findings, such as a linter's.
_ABOUT_THE_COMMAND = 2
_IN_A_REPORT = 0.25
_SHORT_OUTPUT = 15  # lines
_LONG_HISTORY = 100  # sessions, among which two meetings do not repay a line in every digest


class Learner:
    def __init__(self, store: Store, since: float) -> None:
        self._store = store
        self._since = since
        self._sightings = Sightings(store.root)
        self._sessions: set[str] = set()
        self._found: list[Sighting] = []
        self._weights: dict[tuple[str, str], float] = {}  # by session and headline
        self._then: dict[str, Counter[str]] = defaultdict(Counter)  # by headline

    def replay(self, calls: Iterable[tuple[float, Event]], folder: str) -> None:
        """Take in one transcript. `folder` is where its session worked."""
        sessions: dict[str, Session] = defaultdict(Session)
        for now, event in calls:
            if now < self._since:
                continue
            session = sessions[event.session]
            if not session.could_learn_from(event, now):
                continue
            verdict = judge(event, folder)
            if record := core.observe(session, event, verdict, folder, now):
                self._weigh(session, record, event, folder)
                if isinstance(verdict, Failure) and core.is_sighting(session, record):
                    self._found.append(_sighting(record, event, verdict))
                session.apply(record)
        self._sessions.update(map(session_name, sessions))

    def rows(self, limit: int, *, remember: bool) -> list[dict[str, Any]]:
        """The errors worth a lesson first. With `remember`, their sightings will rank those lessons in the digest."""
        seen = [one for one in self._sightings.since(self._since) if one.key != NOTE]
        groups = [group for group in grouped(seen + self._found) if self._is_worth_a_row(group)]
        groups.sort(key=lambda group: (self._worth(group), group.last), reverse=True)
        rows: list[dict[str, Any]] = []
        for group in groups:
            if len(rows) < limit and (row := self._row(group)):
                rows.append(row)
                if remember:
                    self._remember(group, seen)
        return rows

    def _is_worth_a_row(self, group: Group) -> bool:
        fewest = 2 if len(self._sessions) < _LONG_HISTORY else 3
        return len(group.sessions) >= fewest and self._worth(group) >= 2 * _UNKNOWN

    def _worth(self, group: Group) -> float:
        weights = {
            one.session: self._weights.get((one.session, one.headline), _UNKNOWN) * one.weight
            for one in group.sightings
            if one.kind != ROUTINE
        }
        return sum(weights.values())

    def _weigh(self, session: Session, record: Record, event: Event, folder: str) -> None:
        ended = record.get("ended", ())
        for key in {*record.get("past", ()), *ended}:
            loop = session.loops[key]
            last = loop.attempts[-1]
            self._then[loop.headline][commands.kept(event, folder)] += 1
            is_unchanged = key in ended and record["launch"] == last["launch"]
            if is_unchanged and loop.blocks:
                self._weights[session_name(event.session), loop.headline] = _MENDED
            elif not is_unchanged and any(target[0] in event.attempt for target in last["targets"]):
                self._weights[session_name(event.session), loop.headline] = _WORKED_AROUND

    def _row(self, group: Group) -> dict[str, Any] | None:
        wordings = group.wordings
        entries = entries_about(
            self._store, [signature(headline) for headline in wordings[:10]], "\n".join(wordings[:10])
        )
        if any(map(is_lesson, entries)):
            return None
        error = signature(wordings[0])
        tried = [one.command for one in group.sightings if one.headline == error.headline]
        command = min(tried, key=lambda text: (-tried.count(text), len(text)))
        entry = offers.entry_for(
            SHELL, error.headline, error.fingerprint, [command], f"Failed {len(group.sessions)} times"
        )
        then: Counter[str] = sum((self._then[headline] for headline in wordings), Counter())
        return {
            "id": entries[0]["id"] if entries else offers.offer(self._store.state, entry),
            "error": error.headline,
            "sessions": len(group.sessions),
            "last": time.strftime("%Y-%m-%d", time.gmtime(group.last)),
            "command": command,
            "then": [text for text, _ in then.most_common(_MAX_THEN)],
        }

    def _remember(self, group: Group, seen: list[Sighting]) -> None:
        noted = set(seen)
        sessions = {one.session for one in group.sightings if one in noted}
        news = {one.session: one for one in group.sightings if one.session not in sessions}
        key = signature(group.wordings[0]).fingerprint
        for sighting in news.values():
            sighting.key = key
        if news:
            self._sightings.add(*sorted(news.values(), key=lambda sighting: sighting.time))


def _sighting(attempt: Record, event: Event, failure: Failure) -> Sighting:
    name = session_name(event.session)
    found = Sighting(attempt["failed"], attempt["time"], name, kind_of(attempt), failure.headline, attempt["command"])
    error = signature(failure.headline)
    found.subject = _subject(error, failure.steps)
    if found.subject or any(name in event.attempt for name in error.names):
        found.weight = _ABOUT_THE_COMMAND
    elif event.output.count("\n") > _SHORT_OUTPUT or re.search(r"\w:\d+:\d+", event.output):
        found.weight = _IN_A_REPORT
    return found


def _subject(error: Signature, steps: list[Step]) -> str:
    """An error that names only the program, or only a word that was given to it, is about how that program is run."""
    for step in steps:
        if error.names == [step.program]:
            return step.program
        for word in ",".join(step.arguments).split(","):
            if word in (error.names[:1] or error.words) and not word.startswith("-"):
                return f"{step.program} {error.message.replace(word, '')}"
    return ""
