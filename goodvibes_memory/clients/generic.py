"""The neutral event as a payload, for any other framework. docs/clients.md describes it."""

from goodvibes_memory.clients.payload import Payload, either, text
from goodvibes_memory.clients.record import ANY, Client, edited, prompted, started, viewed
from goodvibes_memory.event import CMD, FAILED, POSIX, POWERSHELL, SHELL, START, Event


def _ran(event: Event, payload: Payload) -> Event:
    event.shell = text(payload, "shell") or POSIX
    if event.shell not in (POSIX, POWERSHELL, CMD):
        raise ValueError(f'"shell" is {event.shell!r}; use {POSIX}, {POWERSHELL} or {CMD}')
    return event.exited(payload.get("exit_code"), text(payload, "output"))


class Generic(Client):
    events = (
        ("start", ANY, started),
        ("prompt", ANY, prompted),
        ("shell", ANY, _ran),
        ("tool_failure", ANY, lambda event, payload: event.ended(FAILED, None, text(payload, "output"))),
        ("read", ANY, viewed),
        ("edit", ANY, edited),
    )

    def event_name(self, payload: Payload) -> str:
        names = [row[0] for row in self.events]
        if payload.get("event") not in names:
            raise ValueError(f'"event" is {payload.get("event")!r}; use one of {", ".join(names)}')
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

    def reply(self, payload: Payload, text: str) -> Payload:
        return {"context": text}


CLIENT = Generic()
