"""One agent's records, as an append-only log.

Hooks run side by side and take no lock. Each appends its record and then replays the log up to that record,
so exactly one of them sees itself as the third attempt, or the sixth.
"""

import json
import os
import time

from goodvibes_memory.loop.session import Record, Session
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import DAY, State

_FOLDER = "sessions"
_MAX_SESSIONS = 500
_MAX_BYTES = 2**20


class Journal:
    """Where local state cannot be used, the journal is empty, and the hook does what needs none."""

    def __init__(self, state: State, session: str) -> None:
        self._state = state
        self._name = f"{short_hash(session)}.log"

    def session(self) -> Session:
        return Session(self._records())

    def note(self, record: Record) -> str:
        """Add a record, and return the mark by which it can be found again."""
        nonce = os.urandom(6).hex()
        line = json.dumps({"time": time.time(), "nonce": nonce, **record}).encode()
        # One new session in sixteen clears up. That takes milliseconds.
        if self._name.startswith("0") and not self._state.read(_FOLDER, self._name):
            self._state.prune(_FOLDER, keep=_MAX_SESSIONS, max_age=DAY)
        self._state.append(line, _FOLDER, self._name, limit=_MAX_BYTES)
        return nonce

    def append(self, record: Record) -> Session:
        """Add a record, and return the session as it was just before."""
        nonce = self.note(record)
        records = self._records()
        nonces = [record.get("nonce") for record in records]
        return Session(records[: nonces.index(nonce)] if nonce in nonces else [])

    def is_first_to_say(self, what: str, *, within: float = DAY) -> bool:
        key = short_hash(what)
        last = self.append({"said": key}).said.get(key)
        return last is None or time.time() - last > within

    def claim(self, how: str, entries: list[Record], **more: int) -> list[Record]:
        """Note entries as "shown" or "listed", and return those that no hook beside this one has noted first."""
        if not entries:
            return []
        before = self.append({how: [entry["id"] for entry in entries], **more})
        return [entry for entry in entries if entry["id"] not in getattr(before, how)]

    def _records(self) -> list[Record]:
        oldest = time.time() - DAY
        rows = self._state.rows(lambda record: (record["time"] > oldest, record), _FOLDER, self._name)
        return [record for is_recent, record in rows if is_recent]
