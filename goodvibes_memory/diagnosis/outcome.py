"""Decide whether a tool call failed, passed, or shows neither. The exit code is only part of the answer."""

import re

from goodvibes_memory.diagnosis import ranks, vocabulary
from goodvibes_memory.diagnosis.headline import MAX_HEADLINE
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.scrub import clipped, impersonal, slashed
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.vocabulary import is_suspicious, says
from goodvibes_memory.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.quoting import NAME
from goodvibes_memory.shell.parse import parse
from goodvibes_memory.shell.steps import Step, covers, program_name, targets
from goodvibes_memory.store.hashing import short_hash

_INTERRUPTED = 130
_KILLED = (124, 137, 143)  # by `timeout` or a signal, in the middle of whatever it was saying
_DECLINED = ("user doesn't want", "user rejected", "user denied", "user declined", "by the user", "user cancelled")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors|error\(s)|\bdone in \d"
)
_LOOKUPS = ("type: ", "which: ", "hash: ")  # from these, "not found" is an answer
_EXIT_CODES = ("$?", "$LASTEXITCODE")
_NOWHERE = ("/dev/null", "$null", "nul", "NUL")


class Failure:
    def __init__(self, diagnosis: Diagnosis, steps: list[Step], headline: str = "") -> None:
        self.diagnosis = diagnosis
        self.headline = headline or diagnosis.headline
        self.steps = steps
        self.targets = targets(steps)
        self.size = _size(diagnosis, steps)


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = [step for step in steps if not step.may_be_skipped]
        self.keys = [step.key() for step in self.steps]

    def mends(self, failed: list[list[str]]) -> bool:
        return bool(failed) and all(any(covers(key, target) for key in self.keys) for target in failed)


def judge(event: Event, root: str) -> Failure | Pass | None:
    """None if the call shows neither: an answer, an interrupt, a log being read, or output that leaves it open."""
    if _was_stopped(event):
        return None
    if event.tool != SHELL:
        return _failure_of_tool(event, root)
    steps = parse(impersonal(event.attempt, root), event.shell)
    if not steps:
        return None
    if event.what == FAILED:
        return _reported_failure(event, steps, root)
    outcome = _unreported(event, steps, root)
    if isinstance(outcome, Pass) and (event.what != SUCCEEDED or _shows_no_work(outcome, steps)):
        return None
    return outcome


def _was_stopped(event: Event) -> bool:
    is_declined = event.exit_code is None and says(event.output[:300].lower(), _DECLINED)
    return is_declined or event.exit_code == _INTERRUPTED


def _shows_no_work(run: Pass, steps: list[Step]) -> bool:
    """As in `[ -d build ] || make`: all that the command was for may have been skipped."""
    return bool(_work(steps)) and not _work(run.steps)


def _failure_of_tool(event: Event, root: str) -> Failure:
    diagnosis = Diagnosis(event.output, root)
    message = diagnosis.headline.partition(" Note: your current")[0] or "no message"  # that varies with `cd`
    target = slashed(impersonal(event.attempt, root))
    return Failure(diagnosis, [], clipped(message, 140) + _attempted(target, root))


def _reported_failure(event: Event, steps: list[Step], root: str) -> Failure | None:
    exit_code = event.exit_code or 1
    diagnosis = Diagnosis(_whole_lines(event), root)
    if _is_probe(steps, diagnosis) or _is_answer(event, steps, diagnosis):
        return _refusal(event, steps, root)
    if not diagnosis.headline and NAME in event.output:  # nothing but a hint of ours
        return None
    is_evident = diagnosis.test or diagnosis.rank >= ranks.LOGGED or diagnosis.rank == ranks.SUMMARY
    if not (is_evident or _ends_with_its_error(event, steps)):
        diagnosis = Diagnosis("", root)
    return _failure(diagnosis, steps, exit_code, root)


def _whole_lines(event: Event) -> str:
    return event.output.rpartition("\n")[0] if event.is_cut else event.output


def _ends_with_its_error(event: Event, steps: list[Step]) -> bool:
    """Whether a failed command's late lines are its own last words, so that a faint one may be the error."""
    if event.is_cut or event.exit_code in _KILLED:
        return False
    return event.output.strip().count("\n") < 3 or len(steps) == 1 or not _shows_old_text(steps)


