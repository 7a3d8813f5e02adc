"""Which sessions met which error, and when one was asked for a lesson: a log that a clone's worktrees share.

A line is tab-separated and starts with its key, so that the hook can search and count without parsing it.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from operator import itemgetter

from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.telling.journal import Record

TYPE_CHECKING = False
if TYPE_CHECKING:  # a session's start has no other need for it
    from goodvibes_memory.diagnosis.signature import Signature

NOTE = "-"  # the key of a line that notes a request, or that an edit mended the error
ROUTINE = "task"
OBSTACLE = "other"
_LOG = "sightings.log"
_MAX_BYTES = 4 * 2**20
_RECENT_BYTES = 2**19  # some 3,000 sightings
_MAX_COMPARED = 200  # the latest lines that could be about an error


class Sighting:
    def __init__(self, key: str, time: float, session: str, kind: str, headline: str, command: str = "") -> None:
        self.key = key  # the id of the lesson that it matched, or else its fingerprint
        self.time = time
        self.session = session
        self.kind = kind  # ROUTINE or OBSTACLE; for a note, the kind of notice
        self.headline = headline
        self.command = command
        # Only `learn` knows these two.
        self.subject = ""  # the same for errors that one lesson answers
        self.weight = 1.0

    def line(self) -> bytes:
        texts = json.dumps([self.headline, self.command])
        return "\t".join([_key(self.key), str(int(self.time)), self.session, self.kind, texts]).encode()


class Sightings:
    """They are only evidence, so a log that cannot be read or written is passed over."""

    def __init__(self, root: str) -> None:
        self._state = clone_state(root)

    @cached_property
    def _data(self) -> bytes:
        return self._state.read(_LOG)

    def add(self, *sightings: Sighting) -> None:
        self._state.append(b"\n".join(sighting.line() for sighting in sightings), _LOG, limit=_MAX_BYTES)

    def since(self, start: float) -> list[Sighting]:
        return [one for one in map(_parsed, self._data.split(b"\n")) if one and one.time >= start]

    def of(self, error: "Signature") -> Iterator[Sighting]:
        """The sightings of an error in any of its wordings, and the notes about it, the latest first."""
        verdicts = {error.headline: True}
        for sighting in filter(None, map(_parsed, self._holding(error.needle or json.dumps(error.headline)))):
            if sighting.headline not in verdicts:
                verdicts[sighting.headline] = error.is_worded_as(sighting.headline)
            if verdicts[sighting.headline]:
                yield sighting

    def meetings(self, keys: Collection[str]) -> dict[str, tuple[int, float]]:
        """For each of these keys that has recent sightings: how many, and when the last was."""
        recent = self._data[-_RECENT_BYTES:].decode(errors="replace")
        found = re.findall(r"\n([^\t\n]*)\t(\d+)\t", recent)
        counts, lasts = Counter(map(itemgetter(0), found)), dict(found)
        return {key: (counts[stored], float(lasts[stored])) for key in keys if (stored := _key(key)) in lasts}

    def _holding(self, text: str) -> Iterator[bytes]:
        data = self._data
        end = len(data)
        for _ in range(_MAX_COMPARED):
            at = data.rfind(text.encode(), 0, end)
            if at < 0:
                return
            end = data.rfind(b"\n", 0, at) + 1
            line_end = data.find(b"\n", at)
            yield data[end:] if line_end < 0 else data[end:line_end]


def _key(key: str) -> str:
    """An id can be any text, and must stay within its column."""
    return key if key.isprintable() else short_hash(key)


def _parsed(line: bytes) -> Sighting | None:
    try:
        key, time, session, kind, texts = line.decode().split("\t")
        return Sighting(key, int(time), session, kind, *json.loads(texts))
    except (ValueError, TypeError):  # torn by a kill or a full disk
        return None


def kind_of(attempt: Record) -> str:
    return OBSTACLE if attempt["blocks"] else ROUTINE
