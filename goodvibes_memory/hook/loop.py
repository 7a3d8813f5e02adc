"""The fix loop's rules: which error an attempt repeats, and what a pass shows. `learn` uses them too."""

import re

from goodvibes_memory.diagnosis import says
from goodvibes_memory.diagnosis.allowlist import shape
from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.diagnosis.ranks import failures_counted
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import Step, covers, targets
from goodvibes_memory.store import Json, short_hash
from goodvibes_memory.store.state import DAY

HARD = 3  # attempts, at which the first phase ends
EXHAUSTED = 6
_FRESH = 30 * 60  # seconds after which an agent has moved on from an error
_MAX_LOOPS = 50  # the errors that failed last
_MAX_RUNS = 10  # different commands that are remembered of one error
_SKIPPING = r"--no-verify|HUSKY=0|LEFTHOOK=0|SKIP=|core\.hooksPath=|--no-gpg-sign|--insecure|commit -a?n"


class Loop:
    """The repeats of one error since it last passed. Its attributes live in the session's file."""

    key: str  # the error's fingerprint
    headline = ""  # its first wording. One that names no cause is not kept, since it quotes the command
    count = 0
    time = 0.0
    program = ""
    tried: list[str] = []  # the commands' shapes
    runs: list[Json] = []  # what each command ran, hashed, and the fewest failures that it counted
    is_open = False  # it may be worth a lesson, and the agent has not got past it
    names_file = False
    is_edited = False  # the code has been edited since the last attempt
    is_mended = False  # the command that failed has passed
    entry_id = ""  # of its automatic entry

    def __init__(self, fields: Json) -> None:
        self.__dict__ = fields

    def passed_unchanged(self, steps: list[Step]) -> bool:
        """Then no other way to run it was the remedy."""
        return self.is_mended and _launch(steps) == self.runs[-1][2]


def count(saved: Json, failure: Failure, now: float) -> Loop:
    """`saved` has the fields of a session's loops, by key."""
    key = _repeated_key(saved, failure)
    loop = Loop(saved.pop(key, {}))
    if now - loop.time > DAY:
        loop = Loop({"key": key, "headline": "" if failure.error.target else failure.error.headline})
    saved[key] = vars(loop)
    for oldest in list(saved)[:-_MAX_LOOPS]:
        del saved[oldest]
    ran = _hashed(targets(failure.steps))
    tally = max(map(failures_counted, failure.diagnosis.text[-400:].split("\n")))
    fewest = min([run[1] for run in loop.runs if run[0] == ran], default=tally)
    if 0 < tally < fewest:  # fewer failures than ever before are progress
        loop.count = 0
    loop.runs = [*loop.runs, [ran, min(tally, fewest), _launch(failure.steps)]][-_MAX_RUNS:]
    loop.tried = list(filter(None, dict.fromkeys([*loop.tried, shape(failure.steps)])))[:_MAX_RUNS]
    loop.count += 1
    loop.time = now
    loop.program = failing_program(failure)
    loop.is_open = not is_routine(failure)
    loop.names_file = bool(re.search(r"\w\.[a-z]{1,5}\b", failure.diagnosis.text[-4000:]))
    loop.is_edited = False
    return loop


def settle(saved: Json, steps: list[Step], now: float) -> list[Loop]:
    """End the counts that a pass of these steps ends, and return the errors that it has got past."""
    passed = _hashed([step.key() for step in steps])
    past = []
    for loop in list(map(Loop, saved.values())):
        loop.is_mended = any(_are_covered(run[0], passed) for run in loop.runs)
        if loop.is_mended:
            del saved[loop.key]
        loop.is_open &= now - loop.time < _FRESH
        if _is_past(loop, steps):
            loop.is_open = False
            past.append(loop)
    return [] if re.search(_SKIPPING, _typed(steps)) else past


def is_routine(failure: Failure) -> bool:
    """Whether an error earns no request. Only its structure tells: what it means is for the agent."""
    error = failure.error
    if error.target or "gv-memory" in error.message or error.is_failed_assertion:
        return True
    # A file that the command showed may hold any error. One about this run names a word of it.
    if failure.may_be_old_text and error.lead not in _typed(failure.steps):
        return True
    speaker = error.message.partition(":")[0]
    return any(says(error.message, _paths_looked_at(step)) for step in failure.steps if step.program == speaker)


def _paths_looked_at(step: Step) -> list[str]:
    if step.works or step.program == "cd":
        return []
    return [word.removeprefix("./") for word in step.arguments if not word.startswith("-")]


def failing_program(failure: Failure) -> str:
    """The program that the error names, or else the last one that does any work."""
    named = [step.program for step in failure.steps if step.program in re.split("[ :]", failure.error.message)]
    last = [key[0] for key in targets(failure.steps)][-1:]
    return [*named, *last, ""][0]


def _repeated_key(saved: Json, failure: Failure) -> str:
    """Flags change an error's wording, and which of several errors comes first."""
    error = failure.error
    recent = [Loop(fields) for fields in reversed(saved.values()) if fields["headline"]]
    same = [loop for loop in recent if error.fingerprint == loop.key]
    same += [loop for loop in recent if error.is_worded_as(loop.headline)]
    same = same or [loop for loop in recent[:10] if failure.diagnosis.also_says(signature(loop.headline))]
    return same[0].key if same else error.fingerprint


def _is_past(loop: Loop, steps: list[Step]) -> bool:
    if loop.is_mended and loop.count >= HARD:
        return bool(loop.headline)
    if loop.is_edited and loop.names_file and not loop.is_mended:  # the edit may yet prove to be the remedy
        return False
    return loop.is_open and any(_does_work(step, loop.program) for step in steps)


def _does_work(step: Step, failed_program: str) -> bool:
    """`cat` does, where `cat` is what failed."""
    works = step.works or (step.reads_files and step.program == failed_program)
    return works and {"--version", "--help", "--dry-run"}.isdisjoint(step.arguments)


def _typed(steps: list[Step]) -> str:
    return " ".join(word for step in steps for word in step.command.words)


def _are_covered(failed: list[list[str]], passed: list[list[str]]) -> bool:
    return bool(failed) and all(any(covers(key, target) for key in passed) for target in failed)


def _hashed(keys: list[list[str]]) -> list[list[str]]:
    """Each program, with hashes for its arguments. Dashes and the parts of paths stay apart, for `covers`."""
    return [
        [program, *(re.sub("[^/:-]+", lambda part: short_hash(part[0], length=4), word) for word in words)]
        for program, *words in keys
    ]


def _launch(steps: list[Step]) -> str:
    """A hash of how the programs that do the work were started: their variables, launchers and paths."""
    return short_hash(*(word for step in steps if step.works for word in [*step.launch, step.path]))
