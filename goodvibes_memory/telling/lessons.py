"""Lessons as the digest gives them: which come first, and each in one short line."""

import time
from collections.abc import Callable, Collection
from itertools import chain

from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic, strings
from goodvibes_memory.store.state import DAY
from goodvibes_memory.telling import lines

# For some ids and fingerprints: how many sessions met that error, and when the last did.
Meetings = Callable[[Collection[str]], dict[str, tuple[int, float]]]

_HALF_WEIGHT = 30 * DAY  # an error that was last met this long ago counts half
_MAX_COMMAND = 36


def ranked(lessons: list[Entry], meetings: Meetings) -> list[Entry]:
    """By how many sessions met the error, and how lately. Those that none here has met keep their order."""
    # An error is noted under its fingerprint until it has a lesson, and then under that lesson's id.
    keys = [(str(entry.get("fingerprint")), entry["id"]) for entry in lessons]
    met = meetings(list(chain(*keys)))
    now = time.time()
    weights = {key: count / (1 + max(0, now - last) / _HALF_WEIGHT) for key, (count, last) in met.items()}
    totals = [weights.get(before, 0) + weights.get(after, 0) for before, after in keys]
    return [lessons[at] for at in sorted(range(len(lessons)), key=totals.__getitem__, reverse=True)]


def line(entry: Entry) -> str:
    """What to do, then the command and the error that it spares."""
    problem = entry["approach"]
    if is_automatic(entry):
        problem = _without_boilerplate(entry)
    elif isinstance(entry.get("reason"), str):
        problem = f"{one_line(problem, 50)}: {entry['reason']}"
    fix = one_line(str(fix_of(entry)), 200)
    return f"- [{one_line(entry['id'], 64)}]{lines.bracketed_marks(entry)} {fix} | Avoids {one_line(problem, 110)}"


def _without_boilerplate(entry: Entry) -> str:
    approach: str = entry["approach"]
    error = approach.partition(" failed: ")[2] or approach
    tried = strings(entry, "tried")
    if not tried:
        return error
    return f"`{one_line(_culprit(tried[0], error), _MAX_COMMAND)}`: {error}"


def _culprit(command: str, error: str) -> str:
    """Of several commands in a line, the one that has most in common with the error."""
    for separator in ("&&", "||", ";", " | "):
        command = command.replace(separator, "\n")
    steps = [step.removesuffix("2>&1").strip() for step in map(str.strip, command.split("\n"))]
    words = {word.strip("'\"`:,.") for word in error.split()}
    return max(steps, key=lambda step: (len(words.intersection(step.split())), not step.startswith("cd ")))
