"""Decide whether a tool call failed, passed, or shows neither. The exit code is only part of the answer."""

import re
from functools import cached_property
from itertools import takewhile

from goodvibes_memory.diagnosis import REFUSALS, is_suspicious, phrases, says
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.ranks import HINTED, LABELLED, LOGGED, NOISE, REPORTED, SUMMARY, failures_counted
from goodvibes_memory.diagnosis.root_error import MAX_HEADLINE, Diagnosis
from goodvibes_memory.diagnosis.scrub import impersonal, slashed
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import NOWHERE, Step, parse, targets
from goodvibes_memory.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.quoting import clipped
from goodvibes_memory.store import short_hash
from goodvibes_memory.store.redact import redact

_INTERRUPTED = 130
_KILLED = (124, 137, 143)  # by `timeout` or a signal, in the middle of whatever it was saying
_DECLINED = phrases("user doesn't want|user rejected|user denied|user declined|by the user")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors|error\(s)|\bdone in \d"
)
# A line of a file, a diff or a table that the command shows, or the answer of `type`.
_NOT_ITS_OWN = r"[ +#*>|{\d-]|.*\t|[\w/-]+\.\w+:|.*(?:type|which|hash): "
# The shell could not read the command line, so none of it ran.
_SHELLS_COMPLAINT = r"(?:\S*sh|\(eval\)):.{0,20}?(?:no matches found|syntax error|parse error)"


class Failure:
    may_be_old_text = False  # the command line also showed a file or a log

    def __init__(self, diagnosis: Diagnosis, steps: list[Step], headline: str) -> None:
        self.diagnosis = diagnosis
        self.steps = steps
        self.error = signature(headline)


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = [step for step in steps if not step.may_be_skipped]


Verdict = Failure | Pass | None  # None for an answer, an interrupt, a log being read, or output that leaves it open


def judge(event: Event, root: str) -> Verdict:
    is_declined = event.exit_code is None and says(event.output[:300].lower(), _DECLINED)
    if is_declined or event.exit_code == _INTERRUPTED:
        return None
    if event.tool != SHELL:
        return _failure_of_another_tool(event, root)
    run = _Run(event, root)
    if not run.steps:
        return None
    if event.what == FAILED:
        return run.refusal() if run.is_answer() else run.reported_failure()
    verdict = run.by_other_signs()
    if isinstance(verdict, Failure):
        return verdict
    if event.what == SUCCEEDED:
        return run.refusal() or verdict
    return run.refusal()


def _failure_of_another_tool(event: Event, root: str) -> Failure:
    diagnosis = Diagnosis(event.output, root)
    message = diagnosis.headline.partition(" Note: your current")[0] or "no message"  # that varies with `cd`
    return Failure(diagnosis, [], _with_target(clipped(message, 140), event.attempt, root))


