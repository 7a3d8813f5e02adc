"""What the loop needs to know of a command line, in forms that are safe to keep."""

import os
import re

from goodvibes_memory.diagnosis.scrub import clipped
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop.session import is_code
from goodvibes_memory.recall.packages import package_at
from goodvibes_memory.shell.parse import split
from goodvibes_memory.shell.shape import shape
from goodvibes_memory.shell.steps import Step, covers, program_name
from goodvibes_memory.shell.touched import files_of, folder_of
from goodvibes_memory.store.disk import status_of
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.telling.journal import Record

_SKIPPING = ("--no-verify", "HUSKY=0", "LEFTHOOK=0", "SKIP=", "core.hooksPath=", "--no-gpg-sign", "--insecure")
_TAIL = 4000  # characters of an output
_MAX_FILES = 10
_ASKING = frozenset({"--version", "--help", "-h", "help", "version"})


def kept(event: Event, root: str) -> str:
    return clipped(shape(event.attempt, root, event.cwd, event.shell).removeprefix("cd . && "), 300)


def veiled(keys: list[list[str]]) -> list[list[str]]:
    """Each program, with hashes for its arguments. Dashes and the parts of paths stay apart, for `covers`."""
    return [[program, *(re.sub(r"[^/:-]+", _veil, word) for word in words)] for program, *words in keys]


def _veil(text: re.Match[str]) -> str:
    return short_hash(text[0], length=4)


def mends(keys: list[list[str]], attempts: list[Record]) -> bool:
    """Whether a clean run of these shows that one of the attempts would now pass."""
    failed = filter(None, (attempt["targets"] for attempt in attempts))
    return any(all(any(covers(key, target) for key in keys) for target in targets) for targets in failed)


def launch(event: Event, steps: list[Step]) -> str:
    """A hash of what stands before the programs that do the work: variables, launchers and folders."""
    programs = {step.program for step in steps if step.works}
    found = []
    for words, _, _ in split(event.attempt, event.shell):
        places = [at for at, word in enumerate(words) if program_name(word) in programs]
        if places or words[:1] in (["source"], ["."], ["export"]):
            found += words[: places[0] + 1] if places else words
    found = [word for word in found if word not in ("time", "timeout") and not word[:1].isdigit()]
    return short_hash(*sorted(set(found)), folder_of(event.attempt, event.shell, event.cwd))


def package(event: Event, root: str) -> str:
    return package_at(folder_of(event.attempt, event.shell, event.cwd), root)


def does_work(step: Step) -> bool:
    """Whether it is more than a look around."""
    return step.works and _ASKING.isdisjoint(step.arguments)


def skips_a_safeguard(event: Event) -> bool:
    for words, _, _ in split(event.attempt, event.shell):
        skipping = (*_SKIPPING, "-n", "-an") if words[:2] == ["git", "commit"] else _SKIPPING
        if any(word.startswith(skipping) for word in words):
            return True
    return False


def named_files(event: Event, root: str) -> list[str] | None:
    """The project's code that an output names. None if it names no file at all, as a missing tool's does not."""
    names = re.findall(r"(?<![\w./-])[\w./-]*\w\.[a-z]{1,5}\b", event.output[-_TAIL:])
    if not names:
        return None
    folder = folder_of(event.attempt, event.shell, event.cwd)
    paths = {os.path.join(folder, name) for name in names}
    return sorted(path for path in paths if os.path.isfile(path) and is_code(path, root))[:_MAX_FILES]


def edits_code(event: Event, root: str) -> bool:
    if event.tool != SHELL:
        return False
    return any(is_code(path, root) for path in files_of(event.attempt, event.shell, event.cwd)[1])


def has_changed_since(attempt: Record, now: float) -> bool:
    """Whether a file that the error named has been written, by whatever means."""
    found = filter(None, map(status_of, attempt.get("files") or ()))
    return any(attempt["time"] < status.st_mtime <= now for status in found)
