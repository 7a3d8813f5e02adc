"""OpenCode. It has no command hooks: hooks/opencode.js passes its events on, with `directory` added."""

from goodvibes_memory.clients.base import Client, Payload, attempt, edited_file, get, items, text, used_file
from goodvibes_memory.event import BEFORE, FAILED, PROMPTED, START, Event
from goodvibes_memory.store import TYPE_CHECKING

if TYPE_CHECKING:
    from goodvibes_memory.clients.transcripts import Calls, Transcript


_PARTS = """SELECT CAST(data AS BLOB) FROM part WHERE session_id = ? AND data LIKE '%"bash"%' ORDER BY rowid"""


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
    event.takes_reply = False  # a failed tool has no result to add to
    is_failure = get(state, "status") == "error" and event.tool != "bash"  # bash: aborted or declined
    return event.ended(FAILED, None, text(state, "error")) if is_failure else None


class OpenCode(Client):
    name = "opencode"
    events = {
        "session.created": START,
        "chat.message": _prompted,
        "tool.execute.before bash": BEFORE,
        "tool.execute.after bash": _ran,
        "tool.execute.after edit|write|apply_patch": edited_file,
        "tool.execute.after": used_file,
        "message.part.updated": _failed,
    }
    context_key = "context"

    signs = ".opencode opencode.json opencode.jsonc"
    home = ("XDG_CONFIG_HOME", ".config")
    hooks_file = "opencode/plugins/goodvibes-memory.js"
    project_hooks_file = ".opencode/plugins/goodvibes-memory.js"
    mcp_file = "opencode.json"
    data_home = ("XDG_DATA_HOME", ".local/share")
    transcripts = ("opencode/opencode*.db",)

    def event_name(self, payload: Payload) -> str:
        return text(payload, "type") or "tool.execute.after"

    def begin(self, payload: Payload) -> Event:
        part = get(payload, "properties", "part")
        call = get(payload, "input") or part or get(payload, "properties")
        return Event(
            session=text(call, "sessionID") + "/",
            cwd=text(payload, "directory"),
            tool=text(call, "tool"),
            attempt=attempt(get(call, "args") or get(payload, "output", "args") or get(part, "state", "input")),
            call=text(call, "callID"),
        )

    def mcp_settings(self, name: str, command: list[str]) -> Payload:
        return {"mcp": {name: {"type": "local", "command": command}}}

    def calls(self, transcript: "Transcript") -> "Calls":
        for (data,) in transcript.query(_PARTS, transcript.session):
            part = transcript.parse(data)
            state = part.get("state")
            if text(part, "tool") == "bash" and text(state, "status") == "completed":
                event = transcript.event(text(part, "callID"), text(state, "input", "command"))
                yield get(state, "time", "end"), _ran(event, {"output": state})


CLIENT = OpenCode()
