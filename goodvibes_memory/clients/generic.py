"""The neutral event as a payload, for any other framework. docs/clients.md describes it."""

from goodvibes_memory.clients.payload import Payload, either, text
from goodvibes_memory.clients.record import Client
from goodvibes_memory.event import (
    CMD,
    EDITED,
    FAILED,
    POSIX,
    POWERSHELL,
    PROMPTED,
    READ,
    SHELL,
    START,
    Event,
)


def _ran(event: Event, payload: Payload) -> Event:
    event.shell = text(payload, "shell") or POSIX
    if event.shell not in (POSIX, POWERSHELL, CMD):
        raise ValueError(f'"shell" is {event.shell!r}; use {POSIX}, {POWERSHELL} or {CMD}')
    return event.exited(payload.get("exit_code"), text(payload, "output"))


class Generic(Client):
    events = {
        "start": START,
        "prompt": PROMPTED,
        "shell": _ran,
        "tool_failure": lambda event, payload: event.ended(FAILED, None, text(payload, "output")),
        "read": READ,
        "edit": EDITED,
    }
    context_key = "context"

    def event_name(self, payload: Payload) -> str:
        if text(payload, "event") not in self.events:
            raise ValueError(f'"event" is {payload.get("event")!r}; use one of {", ".join(self.events)}')
        return text(payload, "event")

    def begin(self, payload: Payload) -> Event:
        return Event(
            START,
            session=text(payload, "session"),
            cwd=text(payload, "cwd"),
            tool=text(payload, "tool") or SHELL,
            attempt=either(payload, "command", "target"),
            call=text(payload, "id"),
        )


CLIENT = Generic()
