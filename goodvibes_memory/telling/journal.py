"""One agent's records, as an append-only log, and what they say that its context has had.

Hooks run side by side. Each appends its record and then reads the log up to that record, so exactly one of them
sees itself as the first to tell an entry, or as the third attempt at an error.
"""

import json
import os
import time

from goodvibes_memory.event import BEFORE
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import DAY, State
from goodvibes_memory.store.typing_names import Any

Record = dict[str, Any]

_FOLDER = "sessions"
_MAX_SESSIONS = 500
_MAX_BYTES = 2**20


def session_name(session: str) -> str:
    """An agent and its subagents are one session, however its client spells that."""
    return short_hash(session.partition("/")[0], length=10)


class Context:
    """What an agent has been told since its context was new."""

    def __init__(self, records: list[Record]) -> None:
        self.lacks_digest = False
        self.told: dict[str, set[str]] = {}  # entries' ids, by the moment at which they were given
        for record in records:
            self.lacks_digest = record.get("lacks_digest", self.lacks_digest)
            if record.get("is_new_context"):
                self.told.clear()
            if "told" in record:
                self.told.setdefault(record["moment"], set()).update(record["told"])

    def had(self, *moments: str) -> set[str]:
        """The ids of the entries that were given at these moments, or else at any."""
        return {entry_id for moment in moments or self.told for entry_id in self.told.get(moment, ())}


class Journal:
    """Where local state cannot be used, the journal is empty, and the hook does what needs none."""

    def __init__(self, state: State, session: str) -> None:
        self._state = state
        self._name = f"{short_hash(session)}.log"

    def records(self) -> list[Record]:
        oldest = time.time() - DAY
        rows = self._state.rows(lambda record: (record["time"] > oldest, record), _FOLDER, self._name)
        return [record for is_recent, record in rows if is_recent]

    def note(self, record: Record) -> str:
        """Add a record, and return the mark by which it can be found again."""
        nonce = os.urandom(6).hex()
        line = json.dumps({"time": time.time(), "nonce": nonce, **record}).encode()
        # One new session in sixteen clears up. That takes milliseconds.
        if self._name.startswith("0") and self._name not in self._state.names(_FOLDER):
            self._state.prune(_FOLDER, keep=_MAX_SESSIONS, max_age=DAY)
        self._state.append(line, _FOLDER, self._name, limit=_MAX_BYTES)
        return nonce

    def append(self, record: Record) -> list[Record] | None:
        """Add a record, and return those before it. None says that it could not be read back."""
        nonce = self.note(record)
        records = self.records()
        nonces = [record.get("nonce") for record in records]
        return records[: nonces.index(nonce)] if nonce in nonces else None

    def is_first_to_say(self, what: str, *, within: float = DAY) -> bool:
        key = short_hash(what)
        since = time.time() - within
        before = self.append({"said": key}) or []
        return not any(record.get("said") == key and record["time"] >= since for record in before)

    def first_to_tell(self, moment: str, entries: list[Record]) -> list[Record]:
        """Note entries as given at a moment, and return those that no hook beside this one has noted first."""
        if not entries:
            return []
        before = self.append({"moment": moment, "told": [entry["id"] for entry in entries]})
        if before is None and moment == BEFORE:  # a hold that is not remembered would stop every retry
            return []
        had = Context(before or []).had(moment)
        return [entry for entry in entries if entry["id"] not in had]