def _failure(diagnosis: Diagnosis, steps: list[Step], exit_code: int, root: str) -> Failure:
    """A failure whose output names no cause is told apart by its command."""
    if diagnosis.headline and signature(diagnosis.headline).names_cause:
        return Failure(diagnosis, steps)
    attempted = _attempted("; ".join(" ".join(key) for key in targets(steps)), root)
    message = signature(diagnosis.headline).message or f"exit code {exit_code} with no message"
    return Failure(diagnosis, steps, clipped(message, MAX_HEADLINE - len(attempted)) + attempted)


def _is_answer(event: Event, steps: list[Step], diagnosis: Diagnosis) -> bool:
    exit_code = event.exit_code or 1
    deciding = [step for step in steps if step.decides]
    if any(step.answers_with(exit_code) for step in deciding):
        # An answer, unless something else could have failed and the output plainly says that it did.
        could_fail = _work(deciding) or (_work(steps) and not _shows_old_text(steps))
        return not (could_fail and _is_plain(diagnosis))
    is_git = {step.program for step in _work(deciding)} == {"git"}
    return is_git and exit_code == 1 and not event.output.strip()  # when git fails, it says so


def _is_probe(steps: list[Step], diagnosis: Diagnosis) -> bool:
    """Whether the command only looked for a file, and learned that it is not there."""
    probes = [step for step in steps if step.probes and step.decides]
    if not probes or _work(steps):
        return False
    is_silenced = any(step.writes for step in probes)
    others = (*(f"{step.program}:" for step in steps if not step.probes), "Set-Location")
    text = diagnosis.line.text
    return not says(text, others) and (is_silenced or says(text.lower(), vocabulary.NOT_THERE))


def _work(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.works]


def _is_plain(diagnosis: Diagnosis) -> bool:
    """Whether the output leaves no doubt of a failure, whatever the exit code."""
    line = diagnosis.line
    is_data = line.rank == ranks.REPORTED and not line.is_located and len(line.text.split()) < 3  # `timeout: 5`
    return bool(diagnosis.test) or (line.rank >= ranks.REPORTED and not is_data)


def _unreported(event: Event, steps: list[Step], root: str) -> Failure | Pass | None:
    """Judge a run that exited with 0, or whose exit code nobody knows."""
    last = (_work(steps) or steps[:1])[-1]
    if event.what == SUCCEEDED and not last.is_hidden:
        return _refusal(event, steps, root) or Pass([step for step in steps if not step.is_hidden])
    if not _shows_own_output(event, steps, last):
        return _refusal(event, steps, root)
    if says(" ".join(steps[-1].arguments), _EXIT_CODES) and not any(step.is_filter for step in steps):
        return _by_echoed_code(event, steps, root)
    return _by_output(event, steps, root)


def _shows_own_output(event: Event, steps: list[Step], last: Step) -> bool:
    is_help = "--help" in last.arguments and "usage" in event.output.lower()
    is_running = steps[-1].then == "&"
    return last.works and not (is_help or is_running or _shows_old_text(steps))


def _by_echoed_code(event: Event, steps: list[Step], root: str) -> Failure | Pass | None:
    """Judge by what `; echo "exit: $?"` printed. If that is not the last line, the end was cut off."""
    output, _, last = event.output.rstrip().rpartition("\n")
    code = re.search(r"(?<!\d)\d{1,3}(?=\W*$)", last[-80:])
    label = " ".join(steps[-1].arguments).partition("$")[0].strip()
    if not code or label not in last:
        return _refusal(event, steps, root)
    return _failure(Diagnosis(output, root), steps, int(code[0]), root) if int(code[0]) else Pass(steps)


def _by_output(event: Event, steps: list[Step], root: str) -> Failure | Pass | None:
    """Judge a run whose exit code was hidden by a pipe, `|| true` or `; echo`."""
    if is_suspicious(event.output):
        diagnosis = Diagnosis(_whole_lines(event), root)
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if _ends_well(diagnosis) and not event.is_cut:
            return _refusal(event, steps, root) or Pass(steps)
        if _is_plain(diagnosis) or _is_summed_up(diagnosis):
            return _failure(diagnosis, steps, 1, root)
        if diagnosis.is_doubtful():
            return _refusal(event, steps, root)
    return Pass(steps) if _shows_success(event, steps) else None


