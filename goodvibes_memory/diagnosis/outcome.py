"""Decide whether a tool call failed, passed, or shows neither. The exit code is only part of the answer."""

import re
from functools import cached_property
from itertools import takewhile

from goodvibes_memory.diagnosis import ranks
from goodvibes_memory.diagnosis.headline import MAX_HEADLINE
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.ranks import HINTED, LABELLED, SUMMARY, failures_counted
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.scrub import impersonal, slashed
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.steps import NOWHERE, Step, parse, targets
from goodvibes_memory.diagnosis.vocabulary import REFUSALS, is_suspicious, phrases, says
from goodvibes_memory.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.quoting import NAME, clipped
from goodvibes_memory.store import short_hash

_INTERRUPTED = 130
_KILLED = (124, 137, 143)  # by `timeout` or a signal, in the middle of whatever it was saying
_DECLINED = phrases("user doesn't want|user rejected|user denied|user declined|by the user|user cancelled")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors|error\(s)|\bdone in \d"
)
# A line of a file, a diff or a table that the command shows, or the answer of `type`.
_NOT_ITS_OWN = r"[ +#*>|{\d-]|.*\t|[\w/-]+\.\w+:|.*(?:type|which|hash): "
# The shell could not read the command line, so none of it ran.
_SHELLS_COMPLAINT = r"(?m)^(?:\S*sh|\(eval\)):[^\n]{0,20}?(?:no matches found|syntax error|parse error|unmatched).*"
# What gv-memory prints outside the notes block: a refusal, or a row of `list`.
_OUR_LINES = (
    r"(?m)^(?:Usage: .*gv-memory.*\n.*\n\nError: |Error: .*(?:gv-memory |Nothing was )"
    r"|\S+\t(?:decision|pattern|failure|preference)\t).*"
)


class Failure:
    may_be_old_text = False  # the command line also showed a file or a log

    def __init__(self, diagnosis: Diagnosis, steps: list[Step], headline: str = "") -> None:
        self.diagnosis = diagnosis
        self.steps = steps
        self.error = signature(headline or diagnosis.headline)


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = [step for step in steps if not step.may_be_skipped]


def judge(event: Event, root: str) -> Failure | Pass | None:
    """None if the call shows neither: an answer, an interrupt, a log being read, or output that leaves it open."""
    is_declined = event.exit_code is None and says(event.output[:300].lower(), _DECLINED)
    if is_declined or event.exit_code == _INTERRUPTED:
        return None
    if event.tool != SHELL:
        diagnosis = Diagnosis(event.output, root)
        message = diagnosis.headline.partition(" Note: your current")[0] or "no message"  # that varies with `cd`
        return Failure(diagnosis, [], _with_target(clipped(message, 140), event.attempt, root))
    run = _Run(event, parse(event.attempt.replace(f"{root}/", "./"), event.shell), root)
    if not run.steps or (run.runs_us and not run.work):
        return None
    return run.reported_failure() if event.what == FAILED else run.by_other_signs()


