"""Where a command line goes, and which files it shows or writes."""

import os
from itertools import dropwhile

from goodvibes_memory.event import FILE_VIEWERS
from goodvibes_memory.shell.parse import split


def folder_of(command: str, shell: str, cwd: str) -> str:
    """Where a command line ends up. Some clients report the folder after it, and then its `cd` leads nowhere."""
    for words, _, _ in split(command, shell):
        if words[:1] == ["cd"] and os.path.isdir(folder := os.path.join(cwd, words[-1])):
            cwd = folder
    return os.path.realpath(cwd)


def files_of(command: str, shell: str, cwd: str) -> tuple[list[str], list[str]]:
    """The full paths that a command line shows, and those that it writes."""
    shown, written = [], []
    for words, targets, _ in split(command, shell):
        program, *arguments = list(dropwhile(lambda word: "=" in word, words)) or [""]
        program = os.path.basename(program)
        paths = [os.path.join(cwd, word) for word in arguments if not word.startswith("-")]
        # What is no file may be a count or a script, as in `sed -n 1,9p`.
        files = list(filter(os.path.isfile, paths)) or paths[-1:]
        written += [os.path.join(cwd, target) for target in targets]
        if program == "cd" and files and os.path.isdir(files[0]):
            cwd = files[0]
        elif program == "tee" or (program in ("sed", "perl") and any(map(_is_in_place, arguments))):
            written += files
        elif program.lower() in FILE_VIEWERS:
            shown += files
    return shown, written


def _is_in_place(argument: str) -> bool:
    return argument.startswith(("-i", "-pi", "--in-place"))
