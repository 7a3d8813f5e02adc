"""`learn`: replay past sessions through the loop's core, and list the errors that recur and have no lesson."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from goodvibes_memory.diagnosis.friction import OTHER, SETUP, TASK
from goodvibes_memory.diagnosis.outcome import judge
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop import core, offers
from goodvibes_memory.loop.groups import Group, grouped
from goodvibes_memory.loop.session import Session
from goodvibes_memory.loop.sightings import REQUEST, Sighting, Sightings
from goodvibes_memory.recall.by_error import entries_about
from goodvibes_memory.store.entries import is_lesson
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.journal import Record, session_name

_MAX_THEN = 3
_WEIGHTS = {SETUP: 2, OTHER: 1, TASK: 0}  # of each session that met an error
_WORTH_A_ROW = 2
_LONG_HISTORY = 100  # sessions, among which two meetings do not repay a line in every digest


class Learner:
    def __init__(self, store: Store, since: float) -> None:
        self._store = store
        self._since = since
        self._sightings = Sightings(store.root)
        self._sessions: set[str] = set()
        self._found: list[Sighting] = []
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
            if record := core.observe(session, event, judge(event, folder), folder, now):
                self._take(session, record, event, folder)
                session.apply(record)
        self._sessions.update(map(session_name, sessions))

    def rows(self, limit: int, *, remember: bool) -> list[dict[str, Any]]:
        """The errors worth a lesson first. With `remember`, their sightings will rank those lessons in the digest."""
        seen = [one for one in self._sightings.since(self._since) if one.key != REQUEST]
        groups = [group for group in grouped(seen + self._found) if self._is_worth_a_row(group)]
        groups.sort(key=lambda group: (_worth(group), group.last), reverse=True)
        rows: list[dict[str, Any]] = []
        for group in groups:
            if len(rows) < limit and (row := self._row(group)):
                rows.append(row)
                if remember:
                    self._remember(group, seen)
        return rows

    def _is_worth_a_row(self, group: Group) -> bool:
        if len(self._sessions) >= _LONG_HISTORY and len(group.sessions) < 3:
            return False
        return _worth(group) > _WORTH_A_ROW

    def _take(self, session: Session, record: Record, event: Event, folder: str) -> None:
        for key in {*record["past"], *record.get("ended", ())}:
            self._then[session.loops[key].headline][core.command_of(event, folder)] += 1
        if core.is_sighting(session, record):
            name = session_name(event.session)
            fields = (record["friction"], record["headline"], record["command"])
            self._found.append(Sighting(record["failed"], record["time"], name, *fields))

    def _row(self, group: Group) -> dict[str, Any] | None:
        wordings = group.wordings
        entries = entries_about(
            self._store, [signature(headline) for headline in wordings[:10]], "\n".join(wordings[:10])
        )
        if any(map(is_lesson, entries)):
            return None
        error = signature(wordings[0])
        commands = [one.command for one in group.sightings if one.headline == error.headline]
        command = min(commands, key=lambda text: (-commands.count(text), len(text)))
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


def _worth(group: Group) -> int:
    return _WEIGHTS.get(group.friction, 0) * len(group.sessions)
