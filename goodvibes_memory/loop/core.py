"""The loop's rules, as pure functions: from a session, an event and the time, to a record and notices.

There are two steps, because hooks run side by side. `observe` makes the event's record. Once that has its place
in the journal, `react` is given the session as it was just before it.
"""

from collections.abc import Callable

from goodvibes_memory.diagnosis.outcome import Failure, Pass
from goodvibes_memory.diagnosis.ranks import failures_counted
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.event import SHELL, SUCCEEDED, Event
from goodvibes_memory.loop import commands
from goodvibes_memory.loop.past import Run
from goodvibes_memory.loop.routine import is_failed_assertion, is_routine
from goodvibes_memory.loop.session import Loop, Session
from goodvibes_memory.shell.parse import parse
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.telling.journal import Record

EXHAUSTED = 6
PHASES = (3, 5)

# The kinds of notice.
PHASE = "phase"
GIVE_UP = "give up"
MENDED = "mended"  # by an edit to the code. Nothing is said
# These ask for a lesson.
RECURS = "recurs"
GOT_PAST = "got past"
SOLVED = "solved"
NO_HELP = "no help"

_RECENT = 10  # loops whose error is looked for among the rest of an output
_SUMMARY = 400  # characters at the end of an output, where a tool counts its failures
_MAX_REQUESTS = 2  # in one message
_LONGEST_PAUSE = 16  # sessions between two requests that keep being ignored


class Known:
    """What is known of an error from outside this agent's own attempts."""

    def __init__(self) -> None:
        self.has_entry = False
        self.has_lesson = False
        self.is_lesson_foreign = False  # it was learnt in another project or package
        self.is_lesson_followed = False  # by the command that has just run
        self.others: set[str] = set()  # the other sessions that met it
        self.mended_in: set[str] = set()  # the sessions in which an edit to the code ended it
        self.requests: dict[str, int] = {}  # by kind: how many were made
        self.met_since: dict[str, int] = {}  # by kind: how many other sessions met it after the last request

    def is_due(self, kind: str) -> bool:
        """After two requests that did not settle an error, each doubles the pause."""
        ignored = self.requests.get(kind, 0)
        if ignored < 2:
            return True
        return self.met_since[kind] >= min(2 ** (ignored - 2), _LONGEST_PAUSE)


class Notice:
    def __init__(self, kind: str, loop: Loop, sessions: int = 1) -> None:
        self.kind = kind
        self.loop = loop
        self.sessions = sessions  # how many have met the error, this one included
        self.wordings: list[str] = []  # further errors that have the same cause


def observe(session: Session, event: Event, verdict: Failure | Pass | None, root: str, now: float) -> Record | None:
    """What to remember of a tool call, if anything."""
    record: Record = {}
    if session.awaits_edit(now):
        has_changed = any(commands.has_changed_since(loop.attempts[-1], now) for loop in session.obstacles(now))
        record["edited"] = has_changed or commands.edits_code(event, root)
    if isinstance(verdict, Failure):
        record |= _attempt(session, event, verdict, root)
    elif verdict:
        keys = commands.veiled(verdict.keys)
        record["ended"] = [key for key, loop in session.loops.items() if commands.mends(keys, loop.attempts)]
    if session.loops and event.tool == SHELL and (verdict or event.what == SUCCEEDED):
        steps = verdict.steps if verdict else parse(event.attempt, event.shell)
        if "failed" not in record:  # an attempt has it already
            record["launch"] = commands.launch(event, steps)
        record["skips"] = commands.skips_a_safeguard(event)
        run = Run(record, steps, event.output)
        record["past"] = [loop.key for loop in filter(run.is_past, session.obstacles(now))]
    return {"time": now, **record} if any(map(record.get, ("failed", "edited", "ended", "past"))) else None


