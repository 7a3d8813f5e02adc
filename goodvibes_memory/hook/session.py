"""What the hook remembers of one agent, as a small file. Hooks that run side by side take turns at it."""

import io
import json
import os
import sys
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.state import DAY, State, json_or_none

_FOLDER = "sessions"
_PATIENCE = 5  # seconds. Clients stop a hook after ten


class Memo:
    """The fields of a session. Those about a context are emptied when that starts afresh."""

    def __init__(self) -> None:
        self.told: dict[str, list[str]] = {}  # by a hash of an entry's text: the moments at which it came
        self.held: dict[str, tuple[float, list[str]]] = {}  # by the same hash: when, and the hashes of which lines
        self.waiting: list[list[str]] = []  # notes that no message has had room for yet
        self.calls: dict[str, float] = {}  # the last few events, so that one delivered twice counts once
        self.loops: dict[str, Json] = {}  # by fingerprint: the fields of a `Loop`
        self.jobs: dict[str, str] = {}  # the shapes of the commands that run in the background
        self.first_requests = 0  # about errors that no other session has met
        self.unwritten: list[Entry] = []  # automatic entries that the file could not take yet


class Session(Memo):
    """As a context manager it locks the file, reads it, and saves it. Where state cannot be used, it starts empty."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        self._state = state
        self._name = short_hash(name)
        self._file: io.FileIO | None = None

    def __enter__(self) -> None:
        try:
            descriptor = os.open(self._state.prepare(_FOLDER, self._name), os.O_RDWR | os.O_CREAT, 0o600)
        except (OSError, StoreError):
            return
        self._file = io.FileIO(descriptor, "r+")
        deadline = time.monotonic() + _PATIENCE
        while not _try_to_lock(descriptor) and time.monotonic() < deadline:
            time.sleep(0.003)
        saved = json_or_none(self._file.readall())
        if isinstance(saved, dict) and saved.keys() == vars(Memo()).keys():
            vars(self).update(saved)
        elif self._name.startswith("0"):  # one new session in sixteen clears up, which takes milliseconds
            self._delete_old_sessions()

    def __exit__(self, *fault: object) -> None:
        if self._file:
            with self._file as file:
                file.seek(0)
                file.write(json.dumps({name: getattr(self, name) for name in vars(Memo())}).encode())
                file.truncate()

    def is_kept(self) -> bool:
        return self._file is not None

    def _delete_old_sessions(self) -> None:
        for file in os.scandir(self._state.path(_FOLDER)):
            try:
                if file.stat().st_mtime < time.time() - DAY:
                    os.unlink(file)
            except OSError:  # another hook was quicker
                continue


def _try_to_lock(descriptor: int) -> bool:
    """`filelock` would take longer to load than the whole hook. Closing the file lets go of the lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
    except OSError:
        return False
    return True
