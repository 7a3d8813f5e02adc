"""The files and commands that entries name. Most events concern none, and this tells so without reading a store."""

import json
import os

from goodvibes_memory.store.disk import stamp_of
from goodvibes_memory.store.location import MEMORY, home, stores_above
from goodvibes_memory.store.state import STATE, clone_state
from goodvibes_memory.store.unsettled import LOCAL
from goodvibes_memory.telling.turn import Turn


def named_by_entries(turn: Turn, field: str) -> list[list[str]]:
    """Each item in that field of any entry, after the id of the live entry that stands for it."""
    stamp = _stamp(turn.root)
    if not stamp:
        return []
    name = f"{field}.json"
    for kept in turn.state.rows(lambda kept: (kept["stamp"], list(kept["items"])), name):
        if kept[0] == stamp:
            return kept[1]
    from goodvibes_memory.recall.successors import searchable
    from goodvibes_memory.store.entries import strings
    from goodvibes_memory.store.store import Store

    pairs = searchable(Store(turn.root))
    items = [[live["id"], item.strip()] for entry, live in pairs for item in strings(entry, field)]
    turn.state.note(json.dumps({"stamp": stamp, "items": items}).encode(), name)
    return items


def _stamp(root: str) -> list[str]:
    """Changes whenever a file of a store that is read here does."""
    folders = [os.path.join(home(), MEMORY)]
    for project in (root, *stores_above(root)):
        folders += [
            os.path.join(project, MEMORY),
            os.path.join(project, STATE, LOCAL),
            clone_state(project).path(LOCAL),
        ]
    paths = [os.path.join(top, name) for folder in folders for top, _, names in os.walk(folder) for name in names]
    return sorted(f"{path} {stamp_of(path)}" for path in paths)
