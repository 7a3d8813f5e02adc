"""When a tool call names a file: the entries whose `files` fit it, whatever the digest had."""

import os

from goodvibes_memory.diagnosis.shell import split
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.hook import index
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.recall.by_file import fits, without_braces
from goodvibes_memory.store.location import real

_BUDGET = 1000  # characters for the entries that are not promised
_MAX_PATHS = 1000


def tell(turn: Turn) -> None:
    event = turn.event
    paths = (
        _named_paths(event, turn.root) if event.tool == SHELL and not event.files else [*event.files] or [event.attempt]
    )
    paths = [real(os.path.join(event.cwd, path)) for path in paths[:_MAX_PATHS] if path.isprintable()]
    matches: dict[str, tuple[int, str]] = {}  # by an entry's JSON: how closely it names a path, and that path

    def names_a_path(triggers: list[str], text: str) -> int:
        base = os.path.join(triggers[0], "")
        for path in (path.removeprefix(base).replace(os.sep, "/") for path in paths if path.startswith(base)):
            for named in triggers[1:]:
                if fits(path, named):
                    matches[""] = (0, path)
                    return len(named)
        return 0

    entries = {entry["id"]: entry for entry in index.select(turn, "files", names_a_path)} if paths else {}
    news = [entry for entry in entries.values() if not turn.had(entry, "file")]
    if not news:
        return
    from goodvibes_memory.recall import lines

    promised = [entry for entry in news if entry["kind"] == "preference" or entry.get("pinned") is True]
    others = [entry for entry in news if entry not in promised]
    chosen = lines.within(_BUDGET, others) if turn.has_allowance() else []
    heading = "these entries name that file."
    if len(chosen) < len(others):
        heading += f" Others left out: {len(others) - len(chosen)}; {turn.command([], 'recall --file PATH')} has them."
    for entry in promised:
        turn.tell("file", heading, entry, lines.whole(entry), matches[""][1])
    for entry in chosen:
        turn.tell("file", heading, entry, lines.brief(entry), matches[""][1])


def _named_paths(event: Event, root: str) -> list[str]:
    """The words of a command line that are paths, as in `git show HEAD:f`, `--config=f` or `cat src/*.go`."""
    paths = []
    folder = event.cwd
    commands, substituted = split(event.attempt, event.shell)
    for command in commands + substituted:
        for word in command.words + command.reads + command.writes:
            parts = word.rpartition("=")[2].split(":")
            places = [folder, root] if len(parts) > 1 else [folder]  # git takes REVISION:PATH from the top
            paths += [path for place in places for part in {word, *parts} for path in _paths_for(part, place)]
        # Some clients report the folder after the command, and then its `cd` leads nowhere.
        if command.words[:1] == ["cd"] and os.path.isdir(os.path.join(folder, command.words[-1])):
            folder = os.path.join(folder, command.words[-1])
    return list(dict.fromkeys(paths))


def _paths_for(word: str, folder: str) -> list[str]:
    paths = [os.path.join(folder, form) for form in without_braces(word) if form]
    if "*" in word or "?" in word:
        import glob

        return [match for path in paths for match in glob.glob(path)] + paths * ("/" in word)
    # A file that the command removes or takes from history is not there, but it looks like a path.
    looks_like_one = " " not in word and not set(word).isdisjoint("./")
    return [path for path in paths if looks_like_one or os.path.lexists(path)]
