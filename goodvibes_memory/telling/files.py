"""When an agent reads or edits a file, give it the entries that name that file and that it has not had yet."""

import os

from goodvibes_memory.event import READ
from goodvibes_memory.telling.index import named_by_entries
from goodvibes_memory.telling.turn import Turn

_BUDGET = 1000  # characters for one event


def tell(turn: Turn) -> None:
    event = turn.event
    had = turn.context.had()
    named = [path for entry_id, path in named_by_entries(turn, "files") if entry_id not in had]
    if not named or not turn.has_allowance:
        return
    files = event.files
    if not files:
        from goodvibes_memory.shell.touched import files_of

        shown, written = files_of(event.attempt, event.shell, event.cwd)
        files = shown + written
    paths = [os.path.realpath(os.path.join(event.cwd, file)) for file in files]
    if any(_could_fit(name, path) for path in paths for name in named):
        _tell_closest(turn, paths, had)


def _could_fit(named: str, path: str) -> bool:
    """Whether a path has all the plain parts of a file, folder or glob."""
    path = path.replace("\\", "/")
    parts = named.replace("\\", "/").replace("?", "*").replace("[", "*").split("*")
    return parts[0].removeprefix("./").rstrip("/.") in path and parts[-1].rpartition("]")[2].strip("/.") in path


def _tell_closest(turn: Turn, paths: list[str], had: set[str]) -> None:
    from goodvibes_memory.recall.sources import closeness, root_of
    from goodvibes_memory.recall.successors import searchable
    from goodvibes_memory.store.entries import is_unexplained
    from goodvibes_memory.store.store import Store
    from goodvibes_memory.telling import lines

    relative = [os.path.relpath(path, turn.root).replace(os.sep, "/") for path in paths]
    scored = [
        (max(closeness(entry, path) for path in relative), live)
        for entry, live in searchable(Store(turn.root))
        if "files" in entry and live["id"] not in had and root_of(entry) and not is_unexplained(live)
    ]
    closest = {live["id"]: live for score, live in sorted(scored, key=lambda pair: -pair[0]) if score}
    turn.tell(READ, "these entries name that file.", lines.within(_BUDGET, closest.values()))