def react(session: Session, record: Record, known_of: Callable[[Loop], Known]) -> list[Notice]:
    """Take a record into the session, and say what the agent should hear."""
    if record.get("call") in session.calls:
        return []
    before = dict(session.loops)
    cleared = [before[key] for key in record.get("past", ()) if key in before and before[key].blocks]
    solved = [before[key] for key in record.get("ended", ()) if key in before]
    session.apply(record)
    notices = [Notice(MENDED, loop) for loop in solved if loop.blocks and loop.is_edited]
    requests = []
    for loop in [] if record.get("skips") else list(dict.fromkeys(solved + cleared))[-3 * _MAX_REQUESTS :]:
        known = known_of(loop)
        kind = _request_after(loop, known, is_solved=loop in solved, is_cleared=loop in cleared)
        if kind and known.is_due(kind):
            requests.append(Notice(kind, loop, len(known.others) + 1))
    notices += _one_for_each_cause(requests)[-_MAX_REQUESTS:]
    if "failed" in record:
        notices += _after_failure(session.loops[record["failed"]], known_of)
    return notices


def is_sighting(session: Session, record: Record) -> bool:
    """Whether a record, not yet in the session, is the agent's first meeting with an error that names a cause."""
    return "failed" in record and record["failed"] not in session.loops and signature(record["headline"]).names_cause


def _attempt(session: Session, event: Event, failure: Failure, root: str) -> Record:
    error = signature(failure.headline)
    key = _continued(error, session) or error.fingerprint
    headline = failure.headline
    if key not in session.loops and (earlier := _still_there(failure, session)):
        key, headline = earlier, ""
    is_shell = event.tool == SHELL
    return {
        "failed": key,
        "call": event.call and short_hash(event.call, failure.headline),
        "tool": event.tool,
        "headline": headline,
        "command": commands.kept(event, root) if is_shell else "",
        "targets": commands.veiled(failure.targets),
        "launch": commands.launch(event, failure.steps),
        "failures": max(map(failures_counted, event.output[-_SUMMARY:].split("\n"))),
        "files": commands.named_files(event, root),
        "package": commands.package(event, root),
        "blocks": is_shell and not is_routine(failure),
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


def _after_failure(loop: Loop, known_of: Callable[[Loop], Known]) -> list[Notice]:
    count = len(loop.attempts)
    if count == EXHAUSTED:
        return [Notice(GIVE_UP, loop)]
    if count in PHASES:
        # No manual knows why this project's test is red, and no issue tracker why it crashes.
        error = signature(loop.headline)
        is_own_fault = is_failed_assertion(error) or (error.test and count == PHASES[-1])
        return [] if is_own_fault else [Notice(PHASE, loop)]
    if count > 1 or not loop.blocks:
        return []
    # Ask now, for this agent may give up as others did.
    known = known_of(loop)
    is_obstacle = len(known.others - known.mended_in) > len(known.mended_in)
    if is_obstacle and not known.has_lesson and known.is_due(RECURS):
        return [Notice(RECURS, loop, len(known.others) + 1)]
    return []


def _request_after(loop: Loop, known: Known, *, is_solved: bool, is_cleared: bool) -> str | None:
    """The kind of request that an error earns once the agent is past it."""
    if known.has_lesson:
        is_doubtful = len(loop.attempts) > 1 or (known.is_lesson_foreign and is_cleared)
        # An obstacle is judged by the run that first gets past it, which may be the lesson's own command.
        is_now = is_cleared or not loop.attempts[-1]["blocks"]
        return NO_HELP if is_doubtful and is_now and not known.is_lesson_followed else None
    was_hard = len(loop.attempts) >= PHASES[0] and signature(loop.headline).names_cause
    if is_solved and (was_hard or known.has_entry):
        return SOLVED
    return GOT_PAST if is_cleared else None


def _one_for_each_cause(requests: list[Notice]) -> list[Notice]:
    """Errors about one name that one run got past, such as `pytest: not found` and `No module named pytest`."""
    firsts: dict[tuple[str, str], Notice] = {}
    for request in requests:
        first = firsts.setdefault((request.kind, signature(request.loop.headline).lead), request)
        if first is not request:
            first.wordings.append(request.loop.headline)
    return list(firsts.values())
