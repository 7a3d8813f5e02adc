"""The neutral event as a payload, for any other framework. docs/clients.md describes it."""

from __future__ import annotations

from goodvibes_memory.clients.payload import text
from goodvibes_memory.event import EDITED, FAILED, SHELL, START, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.clients import Payload


def read(payload: Payload) -> Event | None:
    what, output = payload.get("event"), text(payload, "output")
    event = Event(
        START,
        session=text(payload, "session"),
        cwd=text(payload, "cwd"),
        tool=text(payload, "tool") or SHELL,
        attempt=text(payload, "command") or text(payload, "target"),
        call=text(payload, "id"),
    )
    if what == "start":
        return event
    if what == "shell":
        return event.exited(payload.get("exit_code"), output)
    if what in ("tool_failure", "edit"):
        return event.ended(EDITED if what == "edit" else FAILED, None, output)
    raise ValueError(f'"event" is {what!r}; use start, shell, tool_failure or edit')


def reply(payload: Payload, text: str) -> Payload:
    return {"context": text}
