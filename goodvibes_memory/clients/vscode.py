"""VS Code's agent, built from its documents and never run. It loads Copilot's and Claude Code's hook files."""

import re

from goodvibes_memory.clients.payload import Payload, get, text
from goodvibes_memory.clients.record import Client, patched
from goodvibes_memory.event import COMPACTED, EDITED, PROMPTED, READ, START, Event


def _ran(event: Event, payload: Payload) -> Event:
    """No field has the exit code. The result may end with it."""
    output = text(payload, "tool_response").rstrip()
    before, _, last = output.rpartition("\n")
    code = re.fullmatch(r"Command exited with code (\d{1,9})", last)
    return event.exited(int(code[1]), before) if code else event.exited(None, output)


def _edited_several(event: Event, payload: Payload) -> Event:
    edits = get(payload, "tool_input", "replacements") or get(payload, "tool_input", "files") or []
    return event.edited([edit if isinstance(edit, str) else text(edit, "filePath") for edit in edits])


class VSCode(Client):
    events = {
        "SessionStart": START,
        "SubagentStart": START,
        "UserPromptSubmit": PROMPTED,
        "PreCompact": COMPACTED,
        "PostToolUse run_in_terminal": _ran,
        "PostToolUse read_file": READ,
        "PostToolUse create_file|replace_string_in_file|insert_edit_into_file": EDITED,
        "PostToolUse multi_replace_string_in_file|editFiles": _edited_several,
        "PostToolUse apply_patch": patched,
    }


CLIENT = VSCode()
