"""VS Code's agent, built from its documents and never run. It loads Copilot's and Claude Code's hook files."""

import re

from goodvibes_memory.clients.base import Client, Payload, compacted, edited_file, text, used_file
from goodvibes_memory.event import PROMPTED, START, Event


def _ran(event: Event, payload: Payload) -> Event:
    """No field has the exit code. The result may end with it."""
    output = text(payload, "tool_response").rstrip()
    before, _, last = output.rpartition("\n")
    code = re.fullmatch(r"Command exited with code (\d{1,9})", last)
    return event.exited(int(code[1]), before) if code else event.exited(None, output)


class VSCode(Client):
    events = {
        "SessionStart": START,
        "SubagentStart": START,
        "UserPromptSubmit": PROMPTED,
        "PreCompact": compacted,
        "PostToolUse run_in_terminal": _ran,
        "PostToolUse create_file|replace_string_in_file|insert_edit_into_file|apply_patch": edited_file,
        "PostToolUse": used_file,
    }
    can_hold = False


CLIENT = VSCode()
