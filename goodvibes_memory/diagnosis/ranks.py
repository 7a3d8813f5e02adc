"""Rank each line of output by its shape: how likely is it to state the root error?"""

import re
from itertools import pairwise

from goodvibes_memory.diagnosis import says
from goodvibes_memory.diagnosis.scrub import steady
from goodvibes_memory.diagnosis.vocabulary import (
    ADVICE,
    ASIDES,
    BACKGROUND,
    CLOSING,
    CLOSING_EXCEPTIONS,
    COMPLAINING,
    COMPLAINTS,
    DONE,
    ERROR_MARKS,
    GRAVE,
    HEADINGS,
    MILD_LABELS,
    NOT_PROGRESS,
    REASONS,
    REPEATED_PREFIXES,
    SEVERITIES,
    TROUBLE,
    UNITS_OF_WORK,
)

NOISE = 0  # frames, excerpts, passing tests, advice
PLAIN = 1
SUMMARY = 2  # `make: *** [all] Error 1`, `2 failed`
WARNING = 3  # at a place in a file
HINTED = 4  # has a word such as "missing"
LOGGED = 5  # an error with a timestamp, which the program may have survived
REPORTED = 6  # `program: complaint`, or `file:line: complaint`
LABELLED = 7  # `error: ...`, an exception, an assertion
MARKED = 8  # the test runner itself marked it as the cause

_LOCATION = (
    r"\d+:\d+:? +|(?:[\w-]+: ?)?"
    r"(?![\w.-]*(?:localhost|\.(?:com|org|net|io|local|\d+)):)"  # after a host, a number is a port and no line
    r"(?P<file>(?!\d+:)(?:[A-Z]:|<\w+:)?[^\s:()]+)"
    r"(?::\d+(?::\d+)?(?::in [`'][^']*')?(?::| -| (?=[A-Z]+\d|error ))"
    r"|: (?:line )?\d+:|:?\((?:\d+(?:,\d+)?|\.\S+)\) ?:|:\[\d+,\d+\]) *"
)
_FRAME = r"[\w./\\-]+\.\w+(?: \d+:\d+ |:\d+(?: \+0x|$))|#\d+ "
_TIMESTAMP = r"\[?(?:[\d/-]{8,10}[T ])?\d\d:\d\d:\d\d[\d.,:+Z]*\]? *"
_EXCEPTION = r"(?:^|[ (\[])[\w.:\\$]*(?:[a-z]|[A-Z]{2})(?:Error|Exception|Exit|Fault|Failure)(?: \[\w+\])?(?::|$|\))"
_COUNT = (
    r"(?:^|[^\w\s.:-] ?|[ :] |(?:found|with|tests|files|and|generated|to) )([1-9]\d*) (?:\w+ |\w+\(s\) )?"
    r"(?:fail|error|problem)|\b(?:fail(?:ed|ures)?|errors)(?:[:=] ?| )([1-9]\d*)\b(?![.:])"
)
_NONE_FAILED = (
    r"(?:^|[ :=,;(])(?:0 (?:tests )?(?:error|fail|problem|issue)|no (?:error|failure|issue|problem)s\b"
    r"|(?:failed|errors|failures|exit code)[ :=]+0\b)"
)
_NO_OBJECT = r"\W*(?:error\W+)?(?:failed to|unable to|could not|cannot) [a-z]+\.?"  # `Failed to compile.`
_LINTERS_CODE = r"[\[(]?([A-Z])[A-Za-z\d]*\d{3}(?:[]):]*(?: |$)|\()"  # F821, SC2086


