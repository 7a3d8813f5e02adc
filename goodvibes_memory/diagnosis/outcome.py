"""What a tool call means for the loop. The exit code is only part of the answer."""

from __future__ import annotations

import re

from goodvibes_memory.diagnosis import lines as ranks
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.scrub import clipped, impersonal
from goodvibes_memory.diagnosis.vocabulary import is_suspicious
from goodvibes_memory.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.quoting import NAME
from goodvibes_memory.shell.parse import parse
from goodvibes_memory.shell.steps import Step, covers, targets
from goodvibes_memory.store.hashing import short_hash

_INTERRUPTED = 130
_DECLINED = ("user doesn't want", "user rejected", "user denied", "user declined", "by the user", "user cancelled")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors)|\bdone in \d"
)


class Failure:
    def __init__(self, diagnosis: Diagnosis, steps: list[Step], headline: str = "") -> None:
        self.diagnosis = diagnosis
        self.headline = headline or diagnosis.headline
        self.steps = steps
        self.targets = targets(steps)
        self.size = 0  # how much is broken, where the run shows all of it
        if not any(step.stops_early for step in steps):
            is_whole = not any(step.is_filter for step in steps)
            self.size = diagnosis.counted or (diagnosis.size() if is_whole else 0)


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.keys = [step.key() for step in steps]

    def mends(self, failed: list[list[str]]) -> bool:
        return bool(failed) and all(any(covers(key, target) for key in self.keys) for target in failed)


def judge(event: Event, root: str) -> Failure | Pass | None:
    """None if the call shows neither: an answer, an interrupt, a log being read, or output that leaves it open."""
    is_declined = event.exit_code is None and any(map(event.output[:300].lower().__contains__, _DECLINED))
    if is_declined or event.exit_code == _INTERRUPTED:
        return None
    if event.tool != SHELL:
        diagnosis = Diagnosis(event.output, root)
        message = diagnosis.headline.partition(" Note: your current")[0] or "no message"  # that varies with `cd`
        return Failure(diagnosis, [], clipped(message, 140) + _attempted(event.attempt, root))
    steps = parse(impersonal(event.attempt, root))
    if not steps:
        return None
    if event.what == FAILED:
        return _reported_failure(event, steps, root)
    work = [step for step in steps if step.works]
    if event.what == SUCCEEDED and not (work[-1] if work else steps[0]).is_hidden:
        return Pass([step for step in steps if not step.is_hidden])
    if not work or steps[-1].then == "&" or _shows_old_text(steps):
        return None
    outcome = _by_output(event, steps, root)
    return outcome if event.what == SUCCEEDED or isinstance(outcome, Failure) else None


def _reported_failure(event: Event, steps: list[Step], root: str) -> Failure | None:
    diagnosis = Diagnosis(event.output, root)
    if _is_answer(event.exit_code or 1, steps, diagnosis):
        return None
    if diagnosis.headline:
        return Failure(diagnosis, steps)
    if NAME in event.output:  # nothing but a hint of ours
        return None
    what = "; ".join(" ".join(key) for key in targets(steps))
    return Failure(diagnosis, steps, f"exit code {event.exit_code or 1} with no message{_attempted(what, root)}")


def _is_answer(exit_code: int, steps: list[Step], diagnosis: Diagnosis) -> bool:
    deciding = [step for step in steps if step.then != "|" and not step.is_hidden]
    workers = [step for step in deciding if step.works]
    if any(step.answers and (exit_code == 1 or not step.has_error_code) for step in deciding):
        # An answer, unless something else could have failed and the output plainly says that it did.
        could_fail = workers or (any(step.works for step in steps) and not _shows_old_text(steps))
        return not (could_fail and (diagnosis.rank >= ranks.REPORTED or diagnosis.test))
    # When git fails, it says so.
    return exit_code == 1 and {step.program for step in workers} == {"git"} and not diagnosis.headline


def _by_output(event: Event, steps: list[Step], root: str) -> Failure | Pass | None:
    """Judge a run whose exit code was hidden by a pipe, `|| true` or `; echo`, or was never reported."""
    code = _echoed_code(event)
    if code == 0:
        return Pass(steps)
    if code or is_suspicious(event.output):
        diagnosis = Diagnosis(event.output, root)
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if not (code or diagnosis.counted) and re.search(_TALLY if diagnosis.test else _ALL_WELL, diagnosis.ending()):
            return Pass(steps)
        is_certain = code or diagnosis.test
        if diagnosis.rank >= (ranks.PLAIN if is_certain else ranks.HINTED if diagnosis.counted else ranks.REPORTED):
            return Failure(diagnosis, steps)
        if is_certain or diagnosis.rank not in (ranks.NOISE, ranks.PLAIN, ranks.WARNING) or diagnosis.counted:
            return None
    return Pass(steps) if _shows_everything(steps, event.output) or re.search(_ALL_WELL, event.output[-600:]) else None


def _shows_old_text(steps: list[Step]) -> bool:
    """Whether some of the output is from a file that this command line did not just write."""
    written = {path for step in steps for path in step.writes}
    sources = [step for step in steps if not step.is_filter and written.isdisjoint(step.arguments)]
    return any(step.reads or any(word.endswith((".log", ".log.gz")) for word in step.arguments) for step in sources)


def _shows_everything(steps: list[Step], output: str) -> bool:
    """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
    for step in steps:
        if step.program in ("head", "tail"):
            limit = next((word.lstrip("-n") for word in step.arguments if word.lstrip("-n").isdecimal()), "10")
            # Clients trim blank lines, so output that nearly fills the limit may have been cut.
            if "-c" in step.arguments or (output.strip() and output.strip().count("\n") + 3 >= int(limit[:9])):
                return False
        elif step.is_filter and step.program not in ("tee", "cat"):
            return False
    shown = {word for step in steps if step.reads for word in step.arguments}
    return all(path in shown for step in steps for path in step.writes)


def _echoed_code(event: Event) -> int | None:
    """The exit code that `; echo "exit: $?"` printed, unless it is that of a filter."""
    if "$?" not in event.attempt or "|" in event.attempt.replace("||", ""):
        return None
    match = re.search(r"(?<!\d)\d{1,3}(?=\W*$)", event.output[-80:])
    return int(match[0]) if match else None


def _attempted(what: str, root: str) -> str:
    what = " ".join(impersonal(what, root).split()).removeprefix("./")
    if len(what) > 100:
        what = f"{clipped(what, 90)} #{short_hash(what, length=6)}"
    return f" (for {what})" if what else ""
