"""Claude Code."""

import re

from goodvibes_memory.clients.payload import Payload, get, read_log, split_exit_code, text
from goodvibes_memory.clients.record import ANY, Client, detached, edited, started, viewed
from goodvibes_memory.event import FAILED, POSIX, POWERSHELL, Event

_KEPT = 30_000  # characters of output. It drops the rest, and no marker says so


def ran(event: Event, payload: Payload) -> Event | None:
    response = get(payload, "tool_response")
    event.shell = POWERSHELL if event.tool == "PowerShell" else POSIX
    if get(response, "interrupted"):
        return None
    if job := text(response, "backgroundTaskId"):
        return detached(event, job)
    event.is_cut = len(text(response, "stdout")) >= _KEPT
    # Exit 1 of grep, diff and test arrives as a success, with its meaning.
    is_answer = get(response, "exitMeaning") or get(response, "returnCodeInterpretation")
    return event.exited(1 if is_answer else 0, f"{text(response, 'stdout')}\n{text(response, 'stderr')}")


def _ran_in_full(event: Event, payload: Payload) -> Event | None:
    """The long output of a pass is saved to a file. A failure that a pipe hid may stand at its end."""
    ended = ran(event, payload)
    if event.is_cut and (saved := read_log(text(payload, "tool_response", "persistedOutputPath"))):
        event.output, event.is_cut = saved, False
    return ended


def failed(event: Event, payload: Payload) -> Event | None:
    error = text(payload, "error")
    if not error or payload.get("is_interrupt"):
        return None
    if event.tool == "PowerShell":
        event.tool, event.shell = "Bash", POWERSHELL
    # Of what it kept, it leaves out the middle too, and says how much.
    middle = re.search(r"\[(\d{1,9}) characters truncated\]", error) if "characters truncated]" in error else None
    event.is_cut = middle is not None and len(error) + int(middle[1]) >= _KEPT
    return event.ended(FAILED, *split_exit_code(error))


def _job_ended(event: Event, payload: Payload) -> Event | None:
    """A background command's end arrives as a prompt, which names the file that has its output."""
    prompt = text(payload, "prompt")
    if not prompt.startswith("<task-notification>"):
        return None
    fields = dict(re.findall(r"<(task-id|output-file|summary)>([^<]*)<", prompt.partition("</task-notification>")[0]))
    code = re.search(r"exit code (\d{1,9})\)?$", fields.get("summary", ""))
    event.job, path = fields.get("task-id", ""), fields.get("output-file", "")
    if not code or not path.endswith(f"{event.job}.output"):  # it was stopped, or it was a subagent
        return None
    output = read_log(path)
    event.call, event.is_cut = f"end of {event.job}", output is None
    return event.exited(int(code[1]), (output or "").rstrip().removesuffix(f"[exited with code {code[1]}]"))


class Claude(Client):
    name = "claude"
    title = "Claude Code"
    events = (
        ("SessionStart", ANY, started),
        ("SubagentStart", ANY, started),
        ("PostToolUse", "Bash|PowerShell", _ran_in_full),
        ("PostToolUse", "Read", viewed),
        ("PostToolUse", "Edit|MultiEdit|NotebookEdit|Write", edited),
        ("PostToolUseFailure", ANY, failed),
        ("UserPromptSubmit", ANY, _job_ended),
    )
    shell = POSIX  # on Windows too, where its Bash tool is Git Bash
    project_variable = "CLAUDE_PROJECT_DIR"

    signs = (".claude", "CLAUDE.md")
    programs = ("claude",)
    trust = "start a new session, and accept the folder's trust dialog if it asks"
    skills_folder = ".claude/skills"
    hooks_file = ".claude/settings.json"
    hooks_start_in = "anywhere"
    mcp_file = ".mcp.json"
    rules_file = hooks_file

    def rules(self, commands: list[str]) -> Payload:
        rules = [f"{tool}({command}:*)" for tool in ("Bash", "PowerShell") for command in commands]
        return {"permissions": {"allow": rules}}

    def sample(self, cwd: str, command: str, output: str) -> Payload:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{output}"}
        return {"hook_event_name": "PostToolUseFailure", "cwd": cwd, **call}


CLIENT = Claude()
