"""Pick values out of a payload whose shape is another program's to change."""

import json
import os
import re

from goodvibes_memory.store.typing_names import Any

Payload = dict[str, Any]

_TARGETS = ("command", "file_path", "filePath", "notebook_path", "path", "url", "patchText", "input")
_LOG_TAIL = 4 * 2**20


def get(payload: Any, *keys: str) -> Any:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text(payload: Any, *keys: str) -> str:
    value = get(payload, *keys)
    return value if isinstance(value, str) else ""


def items(payload: Any, *keys: str) -> list[Any]:
    value = get(payload, *keys)
    return value if isinstance(value, list) else []


def either(payload: Any, *spellings: str) -> str:
    """The text under the first of these keys that has any."""
    return next(filter(None, (text(payload, key) for key in spellings)), "")


def attempt(arguments: Any) -> str:
    """What a tool was asked to do: its command or file, or else all its arguments."""
    named = either(arguments, *_TARGETS)
    if named or not arguments:
        return named
    return arguments if isinstance(arguments, str) else json.dumps(arguments, sort_keys=True, ensure_ascii=False)


def split_exit_code(error: str) -> tuple[int | None, str]:
    """Take a leading `Exit code N` line off a shell's output."""
    line = re.match(r"Exit code (\d{1,11})(\n|\Z)", error)
    return (int(line[1]), error[line.end() :]) if line else (None, error)


def read_log(path: str) -> str | None:
    """The last few megabytes of a log that a payload names; None if it cannot be read."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _LOG_TAIL))
            return file.read().decode("utf-8", "replace")
    except OSError:
        return None
