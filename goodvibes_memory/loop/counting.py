"""Count a failure, or end a count, and decide what the model hears."""

from __future__ import annotations

from goodvibes_memory.diagnosis.outcome import Failure, Pass
from goodvibes_memory.diagnosis.scrub import clipped, impersonal
from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop import advice, recording
from goodvibes_memory.loop.journal import Journal, Loop, open_loops
from goodvibes_memory.loop.known import known
from goodvibes_memory.store.entries import fix_of, is_automatic
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import WAITING
from goodvibes_memory.store.store import Store

EXHAUSTED = 6
_WORTH_A_FIX = 3
_RECENT = 10  # loops whose error is looked for among the rest of an output


def failed(store: Store, journal: Journal, event: Event, failure: Failure, loops: dict[str, Loop]) -> list[str]:
    error = Signature(failure.headline)
    continued = _continued(error, loops)
    key = continued or _still_there(failure, loops) or error.fingerprint
    command = impersonal(event.attempt, store.root).removeprefix("cd . && ") if event.tool == SHELL else ""
    attempt = {
        "failed": key,
        "call": event.call and short_hash(event.call, failure.headline),
        "tool": event.tool,
        "headline": failure.headline if continued or key == error.fingerprint else "",
        "command": clipped(command, 300),
        "targets": failure.targets,
        "size": failure.size,
    }
    before = journal.append(**attempt)
    if attempt["call"] and any(record.get("call") == attempt["call"] for record in before):
        return []
    loop = open_loops(before).get(key, Loop(key))
    peak = loop.peak
    loop.add(attempt)
    if loop.count > peak and loop.count == EXHAUSTED:
        return [_exhaust(store, loop)]
    said = [advice.PHASES[loop.count]] if loop.count > peak and loop.count in advice.PHASES else []
    return said if continued else _show_known(store, journal, [error, *failure.diagnosis.others()], key) + said


def passed(store: Store, journal: Journal, event: Event, run: Pass, loops: dict[str, Loop]) -> list[str]:
    solved = []
    for key, loop in loops.items():
        if any(run.mends(attempt["targets"]) for attempt in loop.attempts):
            is_ours_to_end = key in open_loops(journal.append(passed=key))
            if is_ours_to_end and (loop.peak >= _WORTH_A_FIX or loop.was_shown) and store.exists():
                solved.append(loop)
    requests = (_ask_for_fix(store, journal, event, loop, is_alone=len(loops) == 1) for loop in solved[-2:])
    return list(filter(None, requests))


def _continued(error: Signature, loops: dict[str, Loop]) -> str | None:
    """The key of the loop that this error belongs to."""
    if error.fingerprint in loops:
        return error.fingerprint
    for key, loop in reversed(loops.items()):
        if any(map(error.is_worded_as, {attempt["headline"] for attempt in loop.attempts})):
            return key
    return None


def _still_there(failure: Failure, loops: dict[str, Loop]) -> str | None:
    """Flags and targets change which of several errors comes first."""
    recent = reversed(list(loops.values())[-_RECENT:])
    return next((loop.key for loop in recent if failure.diagnosis.also_says(Signature(loop.headline))), None)


def _show_known(store: Store, journal: Journal, errors: list[Signature], key: str) -> list[str]:
    found = known(store, errors)
    if found[0] and found[0][0].get("status") != "resolved":
        journal.append(shown_for=key)
    best = list({entry["id"]: entry for entries in found for entry in entries}.values())[:2]
    news = [entry for entry in best if journal.is_first_to_say(f"{entry['id']} {entry.get('fingerprint')}")]
    return [advice.seen_before(news)] if news else []


def _exhaust(store: Store, loop: Loop) -> str:
    entry = recording.entry_for(loop, f"Exhausted {EXHAUSTED} attempts across 3 phases")
    name = recording.hold(store, WAITING, entry)  # first, so that a kill loses nothing
    try:
        written = recording.write_waiting(store, name)
    except StoreError as error:
        return advice.postponed(str(error))
    return advice.exhausted(written[0]["id"], is_news=written[1]) if written else advice.exhausted(name, is_news=True)


def _ask_for_fix(store: Store, journal: Journal, event: Event, loop: Loop, *, is_alone: bool) -> str:
    entry = next(iter(known(store, [Signature(loop.headline)])[0]), None)
    if (entry and entry.get("status") == "resolved") or not journal.is_first_to_say(f"solved {loop.key}"):
        return ""
    draft = recording.entry_for(loop, f"Failed {len(loop.attempts)} times")
    return advice.solved(
        entry["id"] if entry else recording.hold(store, recording.OFFERED, draft),
        advice.program(store.root, event.cwd),
        is_removable=bool(entry and is_automatic(entry) and not fix_of(entry)),
        headline="" if is_alone else loop.headline,
    )
