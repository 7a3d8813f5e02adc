"""The neutral event as a payload, for any other framework. docs/clients.md describes it."""

from goodvibes_memory.clients.base import Client, Payload, edited_file, either, text, used_file
from goodvibes_memory.event import BEFORE, FAILED, POSIX, PROMPTED, SHELL, START, Event


class Generic(Client):
    events = {
        "start": START,
        "prompt": PROMPTED,
        "before": BEFORE,
        "shell": lambda event, payload: event.exited(payload.get("exit_code"), text(payload, "output")),
        "tool_failure": lambda event, payload: event.ended(FAILED, None, text(payload, "output")),
        "read": used_file,
        "edit": edited_file,
    }
    context_key = "context"

    def read(self, payload: Payload) -> Event | None:
        event = super().read(payload)
        if not event:
            raise ValueError(f'"event" is {payload.get("event")!r}; use one of {", ".join(self.events)}')
        event.shell = text(payload, "shell") or POSIX
        event.can_hold = payload.get("can_hold") is not False
        return event

    def event_name(self, payload: Payload) -> str:
        return text(payload, "event")

    def begin(self, payload: Payload) -> Event:
        tool, attempt = text(payload, "tool") or SHELL, either(payload, "command", "target")
        return Event(text(payload, "session"), text(payload, "cwd"), tool, attempt, text(payload, "id"))


CLIENT = Generic()
