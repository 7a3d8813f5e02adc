"""What the hook remembers of one agent, as a small file. Hooks that run side by side take turns at it."""

import io
import json
import os
import sys
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.state import DAY, State, json_or_none

if sys.platform == "win32":
    import msvcrt

_FOLDER = "sessions"


class Session:
    """As a context manager it locks the file, reads it, and saves it. Where state cannot be used, it starts empty."""

    def __init__(self, state: State, name: str) -> None:
        self.told: dict[str, list[str]] = {}  # by a hash of an entry's text: the moments at which this context had it
        self.held: dict[str, Json] = {}  # by the same hash: when, and the hashes of which lines
        self.waiting: list[Json] = []  # notes that no message has had room for yet
        self.calls: dict[str, float] = {}  # the last few events, so that one delivered twice counts once
        self.loops: Json = {}  # by fingerprint: the fields of a `Loop`
        self.jobs: dict[str, str] = {}  # the shapes of the commands that run in the background
        self.first_requests = 0  # about errors that no other session has met
        self.unwritten: list[Entry] = []  # automatic entries that the file could not take yet
        self._saved = list(vars(self))
        self.file = _open(state, short_hash(name))

    def __enter__(self) -> None:
        if self.file:
            _lock(self.file.fileno())
            vars(self).update(json_or_none(self.file.readall()) or {})

    def __exit__(self, *fault: object) -> None:
        if self.file:
            with self.file as file:
                file.seek(0)
                file.write(json.dumps({name: getattr(self, name) for name in self._saved}).encode())
                file.truncate()


def delete_old_sessions(state: State) -> None:
    for name in state.names(_FOLDER):
        path = os.path.join(state.base, state.folder, _FOLDER, name)
        try:
            if os.path.getmtime(path) < time.time() - DAY:
                os.unlink(state.path(_FOLDER, name))
        except OSError:  # another hook was quicker
            continue


def _open(state: State, name: str) -> io.FileIO | None:
    try:
        return io.FileIO(os.open(state.prepare(_FOLDER, name), os.O_RDWR | os.O_CREAT, 0o600), "r+")
    except (OSError, StoreError):
        return None


def _lock(descriptor: int) -> None:
    """`filelock` would take longer to load than the whole hook. Closing the file lets go of the lock."""
    if sys.platform == "win32":
        for _ in range(1000):  # its own waiting goes in steps of a second
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                break
            except OSError:
                time.sleep(0.005)
    else:
        os.lockf(descriptor, os.F_LOCK, 0)
