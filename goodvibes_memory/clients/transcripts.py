"""Find agents' past transcripts, and read the shell calls in them."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from goodvibes_memory import clients
from goodvibes_memory.clients.base import Client, Payload
from goodvibes_memory.event import DETACHED, Event
from goodvibes_memory.store.location import is_within, real

Calls = Iterator[tuple[object, Event | None]]  # each with its time as the client wrote it; None if it did not end

_LONGEST_RECORD = 32 * 2**20
_OPENING_LINES = 1000  # a transcript shows its format and its folder within these


class Transcript:
    client: Client | None = None
    folder = ""  # where the session started, if it says
    skipped = 0  # lines that could not be read

    def __init__(self, path: Path) -> None:
        self.path = path
        self.session = str(path)
        self.modified = path.stat().st_mtime

    def event(self, call: str, command: str) -> Event:
        """A call that has yet to end."""
        return Event(f"{self.session}/", self.folder, attempt=command, call=call)

    def records(self, *marks: bytes, result: bytes = b"", waiting: Collection[str] = ()) -> Iterator[Payload]:
        """Parse only the lines that hold a mark, and those that hold `result` while anything is `waiting`."""
        self.skipped = 0
        with self.path.open("rb", buffering=2**18) as file:
            while line := file.readline(_LONGEST_RECORD):
                is_wanted = any(map(line.__contains__, marks)) or (waiting and result in line)
                if is_wanted or not line[-3:].strip().endswith(b"}"):  # so that a torn line counts as skipped
                    yield self.parse(line)

    def parse(self, source: str | bytes) -> Payload:
        try:
            return {**json.loads(source)}
        except (ValueError, TypeError, RecursionError):
            self.skipped += bool(source.strip())
            return {}

    def query(self, sql: str, *values: str) -> list[Any]:
        # Even a read-only connection leaves log files behind, unless it is told that nobody is writing.
        mode = "mode=ro" if os.path.exists(f"{self.path}-wal") else "immutable=1"
        with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?{mode}", uri=True)) as database:
            return database.execute(sql, values).fetchall()


class Archive:
    """The sessions in some files, whatever their client."""

    def __init__(self, files: Collection[Path]) -> None:
        self.transcripts: list[Transcript] = []
        self.unreadable: set[Path] = set()
        self._seen: set[int] = set()
        for path in sorted(filter(os.path.isfile, files)):
            try:
                self.transcripts += _sessions_in(path)
            except (OSError, ValueError, sqlite3.Error):
                self.unreadable.add(path)
        self.transcripts.sort(key=lambda found: found.modified)  # so a fork comes after what it copied

    def calls(self, transcript: Transcript) -> Iterator[tuple[float, Event]]:
        """The shell calls that ran, with their times, but none that this archive has given before."""
        assert transcript.client
        try:
            for stamp, event in transcript.client.calls(transcript):
                if event and event.what != DETACHED and self._is_new(event, stamp):
                    event.shell = transcript.client.shell
                    yield _seconds(stamp, transcript.modified), event
        except (OSError, sqlite3.Error):
            self.unreadable.add(transcript.path)

    def _is_new(self, event: Event, stamp: object) -> bool:
        """A fork copies its origin's calls. A short id may be a counter that every session starts anew."""
        key = hash((event.call, event.attempt, len(event.call) > 20 or str(stamp or event.session)))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def transcript_files(paths: Collection[Path]) -> set[Path]:
    """Those in these files and folders, or else in every client's own."""
    files = {file for path in paths for file in path.rglob("*") if file.suffix in (".jsonl", ".db")}
    for client in () if paths else clients.every():
        for pattern in client.transcripts:
            files.update(Path(clients.users_folder(client.data_home or client.home)).glob(pattern))
    return files.union(paths)


def folder_for(transcript: Transcript, roots: list[str]) -> str:
    """The one of these projects in which a session started, if any."""
    folder = real(os.path.join("/", transcript.folder.replace("\0", "")))
    return max((root for root in roots if is_within(folder, root)), default="")


def _sessions_in(path: Path) -> list[Transcript]:
    """Raises ValueError if the file is neither a transcript nor any other JSON."""
    file = Transcript(path)
    if path.suffix == ".db":
        return _sessions_in_database(file)
    candidates = clients.every()
    for record in islice(file.records(b""), _OPENING_LINES):
        for client in candidates:
            if client.claims(file, record):
                file.client, candidates = client, [client]
        if file.folder:
            break
    if file.skipped and not file.client:
        raise ValueError(path)
    return [file] if file.client else []


def _sessions_in_database(file: Transcript) -> list[Transcript]:
    """OpenCode's database holds credentials too, so only two of its tables are ever read."""
    found = []
    for session, folder in file.query("SELECT id, directory FROM session"):
        found.append(Transcript(file.path))
        found[-1].client, found[-1].session, found[-1].folder = clients.load("opencode"), session, str(folder)
    return found


def _seconds(stamp: object, default: float) -> float:
    """Epoch seconds, from ISO text or from epoch milliseconds."""
    if isinstance(stamp, str):
        with suppress(ValueError, OverflowError, OSError):
            stamp = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() * 1000
    return stamp / 1000 if isinstance(stamp, int | float) and 10**12 < stamp < 10**13 else default
