"""Run the core on a tool call: give it what is known, keep its record, and carry out its notices."""

import time

from goodvibes_memory.diagnosis.friction import missing_tool
from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.scrub import impersonal
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop import advice, core, offers
from goodvibes_memory.loop.session import Loop, Session
from goodvibes_memory.loop.sightings import REQUEST, Sighting, Sightings
from goodvibes_memory.recall.by_error import entries_about, hints
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic, is_lesson
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling import known
from goodvibes_memory.telling.journal import session_name
from goodvibes_memory.telling.turn import LOCK_PATIENCE, Turn

_OPENING = 60  # characters of an output that the GoodVibes plugin's entry is sure to hold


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
            known.tell(self._turn, hints(entries, event.cwd))
            if core.is_sighting(session, record):
                key = next((entry["id"] for entry in entries if fix_of(entry)), record["failed"])
                self._note(key, record["friction"], verdict.headline, record["command"])
        for notice in core.react(session, record, self._history):
            _ACTIONS.get(notice.kind, Tracker._ask)(self, notice)

    def _note(self, key: str, kind: str, headline: str, command: str = "") -> None:
        self._sightings.add(Sighting(key, self._now, self._me, kind, headline, command))

    def _entries_about(self, loop: Loop) -> list[Entry]:
        if loop.key not in self._entries:
            self._entries[loop.key] = entries_about(self._store, [signature(loop.headline)], loop.headline)
        return self._entries[loop.key]

    def _history(self, loop: Loop) -> core.History:
        history = core.History()
        entries = self._entries_about(loop)
        history.has_entry = bool(entries)
        history.has_lesson = any(map(is_lesson, entries))
        for sighting in [] if history.has_lesson else self._sightings.of(signature(loop.headline)):
            if sighting.key == REQUEST:
                history.requests[sighting.kind] = history.requests.get(sighting.kind, 0) + 1
                history.met_since.setdefault(sighting.kind, len(history.others))
            elif sighting.session != self._me:
                history.others.add(sighting.session)
        return history

    def _has_lesson_in_other_words(self, loop: Loop) -> bool:
        tool = missing_tool(loop.headline)
        if not tool:
            return False
        wordings = [f"{tool}: command not found", f"No module named '{tool}'"]
        return any(map(is_lesson, entries_about(self._store, list(map(signature, wordings)), loop.headline)))

    def _advise(self, notice: core.Notice) -> None:
        self._turn.say(advice.PHASES[notice.loop.count])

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
        loop = notice.loop
        subject = missing_tool(loop.headline) or loop.key
        if self._turn.is_quiet or not self._turn.journal.is_first_to_say(f"request {subject}"):
            return
        if self._has_lesson_in_other_words(loop):
            return
        entry = next(iter(self._entries_about(loop)), None)
        times = len(loop.attempts) + notice.sessions - 1
        reason = f"Failed {times} times" if times > 1 else "Failed once"
        try:
            offered = offers.offer(self._store.state, _entry_for(loop, reason))
        except StoreError:
            return
        is_removable = entry is not None and is_automatic(entry) and not fix_of(entry)
        self._note(REQUEST, notice.kind, loop.headline)
        entry_id = entry["id"] if entry else offered
        self._turn.say(advice.request(notice, entry_id, self._turn.program(), is_removable=is_removable))


_ACTIONS = {core.PHASE: Tracker._advise, core.GIVE_UP: Tracker._give_up}


def _entry_for(loop: Loop, reason: str) -> Entry:
    commands = [attempt["command"] for attempt in loop.attempts]
    return offers.entry_for(loop.attempts[0]["tool"], loop.headline, loop.key, commands, reason)
