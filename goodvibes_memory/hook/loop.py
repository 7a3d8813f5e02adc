"""The fix loop's rules: which error an attempt repeats, and what a pass shows. `learn` uses them too."""

import os
import re

from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure, Pass
from goodvibes_memory.diagnosis.ranks import failures_counted
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import NOWHERE, Step, covers, targets
from goodvibes_memory.diagnosis.vocabulary import says
from goodvibes_memory.event import Event
from goodvibes_memory.store import Json, short_hash
from goodvibes_memory.store.location import is_within, real
from goodvibes_memory.store.state import DAY

PHASES = (3, 5)
EXHAUSTED = 6
_FRESH = 30 * 60  # seconds after which an agent has moved on from an error
_MAX_LOOPS = 50  # the errors that failed last
_MAX_RUNS = 10  # different commands that are remembered of one error
_SKIPPING = ("--no-verify", "HUSKY=0", "LEFTHOOK=0", "SKIP=", "core.hooksPath=", "--no-gpg-sign", "--insecure")


class Loop:
    """The repeats of one error since it last passed. Its attributes live in the session's file."""

    key: str  # the error's fingerprint
    headline = ""  # its first wording. One that names no cause is not kept, since it quotes the command
    count = 0
    time = 0.0
    program = ""
    launch = ""  # a hash of how the last attempt was started
    tried: list[str] = []  # the commands' shapes
    runs: list[tuple[list[list[str]], int]] = []  # what each command ran, hashed, and the fewest failures it counted
    is_open = False  # it may be worth a lesson, and the agent has not got past it
    names_file = False
    is_edited = False  # the code has been edited since the last attempt
    is_mended = False  # the command that failed has passed
    was_asked = False  # once it was past
    entry_id = ""  # of its automatic entry

    def __init__(self, fields: Json) -> None:
        self.__dict__ = fields


class Loops:
    def __init__(self, saved: dict[str, Json], root: str, now: float) -> None:
        self._saved = saved
        self._root = root
        self._now = now
        self._all = list(map(Loop, saved.values()))
        for loop in self._all:
            loop.is_open &= now - loop.time < _FRESH

    def note_edits(self, folder: str, paths: list[str]) -> None:
        """Dot-files and what lies outside the project are set-up, and an edit to them is a remedy."""
        for path in (real(os.path.join(folder, path)) for path in paths if path.isprintable()):
            if is_within(path, self._root) and not re.search(r"[/\\]\.|\.log$", path.removeprefix(self._root)):
                for loop in self._all:
                    loop.is_edited = True

    def count(self, failure: Failure, event: Event) -> Loop:
        key = self._repeated_key(failure) or failure.error.fingerprint
        loop = Loop(self._saved.pop(key, {}))
        if self._now - loop.time > DAY:
            loop = Loop({"key": key, "headline": "" if failure.error.target else failure.error.headline})
        self._saved[key] = vars(loop)
        for oldest in list(self._saved)[:-_MAX_LOOPS]:
            del self._saved[oldest]
        self._note_run(loop, failure, event.output)
        loop.count += 1
        loop.time = self._now
        loop.program = failing_program(failure)
        loop.launch = _launch(failure.steps, event)
        loop.tried = list(filter(None, dict.fromkeys([*loop.tried, shape(failure.steps)[:300]])))[:_MAX_RUNS]
        loop.is_open = not is_routine(failure)
        loop.names_file = bool(re.search(r"\w\.[a-z]{1,5}\b", event.output[-4000:]))
        loop.is_edited = False
        return loop

    def settle(self, verdict: Pass, event: Event) -> list[Loop]:
        """End the counts that this pass ends, and return the errors that it has got past."""
        passed = _hashed([step.key() for step in verdict.steps])
        skips_a_safeguard = any(map(_skips_a_safeguard, verdict.steps))
        past = []
        for loop in self._all:
            loop.is_mended = any(_are_covered(failed, passed) for failed, _ in loop.runs)
            if loop.is_mended:
                del self._saved[loop.key]
            if _is_past(loop, verdict.steps, event):
                loop.is_open = False
                past.append(loop)
        return [] if skips_a_safeguard else past

    def _repeated_key(self, failure: Failure) -> str:
        """Flags change an error's wording, and which of several errors comes first."""
        if failure.error.fingerprint in self._saved:
            return failure.error.fingerprint
        recent = [loop for loop in reversed(self._all) if loop.headline]
        same = [loop for loop in recent if failure.error.is_worded_as(loop.headline)]
        same = same or [loop for loop in recent[:10] if failure.diagnosis.also_says(signature(loop.headline))]
        return same[0].key if same else ""

    def _note_run(self, loop: Loop, failure: Failure, output: str) -> None:
        ran = _hashed(targets(failure.steps))
        tally = max(map(failures_counted, output[-400:].split("\n")))
        fewest = next((fewest for earlier, fewest in loop.runs if earlier == ran), tally)
        if 0 < tally < fewest:  # fewer failures than ever before are progress
            loop.count = 0
        loop.runs = [*(run for run in loop.runs if run[0] != ran), (ran, min(tally, fewest))][-_MAX_RUNS:]


