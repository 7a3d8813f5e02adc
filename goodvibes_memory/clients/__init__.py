"""One module a client: its payload to an `Event`, our text to its reply, and the files that wire it in."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    from goodvibes_memory.event import Event
    from goodvibes_memory.wiring.plan import Wiring

    Payload = dict[str, Any]

    class Client(Protocol):
        def read(self, payload: Payload) -> Event | None: ...
        def reply(self, payload: Payload, text: str) -> Payload: ...
        def wiring(self) -> Wiring: ...


NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")
# Other clients run Claude Code's hooks and plugins too, but speak their own way. Each has a key that gives it away.
_GUESTS = {"cursor_version": "cursor", "turn_id": "codex", "timestamp": "copilot"}


def load(name: str) -> Client:
    if name not in (*NAMES, "generic"):
        raise ValueError(f"unknown client {name!r}; use one of {', '.join(NAMES)} or generic")
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]


def sender(name: str, payload: Payload) -> Client:
    if name == "claude" and "prompt_id" not in payload:
        name = next((guest for key, guest in _GUESTS.items() if key in payload), name)
    return load(name)
