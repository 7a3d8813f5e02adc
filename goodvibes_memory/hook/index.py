"""A cache of the entries that a file, a command or an error can bring up. Most events concern none, and this tells so
without reading a store.

After a stamp, each line has an entry's triggers and then the entry itself, all apart by tabs.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import TYPE_CHECKING, short_hash
from goodvibes_memory.store.location import MEMORY, clone_dir, home, other_worktrees, stores_above
from goodvibes_memory.store.state import DAY, LOCAL, STATE

if TYPE_CHECKING:
    from goodvibes_memory.hook.turn import Turn
    from goodvibes_memory.recall.sources import Found


def select(turn: Turn, field: str, is_wanted: Callable[[list[str], str], int]) -> list[Found]:
    """The entries that `is_wanted` picks by their triggers and their JSON. `field` is files, holds or errors."""
    name = f"{field}-{short_hash(turn.root)}.index"
    stamp = _stamp(turn.root, field)
    saved, _, text = turn.state.read(name).decode(errors="replace").partition("\n")
    if saved != stamp:
        from goodvibes_memory.hook.indexing import build

        text = build(turn.root, field)
        try:  # noqa: SIM105 (contextlib is slow to load)
            turn.state.write(f"{stamp}\n{text}".encode(), name)
        except StoreError:  # then it is built each time
            pass
    rows = (line.split("\t") for line in text.split("\n") if line)
    fits = {row[-1]: fit for row in rows if (fit := is_wanted(row[:-1], row[-1]))}
    chosen = sorted(fits, key=fits.__getitem__, reverse=True)
    if not chosen:
        return []
    from goodvibes_memory.hook.indexing import unpack

    return list(map(unpack, chosen))


def _stamp(root: str, field: str) -> str:
    """Changes whenever a file of a store that is read here does."""
    projects = [root, *stores_above(root)]
    facts: list[object] = [projects]
    if field == "errors":  # other worktrees' lessons count for a week
        projects += other_worktrees(root)
        facts.append(time.time() // DAY)
    folders = [os.path.join(project, place) for project in projects for place in (MEMORY, f"{STATE}/{LOCAL}")]
    for folder in [*folders, os.path.join(home(), MEMORY), os.path.join(clone_dir(root), "gv-memory", LOCAL)]:
        for parent, _, names in os.walk(folder):
            for path in filter(os.path.exists, (os.path.join(parent, name) for name in names)):
                status = os.stat(path)
                facts.append([path, status.st_size, status.st_mtime_ns, status.st_ino])
    return short_hash(repr(facts))
