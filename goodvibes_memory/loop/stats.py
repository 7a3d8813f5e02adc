"""`stats`: counts of what the memory has done in this clone. What it saved cannot be counted."""

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.event import BEFORE, PROMPTED, READ, START
from goodvibes_memory.loop.core import MENDED
from goodvibes_memory.loop.groups import Group, grouped
from goodvibes_memory.loop.sightings import NOTE, Sightings
from goodvibes_memory.recall.by_error import about
from goodvibes_memory.recall.sources import gather
from goodvibes_memory.store.entries import Entry, fix_of
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.turn import ACTIVITY

_MOMENTS = {START: "start", PROMPTED: "prompt", READ: "file", BEFORE: "hold"}
_MAX_COMPARED = 50  # lessons that share a word with an error
_STILL_RECURRING = 2  # sessions that met an error although it had a lesson


class _Activity(NamedTuple):
    time: int
    session: str
    moment: str
    characters: int
    entries: list[str]


def stats(store: Store, since: float) -> dict[str, Any]:
    logged = clone_state(store.root).rows(_Activity._make, ACTIVITY)
    activity = [row for row in logged if row.time >= since]
    noted = Sightings(store.root).since(since)
    errors = grouped(one for one in noted if one.key != NOTE)
    requests = grouped(one for one in noted if one.key == NOTE and one.kind != MENDED)
    entries = list(filter(fix_of, gather(store, kinds=[FAILURE])))
    index = _Lessons(entries)
    lessons = _counts(index, errors, Counter(entry_id for row in activity for entry_id in row.entries))
    told = Counter(_MOMENTS.get(row.moment, "error") for row in activity for _ in row.entries)
    return {
        "sessions": len({row.session for row in activity} | {one.session for one in noted}),
        "errors": len(errors),
        "recurring_errors": sum(len(group.sessions) > 1 for group in errors),
        "requests": sum(len(group.sightings) for group in requests),
        "answered": sum(bool(index.of(group)) for group in requests),
        "characters": sum(row.characters for row in activity),
        "told": {name: told[name] for name in (*_MOMENTS.values(), "error")},
        "lessons": lessons,
        "never_shown": [key for key, row in lessons.items() if not row["shown"]],
        "still_recurring": [key for key, row in lessons.items() if row["sessions_after"] >= _STILL_RECURRING],
    }


class _Lessons:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self._by_word: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            for word in {*re.findall(r"[\w.-]*\w", str(entry), re.ASCII), str(entry.get("fingerprint"))}:
                self._by_word[word].append(entry)

    def of(self, group: Group) -> str | None:
        """The id of the lesson for an error."""
        error = Signature(group.sightings[0].headline)
        clues = (error.needle, *error.fingerprints)
        found = about(error, [entry for clue in clues for entry in self._by_word[clue][-_MAX_COMPARED:]])
        return found[0]["id"] if found else None


def _counts(index: _Lessons, errors: list[Group], shown: Counter[str]) -> dict[str, dict[str, Any]]:
    before: dict[str, set[str]] = {entry["id"]: set() for entry in index.entries}
    after: dict[str, set[str]] = {key: set() for key in before}
    for group in errors:
        lesson = index.of(group)
        for sighting in group.sightings:
            if sighting.key in after:
                after[sighting.key].add(sighting.session)
            elif lesson:
                before[lesson].add(sighting.session)
    return {
        entry["id"]: {
            "fix": fix_of(entry),
            "shown": shown[entry["id"]],
            "sessions_before": len(before[entry["id"]]),
            "sessions_after": len(after[entry["id"]] - before[entry["id"]]),
        }
        for entry in index.entries
    }
