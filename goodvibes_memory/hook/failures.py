"""After a command: tell the lesson for its error, count its repeats, and ask for a lesson once it is past."""

import os
import time

from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure, Pass, judge
from goodvibes_memory.diagnosis.steps import Step, parse
from goodvibes_memory.event import DETACHED, EDITED, SHELL
from goodvibes_memory.hook import index, sightings
from goodvibes_memory.hook import loop as rules
from goodvibes_memory.hook.loop import Loop, Loops
from goodvibes_memory.hook.sightings import Sighting
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.sources import Found
from goodvibes_memory.store.entries import safe_id
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import clone_dir, find_root

_ADVICE = {
    3: "same error three times. Read the tool's official documentation or source before you retry.",
    5: "same error five times. Look for reports of this error in issue trackers, or change approach.",
}
_MAX_FIRST_REQUESTS = 3  # to one agent, about errors that no other session has met
_MAX_LISTED = 3
_LONGEST_PAUSE = 16  # sessions between two requests that keep being ignored


def follow(turn: Turn) -> None:
    event, session = turn.event, turn.session
    loops = Loops(session.loops, turn.root, time.time())
    if event.what == EDITED:
        loops.note_edits(event.cwd, list(event.files))
        return
    if event.job and not event.attempt:  # the end of a background command, which counts once
        event.attempt = session.jobs.pop(event.job, "")
    steps = parse(event.attempt, event.shell) if event.tool == SHELL else []
    if event.what == DETACHED:
        session.jobs[event.job] = shape(steps)
        return
    loops.note_edits(event.cwd, rules.edited_by(steps))
    verdict = judge(event, turn.root)
    if isinstance(verdict, Failure):
        lessons = _tell_lessons(turn, verdict)
        if turn.is_served and not _is_in_another_repository(turn, steps):
            _after_failure(turn, verdict, loops.count(verdict, event), lessons)
    elif verdict:
        _after_pass(turn, verdict, loops.settle(verdict, event))


def _known(turn: Turn, sought: Sought) -> list[Found]:
    candidates = index.select(turn, "errors", sought.could_concern)
    return [entry for entry in candidates if not lines.is_unexplained(entry) and sought.concerns(entry)]


def _tell_lessons(turn: Turn, failure: Failure) -> list[Found]:
    entries = _known(turn, Sought(failure.diagnosis, failure.error))
    for entry in entries:
        if not turn.had(entry, "error"):
            resolve = turn.command(entry.store().flags(turn.event.cwd), f'resolve {safe_id(entry)} --fix "..."')
            heading = f"this error has been seen before. If the fix is wrong, correct it: {resolve}"
            turn.tell("error", heading, entry, lines.whole(entry), rules.failing_program(failure))
    return list(filter(lines.is_lesson, entries))


def _is_in_another_repository(turn: Turn, steps: list[Step]) -> bool:
    folder = os.path.join(turn.event.cwd, *(word for step in steps if step.program == "cd" for word in step.arguments))
    root = find_root(os.path.expanduser(folder)) if folder.isprintable() else turn.root
    return clone_dir(root) not in ("", clone_dir(turn.root))


def _after_failure(turn: Turn, failure: Failure, loop: Loop, lessons: list[Found]) -> None:
    if loop.count == 1 and loop.headline:
        past = sightings.read(turn.state, loop.key)
        key = lessons[0]["id"] if lessons else loop.key
        _note(turn, key, sightings.MET if loop.is_open else sightings.ROUTINE, loop)
        others, mended = (_sessions(turn, past, what) for what in (sightings.MET, sightings.MENDED))
        is_obstacle = len(others - mended) > len(mended)
        if all([is_obstacle, loop.is_open, not lessons, _is_due(past, sightings.ASKED_AT_FAILURE)]):
            # Ask now, for this agent may give up as others did.
            reason = f"{len(others) + 1} sessions have met this error. Once you know what works, record it"
            _ask(turn, reason, [loop], sightings.ASKED_AT_FAILURE)
    # No manual knows why this project's test is red.
    if loop.count in _ADVICE and not rules.is_failed_assertion(failure):
        turn.say(_ADVICE[loop.count])
    if loop.count == rules.EXHAUSTED:
        from goodvibes_memory.hook.recording import record

        record(turn, failure, loop)


def _after_pass(turn: Turn, verdict: Pass, past: list[Loop]) -> None:
    due: list[Loop] = []
    first_times: list[Loop] = []
    for loop in past:
        if loop.count < rules.PHASES[0] and rules.is_explained_by_an_edit(loop, verdict.steps, turn.event):
            _note(turn, loop.key, sightings.MENDED, loop)
        elif not loop.was_asked and _wants_a_lesson(turn, loop):
            history = sightings.read(turn.state, loop.key)
            if _is_due(history, sightings.ASKED_AFTER):
                (due if _sessions(turn, history, sightings.MET) else first_times).append(loop)
        if loop.entry_id and loop.is_mended:
            _offer_the_entry(turn, loop.entry_id)
    if first_times and turn.session.first_requests < _MAX_FIRST_REQUESTS:
        turn.session.first_requests += 1
        due = first_times + due
    for loop in due:
        loop.was_asked = True
    if due:
        reason = "you got past this. If the next agent will meet it too, record what works"
        _ask(turn, reason, due[-_MAX_LISTED:], sightings.ASKED_AFTER)


def _wants_a_lesson(turn: Turn, loop: Loop) -> bool:
    if loop.entry_id:
        return False
    return not any(map(lines.is_lesson, _known(turn, Sought.for_headline(loop.headline))))


def _ask(turn: Turn, reason: str, loops: list[Loop], when: str) -> None:
    if turn.is_quiet:
        return
    add = turn.command(Store(turn.root).flags(turn.event.cwd), 'add lesson --error "..." --fix "..."')
    how = "Give a few of the error's exact words, with one --error for each error of one cause, and no backticks."
    quotes = [one_line(f"`{loop.program}`: {loop.headline}", 340) for loop in loops]
    turn.say(
        f"{reason}: {add}. {how} Add --local if it is true only of this machine. If it was routine, skip this.", *quotes
    )
    for loop in loops:
        _note(turn, loop.key, when, loop)


def _offer_the_entry(turn: Turn, id: str) -> None:
    flags = Store(turn.root).flags(turn.event.cwd)
    resolve, remove = (turn.command(flags, rest) for rest in (f'resolve {id} --fix "..."', f"remove {id}"))
    turn.say(f"the error that you met six times is gone. Record what fixed it: {resolve}. If it was routine: {remove}.")


def _note(turn: Turn, key: str, what: str, loop: Loop) -> None:
    session = turn.event.session.partition("/")[0]  # an agent and its subagents are one session
    sightings.add(turn.state, Sighting(key, what, time.time(), session, loop.headline, "".join(loop.tried[:1])))


def _sessions(turn: Turn, history: list[Sighting], what: str) -> set[str]:
    """The other sessions to which that happened."""
    return {one.session for one in history if one.what == what} - {turn.event.session.partition("/")[0]}


def _is_due(history: list[Sighting], request: str) -> bool:
    """After two such requests that brought no lesson, each doubles the number of sessions until the next."""
    kinds = [one.what for one in reversed(history)]
    ignored = kinds.count(request)
    return ignored < 2 or kinds[: kinds.index(request)].count(sightings.MET) >= min(1 << (ignored - 2), _LONGEST_PAUSE)