class Line:
    def __init__(self, raw: str, root: str = "") -> None:
        self.raw = raw.removeprefix("│ ")  # a frame around the whole message
        self.indent = len(raw) - len(self.raw.lstrip())
        self.text = self.raw.strip()  # in the end, without timestamp, prefix and location
        self.prefix = ""  # a mark that the tool repeats on each line of one message
        self.file = self.label = ""
        self.words: list[str] = []
        self.is_located = self.is_logged = self.is_exception = self.is_grave = False
        self.is_mild = False  # a warning or a note
        self.is_underline = says(raw, ("^", "~~")) and not self.raw.removesuffix(" error here").strip("^~-|│ \t")
        self.rank = self._rank()
        self.output = [self]
        self.number = 0  # its place in the output
        self.root = root

    @property
    def below(self) -> list["Line"]:
        return self.output[self.number + 1 :]

    @property
    def message(self) -> str:
        """Its text as a headline quotes it."""
        text = steady(self.text, self.root)
        for advice in ADVICE:
            text = text.partition(advice)[0]
        return text.strip("✘×✖╰─▶║ ").rstrip(";,")

    @property
    def is_routine(self) -> bool:
        """Whether it reports progress or success, as the last line before a cut or a kill does."""
        is_progress = any(word.endswith("ing") and word not in NOT_PROGRESS for word in self.words[:1])
        return self.rank == PLAIN and (is_progress or _counts_no_failures(self.text) or not DONE.isdisjoint(self.words))

    def _rank(self) -> int:
        if self.is_underline or _is_background(self.text, self.indent):
            return NOISE
        if self.raw.startswith("E  "):  # pytest
            self.prefix, self.text = "E", self.text[1:].strip()
            self.is_exception = _is_exception(self.text)
            return NOISE if _is_background(self.text, 0) else MARKED
        self.text = text = self._without_location(self._without_prefixes(self.text))
        self.label = _label(text)
        self.is_mild = self.label in MILD_LABELS or self.label.endswith("warning")
        if self.is_mild:
            return self._rank_of_warning(text)
        if not any(map(str.isalpha, text)):
            return NOISE
        self.words = re.findall(r"[a-z]+(?:'t)?", text.lower())
        self.is_exception = _is_exception(text)
        rank = self._rank_of_message(text)
        return LOGGED if rank == LABELLED and self.is_logged else rank

    def _rank_of_warning(self, text: str) -> int:
        if "Warning: " in text and "Error: " in text:  # it quotes an exception
            return HINTED
        return WARNING if self.is_located else NOISE

    def _rank_of_message(self, text: str) -> int:
        lowered = text.lower()
        if "usage:" in lowered[:20]:  # what was wrong with it follows
            return NOISE
        if self.is_exception:
            return _rank_of_exception(text, self.indent)
        if _counts_no_failures(text):
            return PLAIN
        is_heading = lowered.strip("=-_⎯!*) 0123456789") in HEADINGS or text.split()[0] == "FAIL"
        if is_heading or (not self.is_located and _is_summary(lowered, self.words)):
            return SUMMARY
        return self._rank_of_complaint(text)

    def _rank_of_complaint(self, text: str) -> int:
        self.is_grave = not GRAVE.isdisjoint(self.words)
        has_trouble = not TROUBLE.isdisjoint(self.words)
        if self.label or _is_marked(text) or self.prefix == "FAILED" or (self.prefix and has_trouble):
            return LABELLED
        if code := re.match(_LINTERS_CODE, text):
            return LABELLED if code[1] in "EF" else REPORTED
        if self.is_located:
            return _rank_of_finding(text, has_trouble)
        return _rank_of_remark(text, has_trouble)

    def _without_prefixes(self, text: str) -> str:
        """Take off what a logger or a wrapper puts before its message."""
        if text.startswith(("#  ", "^")):  # TAP's diagnostics; a message beside its underline
            text = text.lstrip("#^~- ")
        if text[:1] in "[0123456789" and (stamp := re.match(_TIMESTAMP, text)):
            self.is_logged, text = True, text[stamp.end() :]
        for prefix in REPEATED_PREFIXES:
            if text.startswith(prefix):
                self.prefix, text = prefix, text.removeprefix(prefix).strip()
        if text.startswith(("::error", "::warning")):  # GitHub's annotations
            return re.sub(r"^::(\w+).*?::", r"\1: ", text)
        if text.startswith(("FAILED ", "ERROR ")) and text.split()[2:3] == ["-"]:  # pytest's summary
            self.prefix, text = "FAILED", text.partition(" - ")[2]
        if text.startswith("Exception in thread"):
            return text.split('" ', 1)[-1]
        return text

    def _without_location(self, text: str) -> str:
        match = re.match(_LOCATION, text) if ":" in text else None
        if not match:
            return text
        self.is_located, self.file = True, match["file"] or ""
        return text[match.end() :]


def ranked(output: str, root: str) -> list[Line]:
    """The lines of an output, each judged by its own shape and then by its neighbours'."""
    lines = [Line(raw, root) for raw in output.split("\n")]
    warning = None
    for number, line in enumerate(lines):
        line.output, line.number = lines, number
        if warning and line.indent > warning.indent and line.rank < LABELLED:
            line.rank = NOISE  # the rest of the warning
        else:
            warning = line if line.is_mild else None
    _silence_source_code(lines)
    return lines