def is_routine(failure: Failure) -> bool:
    """Whether an error earns no request. Only its structure tells: what it means is for the agent."""
    error = failure.error
    if error.target or "gv-memory" in error.message or is_failed_assertion(failure):
        return True
    # A file that the command showed may hold any error. One about this run names a word of it.
    typed = " ".join(word for step in failure.steps for word in step.command.words)
    if failure.may_be_old_text and (error.lead or error.needle) not in typed:
        return True
    speaker = error.message.partition(":")[0]
    lookers = [step for step in failure.steps if step.program == speaker != "cd" and not step.works]
    paths = [word.removeprefix("./") for step in lookers for word in step.arguments if not word.startswith("-")]
    return says(error.message, tuple(paths))  # about a path that it only looked at


def is_failed_assertion(failure: Failure) -> bool:
    return "AssertionError" in failure.error.classes or bool(failure.error.test and failure.error.is_assertion)


def is_explained_by_an_edit(loop: Loop, steps: list[Step], event: Event) -> bool:
    """The same command, started in the same way, passes after the code was edited."""
    return loop.is_edited and loop.is_mended and loop.launch == _launch(steps, event)


def edited_by(steps: list[Step]) -> list[str]:
    paths = [path for step in steps for path in step.command.writes if path not in NOWHERE]
    return paths + [step.arguments[-1] for step in steps if step.edits_in_place()]


def _is_past(loop: Loop, steps: list[Step], event: Event) -> bool:
    if loop.is_mended and loop.count >= PHASES[0]:  # whatever came three times was hard
        return bool(loop.headline)
    if loop.is_edited and loop.names_file and not loop.is_mended:  # the edit may yet prove to be the remedy
        return False
    works = [step for step in steps if step.works or (step.program == loop.program and step.reads_files)]
    return loop.is_open and any({"--version", "--help", "-h", "help"}.isdisjoint(step.arguments) for step in works)


def failing_program(failure: Failure) -> str:
    """The program that the error names, or else the last one that does any work."""
    named = [step.program for step in failure.steps if step.program in failure.error.message.replace(":", " ").split()]
    last = [key[0] for key in targets(failure.steps)][-1:]
    return [*named, *last, ""][0]


def _are_covered(failed: list[list[str]], passed: list[list[str]]) -> bool:
    return bool(failed) and all(any(covers(key, target) for key in passed) for target in failed)


def _hashed(keys: list[list[str]]) -> list[list[str]]:
    """Each program, with hashes for its arguments. Dashes and the parts of paths stay apart, for `covers`."""
    return [
        [program, *(re.sub(r"[^/:-]+", lambda part: short_hash(part[0], length=4), word) for word in words)]
        for program, *words in keys
    ]


def _launch(steps: list[Step], event: Event) -> str:
    """A hash of what stands before the programs that do the work: variables, launchers and folders."""
    words = [word for step in steps if step.works for word in [*step.launch, step.path]]
    words += [word for step in steps if step.program in ("source", ".", "export", "cd") for word in step.arguments]
    return short_hash(*sorted({word for word in words if not re.match(r"time|\d", word)} - {event.cwd}))


def _skips_a_safeguard(step: Step) -> bool:
    skipping = (*_SKIPPING, "-n", "-an") if step.arguments[:1] == ["commit"] else _SKIPPING
    return any(word.startswith(skipping) for word in step.command.words)