def _is_summed_up(diagnosis: Diagnosis) -> bool:
    return diagnosis.has_verdict() or (diagnosis.counted > 0 and diagnosis.rank >= ranks.HINTED)


def _ends_well(diagnosis: Diagnosis) -> bool:
    if diagnosis.counted or diagnosis.ends_in_warnings:
        return False
    return bool(re.search(_TALLY if diagnosis.test else _ALL_WELL, diagnosis.ending()))


def _shows_success(event: Event, steps: list[Step]) -> bool:
    """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
    if event.is_cut:
        return False
    shown = {word for step in steps if step.reads for word in step.arguments}
    is_whole = all(_passes_everything(step, event.output) and shown.issuperset(step.writes) for step in steps)
    return is_whole or bool(re.search(_ALL_WELL, event.output[-600:]))


def _passes_everything(step: Step, output: str) -> bool:
    if step.program not in ("head", "tail"):
        return not step.is_filter or step.program in ("tee", "cat")
    limit = next((word.lstrip("-n") for word in step.arguments if word.lstrip("-n").isdecimal()), "10")
    # Clients trim blank lines, so output that nearly fills the limit may have been cut.
    is_short = not output.strip() or output.strip().count("\n") + 3 < int(limit[:9])
    return is_short and "-c" not in step.arguments


def _refusal(event: Event, steps: list[Step], root: str) -> Failure | None:
    """A complaint that names a word of the command line is about this run, whatever else the output holds."""
    start = event.output[:20_000]
    if not says(start.lower(), vocabulary.REFUSALS) or says(event.attempt.lower(), vocabulary.REFUSALS):
        return None
    if re.search(_ALL_WELL, event.output[-600:]) and "command not found" not in start:
        return None  # a program's tests print its refusals
    own = _own_names(event.attempt, steps)
    line = next((line for line in filter(_is_refusal, readable(start).split("\n")) if own & _names(line)), "")
    diagnosis = Diagnosis(line, root)
    return Failure(diagnosis, steps) if diagnosis.rank >= ranks.HINTED else None


def _is_refusal(line: str) -> bool:
    """Only a program's own line is one, and not a line that it quotes from a file, a diff or a table."""
    speaker = program_name(line.partition(":")[0].partition(" ")[0])
    is_quoted = line.startswith(tuple(" +-#*>|{0123456789")) or "\t" in line or "." in speaker
    return says(line.lower(), vocabulary.REFUSALS) and not (is_quoted or says(line, _LOOKUPS) or len(line) > 300)


def _own_names(command: str, steps: list[Step]) -> set[str]:
    """The words of a command, apart from what it searches for and reads."""
    data = [word for step in steps if step.reads_files for word in step.arguments]
    return _names(command) - _names(" ".join([*data, *vocabulary.REFUSALS]))


def _names(text: str) -> set[str]:
    return {word for word in re.findall(r"[\w.-]+", text) if any(map(str.isalpha, word))}


def _shows_old_text(steps: list[Step]) -> bool:
    """Whether some of the output is from a file that this command line did not just write."""
    written = {path for step in steps for path in step.writes if path not in _NOWHERE}
    sources = [step for step in steps if not step.is_filter and written.isdisjoint([*step.arguments, *step.writes])]
    return any(step.shows_old_text for step in sources)


def _size(diagnosis: Diagnosis, steps: list[Step]) -> int:
    """How much is broken, where the run shows all of it. Else 0."""
    if any(step.stops_early for step in steps):
        return 0
    if diagnosis.counted or any(step.is_filter for step in steps):
        return diagnosis.counted
    return diagnosis.size()


def _attempted(what: str, root: str) -> str:
    what = " ".join(impersonal(what, root).split()).removeprefix("./")
    if len(what) > 100:
        what = f"{clipped(what, 90)} #{short_hash(what, length=6)}"
    return f" (for {what})" if what else ""
