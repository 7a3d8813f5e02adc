"""Decide whether a tool call failed, passed, or shows neither. The exit code is only part of the answer."""

import re
from functools import cached_property
from itertools import takewhile

from goodvibes_memory.diagnosis.headline import MAX_HEADLINE
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.ranks import (
    HINTED,
    LABELLED,
    LOGGED,
    NOISE,
    REPORTED,
    SUMMARY,
    failures_counted,
)
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.scrub import clipped, impersonal, slashed
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.diagnosis.vocabulary import REFUSALS, is_suspicious, says
from goodvibes_memory.event import FAILED, SHELL, SUCCEEDED, Event
from goodvibes_memory.quoting import NAME
from goodvibes_memory.shell.parse import parse
from goodvibes_memory.shell.steps import Step, comparable, program_name, targets
from goodvibes_memory.store.hashing import short_hash

_INTERRUPTED = 130
_KILLED = (124, 137, 143)  # by `timeout` or a signal, in the middle of whatever it was saying
_DECLINED = ("user doesn't want", "user rejected", "user denied", "user declined", "by the user", "user cancelled")
_TALLY = r"(?im)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b|\b0 fail|\bfail(?:ed|ures)?:? 0\b"
_ALL_WELL = (
    rf"{_TALLY}|^ok\b|^ *(?:PASS\b|✓)|(?:checks|tests) (?:passed|successful)|^success|successfully|build success"
    r"|\b(?:no|0) (?:\w+ )?(?:issues|errors|error\(s)|\bdone in \d"
)
# A line of a file, a diff or a table that the command shows, or the answer of `type`.
_NOT_ITS_OWN = r"[ +#*>|{\d-]|.*\t|[\w/-]+\.\w+:|.*(?:type|which|hash): "
_EXIT_CODES = ("$?", "$LASTEXITCODE")
_NOWHERE = ("/dev/null", "$null", "nul", "NUL")
# What gv-memory prints outside the notes block: a refusal, or a row of `list`.
_OUR_LINES = (
    r"(?m)^(?:Usage: .*gv-memory.*\n.*\n\nError: |Error: .*(?:gv-memory |Nothing was )"
    r"|\S+\t(?:decision|pattern|failure|preference)\t).*"
)


class Failure:
    def __init__(self, diagnosis: Diagnosis, steps: list[Step], headline: str) -> None:
        self.diagnosis = diagnosis
        self.headline = headline
        self.steps = steps
        self.targets = targets(steps)


class Pass:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.keys = [step.key() for step in steps]


