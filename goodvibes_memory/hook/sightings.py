"""Which sessions met which error, and when one was asked for a lesson: a log that a clone's worktrees share."""

import json
from collections import Counter, namedtuple

from goodvibes_memory.store.state import State, json_or_none

MET = "met"
ROUTINE = "routine"  # met, but no obstacle
MENDED = "mended"  # by an edit to the code
ASKED_AT_FAILURE = "asked at the failure"
ASKED_AFTER = "asked after a pass"
_LOG = "errors.log"

# The key is the id of the lesson that the error matched, or else its fingerprint.
Sighting = namedtuple("Sighting", "key what time session headline command")


def add(state: State, sighting: Sighting) -> None:
    state.append(_LOG, json.dumps(sighting), 2**19)


def read(state: State, key: str = "") -> list[Sighting]:
    """All of them, or those with this key, oldest first."""
    start = json.dumps([key])[:-1].encode() if key else b"["
    rows = [json_or_none(line) for line in state.lines(_LOG) if line.startswith(start)]
    return [Sighting(*row) for row in rows if row]


def count_by_key(state: State) -> Counter[str]:
    """A session's start has no time to parse the lines."""
    return Counter(line[2 : line.find(b'", "')].decode(errors="replace") for line in state.lines(_LOG))
