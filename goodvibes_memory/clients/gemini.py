"""Gemini CLI."""

import re

from goodvibes_memory.clients.base import Client, Payload, compacted, edited_file, get, items, read_log, text, used_file
from goodvibes_memory.event import BEFORE, FAILED, PROMPTED, START, Event
from goodvibes_memory.store import TYPE_CHECKING

if TYPE_CHECKING:
    from goodvibes_memory.clients.transcripts import Calls, Transcript


_SHELL = "run_shell_command"
_TRAILER = r"(?:\nExit Code: (\d{1,9}))?(\nSignal: .*)?(\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?\Z"


def _ran(event: Event, payload: Payload) -> Event | None:
    """The exit code is a line near the end of what the model gets, and is absent on success."""
    content = text(payload, "tool_response", "llmContent")
    content = content.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    trailer = re.search(_TRAILER, content[-2000:])
    if not trailer or not content.startswith("Output: "):  # cancelled, timed out or sent to the background
        return None
    output = content[len("Output: ") : len(content) - len(trailer[0])].removeprefix("(empty)")
    code, signal, children = trailer.groups()
    if code:
        return event.exited(int(code), output)
    is_unknown = signal or children or not trailer[0]
    return event.exited(None if is_unknown else 0, output)


def _prompted(event: Event, payload: Payload) -> Event:
    """What hooks said at the session's start may stand in front of the prompt."""
    if event.prompt.startswith("<hook_context>"):
        event.prompt = event.prompt.partition("</hook_context>")[2].lstrip()
    return event.ended(PROMPTED)


def _ended(event: Event, payload: Payload) -> Event:
    if error := get(payload, "tool_response", "error"):
        event.takes_reply = False  # it drops what a hook says about a tool that failed
        return event.ended(FAILED, None, text(error, "message"))
    return (edited_file if event.tool in ("replace", "write_file") else used_file)(event, payload)


class Gemini(Client):
    name = "gemini"
    events = {
        "SessionStart": START,
        "AfterTool run_shell_command": _ran,
        "AfterTool": _ended,
        "BeforeAgent": _prompted,
        "BeforeTool run_shell_command": BEFORE,
        "PreCompress manual": compacted,  # "auto" fires before every request, whether or not anything is dropped
    }
    project_variable = "GEMINI_PROJECT_DIR"

    signs = ".gemini GEMINI.md"
    home = ("GEMINI_CLI_HOME", "")
    hooks_file = project_hooks_file = mcp_file = ".gemini/settings.json"
    timeout = {"timeout": 10_000}  # milliseconds
    transcripts = (".gemini/tmp/*/chats/**/*.jsonl",)

    def begin(self, payload: Payload) -> Event:
        event = super().begin(payload)
        event.tool = event.tool or text(payload, "trigger")  # which its matchers treat as a tool
        return event

    def denial(self, payload: Payload, text: str) -> Payload:
        return {"decision": "deny", "reason": text}

    def claims(self, transcript: "Transcript", record: Payload) -> bool:
        if "projectHash" in record:
            folder = transcript.path.parent  # a subagent's is named after its parent, which alone the hook hears of
            is_subagent = record.get("kind") == "subagent"
            transcript.session = folder.name if is_subagent else text(record, "sessionId")
            transcript.folder = max(read_log(f"{folder}/{up}/.project_root") for up in ("..", "../..")).strip()
        return "projectHash" in record

    def calls(self, transcript: "Transcript") -> "Calls":
        """Messages with `toolCalls`. A notice of its size may stand before an output."""
        for message in transcript.records(_SHELL.encode()):
            for call in items(message, "toolCalls"):
                results = items(call, "result")
                if results and text(call, "name") == _SHELL and call.get("status") not in ("cancelled", "executing"):
                    content = text(results[0], "functionResponse", "response", "output")
                    response = {"llmContent": re.sub(r"(?ms)\A.*?^(?=Output: )", "", content)}
                    event = transcript.event(text(call, "id"), text(call, "args", "command"))
                    yield message.get("timestamp"), _ran(event, {"tool_response": response})


CLIENT = Gemini()
