"""A cache of the entries that a file, a command or an error can bring up.

Most events concern none, and it tells so without reading a store, or loading the code that does.
"""

import os
import time
from collections.abc import Callable
from io import BytesIO

from goodvibes_memory import __version__
from goodvibes_memory.errors import StoreError
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.store import TYPE_CHECKING, short_hash
from goodvibes_memory.store.location import MEMORY, clone_dir, home, other_worktrees, stores_above
from goodvibes_memory.store.state import DAY, LOCAL, STATE

if TYPE_CHECKING:
    from goodvibes_memory.recall.sources import Found


def select(turn: Turn, field: str, fit: Callable[[list[str], str], int]) -> "list[Found]":
    """The entries that fit, the best first. `fit` gets an entry's files, holds or errors, and its JSON."""
    fits = {}
    rows = BytesIO(_read(turn, field))
    rows.readline()  # the stamp
    for row in rows:  # one at a time, which spares two copies of a large index
        text, *triggers = row.decode(errors="replace").rstrip("\n").split("\t")
        if closeness := fit(triggers, text):
            fits[text] = closeness
    if not fits:
        return []
    from goodvibes_memory.recall.sources import unpacked

    return list(map(unpacked, sorted(fits, key=fits.__getitem__, reverse=True)))


def _read(turn: Turn, field: str) -> bytes:
    name, stamp = f"{field}-{short_hash(turn.root)}.index", _stamp(turn.root, field)
    data = turn.state.read(name)
    if not data.startswith(stamp.encode()):
        from goodvibes_memory.recall.sources import packed

        data = "\n".join([stamp, *packed(turn.root, field)]).encode()
        try:  # noqa: SIM105 (contextlib is slow to load)
            turn.state.write(data, name)
        except StoreError:  # then it is built each time
            pass
    return data


def _stamp(root: str, field: str) -> str:
    """Changes whenever a file of a store that is read here does, and daily, as other worktrees' lessons expire."""
    projects = [root, *stores_above(root), home()]
    if field == "errors":
        projects += other_worktrees(root)
    facts: list[object] = [__version__, projects, time.time() // DAY]
    folders = [f"{project}/{place}" for project in projects for place in (MEMORY, f"{STATE}/{LOCAL}")]
    for folder in [*folders, f"{clone_dir(root)}/gv-memory/{LOCAL}"]:
        for parent, _, names in os.walk(folder):
            for status in map(os.stat, filter(os.path.exists, [f"{parent}/{name}" for name in names])):
                facts.append([status.st_size, status.st_mtime_ns, status.st_ino])
    return short_hash(repr(facts))
