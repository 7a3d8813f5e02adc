"""Entries on offer. Each becomes real only if somebody resolves its id."""

import json
from collections.abc import Collection

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.entries import ID_LENGTH, PLACEHOLDER, Entry, derived_id
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.state import State

_LOG = "offers.log"
_MAX_BYTES = 2**20
_MAX_TRIED = 10


def entry_for(tool: str, headline: str, fingerprint: str, commands: list[str], reason: str) -> Entry:
    entry: Entry = {
        "date": today(),
        "approach": f"{tool} failed: {headline}",
        "reason": reason,
        "suggestion": PLACEHOLDER,
        "tool": tool,
    }
    if tried := list(dict.fromkeys(filter(None, commands))):
        entry["tried"] = tried[:_MAX_TRIED]
    entry["fingerprint"] = fingerprint
    return entry


def id_of(entry: Entry) -> str:
    return str(entry.get("id") or derived_id(FAILURE, entry))


def offer(state: State, entry: Entry, taken: Collection[str] = ()) -> str:
    """Keep an entry in local state, and return the id that it will have: none of another store or package."""
    if "files" in entry:
        entry["id"] = short_hash(id_of(entry), *entry["files"], length=ID_LENGTH)
    while id_of(entry) in taken:
        entry["id"] = short_hash(id_of(entry), length=ID_LENGTH)
    if not state.append(json.dumps(entry).encode(), _LOG, limit=_MAX_BYTES):
        raise StoreError(f"Cannot write to {state.path()}, so `resolve` would not know the id. Check its permissions.")
    return id_of(entry)


def offered(state: State, prefix: str) -> dict[str, Entry]:
    entries = {id_of(entry): entry for entry in state.rows(dict, _LOG)}
    return {entry_id: entry for entry_id, entry in entries.items() if entry_id.startswith(prefix)}
