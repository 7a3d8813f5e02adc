"""OpenCode: one SQLite file for all sessions. It holds credentials too, so only `session` and `part` are queried."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from goodvibes_memory.clients import opencode
from goodvibes_memory.clients.payload import get, text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript, seconds

_PARTS = """SELECT CAST(data AS BLOB) FROM part WHERE session_id = ? AND data LIKE '%"bash"%' ORDER BY rowid"""


def sessions(file: Transcript) -> list[Transcript]:
    found = []
    for row in map(dict, _query(file.path, "SELECT * FROM session")):
        modified = seconds(row.get("time_updated"), file.modified)
        found.append(Transcript(file.path, 0, modified, "opencode", text(row, "id"), folder=text(row, "directory")))
    for transcript in found:
        transcript.size = file.size // len(found)  # measuring each would mean reading it
    return found


def calls(transcript: Transcript) -> Calls:
    for (data,) in _query(transcript.path, _PARTS, transcript.session):
        part = transcript.parse(data)
        state = part.get("state")
        if text(part, "tool") == "bash" and text(state, "status") == "completed":
            event = transcript.event(text(part, "callID"), text(state, "input", "command"))
            yield get(state, "time", "end"), opencode.ran(event, {"output": state})


def _query(path: Path, sql: str, *values: str) -> Iterator[sqlite3.Row]:
    # Even a read-only connection leaves log files behind, unless it is told that nobody is writing.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
        database.row_factory = sqlite3.Row
        yield from database.execute(sql, values)
