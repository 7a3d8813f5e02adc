"""Pick values out of a payload whose shape is another program's to change."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TARGETS = ("command", "file_path", "filePath", "path", "url", "patchText")


def get(payload: Any, *keys: str) -> Any:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text(payload: Any, *keys: str) -> str:
    value = get(payload, *keys)
    return value if isinstance(value, str) else ""


def attempt(arguments: Any) -> str:
    """What a tool was asked to do: its command or file, or else all its arguments."""
    named = next((text(arguments, key) for key in _TARGETS if text(arguments, key)), "")
    if named or not arguments:
        return named
    return arguments if isinstance(arguments, str) else json.dumps(arguments, sort_keys=True, ensure_ascii=False)


def split_exit_code(error: str) -> tuple[int | None, str]:
    """Take a leading `Exit code N` line off a shell's output."""
    first, _, rest = error.partition("\n")
    code = first.removeprefix("Exit code ")
    return (int(code), rest) if code != first and code.isdecimal() and len(code) < 12 else (None, error)
