"""OpenCode. It has no command hooks: hooks/opencode.js passes its events on, with `directory` added."""

import json
import os
from collections.abc import Iterator

from goodvibes_memory.clients.payload import Payload, attempt, get, items, text
from goodvibes_memory.clients.record import SERVER, Client, patched
from goodvibes_memory.clients.transcript import Calls, Transcript
from goodvibes_memory.event import BEFORE, EDITED, FAILED, PROMPTED, READ, START, Event
from goodvibes_memory.store.resources import template

_PARTS = """SELECT CAST(data AS BLOB) AS data FROM part WHERE session_id = ? AND data LIKE '%"bash"%' ORDER BY rowid"""


def _ran(event: Event, payload: Payload) -> Event:
    output = text(payload, "output", "output").removeprefix("(no output)")
    return event.exited(get(payload, "output", "metadata", "exit"), output)


def _prompted(event: Event, payload: Payload) -> Event:
    """Synthetic parts are its own, such as the text of a file that the user named."""
    parts = items(payload, "output", "parts")
    event.prompt = "\n".join(text(part, "text") for part in parts if not get(part, "synthetic"))
    return event.ended(PROMPTED)


def _failed(event: Event, payload: Payload) -> Event | None:
    state = get(payload, "properties", "part", "state")
    is_failure = get(state, "status") == "error" and event.tool != "bash"  # bash: aborted or declined
    return event.ended(FAILED, None, text(state, "error")) if is_failure else None


def sessions(database: str) -> list[tuple[str, str, object]]:
    """Each session's id, folder and last change. The file holds credentials too, so we query only two tables."""
    rows = _query(database, "SELECT * FROM session")
    return [(text(row, "id"), text(row, "directory"), row.get("time_updated")) for row in rows]


def _query(path: str, sql: str, *values: str) -> Iterator[Payload]:
    import sqlite3
    from contextlib import closing
    from pathlib import Path

    # Even a read-only connection leaves log files behind, unless it is told that nobody is writing.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?{mode}", uri=True)) as database:
        database.row_factory = sqlite3.Row
        yield from map(dict, database.execute(sql, values))


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"
    events = {
        "session.created": START,
        "chat.message": _prompted,
        "tool.execute.before bash": BEFORE,
        "tool.execute.after bash": _ran,
        "tool.execute.after read": READ,
        "tool.execute.after edit|write": EDITED,
        "tool.execute.after apply_patch": patched,
        "message.part.updated": _failed,
    }
    context_key = "context"

    signs = (".opencode", "opencode.json", "opencode.jsonc")
    trust = "start a new session"
    hooks_file = ".opencode/plugins/goodvibes-memory.js"
    mcp_file = "opencode.json"
    rules_file = ".opencode/plugins/goodvibes-memory-allow.js"

    own_folder = ("XDG_DATA_HOME", ".local/share")
    transcripts = (("opencode", "opencode*.db"),)

    def event_name(self, payload: Payload) -> str:
        return text(payload, "type") or "tool.execute.after"

    def begin(self, payload: Payload) -> Event:
        part = get(payload, "properties", "part")
        call = get(payload, "input") or part or get(payload, "properties")
        return Event(
            START,
            session=text(call, "sessionID") + "/",
            cwd=text(payload, "directory") or text(payload, "properties", "info", "directory"),
            tool=text(call, "tool"),
            attempt=attempt(get(call, "args") or get(payload, "output", "args") or get(part, "state", "input")),
            call=text(call, "callID"),
        )

    def denial(self, payload: Payload, text: str) -> Payload:
        return {"denial": text}

    def mcp(self, command: list[str]) -> Payload:
        return {"mcp": {SERVER: {"type": "local", "command": command}}}

    def rules(self, allowed: list[str], asked: list[str]) -> str:
        return template("opencode-allow.js").replace("ALLOWED", json.dumps(allowed)).replace("ASKED", json.dumps(asked))

    def calls(self, transcript: Transcript) -> Calls:
        for row in _query(transcript.path, _PARTS, transcript.session):
            part = transcript.parse(row["data"])
            state = part.get("state")
            if text(part, "tool") == "bash" and text(state, "status") == "completed":
                event = transcript.event(text(part, "callID"), text(state, "input", "command"))
                yield get(state, "time", "end"), _ran(event, {"output": state})


CLIENT = OpenCode()
