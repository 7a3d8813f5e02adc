"""After a command: tell the lesson for its error, count its repeats, and ask for a lesson once it is past."""

import os
import re
import time
from itertools import pairwise

from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.diagnosis.steps import Step, edited_by, parse
from goodvibes_memory.event import DETACHED, EDITED, SHELL
from goodvibes_memory.hook import index, sightings
from goodvibes_memory.hook.loop import EXHAUSTED, HARD, Loop, count, failing_program, settle
from goodvibes_memory.hook.sightings import ASKED_AFTER, ASKED_AT_FAILURE, MENDED, MET, ROUTINE
from goodvibes_memory.hook.turn import ADD_LESSON, Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.sources import Found, is_lesson
from goodvibes_memory.store.entries import safe_id
from goodvibes_memory.store.location import clone_dir, find_root

_ADVICE = {
    HARD: "same error three times. Read the tool's official documentation or source before you retry.",
    5: "same error five times. Look for reports of this error in issue trackers, or change approach.",
}
_MAX_FIRST_REQUESTS = 3  # to one agent, about errors that no other session has met
_MAX_LISTED = 3
_TAKE_A_FOLDER = "cd pushd -C --prefix --cwd --directory".split()


def follow(turn: Turn) -> None:
    event, session = turn.event, turn.session
    if event.job and not event.attempt:  # the end of a background command, which counts once
        event.attempt = session.jobs.pop(event.job, "")
    steps = parse(event.attempt, event.shell) if event.tool == SHELL else []
    if any(_is_code(os.path.join(event.cwd, path), turn.root) for path in [*event.files, *edited_by(steps)]):
        for fields in session.loops.values():
            Loop(fields).is_edited = True
    if event.what == DETACHED:
        session.jobs[event.job] = shape(steps)
    elif event.what != EDITED:
        _judge(turn)


def _is_code(path: str, root: str) -> bool:
    """Dot-files and what lies outside the project are set-up, and an edit to them is a remedy. A log is neither."""
    return bool(re.fullmatch(r"(?!.*\.log$)([/\\][^.][^/\\]*)+", path.partition(root)[2]))


def _judge(turn: Turn) -> None:
    verdict = judge(turn.event, turn.root)
    if isinstance(verdict, Failure):
        _after_failure(turn, verdict)
    elif verdict:
        _after_pass(turn, verdict.steps)


def _known(turn: Turn, sought: Sought) -> list[Found]:
    return list(filter(sought.concerns, index.select(turn, "errors", sought.could_concern)))


def _after_failure(turn: Turn, failure: Failure) -> None:
    known = _known(turn, Sought(failure.diagnosis, failure.error))
    for entry in known:
        if "error" not in turn.moments_of(entry):
            resolve = turn.command(f'resolve {safe_id(entry)} --fix "..."', entry.store().flags(turn.event.cwd))
            heading = f"this error has been seen before. If the fix is wrong, correct it: {resolve}"
            turn.tell("error", heading, entry, lines.whole(entry), failing_program(failure))
    if not turn.is_served or _is_in_another_repository(turn, failure.steps):
        return
    loop = count(turn.session.loops, failure, time.time())
    if loop.count == 1 and loop.headline:
        _note_the_meeting(turn, loop, list(filter(is_lesson, known)))
    # No manual knows why this project's test is red.
    if loop.count in _ADVICE and not failure.error.is_failed_assertion:
        turn.say(_ADVICE[loop.count])
    if loop.count == EXHAUSTED:
        from goodvibes_memory.hook.recording import record

        record(turn, failure, loop)


def _is_in_another_repository(turn: Turn, steps: list[Step]) -> bool:
    words = [word for step in steps for word in [step.program, *step.arguments]]
    moves = [os.path.expanduser(word) for before, word in pairwise(words) if before in _TAKE_A_FOLDER]
    return clone_dir(find_root(os.path.join(turn.event.cwd, *moves))) not in ("", clone_dir(turn.root))


def _note_the_meeting(turn: Turn, loop: Loop, lessons: list[Found]) -> None:
    """If others have met the error, ask now: this agent may give up as they did."""
    past = sightings.History(turn.state, loop.key, turn.event.session)
    key = lessons[0]["id"] if lessons else loop.key
    _note(turn, loop, MET if loop.is_open else ROUTINE, key)
    if lessons or not loop.is_open:
        return
    others, mended = past.sessions(MET), past.sessions(MENDED)
    if len(others - mended) > len(mended) and past.is_due(ASKED_AT_FAILURE):
        _ask(turn, f"{len(others) + 1} sessions have met this error. Once you know what works", loop, ASKED_AT_FAILURE)


def _after_pass(turn: Turn, steps: list[Step]) -> None:
    unexplained = []
    for loop in settle(turn.session.loops, steps, time.time()):
        if loop.entry_id:
            resolve, remove = map(turn.command, [f'resolve {loop.entry_id} --fix "..."', f"remove {loop.entry_id}"])
            turn.say(f"you got past an error that is on record. Say how: {resolve}. If it was routine: {remove}.")
        elif loop.count < HARD and loop.is_edited and loop.passed_unchanged(steps):
            _note(turn, loop, MENDED, loop.key)
        elif not any(map(is_lesson, _known(turn, Sought.for_headline(loop.headline)))):
            unexplained.append(loop)
    _request_lessons(turn, unexplained[-_MAX_LISTED:])


def _request_lessons(turn: Turn, loops: list[Loop]) -> None:
    earlier = turn.session.first_requests
    for loop in loops:
        past = sightings.History(turn.state, loop.key, turn.event.session)
        is_first = not past.sessions(MET)
        if past.is_due(ASKED_AFTER) and not (is_first and earlier >= _MAX_FIRST_REQUESTS):
            _ask(turn, "you got past this. If the next agent will meet it too", loop, ASKED_AFTER)
            if is_first:
                turn.session.first_requests = earlier + 1


def _ask(turn: Turn, reason: str, loop: Loop, when: str) -> None:
    turn.say(
        f"{reason}, record the fix: {turn.command(ADD_LESSON)}. Give a few of the error's exact words, with one "
        "--error for each error of one cause, and no backticks. Add --local if it is true only of this machine. "
        "If it was routine, skip this.",
        one_line(f"`{loop.program}`: {loop.headline}", 340),
    )
    if not turn.is_quiet:
        _note(turn, loop, when, loop.key)


def _note(turn: Turn, loop: Loop, what: str, key: str) -> None:
    sightings.add(turn.state, key, what, turn.event.session, loop.headline, "".join(loop.tried[:1]))