def _silence_source_code(lines: list[Line]) -> None:
    """It stands above an underline, or below a frame of Python's."""
    for line, after in pairwise(lines):
        if after.is_underline and not line.label:
            line.rank = NOISE
        if line.text.startswith('File "') and after.indent > line.indent:
            after.rank = NOISE


def failures_counted(text: str) -> int:
    """How many failures a summary line reports."""
    lowered = text.lower()
    is_likely = says(lowered, ("fail", "error", "problem")) and says(lowered, tuple("123456789"))
    if not is_likely or says(lowered, ("(0 errors", " 0 remaining")):
        return 0
    return max((int((before or after)[:9]) for before, after in re.findall(_COUNT, lowered)), default=0)


def _counts_no_failures(text: str) -> bool:
    lowered = text.lower()
    return says(lowered, ("0", "no ")) and bool(re.search(_NONE_FAILED, lowered)) and not failures_counted(text)


def _is_background(text: str, indent: int) -> bool:
    """Whether a line is a rule, a stack frame, source code, a passing test or advice."""
    is_source = text.lstrip("0123456789> ").startswith(("|", "│", ":  "))
    is_frame = bool(indent and re.match(_FRAME, text))
    is_rule = not text.strip("^~-_=. ")
    return is_source or is_frame or is_rule or text.startswith(BACKGROUND) or says(text, ASIDES)


def _is_summary(lowered: str, words: list[str]) -> bool:
    """Whether a line says that something failed, but not why. A reason follows a colon, or has a word of its own."""
    if failures_counted(lowered) or (len(words) < 5 and re.fullmatch(_NO_OBJECT, lowered)):
        return True
    ending = lowered.rpartition(": ")[2]
    if says(ending, CLOSING) or (says(lowered, CLOSING) and REASONS.isdisjoint(ending.split())):
        return True
    return _only_says_failed(lowered, words)


def _only_says_failed(lowered: str, words: list[str]) -> bool:
    subject, verb, rest = lowered.replace("exited", "failed").rpartition("failed")
    if not verb or REASONS.intersection(words) or rest.startswith(" to "):
        return False
    if not subject and len(rest.split()) <= 3:  # `FAILED: git add`
        return True
    return ": " not in rest and not UNITS_OF_WORK.isdisjoint(words)  # `Execution failed for task ':app'`


def _rank_of_exception(text: str, indent: int) -> int:
    if says(text, CLOSING_EXCEPTIONS):
        return SUMMARY
    is_heading = indent and " " not in text  # its message follows
    return REPORTED if is_heading else LABELLED


def _rank_of_finding(text: str, has_trouble: bool) -> int:
    """The rank of what follows `file:line:`."""
    if " want" in text.lower():  # how Go's tests put an assertion
        return LABELLED
    if text.startswith("in ") or (text.endswith(":") and "; " not in text):  # a frame
        return NOISE
    return REPORTED if has_trouble else HINTED


def _rank_of_remark(text: str, has_trouble: bool) -> int:
    first = text.split()[0]
    is_complaint = first.endswith(":") or says(text, COMPLAINING) or text.startswith(COMPLAINTS)
    if has_trouble:
        return REPORTED if is_complaint else HINTED
    if is_complaint and first.islower() and "'" in text:  # `cp: omitting directory 'a'`
        return HINTED
    return PLAIN


def _is_marked(text: str) -> bool:
    is_assertion = text.lower().startswith(("assert", "expect", "failed asserting"))
    return is_assertion or text.startswith(ERROR_MARKS) or "panicked at" in text


def _is_exception(text: str) -> bool:
    is_likely = says(text, ("rror", "xception", "Exit", "Fault", "Failure"))
    return is_likely and not text.startswith(("except", "catch", "class ")) and bool(re.search(_EXCEPTION, text))


def _label(text: str) -> str:
    """The severity that a line opens with, perhaps after a program's name: `error:`, `[WARN]`, `npm warn`."""
    words = text.split(None, 4)[:4]
    for index, word in enumerate(words):
        bare = word.lstrip("[(*").partition("[")[0].partition(":")[0].rstrip("])!,").removeprefix("level=")
        name = bare.lower()
        if name in SEVERITIES or name.endswith("warning"):
            follows_program = index == 1 and words[0].rstrip(":").isalpha()
            stands_out = index == 0 or bare != word or bare.isupper()
            if stands_out or (follows_program and name in ("error", "warn", "warning", "notice")):
                return name
    return ""