def judge(event: Event, root: str) -> Failure | Pass | None:
    """None if the call shows neither: an answer, an interrupt, a log being read, or output that leaves it open."""
    is_declined = event.exit_code is None and says(event.output[:300].lower(), _DECLINED)
    if is_declined or event.exit_code == _INTERRUPTED:
        return None
    attempt = impersonal(event.attempt, root)
    if event.tool != SHELL:
        diagnosis = Diagnosis(event.output, root)
        message = diagnosis.headline.partition(" Note: your current")[0] or "no message"  # that varies with `cd`
        return Failure(diagnosis, [], _with_target(clipped(message, 140), slashed(attempt)))
    steps = parse(attempt, event.shell)
    return _Run(event, steps, root).verdict() if steps else None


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
        written = {path for step in steps for path in step.writes}.difference(_NOWHERE)
        sources = [step for step in steps if not step.is_filter and written.isdisjoint(step.arguments + step.writes)]
        self.shows_old_text = any(step.shows_old_text for step in sources)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.output, self.root)

    def verdict(self) -> Failure | Pass | None:
        if self.runs_us and not self.work:
            return None
        if self.event.what == FAILED:
            return self._refusal() if self._is_probe() or self._is_answer() else self._reported_failure()
        found = self._by_other_signs()
        if isinstance(found, Failure):
            return found
        return self._refusal() or (found if self.event.what == SUCCEEDED else None)

    def _reported_failure(self) -> Failure | None:
        if not self.diagnosis.headline and (self.runs_us or NAME in self.output):  # nothing but words of ours
            return None
        # A faint line may be the error only if the output ends with the command's own last words.
        is_doubtful = self.event.is_cut or self.exit_code in _KILLED or (self.shows_old_text and self.steps[1:])
        if is_doubtful and self.diagnosis.rank < LOGGED:
            self.diagnosis = Diagnosis("", self.root)
        return self._failure()

    def _failure(self) -> Failure:
        """A failure whose output names no cause is told apart by its command."""
        error = signature(self.diagnosis.headline)
        headline = error.headline
        if not error.names_cause:
            message = error.message or f"exit code {self.exit_code} with no message"
            command = "; ".join(map(" ".join, targets(self.steps)))
            headline = _with_target(message, self._without_values(command))
            if not self.diagnosis.headline:  # only a silent failure is looked up by its command
                self.diagnosis.former = _with_target(message, command)
        return Failure(self.diagnosis, self.steps, headline)

    def _without_values(self, command: str) -> str:
        """A headline is committed, so it shows only words that the shape of the command line keeps."""
        from goodvibes_memory.shell.shape import GAP, shape

        event = self.event
        kept = shape(event.attempt, self.root, event.cwd, event.shell).replace(";", " ").split()
        allowed = {*kept, *map(program_name, kept), *map(comparable, kept)}
        shown = re.sub(r"[^\s;]+", lambda word: word[0] if word[0] in allowed else GAP, command)
        # The hash tells two such commands apart, and is too short to confirm a guess at a password.
        return command if shown == command else f"{shown} #{short_hash(command, length=3)}"

    def _is_answer(self) -> bool:
        deciding = [step for step in self.steps if not step.is_hidden]
        if any(step.answers_with(self.exit_code) for step in deciding):
            # An answer, unless something else could have failed and the output plainly says that it did.
            could_fail = any(not (step.is_hidden and self.shows_old_text) for step in self.work)
            return not (could_fail and _is_plain(self.diagnosis))
        is_git = {step.program for step in deciding if step.works} == {"git"}
        return is_git and self.exit_code == 1 and not self.output.strip()  # when git fails, it says so

    def _is_probe(self) -> bool:
        """Whether the command only looked for something, and its error is hidden or names that thing."""
        probes = [step for step in self.steps if step.probes and not step.is_hidden]
        sought = _names(" ".join(word for step in probes for word in step.arguments if not word.startswith("-")))
        text = self.diagnosis.line.text
        if self.work or any(f"{step.program}:" in text for step in self.steps if not step.probes):
            return False
        return any(step.writes for step in probes) or bool(sought & _names(text))

    def _by_other_signs(self) -> Failure | Pass | None:
        """Judge a run that exited with 0, or whose exit code nobody knows."""
        steps = self.steps
        last = (self.work or steps[:1])[-1]
        if self.event.what == SUCCEEDED and not last.is_hidden:
            return Pass([step for step in steps if not step.is_hidden])
        is_help = "--help" in last.arguments and "usage" in self.output.lower()
        if not self.work or is_help or steps[-1].then == "&" or self.shows_old_text:
            return None
        echoed = " ".join(steps[-1].arguments)
        if says(echoed, _EXIT_CODES) and not any(step.is_filter for step in steps):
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
        lines = [line for line in diagnosis.lines if line.text]
        is_counted = any(failures_counted(line.raw) for line in lines if line.rank == SUMMARY)
        ends_in_warnings = diagnosis.line.is_mild and diagnosis.rank == NOISE
        # Passing tests print errors too, and expected failures are reported much like real ones.
        if not (is_counted or ends_in_warnings or self.event.is_cut) and _ends_well(diagnosis):
            return Pass(self.steps)
        # A wrapper may end the output by saying that what it ran failed.
        has_verdict = any(line.rank == SUMMARY and line.label for line in lines[-3:])
        has_code = any(line.text.startswith("ERR_") for line in lines[-25:])
        if _is_plain(diagnosis) or has_verdict or has_code or (is_counted and diagnosis.rank >= HINTED):
            return self._failure()
        if ends_in_warnings or any(line.rank == SUMMARY or line.rank >= HINTED for line in lines):
            return None
        return self._pass_if_shown()

    def _pass_if_shown(self) -> Pass | None:
        """Silence proves nothing if an error could have been cut off, filtered out or sent elsewhere."""
        shown = {word for step in self.steps if step.reads for word in step.arguments}
        is_whole = all(_lets_all_through(step, self.output) and shown.issuperset(step.writes) for step in self.steps)
        is_shown = is_whole or re.search(_ALL_WELL, self.output[-600:])
        return Pass(self.steps) if is_shown and not self.event.is_cut else None

    def _refusal(self) -> Failure | None:
        """A complaint that names a word of the command line is about this run, whatever else the output holds."""
        command, start = self.event.attempt, self.output[:20_000]
        if not says(start.lower(), REFUSALS) or says(command.lower(), REFUSALS):
            return None
        if re.search(_ALL_WELL, self.output[-600:]) and "command not found" not in start:
            return None  # a program's tests print its refusals
        data = [word for step in self.steps if step.reads_files for word in step.arguments]
        own = _names(command) - _names(" ".join([*data, *REFUSALS]))
        lines = (line for line in readable(start).split("\n") if says(line.lower(), REFUSALS) and own & _names(line))
        line = next((line for line in lines if not re.match(_NOT_ITS_OWN, line)), "")
        diagnosis = Diagnosis(line, self.root)
        return Failure(diagnosis, self.steps, diagnosis.headline) if diagnosis.rank >= HINTED else None


def _is_plain(diagnosis: Diagnosis) -> bool:
    """Whether the output leaves no doubt of a failure, whatever the exit code."""
    line = diagnosis.line
    is_data = not line.is_located and len(line.text.split()) < 3  # `timeout: 5`
    return bool(diagnosis.test) or line.rank >= (LABELLED if is_data else REPORTED)


def _ends_well(diagnosis: Diagnosis) -> bool:
    """Whether a sign of success comes after the last labelled error or summary of a failure."""
    ending = takewhile(lambda line: line.rank != SUMMARY and line.rank < LABELLED, reversed(diagnosis.lines[-25:]))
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


def _with_target(message: str, target: str) -> str:
    target = " ".join(target.split()).removeprefix("./")
    if len(target) > 100:
        target = f"{clipped(target, 90)} #{short_hash(target, length=6)}"
    ending = f" (for {target})" if target else ""
    return clipped(message, MAX_HEADLINE - len(ending)) + ending
