"""GitHub Copilot CLI. Its own hooks get camelCase payloads; those that it borrows from Claude Code, snake_case."""

import re
import time

from goodvibes_memory.clients.base import (
    Client,
    Payload,
    attempt,
    compacted,
    detached,
    edited_file,
    either,
    get,
    read_log,
    text,
    used_file,
)
from goodvibes_memory.event import BEFORE, FAILED, POSIX, POWERSHELL, PROMPTED, START, Event
from goodvibes_memory.store import TYPE_CHECKING

if TYPE_CHECKING:
    from goodvibes_memory.clients.transcripts import Calls, Transcript


_SHELLS = {"bash": POSIX, "powershell": POWERSHELL}
_CLAUDE_NAMES = {"Bash": "bash", "Read": "view", "Edit": "edit", "Write": "create"}
# Its payloads do not name their event, but the first of these keys that one has gives it away.
_EVENT_KEYS = {
    "error": "postToolUseFailure",
    "toolResult": "postToolUse",
    "tool_result": "postToolUse",
    "source": "sessionStart",
    "agentName": "subagentStart",
    "trigger": "preCompact",
    "prompt": "userPromptSubmitted",
    "toolName": "preToolUse",
    "tool_name": "preToolUse",
}


def _ran(event: Event, payload: Payload) -> Event | None:
    """The last line of a result says how the command ended, or under which id it goes on."""
    result = text(payload, "toolResult", "textResultForLlm") or text(payload, "tool_result", "text_result_for_llm")
    output, _, last = result.rpartition("<")
    job = "".join(re.findall(r"shellId: ([^\s>]+)", last))
    code = re.search(r"with exit code (\d{1,9})>", last)
    if event.tool.startswith("read_"):  # a poll
        event.job, event.attempt = job, ""
    if not code:
        return detached(event, job) if event.attempt else None
    # Long output is saved to a file. A command could print such a notice itself, so the name must be Copilot's.
    if output.startswith("Output too large"):
        output = read_log("".join(re.findall("Saved to: (.*copilot-tool-output.*)", output)))
        event.is_cut = not output
    return event.exited(int(code[1]), output)


def _failed(event: Event, payload: Payload) -> Event | None:
    never_ran = event.tool.endswith(("bash", "powershell"))  # a command that ran counts as the tool's success
    return None if never_ran else event.ended(FAILED, None, text(payload, "error"))


def _instant(timestamp: object) -> str:
    """There is no call id, but both deliveries of an event carry one instant: as a number, or as ISO text."""
    if isinstance(timestamp, int):
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(timestamp // 1000)) + f".{timestamp % 1000:03}Z"
    return timestamp if isinstance(timestamp, str) else ""


class Copilot(Client):
    name = "copilot"
    events = {
        "sessionStart": START,
        "subagentStart": START,
        "preCompact": compacted,
        "postToolUse bash|powershell|read_bash|read_powershell": _ran,
        "postToolUse edit|create|apply_patch": edited_file,
        "postToolUse": used_file,
        "postToolUseFailure": _failed,
        "userPromptSubmitted": PROMPTED,
        "preToolUse bash|powershell": BEFORE,
    }
    project_variable = "COPILOT_PROJECT_DIR"
    shells = _SHELLS  # a borrowed hook hears of either as Bash, which is not among them

    signs = ".github/hooks .github/copilot .github/copilot-instructions.md"
    home = ("COPILOT_HOME", ".copilot")
    hooks_file = "hooks/goodvibes-memory.json"
    project_hooks_file = ".github/hooks/goodvibes-memory.json"
    timeout = {"timeoutSec": 10}
    is_flat = True
    mcp_file = ".mcp.json"
    transcripts = ("session-state/*/events.jsonl",)

    def event_name(self, payload: Payload) -> str:
        return next((name for key, name in _EVENT_KEYS.items() if key in payload), "")

    def begin(self, payload: Payload) -> Event:
        tool = either(payload, "toolName", "tool_name")
        session = either(payload, "parentAgentId", "parent_agent_id", "sessionId", "session_id")
        return Event(
            session=f"{session}/{either(payload, 'agentId', 'agent_id')}",
            cwd=text(payload, "cwd"),
            tool=_CLAUDE_NAMES.get(tool, tool),
            attempt=attempt(get(payload, "toolArgs") or get(payload, "tool_input")),
            call=text(payload, "source") or _instant(payload.get("timestamp")),
        )

    def reply(self, payload: Payload, text: str) -> Payload:
        # VS Code's start and prompt can look just like Copilot's, and each ignores the other's key.
        reply: Payload = {"additionalContext": text}
        if (name := payload.get("hook_event_name")) in ("SessionStart", "SubagentStart", "UserPromptSubmit"):
            reply["hookSpecificOutput"] = {"hookEventName": name, **reply}
        return reply

    def denial(self, payload: Payload, text: str) -> Payload:
        return {"permissionDecision": "deny", "permissionDecisionReason": text}

    def claims(self, transcript: "Transcript", record: Payload) -> bool:
        if record.get("type") == "session.start":
            transcript.session = text(record, "data", "sessionId")
            transcript.folder = text(record, "data", "context", "cwd")
        return record.get("type") in ("session.start", "tool.execution_start")

    def calls(self, transcript: "Transcript") -> "Calls":
        """`tool.execution_start` and `tool.execution_complete`, joined by the call's id."""
        waiting: dict[str, Event] = {}  # by call id
        for line in transcript.records(b'"tool.execution_start"', result=b'"tool.execution_complete"', waiting=waiting):
            data = line.get("data")
            call, content = text(data, "toolCallId"), text(data, "result", "content")
            if text(data, "toolName") in _SHELLS:
                waiting[call] = transcript.event(call, text(data, "arguments", "command"))
            elif call in waiting:
                content = content.replace("Saved to:", "")  # we open no file that a transcript names
                yield line.get("timestamp"), _ran(waiting.pop(call), {"toolResult": {"textResultForLlm": content}})


CLIENT = Copilot()
