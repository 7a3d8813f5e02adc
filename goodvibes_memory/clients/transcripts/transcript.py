"""One past session of an agent, and the JSON records in its file."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from goodvibes_memory.clients.payload import get
from goodvibes_memory.event import POSIX, POWERSHELL, UNKNOWN, Event

Calls = Iterator[tuple[object, Event | None]]  # each with its time as the client wrote it; None if it did not end
_LONGEST_RECORD = 32 * 2**20


@dataclass
class Transcript:
    path: Path
    size: int
    modified: float
    client: str = ""
    session: str = ""
    agent: str = ""  # if the whole transcript is a subagent's
    folder: str = ""  # where the session started, if it says. That need not exist on this machine
    folder_hash: str = ""  # its SHA-256, which is all that an older Gemini CLI says
    skipped: int = 0  # lines that could not be read

    def event(self, call: str, command: str, *, shell: str = "", agent: str = "", cwd: str = "") -> Event:
        """A call that has yet to end. Where the client names no shell, a Windows folder means PowerShell."""
        session = f"{self.session}/{agent or self.agent}"
        event = Event(UNKNOWN, session=session, cwd=cwd or self.folder, project=self.folder, attempt=command, call=call)
        event.shell = shell or (POWERSHELL if self.folder[1:2] == ":" else POSIX)
        return event

    def records(self, *marks: bytes, result: bytes = b"", waiting: Collection[str] = ()) -> Iterator[Any]:
        """Parse only the lines that hold a mark, and those that hold `result` while anything is `waiting`."""
        self.skipped = 0
        with self.path.open("rb", buffering=2**18) as file:
            is_one_document = re.match(rb'(\xef\xbb\xbf)?{\s*\n\s*"', file.read(64))
            file.seek(0)
            read = file.read if is_one_document else file.readline
            while line := read(_LONGEST_RECORD):
                is_wanted = any(map(line.__contains__, marks)) or (waiting and result in line)
                if is_wanted or not line.endswith((b"}\n", b"}\r\n")):
                    yield self.parse(line)

    def parse(self, source: str | bytes) -> dict[str, Any]:
        try:
            record = json.loads(source)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            return record
        self.skipped += bool(source.strip())
        return {}


def items(record: Any, *keys: str) -> list[Any]:
    value = get(record, *keys)
    return value if isinstance(value, list) else []


def seconds(stamp: object, default: float) -> float:
    """Epoch seconds, from ISO text or from epoch milliseconds."""
    if isinstance(stamp, str):
        with suppress(ValueError, OverflowError, OSError):
            stamp = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp() * 1000
    return stamp / 1000 if isinstance(stamp, int | float) and 10**12 < stamp < 10**13 else default
