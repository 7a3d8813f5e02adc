"""Whoever looks for a superseded entry, by its words or its files, is led to the one that replaced it."""

from collections.abc import Sequence

from goodvibes_memory.recall.sources import gather, newest_first, origin
from goodvibes_memory.store.entries import Entry, is_live
from goodvibes_memory.store.store import Store


def searchable(store: Store, also: Sequence[str] = ()) -> list[tuple[Entry, Entry]]:
    """Each entry, newest first, with the live one that it stands for: itself, or its last successor."""
    entries = gather(store, also=also, superseded=True)
    by_id = {entry["id"]: entry for entry in reversed(entries)}
    # A preference hides those of its key in the stores further away.
    nearest = {entry["key"]: origin(entry) for entry in reversed(entries) if _is_live_preference(entry)}
    pairs = []
    for entry in newest_first(entries):
        live = _last_successor(entry, by_id)
        if live and (not _is_live_preference(live) or origin(live) in (nearest[live["key"]], *also)):
            pairs.append((entry, live))
    return pairs


def _is_live_preference(entry: Entry) -> bool:
    return entry["kind"] == "preference" and is_live(entry)


def _last_successor(entry: Entry, by_id: dict[str, Entry]) -> Entry | None:
    for _ in range(100):  # a merge can make a circle
        if is_live(entry):
            return entry
        successor = by_id.get(str(entry.get("superseded_by")))
        if successor is None:
            break
        entry = successor
    return None
