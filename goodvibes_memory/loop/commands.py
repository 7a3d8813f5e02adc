"""What the loop needs to know of a command line, in forms that are safe to keep."""

import re

from goodvibes_memory.diagnosis.scrub import clipped
from goodvibes_memory.event import SHELL, Event
from goodvibes_memory.loop.session import is_code
from goodvibes_memory.recall.packages import package_at
from goodvibes_memory.shell.parse import split
from goodvibes_memory.shell.shape import shape
from goodvibes_memory.shell.steps import Step, covers, program_name
from goodvibes_memory.shell.touched import files_of, folder_of
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.telling.journal import Record

_SKIPPING = ("--no-verify", "HUSKY=0", "LEFTHOOK=0", "SKIP=", "core.hooksPath=", "--no-gpg-sign", "--insecure")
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
    return short_hash(*sorted(set(found)), folder_of(event.attempt, event.shell, event.cwd))


def package(event: Event, root: str) -> str:
    return package_at(folder_of(event.attempt, event.shell, event.cwd), root)


def does_work(step: Step) -> bool:
    """Whether it is more than a look around."""
    return step.works and _ASKING.isdisjoint(step.arguments)


def skips_a_safeguard(event: Event) -> bool:
    return any(word.startswith(_SKIPPING) for words, _, _ in split(event.attempt, event.shell) for word in words)


def edits_code(event: Event, root: str) -> bool:
    if event.tool != SHELL:
        return False
    return any(is_code(path, root) for path in files_of(event.attempt, event.shell, event.cwd)[1])
