"""One past session of an agent, and the JSON records in its file."""

import json
import re
from collections.abc import Collection, Iterator

from goodvibes_memory.event import POSIX, POWERSHELL, UNKNOWN, Event
from goodvibes_memory.store.typing_names import Any

Calls = Iterator[tuple[object, Event | None]]  # each with its time as the client wrote it; None if it did not end
_LONGEST_RECORD = 32 * 2**20


class Transcript:
    client = ""
    session = ""
    agent = ""  # if the whole transcript is a subagent's
    folder = ""  # where the session started, if it says. That need not exist on this machine
    folder_hash = ""  # its SHA-256, which is all that an older Gemini CLI says
    skipped = 0  # lines that could not be read

    def __init__(self, path: str, size: int, modified: float) -> None:
        self.path = path
        self.size = size
        self.modified = modified

    def event(self, call: str, command: str, *, shell: str = "", agent: str = "", cwd: str = "") -> Event:
        """A call that has yet to end. Where the client names no shell, a Windows folder means PowerShell."""
        session = f"{self.session}/{agent or self.agent}"
        event = Event(UNKNOWN, session=session, cwd=cwd or self.folder, project=self.folder, attempt=command, call=call)
        event.shell = shell or (POWERSHELL if self.folder[1:2] == ":" else POSIX)
        return event

    def records(self, *marks: bytes, result: bytes = b"", waiting: Collection[str] = ()) -> Iterator[Any]:
        """Parse only the lines that hold a mark, and those that hold `result` while anything is `waiting`."""
        self.skipped = 0
        with open(self.path, "rb", buffering=2**18) as file:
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
