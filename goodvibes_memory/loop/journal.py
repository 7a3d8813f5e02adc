"""One session's failures, as an append-only log.

Hooks run side by side and take no lock. Each appends its record and then replays the log up to that record,
so exactly one of them sees itself as the third attempt, or the sixth.
"""

from __future__ import annotations

import json
import os
import time

from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import DAY, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

_FOLDER = "sessions"
_MAX_SESSIONS = 500
_MAX_BYTES = 2**20


class Loop:
    """The repeats of one error since it last passed."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.attempts: list[Record] = []
        self.count = 0  # attempts since the last sign of progress
        self.peak = 0
        self._smallest: dict[str, int] = {}  # the fewest failures that each command has shown
        self.was_shown = False  # an unresolved entry was shown for it

    @property
    def headline(self) -> str:
        """Its first wording. An attempt whose output led with another error has none."""
        return next((attempt["headline"] for attempt in self.attempts if attempt["headline"]), "")

    def add(self, attempt: Record) -> None:
        run = repr(attempt["targets"])
        size: int = attempt["size"]
        is_progress = 0 < size < self._smallest.get(run, 0)
        if size:
            self._smallest[run] = min(size, self._smallest.get(run, size))
        self.count = 1 if is_progress else self.count + 1
        self.peak = max(self.peak, self.count)
        self.attempts.append(attempt)


class Journal:
    def __init__(self, state: State, session: str) -> None:
        self._state = state
        self._name = f"{short_hash(session)}.jsonl"

    def records(self) -> list[Record]:
        oldest = time.time() - DAY
        records = []
        for line in self._state.read(_FOLDER, self._name).decode("ascii", "replace").split("\n")[1:]:
            try:
                record = json.loads(line)
                if record["time"] > oldest:
                    records.append(record)
            except (ValueError, TypeError, KeyError):  # torn by a kill or a full disk
                continue
        return records

    def append(self, **fields: Any) -> list[Record]:
        """Add a record, and return those that came before it."""
        nonce = os.urandom(6).hex()
        line = json.dumps({"time": time.time(), "nonce": nonce, **fields}).encode()
        self._state.append(line, _FOLDER, self._name, limit=_MAX_BYTES)
        records = self.records()
        if len(records) == 1:
            self._state.prune(_FOLDER, keep=_MAX_SESSIONS, max_age=DAY)
        nonces = [record.get("nonce") for record in records]
        return records[: nonces.index(nonce)] if nonce in nonces else records

    def is_first_to_say(self, what: str, *, within: float = DAY) -> bool:
        key = short_hash(what)
        since = time.time() - within
        return not any(record.get("said") == key and record["time"] > since for record in self.append(said=key))


def open_loops(records: list[Record]) -> dict[str, Loop]:
    loops: dict[str, Loop] = {}
    calls = set()
    for record in records:
        if "failed" in record and not (record["call"] and record["call"] in calls):
            key = record["failed"]
            loops.setdefault(key, Loop(key)).add(record)
            calls.add(record["call"])
        elif "passed" in record:
            loops.pop(record["passed"], None)
        elif record.get("shown_for") in loops:
            loops[record["shown_for"]].was_shown = True
    return loops
