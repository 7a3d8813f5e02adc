"""Whoever looks for a superseded entry, by its words or its files, is led to the one that replaced it."""

from collections.abc import Sequence

from goodvibes_memory.recall.sources import gather, newest_first
from goodvibes_memory.store.entries import Entry, is_live
from goodvibes_memory.store.store import Store

Pair = tuple[Entry, Entry]


def searchable(store: Store, also: Sequence[str] = ()) -> list[Pair]:
    """Each entry, newest first, with the live one that it stands for: itself, or its last successor."""
    entries = gather(store, also=also, superseded=True)
    by_id = {entry["id"]: entry for entry in reversed(entries)}
    return [(entry, live) for entry in newest_first(entries) if (live := _last_successor(entry, by_id))]


def _last_successor(entry: Entry | None, by_id: dict[str, Entry]) -> Entry | None:
    for _ in range(100):  # a merge can make a circle
        if not entry or is_live(entry):
            return entry
        entry = by_id.get(str(entry.get("superseded_by")))
    return None
