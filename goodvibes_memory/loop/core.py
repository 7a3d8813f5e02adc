"""The loop's rules, as pure functions: from a session, an event and the time, to a record and notices.

There are two steps, because hooks run side by side. `observe` makes the event's record. Once that has its place
in the journal, `react` is given the session as it was just before it.
"""

from collections.abc import Callable

from goodvibes_memory.diagnosis.friction import SETUP, TASK, friction
from goodvibes_memory.diagnosis.outcome import Failure, Pass
from goodvibes_memory.diagnosis.scrub import clipped, impersonal
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop.session import Loop, Session
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.telling.journal import Record

EXHAUSTED = 6
PHASES = (3, 5)

# The kinds of notice. The last three ask for a lesson.
PHASE = "phase"
GIVE_UP = "give up"
RECURS = "recurs"
GOT_PAST = "got past"
SOLVED = "solved"

_RECENT = 10  # loops whose error is looked for among the rest of an output
_MAX_REQUESTS = 2  # in one message
_LONGEST_PAUSE = 16  # sessions between two requests that keep being ignored


class History:
    """What is known of an error from outside this agent's own attempts."""

    def __init__(self) -> None:
        self.has_lesson = False
        self.has_entry = False
        self.others: set[str] = set()  # the other sessions that met it
        self.requests: dict[str, int] = {}  # by kind: how many were made
        self.met_since: dict[str, int] = {}  # by kind: how many other sessions met it after the last request

    def is_due(self, kind: str) -> bool:
        """An error with no lesson has had only requests that were ignored. After two, each doubles the pause."""
        ignored = self.requests.get(kind, 0)
        if ignored < 2:
            return True
        return self.met_since[kind] >= min(2 ** (ignored - 2), _LONGEST_PAUSE)


class Notice:
    def __init__(self, kind: str, loop: Loop, sessions: int = 1) -> None:
        self.kind = kind
        self.loop = loop
        self.sessions = sessions  # how many have met the error, this one included


def observe(session: Session, event: Event, verdict: Failure | Pass | None, root: str, now: float) -> Record | None:
    """What to remember of a tool call, if anything."""
    if verdict is None:
        return None
    past = [loop.key for loop in session.obstacles(now)]
    if isinstance(verdict, Pass):
        ended = [key for key, loop in session.loops.items() if _is_mended(loop, verdict)]
        past = [key for key in past if _gets_past(session.loops[key], verdict)]
        return {"time": now, "ended": ended, "past": past} if ended or past else None
    attempt = _attempt(session, event, verdict, root)
    return {"time": now, **attempt, "past": past if _gets_further(attempt, verdict, past) else []}


def react(session: Session, record: Record, history_of: Callable[[Loop], History]) -> list[Notice]:
    """Take a record into the session, and say what the agent should hear."""
    if record.get("call") in session.calls:
        return []
    before = dict(session.loops)
    cleared = [before[key] for key in record["past"] if key in before and before[key].blocks]
    solved = [before[key] for key in record.get("ended", ()) if key in before]
    peak = before[record["failed"]].peak if record.get("failed") in before else 0
    session.apply(record)
    notices = []
    for loop in list(dict.fromkeys(solved + cleared))[-2 * _MAX_REQUESTS :]:
        notices += _after_success(loop, history_of, is_solved=loop in solved, is_cleared=loop in cleared)
    notices = notices[-_MAX_REQUESTS:]
    if "failed" in record:
        notices += _after_failure(session.loops[record["failed"]], peak, history_of)
    return notices


def is_sighting(session: Session, record: Record) -> bool:
    """Whether a record, not yet in the session, is the agent's first meeting with an error that names a cause."""
    return "failed" in record and record["failed"] not in session.loops and signature(record["headline"]).names_cause


def command_of(event: Event, root: str) -> str:
    """A command as it may be kept."""
    return clipped(impersonal(event.attempt, root).removeprefix("cd . && "), 300)


def _attempt(session: Session, event: Event, failure: Failure, root: str) -> Record:
    error = signature(failure.headline)
    key = _continued(error, session) or error.fingerprint
    headline = failure.headline
    if key not in session.loops and (earlier := _still_there(failure, session)):
        key, headline = earlier, ""
    command, kind = "", TASK
    if event.tool == SHELL:
        command = command_of(event, root)
        kind = friction(failure, event.output, event.exit_code)
    return {
        "failed": key,
        "call": event.call and short_hash(event.call, failure.headline),
        "tool": event.tool,
        "headline": headline,
        "command": command,
        "targets": failure.targets,
        "size": failure.size,
        "friction": kind,
        "blocks": kind == SETUP,
    }


def _continued(error: Signature, session: Session) -> str | None:
    """The key of the loop that this error belongs to."""
    if error.fingerprint in session.loops:
        return error.fingerprint
    for key, loop in reversed(session.loops.items()):
        if any(map(error.is_worded_as, {attempt["headline"] for attempt in loop.attempts})):
            return key
    return None


def _still_there(failure: Failure, session: Session) -> str | None:
    """Flags and targets change which of several errors comes first."""
    recent = reversed(list(session.loops.values())[-_RECENT:])
    return next((loop.key for loop in recent if failure.diagnosis.also_says(signature(loop.headline))), None)


def _is_mended(loop: Loop, run: Pass) -> bool:
    return any(run.mends(attempt["targets"]) for attempt in loop.attempts)


def _gets_past(loop: Loop, run: Pass) -> bool:
    """Whether a clean run is work, or another go at the same program, and not just a look around."""
    programs = {target[0] for target in loop.attempts[-1]["targets"]}
    return any(step.works or step.program in programs for step in run.steps)


def _gets_further(attempt: Record, failure: Failure, obstacles: list[str]) -> bool:
    """A changed command that reaches the task's own errors has got past the set-up."""
    is_work = any(step.works for step in failure.steps)
    return is_work and attempt["friction"] == TASK and attempt["failed"] not in obstacles


def _after_failure(loop: Loop, earlier_peak: int, history_of: Callable[[Loop], History]) -> list[Notice]:
    if loop.count > earlier_peak and loop.count == EXHAUSTED:
        return [Notice(GIVE_UP, loop)]
    if loop.count > earlier_peak and loop.count in PHASES:
        return [Notice(PHASE, loop)]
    if len(loop.attempts) > 1 or loop.attempts[0]["friction"] == TASK:
        return []
    # Ask now, for this agent may give up as others did.
    history = history_of(loop)
    if history.others and not history.has_lesson and history.is_due(RECURS):
        return [Notice(RECURS, loop, len(history.others) + 1)]
    return []


def _after_success(
    loop: Loop, history_of: Callable[[Loop], History], *, is_solved: bool, is_cleared: bool
) -> list[Notice]:
    history = history_of(loop)
    if history.has_lesson:
        return []
    was_hard = loop.peak >= PHASES[0] and signature(loop.headline).names_cause
    if is_solved and (was_hard or history.has_entry) and history.is_due(SOLVED):
        return [Notice(SOLVED, loop, len(history.others) + 1)]
    if is_cleared and history.is_due(GOT_PAST):
        return [Notice(GOT_PAST, loop, len(history.others) + 1)]
    return []