class _Run:
    """A command line, with its output."""

    def __init__(self, event: Event, steps: list[Step], root: str) -> None:
        self.event = event
        self.steps = steps
        self.root = root
        self.exit_code = event.exit_code or 1
        self.work = [step for step in steps if step.works]
        self.runs_us = any(step.is_ours for step in steps)
        self.output = event.output.rpartition("\n")[0] if event.is_cut else event.output
        if self.runs_us:
            self.output = re.sub(_OUR_LINES, "", self.output)
        # A log is this run's own output if the same command line wrote it.
        written = {path for step in steps for path in step.command.writes} - NOWHERE
        sources = [step for step in steps if written.isdisjoint(step.arguments + step.command.writes)]
        self.shows_old_text = any(step.shows_old_text() for step in sources if not step.is_filter)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.output, self.root)

    def reported_failure(self) -> Failure | None:
        if self._is_probe() or self._is_answer():
            return self._refusal()
        if not self.diagnosis.headline and (self.runs_us or NAME in self.output):  # nothing but words of ours
            return None
        if self.shows_old_text and self.steps[1:]:
            self.diagnosis = Diagnosis(self._after_the_shown_text(), self.root)
        # A faint line may be the error only if the output ends with the command's own last words.
        if self._may_end_elsewhere() and self.diagnosis.line.rank < ranks.LOGGED:
            self.diagnosis = Diagnosis("", self.root)
        failure = self._failure()
        failure.may_be_old_text = self.shows_old_text and len(self.steps) > 1
        return failure

    def by_other_signs(self) -> Failure | Pass | None:
        """Judge a run that exited with 0, or whose exit code nobody knows."""
        found = self._by_exit_code_or_output()
        if isinstance(found, Failure):
            return found
        return self._refusal() or (found if self.event.what == SUCCEEDED else None)

    def _after_the_shown_text(self) -> str:
        """Where every step only shows text, the error is in the lines that a program signs with its name."""
        if self.work:
            return self.output
        names = "|".join(re.escape(step.program) for step in self.steps)
        return "\n".join(
            re.findall(rf"(?m)^(?:\S*/)?(?:{names}): .*", self.output)[-1:] or self.output.split("\n")[-2:]
        )

    def _may_end_elsewhere(self) -> bool:
        return self.event.is_cut or self.exit_code in _KILLED or (self.shows_old_text and len(self.steps) > 1)

    def _failure(self) -> Failure:
        """A failure whose output names no cause is told apart by its command."""
        error = signature(self.diagnosis.headline)
        if error.names_cause:
            return Failure(self.diagnosis, self.steps)
        message = error.message or f"exit code {self.exit_code} with no message"
        target = "; ".join(map(" ".join, targets(self.steps)))
        return Failure(self.diagnosis, self.steps, _with_target(message, target, self.root))

    def _is_answer(self) -> bool:
        deciding = [step for step in self.steps if not step.is_hidden]
        if any(step.answers_with(self.exit_code) for step in deciding):
            # An answer, unless something else could have failed and the output plainly says that it did.
            suspects = set(self.work).intersection(deciding) if self.shows_old_text else self.work
            return not (suspects and _is_plain(self.diagnosis))
        programs = {step.program for step in deciding if step.works}
        return (programs, self.exit_code, self.output.strip()) == ({"git"}, 1, "")  # when git fails, it says so

    def _is_probe(self) -> bool:
        """Whether the command only looked for something, and its error is hidden or names that thing."""
        probes = [step for step in self.steps if step.probes and not step.is_hidden]
        sought = _names(" ".join(word for step in probes for word in step.arguments if not word.startswith("-")))
        text = self.diagnosis.line.text
        if self.work or any(f"{step.program}:" in text for step in self.steps if not step.probes):
            return False
        return any(step.command.writes for step in probes) or bool(sought & _names(text))

    def _by_exit_code_or_output(self) -> Failure | Pass | None:
        steps = self.steps
        last = (self.work or steps[:1])[-1]
        if self.event.what == SUCCEEDED and not last.is_hidden:
            return Pass([step for step in steps if not step.is_hidden])
        is_help = "--help" in last.arguments and "usage" in self.output.lower()
        if any([is_help, not self.work, steps[-1].command.then == "&", self.shows_old_text]):
            return None
        echoed = " ".join(steps[-1].arguments)
        if says(echoed, ("$?", "$LASTEXITCODE")) and not any(step.is_filter for step in steps):
            return self._by_echoed_code(echoed.partition("$")[0].strip())
        return self._by_output() if is_suspicious(self.output) else self._pass_if_shown()

    def _by_echoed_code(self, label: str) -> Failure | Pass | None:
        """Judge by what `; echo "exit: $?"` printed. If that is not the last line, the end was cut off."""
        self.output, _, last = self.output.rstrip().rpartition("\n")
        code = re.search(r"(?<!\d)\d{1,3}(?=\W*$)", last[-80:])
        if not code or label not in last:
            return None
        self.exit_code = int(code[0])
        return self._failure() if self.exit_code else Pass(self.steps)

    def _by_output(self) -> Failure | Pass | None:
        """Judge a run whose exit code was hidden by a pipe, `|| true` or `; echo`."""
        diagnosis = self.diagnosis
        summaries = [line for line in diagnosis.lines if line.rank == SUMMARY]
        is_counted = any(failures_counted(line.raw) for line in summaries)
        ends_in_warnings = diagnosis.line.is_mild and diagnosis.line.rank == ranks.NOISE
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if not any([is_counted, ends_in_warnings, self.event.is_cut]) and _ends_well(diagnosis):
            return Pass(self.steps)
        has_hint = diagnosis.line.rank >= HINTED
        if _is_plain(diagnosis) or _ends_with_a_verdict(diagnosis) or (is_counted and has_hint):
            return self._failure()
        return None if any([ends_in_warnings, summaries, has_hint]) else self._pass_if_shown()

    def _pass_if_shown(self) -> Pass | None:
        """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
        if self.event.is_cut:
            return None
        shown = {word for step in self.steps if step.reads for word in step.arguments}
        written = {path for step in self.steps for path in step.command.writes}
        is_whole = shown >= written and all(_lets_all_through(step, self.output) for step in self.steps)
        return Pass(self.steps) if is_whole or re.search(_ALL_WELL, self.output[-600:]) else None

    def _refusal(self) -> Failure | None:
        """A complaint that names a word of the command line is about this run, whatever else the output holds."""
        command, start = self.event.attempt, self.output[:20_000]
        if not says(start.lower(), REFUSALS) or says(command.lower(), REFUSALS):
            return None
        if re.search(_ALL_WELL, self.output[-600:]) and "command not found" not in start:
            return None  # a program's tests print its refusals
        data = [word for step in self.steps if step.reads_files for word in step.arguments]
        own = _names(command) - _names(" ".join([*data, *REFUSALS]))
        lines = [line for line in readable(start).split("\n") if says(line.lower(), REFUSALS)]
        for line in lines:
            is_the_shells = re.match(_SHELLS_COMPLAINT, line) and _names(command) & _names(line)
            if is_the_shells or (own & _names(line) and not re.match(_NOT_ITS_OWN, line)):
                diagnosis = Diagnosis(line, self.root)
                return Failure(diagnosis, self.steps) if diagnosis.line.rank >= HINTED else None
        return None


def _is_plain(diagnosis: Diagnosis) -> bool:
    """Whether the output leaves no doubt of a failure, whatever the exit code."""
    line = diagnosis.line
    is_data = not line.is_located and len(line.text.split()) < 3  # `timeout: 5`
    return bool(diagnosis.test) or line.rank >= (LABELLED if is_data else ranks.REPORTED)


def _ends_with_a_verdict(diagnosis: Diagnosis) -> bool:
    """A wrapper may end the output by saying that what it ran failed, or with its own error code."""
    lines = [line for line in diagnosis.lines if line.text]
    has_code = any(line.text.startswith("ERR_") for line in lines[-25:])
    return has_code or any(line.label for line in lines[-3:] if line.rank == SUMMARY)


def _ends_well(diagnosis: Diagnosis) -> bool:
    """Whether a sign of success comes after the last labelled error or summary of a failure."""
    ending = takewhile(lambda line: SUMMARY != line.rank < LABELLED, reversed(diagnosis.lines[-25:]))
    return any(re.search(_TALLY if diagnosis.test else _ALL_WELL, line.raw) for line in ending)


def _lets_all_through(step: Step, output: str) -> bool:
    if step.program not in ("head", "tail"):
        return not step.is_filter or step.program in ("tee", "cat")
    limit = next((word.lstrip("-n") for word in step.arguments if word.lstrip("-n").isdecimal()), "10")
    # Clients trim blank lines, so output that nearly fills the limit may have been cut.
    is_short = not output.strip() or output.strip().count("\n") + 3 < int(limit[:9])
    return is_short and "-c" not in step.arguments


def _names(text: str) -> set[str]:
    return {word for word in re.findall(r"[\w.-]+", text) if word.strip("0123456789.-")}


def _with_target(message: str, target: str, root: str) -> str:
    target = " ".join(slashed(impersonal(target, root)).split()).removeprefix("./")
    if len(target) > 100:
        target = f"{clipped(target, 90)} #{short_hash(target, length=6)}"
    ending = f" (for {target})" if target else ""
    return clipped(message, MAX_HEADLINE - len(ending)) + ending
