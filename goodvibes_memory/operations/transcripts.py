"""Find agents' past transcripts, and read the shell calls in them."""

import glob
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from itertools import islice
from pathlib import Path

from goodvibes_memory import clients
from goodvibes_memory.clients import opencode
from goodvibes_memory.clients.transcript import Transcript
from goodvibes_memory.event import DETACHED, Event

_CLIENTS = [client for client in map(clients.load, clients.NAMES) if client.transcripts]
_OPENING_LINES = 1000  # a transcript shows its format and its folder within these
_RANDOM_ID = 20  # characters; a shorter call id may be a counter that every session starts anew


class Archive:
    def __init__(self, places: list[Path], files: set[Path], since: float) -> None:
        self.places = places  # where we looked
        self.transcripts: list[Transcript] = []
        self.skipped_files: list[Path] = []
        self.skipped_lines = 0
        self.elsewhere = 0  # transcripts that were passed over, since they began in other folders
        self._seen: set[int] = set()
        for path in sorted(files):
            try:
                self.transcripts += [found for found in _sessions(path, since) if found.modified >= since]
            except (OSError, ValueError, sqlite3.Error):
                self.skipped_files.append(path)
        self.transcripts.sort(key=lambda found: found.modified)  # so a fork comes after what it copied

    def calls(self, transcript: Transcript) -> Iterator[tuple[float, Event]]:
        """The shell calls that ran, with their times, but none that this archive has given before."""
        time = transcript.modified
        try:
            for stamp, event in clients.load(transcript.client).calls(transcript):
                if event and event.attempt and event.what != DETACHED and self._is_new(event, stamp):
                    time = _seconds(stamp, time)
                    yield time, event
        except (OSError, sqlite3.Error):
            if Path(transcript.path) not in self.skipped_files:  # a database holds many sessions
                self.skipped_files.append(Path(transcript.path))
        self.skipped_lines += transcript.skipped

    def _is_new(self, event: Event, stamp: object) -> bool:
        scope = "" if len(event.call) >= _RANDOM_ID else str(stamp or event.session)
        key = hash((event.call, event.attempt, scope))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new or not event.call


def of_project(folders: Iterable[str | Path], since: float = 0) -> Archive:
    """Every client's sessions that started in or below one of the folders, and were written to after `since`."""
    places, files = [], set[Path]()
    for client in _CLIENTS:
        variable, default = client.own_folder
        for within, pattern in client.transcripts:
            place = Path(os.environ.get(variable) or Path.home() / default, within).absolute()
            places.append(place)
            files.update(place / name for name in glob.glob(pattern, root_dir=place, recursive=True))
    archive = Archive(places, files, since)
    roots = {sha256(os.fsencode(root)).hexdigest(): root for root in map(os.path.realpath, folders)}
    for found in archive.transcripts:
        found.folder = found.folder or roots.get(found.folder_hash, "")
    own = [found for found in archive.transcripts if _is_within(found.folder, roots.values())]
    archive.elsewhere = len(archive.transcripts) - len(own)
    archive.transcripts = own
    return archive


def named(paths: Iterable[str | Path], since: float = 0) -> Archive:
    """The sessions in these files and folders, whatever their project or client."""
    places = [Path(os.path.abspath(path)) for path in paths]
    files = {place for place in places if not os.path.isdir(place)}
    for place in places:
        for folder, _, names in os.walk(place):
            files.update(Path(folder, name) for name in names if name.endswith((".jsonl", ".json", ".db")))
    return Archive(places, files, since)


def _sessions(path: Path, since: float) -> list[Transcript]:
    """Raises ValueError if the file is neither a transcript nor any other JSON."""
    if not path.is_file():  # opening a pipe would wait for ever
        raise ValueError(path)
    file = Transcript(str(path), path.stat().st_size, path.stat().st_mtime)
    with path.open("rb", buffering=0) as content:
        if content.read(6) == b"SQLite":  # its own time says nothing: new rows are in a log beside it
            return _in_database(file)
    if file.modified >= since:
        _identify(file)
    if file.skipped and not file.client:
        raise ValueError(path)
    file.session = file.session or sha256(os.fsencode(path)).hexdigest()
    return [file] if file.client else []


def _in_database(file: Transcript) -> list[Transcript]:
    sessions = opencode.sessions(file.path)
    found = []
    for session, folder, changed in sessions:
        share = file.size // len(sessions)  # measuring each would mean reading it
        transcript = Transcript(file.path, share, _seconds(changed, file.modified))
        transcript.client, transcript.session, transcript.folder = "opencode", session, folder
        found.append(transcript)
    return found


def _identify(file: Transcript) -> None:
    for record in islice(file.records(b""), _OPENING_LINES):
        for client in _CLIENTS:
            if file.client in ("", client.name) and client.claims(file, record):
                file.client = client.name
        if file.folder or file.folder_hash:
            return


def _is_within(folder: str, roots: Iterable[str]) -> bool:
    try:
        return os.path.isabs(folder) and any(map(Path(os.path.realpath(folder)).is_relative_to, roots))
    except ValueError:  # not a name that a folder could have
        return False


def _seconds(stamp: object, default: float) -> float:
    """Epoch seconds, from ISO text or from epoch milliseconds."""
    if isinstance(stamp, str):
        with suppress(ValueError, OverflowError, OSError):
            stamp = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() * 1000
    return stamp / 1000 if isinstance(stamp, int | float) and 10**12 < stamp < 10**13 else default
