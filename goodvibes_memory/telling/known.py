"""When an agent meets an error that the memory knows, give it the lesson: once in a context."""

from goodvibes_memory.event import FAILED
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.telling.turn import Turn


def tell(turn: Turn, entries: list[Entry]) -> None:
    """Also if the digest had it. That has evidently not been enough."""
    turn.tell(FAILED, "this error has been seen before.", entries)
