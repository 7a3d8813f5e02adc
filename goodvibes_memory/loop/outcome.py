"""What a tool call means for the loop. The exit code is only part of the answer."""

from __future__ import annotations

import re

from goodvibes_memory.loop.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.loop.scrub import clipped, impersonal
from goodvibes_memory.loop.shell import Step, covers, parse, targets
from goodvibes_memory.loop.suspicion import is_suspicious
from goodvibes_memory.store.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.loop.diagnosis import Diagnosis
    from goodvibes_memory.loop.signature import Signature

_INTERRUPTED = 130
_DECLINED = ("user doesn't want", "user rejected", "user denied", "user declined", "by the user", "user cancelled")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors)|\bdone in \d"
)


class Failure:
    def __init__(self, headline: str, steps: list[Step], diagnosis: Diagnosis | None = None) -> None:
        self.headline = headline
        self.targets = targets(steps)
        self._diagnosis = diagnosis
        # How much is broken, where the run shows all of it.
        self.size = 0
        if diagnosis and not any(step.stops_early for step in steps):
            is_whole = not any(step.is_filter for step in steps)
            self.size = diagnosis.counted or (len(diagnosis.peers()) + 1 if is_whole else 0)

    def others(self) -> list[str]:
        return self._diagnosis.others() if self._diagnosis else []

    def also_says(self, error: Signature) -> bool:
        return bool(self._diagnosis and self._diagnosis.also_says(error))


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.keys = [step.key() for step in steps]

    def mends(self, failed: list[list[str]]) -> bool:
        return bool(failed) and all(any(covers(key, target) for key in self.keys) for target in failed)


def judge(event: Event, root: str) -> Failure | Pass | None:
    """None if the call shows neither: an answer, an interrupt, a log being read, or output that leaves it open."""
    if (
        event.what == FAILED
        and event.exit_code is None
        and any(map(event.output[:300].lower().__contains__, _DECLINED))
    ):
        return None
    if event.tool != SHELL:
        return _tool_failure(event, root) if event.what == FAILED else None
    steps = parse(impersonal(event.attempt, root))
    if not steps or event.exit_code == _INTERRUPTED:
        return None
    if event.what == FAILED:
        return _open_failure(event, steps, root)
    work = [step for step in steps if step.works]
    if event.what == SUCCEEDED and not any(step.is_hidden for step in work[-1:] or steps[:1]):
        return Pass([step for step in steps if not step.is_hidden])
    return _by_output(event, steps, root) if work else None


def _diagnose(event: Event, root: str) -> Diagnosis:
    from goodvibes_memory.loop.diagnosis import Diagnosis
    from goodvibes_memory.quoting import without_our_words

    return Diagnosis(without_our_words(event.output), root)


def _open_failure(event: Event, steps: list[Step], root: str) -> Failure | None:
    from goodvibes_memory.loop import lines
    from goodvibes_memory.quoting import NAME

    diagnosis = _diagnose(event, root)
    deciding = [step for step in steps if step.then != "|" and not step.is_hidden]
    workers = [step for step in deciding if step.works]
    is_plain = diagnosis.rank >= lines.REPORTED or bool(diagnosis.test)
    is_one = event.exit_code in (1, None)
    if any(step.answers and (is_one or not step.has_error_code) for step in deciding):
        # An answer, unless something else could have failed and the output plainly says that it did.
        shows_old_text = any(step.reads and not step.is_filter for step in steps)
        if not (is_plain and (workers or (not shows_old_text and any(step.works for step in steps)))):
            return None
    elif (
        is_one
        and not is_plain
        and workers
        and all(step.program == "git" for step in workers)
        and diagnosis.rank < lines.SUMMARY
    ):
        return None  # when git fails, it says so
    if diagnosis.headline:
        return Failure(diagnosis.headline, steps, diagnosis)
    if NAME in event.output:
        return None
    what = "; ".join(" ".join(key) for key in targets(steps))
    return Failure(f"exit code {event.exit_code or 'not 0'} with no message{_attempted(what, root)}", steps)


def _by_output(event: Event, steps: list[Step], root: str) -> Failure | Pass | None:
    """Judge a run whose exit code was hidden by a pipe, `|| true` or `; echo`, or was never reported."""
    if steps[-1].then == "&":
        return None  # it is still running
    written = {path for step in steps for path in step.writes}
    if any(step.reads and not step.is_filter and written.isdisjoint(step.arguments) for step in steps):
        return None  # some of the output is old text
    if any(
        word.endswith((".log", ".log.gz")) and word not in written
        for step in steps
        if not step.is_filter
        for word in step.arguments
    ):
        return None
    output = event.output
    code = _echoed_code(event)
    is_success = event.what == SUCCEEDED
    if code == 0:
        return Pass(steps) if is_success else None
    is_clean = not is_suspicious(output)
    if code or not is_clean:
        from goodvibes_memory.loop import lines

        diagnosis = _diagnose(event, root)
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if not (code or diagnosis.counted) and re.search(_TALLY if diagnosis.test else _ALL_WELL, diagnosis.ending()):
            return Pass(steps) if is_success else None
        is_said = bool(code or diagnosis.test or diagnosis.counted)
        needed = lines.PLAIN if code or diagnosis.test else lines.HINTED if is_said else lines.REPORTED
        if diagnosis.rank >= needed:
            return Failure(diagnosis.headline, steps, diagnosis)
        if is_said:
            return None
        is_clean = diagnosis.rank in (lines.NOISE, lines.PLAIN, lines.WARNING)
    is_plainly_well = _shows_everything(steps, output) or re.search(_ALL_WELL, output[-600:])
    return Pass(steps) if is_success and is_clean and is_plainly_well else None


def _shows_everything(steps: list[Step], output: str) -> bool:
    """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
    for step in steps:
        if step.program in ("head", "tail"):
            limit = next((word.lstrip("-n") for word in step.arguments if word.lstrip("-n").isdecimal()), "10")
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


def _tool_failure(event: Event, root: str) -> Failure | None:
    message = _diagnose(event, root).headline.partition(" Note: your current")[0] or "no message"
    return Failure(clipped(message, 140) + _attempted(event.attempt, root), [])


def _attempted(what: str, root: str) -> str:
    what = " ".join(impersonal(what, root).split()).removeprefix("./")
    if len(what) > 100:
        what = f"{clipped(what, 90)} #{short_hash(what, length=6)}"
    return f" (for {what})" if what else ""
