"""Claude Code."""

import os
import re

from goodvibes_memory.clients.base import (
    Client,
    Payload,
    detached,
    edited_file,
    failed_with,
    get,
    items,
    read_log,
    text,
    used_file,
)
from goodvibes_memory.event import BEFORE, POSIX, POWERSHELL, PROMPTED, SHELL, START, Event
from goodvibes_memory.store import TYPE_CHECKING

if TYPE_CHECKING:
    from goodvibes_memory.clients.transcripts import Calls, Transcript


_SHELLS = {"Bash": POSIX, "PowerShell": POWERSHELL}  # on Windows, its Bash tool is Git Bash
_KEPT = 30_000  # characters of output. It drops the rest, and no marker says so


def _ran(event: Event, payload: Payload) -> Event | None:
    response = get(payload, "tool_response")
    if get(response, "interrupted"):
        return None
    if job := text(response, "backgroundTaskId"):
        return detached(event, job)
    event.is_cut = len(text(response, "stdout")) >= _KEPT
    # Exit 1 of grep, diff and test arrives as a success, with its meaning.
    is_answer = get(response, "exitMeaning") or get(response, "returnCodeInterpretation")
    return event.exited(1 if is_answer else 0, f"{text(response, 'stdout')}\n{text(response, 'stderr')}")


def _failed(event: Event, payload: Payload) -> Event | None:
    error = text(payload, "error")
    if not error or payload.get("is_interrupt"):
        return None
    if event.tool in _SHELLS:
        event.tool = SHELL
    event.is_cut = bool(re.search(r"\[[2-9]\d{4} characters truncated", error))  # beside 10,000 kept
    return failed_with(event, error)


def _prompted(event: Event, payload: Payload) -> Event | None:
    """A background command's end arrives as a prompt too, which names the file that has its output."""
    if not event.prompt.startswith("<task-notification>"):
        return event.ended(PROMPTED)
    notice = event.prompt.partition("</task-notification>")[0]
    fields = dict(re.findall(r"<(task-id|output-file|summary)>([^<]*)<", notice))
    code = re.search(r"exit code (\d{1,9})\)?$", fields.get("summary", ""))
    event.job, path = fields.get("task-id", ""), fields.get("output-file", "")
    if not code or not path.endswith(f"{event.job}.output"):  # it was stopped, or it was a subagent
        return None
    output = read_log(path)
    event.call, event.is_cut = f"end of {event.job}", not os.path.exists(path)
    return event.exited(int(code[1]), output.rstrip().removesuffix(f"[exited with code {code[1]}]"))


def _past_result(event: Event, result: Payload, response: object) -> Event | None:
    shown = text(result, "content") or "\n".join(text(part, "text") for part in items(result, "content"))
    if not result.get("is_error"):
        return _ran(event, {"tool_response": {"stdout": shown} if get(response, "stdout") is None else response})
    has_ended = shown.startswith("Exit code ") and "[Request interrupted by user" not in shown[:200]
    return _failed(event, {"error": shown}) if has_ended else None


class Claude(Client):
    name = "claude"
    events = {
        "SessionStart": START,
        "SubagentStart": START,
        "PostToolUse Bash|PowerShell": _ran,
        "PostToolUse Edit|MultiEdit|NotebookEdit|Write": edited_file,
        "PostToolUse": used_file,
        "PostToolUseFailure": _failed,
        "UserPromptSubmit": _prompted,
        "PreToolUse Bash|PowerShell": BEFORE,
    }
    project_variable = "CLAUDE_PROJECT_DIR"
    shell = POSIX
    shells = _SHELLS

    signs = ".claude CLAUDE.md"
    home = ("CLAUDE_CONFIG_DIR", ".claude")
    hooks_file = "settings.json"
    project_hooks_file = ".claude/settings.json"
    skills_folder = ".claude/skills"
    mcp_file = ".mcp.json"
    transcripts = ("projects/**/*.jsonl",)

    def claims(self, transcript: "Transcript", record: Payload) -> bool:
        if "message" in record:
            transcript.folder = text(record, "cwd")
        return "message" in record

    def calls(self, transcript: "Transcript") -> "Calls":
        """A `tool_use` block, and on a later line the `tool_result` with its id."""
        waiting: dict[str, Event] = {}  # by call id
        for line in transcript.records(b'"command"', result=b'"tool_use_id"', waiting=waiting):
            for block in items(line, "message", "content"):
                if event := waiting.pop(text(block, "tool_use_id"), None):
                    yield line.get("timestamp"), _past_result(event, block, line.get("toolUseResult"))
                elif text(block, "name") in _SHELLS and not get(block, "input", "run_in_background"):
                    event = transcript.event(text(block, "id"), text(block, "input", "command"))
                    event.session = f"{text(line, 'sessionId') or transcript.session}/{text(line, 'agentId')}"
                    waiting[event.call] = event


CLIENT = Claude()
