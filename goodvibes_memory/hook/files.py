"""When a tool call names a file: the entries whose `files` fit it, whatever the digest had."""

import os
from os.path import isdir, join, lexists

from goodvibes_memory.diagnosis.shell import split
from goodvibes_memory.event import Event
from goodvibes_memory.hook import index
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall.by_file import fits, without_braces
from goodvibes_memory.store import Json
from goodvibes_memory.store.location import MEMORY, real

_BUDGET = 1000  # characters for the entries that are not promised
_MAX_PATHS = 1000


def tell(turn: Turn) -> None:
    event = turn.event
    named = event.files or _named_paths(event, turn.root)
    paths = [real(join(event.cwd, path)) for path in named[:_MAX_PATHS] if path.isprintable()]
    if any(MEMORY in path for path in paths):
        _tell_of_damage(turn)
    if paths:
        _tell_entries(turn, *_news(turn, paths))


def _news(turn: Turn, paths: list[str]) -> tuple[list[Json], list[str]]:
    """The entries that have not come with a file yet, the closest first, and the paths that fit any."""
    subjects = []

    def closeness(triggers: list[str], text: str) -> int:
        base, *files = triggers
        for path in paths:
            within = path.removeprefix(base + os.sep).replace(os.sep, "/")
            for glob in files:
                if len(within) < len(path) and fits(within, glob):
                    subjects.append(within)
                    return len(glob)
        return 0

    entries = index.select(turn, "files", closeness)
    return [entry for entry in entries if "file" not in turn.moments_of(entry)], subjects


def _tell_entries(turn: Turn, news: list[Json], subjects: list[str]) -> None:
    if not news:
        return
    from goodvibes_memory.recall import lines

    others = [entry for entry in news if not lines.is_promised(entry)]
    chosen = lines.within(_BUDGET if turn.has_allowance() else 0, others)
    heading = "these entries name that file."
    if len(chosen) < len(others):
        heading += f" Others left out: {len(others) - len(chosen)}; see {turn.command('recall --file PATH')}."
    for entry in filter(lines.is_promised, news):
        turn.tell("file", heading, entry, lines.whole(entry), subjects[0])
    for entry in chosen:
        turn.tell("file", heading, entry, lines.brief(entry), subjects[0])


def _tell_of_damage(turn: Turn) -> None:
    from goodvibes_memory.store.files import Store

    heading = f"a memory file needs mending. Keep every entry, and then run {turn.command('check')}."
    Store(turn.root, lambda level, text: turn.say(heading, one_line(text, 300))).read_all()


def _named_paths(event: Event, root: str) -> list[str]:
    """The words of a command line that are paths, as in `git show HEAD:f`, `--config=f` or `cat src/*.go`."""
    paths = []
    folder = event.cwd
    commands, substituted = split(event.attempt, event.shell)
    for command in commands + substituted:
        for word in command.words + command.reads + command.writes:
            before, colon, path = word.rpartition("=")[2].partition(":")
            paths += _paths_for(before, folder)
            if colon:  # git takes REVISION:PATH from the top
                paths += _paths_for(path, root)
        # Some clients report the folder after the command, and then its `cd` leads nowhere.
        if command.words[:1] == ["cd"] and isdir(join(folder, command.words[-1])):
            folder = join(folder, command.words[-1])
    return paths


def _paths_for(word: str, folder: str) -> list[str]:
    paths = [join(folder, form) for form in without_braces(word) if form]
    if "*" in word:
        from glob import glob

        paths += [match for path in paths for match in glob(path)]
    # A file that the command removes or takes from history is not there, but it looks like a path.
    looks_like_one = " " not in word and not set(word).isdisjoint("./")
    return [path for path in paths if looks_like_one or lexists(path)]
