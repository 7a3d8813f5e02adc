"""Run the core on a tool call: give it what is known, keep its record, and carry out its notices."""

import os
import time

from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.scrub import impersonal
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop import advice, core, offers
from goodvibes_memory.loop.session import Loop, Session
from goodvibes_memory.loop.sightings import NOTE, Sighting, Sightings, kind_of
from goodvibes_memory.recall.by_error import entries_about, hints
from goodvibes_memory.recall.packages import is_from_another
from goodvibes_memory.recall.sources import GLOBAL, LOCAL, origin, root_of
from goodvibes_memory.shell.parse import typed_steps
from goodvibes_memory.store.entries import Entry, fix_of, is_lesson, is_unexplained
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling import known
from goodvibes_memory.telling.journal import session_name
from goodvibes_memory.telling.turn import LOCK_PATIENCE, Turn

_OPENING = 60  # characters of an output that the GoodVibes plugin's entry is sure to hold
_MAX_FIRST_TIME = 3  # requests to one agent about errors that no other session has met


class Tracker:
    def __init__(self, turn: Turn, session: Session) -> None:
        self._turn = turn
        self._session = session  # as it was when the hook began
        self._store = Store(turn.root, patience=LOCK_PATIENCE)
        self._sightings = Sightings(turn.root)
        self._me = session_name(turn.event.session)
        self._now = time.time()
        self._entries: dict[str, list[Entry]] = {}  # what is known about each loop

    def follow(self) -> None:
        event = self._turn.event
        verdict = judge(event, self._turn.root)
        record = core.observe(self._session, event, verdict, self._turn.root, self._now)
        if record is None:
            return
        session = Session(self._turn.journal.append(record) or [])
        if isinstance(verdict, Failure):
            errors = [signature(verdict.headline), *verdict.diagnosis.others()]
            self._entries[record["failed"]] = entries = entries_about(self._store, errors, event.output)
            known.tell(self._turn, hints(entries, self._folder(record["package"])))
            if core.is_sighting(session, record):
                key = next((entry["id"] for entry in entries if fix_of(entry)), record["failed"])
                self._note(key, kind_of(record), verdict.headline, record["command"])
        for notice in core.react(session, record, self._known):
            _ACTIONS.get(notice.kind, Tracker._ask)(self, notice)

    def _folder(self, package: str) -> str:
        return os.path.normpath(os.path.join(self._turn.root, package))

    def _note(self, key: str, kind: str, headline: str, command: str = "") -> None:
        self._sightings.add(Sighting(key, self._now, self._me, kind, headline, command))

    def _entries_about(self, loop: Loop) -> list[Entry]:
        if loop.key not in self._entries:
            self._entries[loop.key] = entries_about(self._store, [signature(loop.headline)], loop.headline)
        return self._entries[loop.key]

    def _is_foreign(self, entry: Entry, loop: Loop) -> bool:
        return origin(entry) == GLOBAL or is_from_another(entry, root_of(entry), self._folder(loop.package))

    def _known(self, loop: Loop) -> core.Known:
        found = core.Known()
        entries = self._entries_about(loop)
        lessons = list(filter(is_lesson, entries))
        found.has_entry = bool(entries)
        found.has_lesson = bool(lessons)
        found.is_lesson_foreign = all(self._is_foreign(lesson, loop) for lesson in lessons)
        found.is_lesson_followed = any(self._is_followed(lesson, loop) for lesson in lessons)
        for sighting in self._sightings.of(signature(loop.headline)):
            if sighting.kind == core.MENDED:
                found.mended_in.add(sighting.session)
            elif sighting.key == NOTE:
                found.requests[sighting.kind] = found.requests.get(sighting.kind, 0) + 1
                found.met_since.setdefault(sighting.kind, len(found.others))
            elif sighting.session != self._me:
                found.others.add(sighting.session)
        return found

    def _is_followed(self, lesson: Entry, loop: Loop) -> bool:
        """Whether the fix names a new step of this command. Once the error has come again, all its words count."""
        event = self._turn.event
        length = 2 if len(loop.attempts) == 1 else None
        steps = [" ".join(step[:length]) for step in typed_steps(event.attempt, event.shell) if step[0] != "cd"]
        return any(step in str(fix_of(lesson)) and step not in loop.attempts[-1]["command"] for step in steps)

    def _advise(self, notice: core.Notice) -> None:
        self._turn.say(advice.PHASES[len(notice.loop.attempts)])

    def _note_mended(self, notice: core.Notice) -> None:
        self._note(NOTE, core.MENDED, notice.loop.headline)

    def _give_up(self, notice: core.Notice) -> None:
        from goodvibes_memory.loop import recording

        entry = _entry_for(notice.loop, f"Exhausted {core.EXHAUSTED} attempts across 3 phases")
        opening = impersonal(self._turn.event.output[:1000], self._turn.root)[:_OPENING].strip()
        try:
            entry_id, is_news = recording.exhaust(self._store, entry, opening)
            self._turn.say(advice.exhausted(entry_id, is_news=is_news))
        except StoreError as error:
            self._turn.say(advice.postponed(str(error)))

    def _ask(self, notice: core.Notice) -> None:
        if self._turn.is_quiet or not self._may_ask(notice):
            return
        loop, program = notice.loop, self._turn.program()
        entries = self._entries_about(loop)
        own = [entry for entry in entries if _is_own(entry, self._turn.root) and not self._is_foreign(entry, loop)]
        if own:
            flag = " --local" if origin(own[0]) == LOCAL else ""
            text = advice.request(notice, own[0]["id"], program, flag=flag, is_removable=is_unexplained(own[0]))
        else:
            times = len(loop.attempts) + notice.sessions - 1
            entry = _entry_for(loop, f"Failed {times} times" if times > 1 else "Failed once")
            if notice.wordings:
                entry["errors"] = notice.wordings
            try:
                offered = offers.offer(self._store.state, entry, taken={other["id"] for other in entries})
            except StoreError:
                return
            text = advice.request(notice, offered, program)
        self._note(NOTE, notice.kind, loop.headline)
        self._turn.say(text)

    def _may_ask(self, notice: core.Notice) -> bool:
        """An agent is asked about an error at most once at the failure, and once when it is past."""
        request = [notice.loop.key, notice.kind == core.RECURS]
        is_first_time = notice.sessions == 1 and notice.kind != core.NO_HELP
        before = self._turn.journal.append({"asked": request, "is_first_time": is_first_time}) or []
        if any(record.get("asked") == request for record in before):
            return False
        first_times = {record["asked"][0] for record in before if record.get("is_first_time")}
        return not is_first_time or len(first_times) < _MAX_FIRST_TIME


_ACTIONS = {core.PHASE: Tracker._advise, core.GIVE_UP: Tracker._give_up, core.MENDED: Tracker._note_mended}


def _is_own(entry: Entry, root: str) -> bool:
    """Whether `resolve` reaches it from this project."""
    return not origin(entry) or (origin(entry) == LOCAL and root_of(entry) == root)


def _entry_for(loop: Loop, reason: str) -> Entry:
    commands = [attempt["command"] for attempt in loop.attempts]
    entry = offers.entry_for(loop.attempts[0]["tool"], loop.headline, loop.key, commands, reason)
    return {**entry, "files": [loop.package]} if loop.package else entry
