"""Which sessions met which error, and when one was asked for a lesson: a log that a clone's worktrees share."""

import json
import time
from collections import Counter, namedtuple

from goodvibes_memory.event import session_of
from goodvibes_memory.store.state import State, json_or_none

MET = "met"
ROUTINE = "routine"  # met, but no obstacle
MENDED = "mended"  # by an edit to the code
ASKED_AT_FAILURE = "asked"
ASKED_AFTER = "asked after"
_LOG = "errors.log"
_LONGEST_PAUSE = 16  # sessions between two requests that keep being ignored

# The key is the id of the lesson that the error matched, or else its fingerprint. Subagents count as their session.
Sighting = namedtuple("Sighting", "key what time session headline command")


def add(state: State, key: str, what: str, agent: str, *texts: str) -> None:
    state.append(_LOG, json.dumps([key, what, time.time(), session_of(agent), *texts]), 2**19)


def read(state: State, key: str = "") -> list[Sighting]:
    """All of them, or those with this key, oldest first."""
    start = f'["{key}'.encode()
    return [Sighting(*row) for line in state.lines(_LOG) if line.startswith(start) and (row := json_or_none(line))]


def count_by_key(state: State) -> Counter[str]:
    """A session's start has no time to parse the lines."""
    return Counter(line[2 : line.find(b'", "')].decode(errors="replace") for line in state.lines(_LOG))


class History:
    """One error's sightings, as an agent finds them."""

    def __init__(self, state: State, key: str, agent: str) -> None:
        self._sightings = read(state, key)
        self._own = session_of(agent)

    def sessions(self, what: str) -> set[str]:
        """The other sessions to which that happened."""
        return {one.session for one in self._sightings if one.what == what} - {self._own}

    def is_due(self, request: str) -> bool:
        """A session is asked once. After two requests that brought no lesson, each doubles the pause until the next."""
        newest_first = [one.what for one in reversed(self._sightings)]
        ignored = newest_first.count(request)
        if any((one.what, one.session) == (request, self._own) for one in self._sightings):
            return False
        pause = min(2**ignored // 4, _LONGEST_PAUSE)
        return not pause or bool(newest_first[: newest_first.index(request)].count(MET) >= pause)
