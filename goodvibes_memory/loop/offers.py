"""Entries on offer. Each becomes real only if somebody resolves its id."""

from __future__ import annotations

import json

from goodvibes_memory.store.dates import today
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, derived_id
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


def offer(state: State, entry: Entry) -> str:
    """Keep an entry in local state, and return the id that it will have."""
    entry_id = derived_id(FAILURE, entry)
    state.append(f"{entry_id}\t{json.dumps(entry)}".encode(), _LOG, limit=_MAX_BYTES)
    return entry_id


def offered(state: State, prefix: str) -> dict[str, Entry]:
    found = {}
    for line in state.read(_LOG).decode("ascii", "replace").split("\n"):
        entry_id, _, text = line.partition("\t")
        if entry_id.startswith(prefix) and text.endswith("}"):  # a kill or a full disk can tear a line
            found[entry_id] = json.loads(text)
    return found
