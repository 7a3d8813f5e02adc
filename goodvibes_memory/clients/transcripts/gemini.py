"""Gemini CLI: messages with `toolCalls`, one a line, or in older versions all in one document."""

import os
import re
from typing import Any

from goodvibes_memory.clients import gemini
from goodvibes_memory.clients.payload import text
from goodvibes_memory.clients.transcripts.transcript import Calls, Transcript, items

_SHELL = "run_shell_command"
# Before the output may stand a notice of its size or, in older versions, the command. Those list empty fields too.
_FRAME = re.compile(r"(?ms)\A.*?^(?=Output: )|\n(?:Error|Exit Code|Signal|Background PIDs): \(none\)")


def claims(transcript: Transcript, record: Any) -> bool:
    if record.keys().isdisjoint(("projectHash", "messages", "toolCalls")):
        return False
    is_subagent = record.get("kind") == "subagent"  # the hook hears only of its parent, whose id names its folder
    transcript.session = transcript.path.parent.name if is_subagent else text(record, "sessionId")
    transcript.folder_hash = text(record, "projectHash")
    for parent in transcript.path.parents[1:3]:
        if os.path.isfile(marker := parent / ".project_root"):
            transcript.folder = os.fsdecode(marker.read_bytes()).strip()
    return True


def calls(transcript: Transcript) -> Calls:
    for record in transcript.records(f'"{_SHELL}"'.encode()):
        for message in items(record, "messages") or [record]:
            for call in items(message, "toolCalls"):
                results = items(call, "result")
                if text(call, "name") != _SHELL or not results or call.get("status") in ("cancelled", "executing"):
                    continue
                content = _FRAME.sub("", text(results[0], "functionResponse", "response", "output"))
                event = transcript.event(text(call, "id"), text(call, "args", "command"))
                response = {"llmContent": content, "returnDisplay": call.get("resultDisplay")}
                yield call.get("timestamp") or message.get("timestamp"), gemini.ran(event, {"tool_response": response})
