"""When an agent reads or edits a file, give it the entries that name that file and that it has not had yet.

Most files have none. So local state keeps the paths that entries name, and the store is read only for a likely hit.
"""

import json
import os

from goodvibes_memory.event import READ
from goodvibes_memory.store.location import MEMORY, stores_above
from goodvibes_memory.telling.journal import Record
from goodvibes_memory.telling.turn import Turn

_BUDGET = 1000  # characters for one event
_MAX_A_SESSION = 30  # entries, besides those in its digest
_INDEX = "files.json"


def tell(turn: Turn) -> None:
    roots = [root for root in (turn.root, *stores_above(turn.root)) if os.path.isdir(os.path.join(root, MEMORY))]
    if not roots or len(turn.context.had(READ)) >= _MAX_A_SESSION:
        return
    paths = [os.path.realpath(os.path.join(turn.event.cwd, file)) for file in turn.event.files]
    had = turn.context.had()
    for entry_id, named in _index(turn, roots):
        if entry_id not in had and any(_could_fit(named, path) for path in paths):
            _tell_closest(turn, paths, had)
            return


def _could_fit(named: str, path: str) -> bool:
    """Whether a path has all the plain parts of a file, folder or glob."""
    path = path.replace("\\", "/")
    parts = named.replace("\\", "/").replace("?", "*").replace("[", "*").split("*")
    return parts[0].removeprefix("./").rstrip("/.") in path and parts[-1].rpartition("]")[2].strip("/.") in path


def _tell_closest(turn: Turn, paths: list[str], had: set[str]) -> None:
    from goodvibes_memory.quoting import NAME
    from goodvibes_memory.recall.sources import closeness, newest_first
    from goodvibes_memory.telling import lines

    relative = [os.path.relpath(path, turn.root).replace(os.sep, "/") for path in paths]
    entries = [entry for entry in newest_first(_entries_with_files(turn.root)) if entry["id"] not in had]
    scores = {id(entry): max(closeness(entry, path) for path in relative) for entry in entries}
    closest = sorted((entry for entry in entries if scores[id(entry)]), key=lambda entry: -scores[id(entry)])
    chosen = lines.within(_BUDGET, closest, lambda shown: "")
    if chosen := turn.journal.first_to_tell(READ, chosen):
        turn.say(f"{NAME}: these entries name that file.\n{lines.selection(chosen, '').text}", chosen)


def _entries_with_files(root: str) -> list[Record]:
    from goodvibes_memory.recall.sources import GLOBAL, gather, origin
    from goodvibes_memory.store.store import Store

    return [entry for entry in gather(Store(root)) if "files" in entry and origin(entry) != GLOBAL]


def _index(turn: Turn, roots: list[str]) -> list[list[str]]:
    """Each path that an entry names, with that entry's id."""
    stamp = sorted(_stamp(file) for root in roots for file in os.scandir(os.path.join(root, MEMORY)))
    for kept in turn.state.rows(dict, _INDEX):
        if kept.get("stamp") == stamp:
            return list(kept["paths"])
    from goodvibes_memory.store.entries import strings

    entries = _entries_with_files(turn.root)
    paths = [[entry["id"], named.strip()] for entry in entries for named in strings(entry, "files")]
    turn.state.note(json.dumps({"stamp": stamp, "paths": paths}).encode(), _INDEX)
    return paths


def _stamp(file: os.DirEntry[str]) -> str:
    status = file.stat(follow_symlinks=file.is_file())
    return f"{file.name} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