class _Run:
    """A command line, with its output."""

    def __init__(self, event: Event, root: str) -> None:
        self.event = event
        self.root = root
        self.steps = steps = parse(event.attempt.replace(f"{root}/", "./"), event.shell)
        self.work = [step for step in steps if step.works]
        self.exit_code = event.exit_code or 1
        self.output = event.output.rpartition("\n")[0] if event.is_cut else event.output
        typed = redact(event.attempt)
        for word in re.findall(r"\w{5,}", event.attempt):
            if word not in typed:  # it is a credential, which an error may repeat with no label
                self.output = self.output.replace(word, "…")
        # A log is this run's own output if the same command line wrote it.
        self.written = {path for step in steps for path in step.command.writes}
        own = self.written - NOWHERE
        sources = [step for step in steps if own.isdisjoint(step.arguments + step.command.writes)]
        self.shows_old_text = any(step.shows_old_text() for step in sources if not step.is_filter)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.output, self.root)

    def is_answer(self) -> bool:
        """Whether the exit code only says "no", or that what was looked for is not there."""
        deciding = [step for step in self.steps if not step.is_hidden]
        if any(step.answers_with(self.exit_code) or step.probes for step in deciding):
            return not self._shows_another_failure()
        programs = {step.program for step in deciding if step.works}
        return (programs, self.exit_code, self.output.strip()) == ({"git"}, 1, "")  # when git fails, it says so

    def _shows_another_failure(self) -> bool:
        """Whether a step that asks no question could have failed, and the output plainly says that it did."""
        suspects = self.work
        if self.shows_old_text:
            suspects = [step for step in suspects if not step.is_hidden]
        if suspects and _is_plain(self.diagnosis):
            return True
        others = [step for step in self.steps if not (step.probes or step.answers)]
        return any(f"{step.program}:" in self.output for step in others)

    def reported_failure(self) -> Verdict:
        is_ours = "gv-memory" in self.event.attempt and not self.work
        if is_ours or (self.output.strip() and not self.diagnosis.text.strip()):  # nothing but words of ours
            return None
        is_mixed = self.shows_old_text and len(self.steps) > 1
        # A faint line may be the error only if the output ends with the command's own last words.
        ends_early = self.event.is_cut or self.exit_code in _KILLED
        if (is_mixed or ends_early) and self.diagnosis.line.rank < LOGGED:
            self.diagnosis = Diagnosis("", self.root)
        failure = self._failure()
        failure.may_be_old_text = is_mixed
        return failure

    def by_other_signs(self) -> Verdict:
        """Judge a run that exited with 0, or whose exit code nobody knows."""
        steps = self.steps
        last = (self.work or steps[:1])[-1]
        if self.event.what == SUCCEEDED and not last.is_hidden:
            return Pass([step for step in steps if not step.is_hidden])
        if "--help" in last.arguments and "usage" in self.output.lower():
            return None
        is_in_background = steps[-1].command.then == "&"
        if is_in_background or self.shows_old_text or not self.work:
            return None
        return self._without_exit_code()

    def _without_exit_code(self) -> Verdict:
        echoed = " ".join(self.steps[-1].arguments)
        if says(echoed, ("$?", "$LASTEXITCODE")) and not any(step.is_filter for step in self.steps):
            return self._by_echoed_code(echoed.partition("$")[0].strip())
        if is_suspicious(self.output):
            return self._by_output()
        return self._pass_if_shown()

    def refusal(self) -> Verdict:
        """A complaint that names a word of the command line is about this run, whatever else the output holds."""
        command, start = self.event.attempt, self.output[:20_000]
        if not says(start.lower(), REFUSALS) or says(command.lower(), REFUSALS):
            return None
        if re.search(_ALL_WELL, self.output[-600:]) and "command not found" not in start:
            return None  # a program's tests print its refusals
        data = [word for step in self.steps if step.reads_files for word in step.arguments]
        own = _names(command) - _names(" ".join([*data, *REFUSALS]))
        for line in readable(start).split("\n"):
            if _refuses(line, own):
                self.diagnosis = Diagnosis(line, self.root)
                return self._failure() if self.diagnosis.line.rank >= HINTED else None
        return None

    def _failure(self) -> Failure:
        """A failure whose output names no cause is told apart by its command."""
        headline = self.diagnosis.headline
        if not signature(headline).names_cause:
            message = signature(headline).message or f"exit code {self.exit_code} with no message"
            headline = _with_target(message, "; ".join(map(" ".join, targets(self.steps))), self.root)
        return Failure(self.diagnosis, self.steps, headline)

    def _by_echoed_code(self, label: str) -> Verdict:
        """Judge by what `; echo "exit: $?"` printed. If that is not the last line, the end was cut off."""
        self.output, _, last = self.output.rstrip().rpartition("\n")
        code = re.search(r"(?<!\d)\d{1,3}(?=\W*$)", last[-80:])
        if not code or label not in last:
            return None
        self.exit_code = int(code[0])
        return self._failure() if self.exit_code else Pass(self.steps)

    def _by_output(self) -> Verdict:
        """Judge a run whose exit code was hidden by a pipe, `|| true` or `; echo`."""
        diagnosis = self.diagnosis
        summaries = [line for line in diagnosis.lines if line.rank == SUMMARY]
        is_counted = any(failures_counted(line.raw) for line in summaries)
        ends_in_warnings = diagnosis.line.is_mild and diagnosis.line.rank == NOISE
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if _ends_well(diagnosis) and not (is_counted or ends_in_warnings or self.event.is_cut):
            return Pass(self.steps)
        if _shows_failure(diagnosis, is_counted):
            return self._failure()
        if ends_in_warnings or summaries or diagnosis.line.rank >= HINTED:
            return None
        return self._pass_if_shown()

    def _pass_if_shown(self) -> Verdict:
        """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
        lets_all_through = ["tee", "cat"]
        if not self.output.strip():
            lets_all_through += ["head", "tail"]
        is_whole = not self.written and all(step.program in lets_all_through for step in self.steps if step.is_filter)
        is_shown = is_whole or re.search(_ALL_WELL, self.output[-600:])
        return Pass(self.steps) if is_shown and not self.event.is_cut else None


def _is_plain(diagnosis: Diagnosis) -> bool:
    """Whether the output leaves no doubt of a failure, whatever the exit code."""
    line = diagnosis.line
    if diagnosis.test or line.rank >= LABELLED:
        return True
    is_data = not line.is_located and len(line.text.split()) < 3  # `timeout: 5`
    return line.rank == REPORTED and not is_data


def _shows_failure(diagnosis: Diagnosis, is_counted: bool) -> bool:
    """Beside a count of failures, a faint line is enough."""
    if is_counted and diagnosis.line.rank >= HINTED:
        return True
    return _is_plain(diagnosis) or diagnosis.headline.startswith("ERR_")


def _ends_well(diagnosis: Diagnosis) -> bool:
    """Whether a sign of success comes after the last labelled error or summary of a failure."""
    ending = takewhile(lambda line: line.rank < LABELLED and line.rank != SUMMARY, reversed(diagnosis.lines[-25:]))
    return any(re.search(_TALLY if diagnosis.test else _ALL_WELL, line.raw) for line in ending)


def _refuses(line: str, names: set[str]) -> bool:
    """Whether it is the shell's complaint, or a program's about one of these names."""
    if not says(line.lower(), REFUSALS):
        return False
    if re.match(_SHELLS_COMPLAINT, line):
        return True
    return bool(names & _names(line)) and not re.match(_NOT_ITS_OWN, line)


def _names(text: str) -> set[str]:
    return {word for word in re.findall(r"[\w.-]+", text) if word.strip("0123456789.-")}


def _with_target(message: str, target: str, root: str) -> str:
    target = " ".join(slashed(impersonal(target, root)).split()).removeprefix("./")
    if len(target) > 100:
        target = f"{clipped(target, 90)} #{short_hash(target, length=6)}"
    ending = f" (for {target})" if target else ""
    return clipped(message, MAX_HEADLINE - len(ending)) + ending
