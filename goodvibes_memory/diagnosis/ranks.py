"""Rank each line of output by its shape: how likely is it to state the root error?"""

import re
from itertools import pairwise

from goodvibes_memory.diagnosis import vocabulary
from goodvibes_memory.diagnosis.vocabulary import says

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
    r"\d+:\d+:? +|(?:[\w-]+: ?)?(?P<file>(?:[A-Z]:|<\w+:)?[^\s:()]+)"
    r"(?::\d+(?::\d+)?(?::in [`'][^']*')?(?::| -| (?=[A-Z]+\d|error ))"
    r"|: (?:line )?\d+:|:?\((?:\d+(?:,\d+)?|\.\S+)\) ?:|:\[\d+,\d+\]) *"
)
_HOST_ENDINGS = ("", "com", "org", "net", "io", "local", "localhost")  # what follows these is a port, not a line
_FRAME = r"[\w./\\-]+\.\w+(?: \d+:\d+ |:\d+(?: \+0x|$))|#\d+ "
_TIMESTAMP = r"\[?(?:[\d/-]{8,10}[T ])?\d\d:\d\d:\d\d[\d.,:+Z]*\]? *"
_EXCEPTION = r"(?:^|[ (\[])[\w.:\\$]*(?:[a-z]|[A-Z]{2})(?:Error|Exception|Exit|Fault|Failure)(?: \[\w+\])?(?::|$|\))"
_COUNT = (
    r"(?:^|[^\w\s.:-] ?|[ :] |(?:found|with|tests|files|and|generated|to) )([1-9]\d*) (?:\w+ |\w+\(s\) )?"
    r"(?:fail|error|problem)|\b(?:fail(?:ed|ures)?|errors)(?:[:=] ?| )([1-9]\d*)\b(?![.:])"
)
_WORD = r"[a-z]+(?:'t)?"
_SEPARATORS = str.maketrans(":=,;(", "     ")


class Line:
    def __init__(self, raw: str) -> None:
        self.raw = raw.removeprefix("│ ")  # a frame around the whole message
        self.indent = len(self.raw) - len(self.raw.lstrip())
        self.text = self.raw.strip()  # in the end, without timestamp, prefix and location
        self.prefix = ""  # a mark that the tool repeats on each line of one message
        self.file = ""
        self.label = ""
        self.words: list[str] = []
        self.is_located = self.is_logged = self.is_exception = self.is_grave = False
        self.rank = NOISE if _is_scenery(self.text, self.indent) else self._rank()

    @property
    def is_aside(self) -> bool:
        return self.label in vocabulary.ASIDES or self.label.endswith("warning")

    @property
    def is_underline(self) -> bool:
        marks = self.raw.removesuffix(" error here")
        return ("^" in marks or "~~" in marks) and not marks.strip("^~-|│ \t")

    @property
    def is_routine(self) -> bool:
        """Whether it reports progress or success, as the last line before a cut or a kill does."""
        if self.rank != PLAIN or not self.words:
            return False
        is_progress = self.words[0].endswith("ing") and self.words[0] not in vocabulary.NOT_PROGRESS
        return is_progress or self._counts_no_failures() or not vocabulary.DONE.isdisjoint(self.words)

    def _rank(self) -> int:
        if self.raw.startswith("E  "):  # pytest
            self.prefix, self.text = "E", self.text[1:].strip()
            self.is_exception = _is_exception(self.text)
            return NOISE if _is_scenery(self.text, 0) else MARKED
        self._drop_prefixes()
        self._drop_location()
        self.label = _label(self.text)
        if self.is_aside:
            return self._rank_of_aside()
        if self.is_located and (self._is_heading() or not (self.text or self.indent)):
            self.text = ""  # it only says where, and the message follows
            return LABELLED
        if not any(map(str.isalpha, self.text)):
            return NOISE
        self.words = re.findall(_WORD, self.text.lower())
        self.is_exception = _is_exception(self.text)
        return self._rank_of_exception() if self.is_exception else self._rank_of_message()

    def _rank_of_aside(self) -> int:
        if "Warning: " in self.text and "Error: " in self.text:
            return HINTED
        return WARNING if self.is_located else NOISE

    def _rank_of_exception(self) -> int:
        if "Error: usage: " in self.text:  # what was wrong with it follows
            return NOISE
        if says(self.text, vocabulary.CLOSING_EXCEPTIONS):
            return SUMMARY
        if self.is_logged:
            return LOGGED
        return REPORTED if " " not in self.text and (self.is_located or self.indent) else LABELLED

    def _rank_of_message(self) -> int:
        if self._counts_no_failures():
            return PLAIN
        if self._is_summary():
            return SUMMARY
        is_coping = not self.label and not vocabulary.COPING.isdisjoint(self.words)
        if is_coping or "usage:" in self.text[:20].lower():
            return NOISE
        self.is_grave = not vocabulary.GRAVE.isdisjoint(self.words) or "not found" in self.text.lower()
        has_trouble = not vocabulary.TROUBLE.isdisjoint(self.words)
        if self._is_labelled(has_trouble):
            return LOGGED if self.is_logged else LABELLED
        return self._rank_of_finding(has_trouble) or self._rank_of_remark(has_trouble)

    def _is_heading(self) -> bool:
        return self.text.strip("=-_⎯!*) 0123456789").lower() in vocabulary.HEADINGS

    def _is_summary(self) -> bool:
        """Whether it says that something failed, but not why."""
        if self._is_heading() or self.text.split()[0] == "FAIL":
            return True
        if self.is_located:
            return False
        is_tally = failures_counted(self.text) > 0
        return is_tally or _is_closing(self.text.lower()) or self._only_names_what_failed()

    def _only_names_what_failed(self) -> bool:
        """As in `Execution failed for task ':app'`. A reason would come after a colon, or have a word of its own."""
        if not vocabulary.REASONS.isdisjoint(self.words):
            return False
        subject, verb, rest = self.text.lower().replace("exited", "failed").rpartition("failed")
        if not verb or (rest.startswith(" to ") and not rest.startswith(" to build")):
            return False
        if not subject and len(rest.split()) <= 3:  # `FAILED: git add`
            return True
        return ": " not in rest and not vocabulary.UNITS_OF_WORK.isdisjoint(self.words)

    def _counts_no_failures(self) -> bool:
        if "0" not in self.text and "no" not in self.words:
            return False
        spaced = " ".join(self.text.lower().rstrip(".").translate(_SEPARATORS).split())
        is_tally = says(f" {spaced} ", vocabulary.NONE_FAILED) and not failures_counted(self.text)
        return is_tally and not (self.is_located or "expected" in self.words)

    def _is_labelled(self, has_trouble: bool) -> bool:
        if self.label or self.prefix == "FAILED" or self.text.startswith(vocabulary.ERROR_MARKS):
            return True
        return "panicked at" in self.text or bool(self.prefix and (has_trouble or self.is_located))

    def _rank_of_finding(self, has_trouble: bool) -> int:
        """The rank of an assertion, or of what a linter or compiler found. 0 for any other line."""
        lowered = self.text.lower()
        if lowered.startswith(("assert", "expect", "failed asserting")) or (self.is_located and " want" in lowered):
            return LABELLED
        if code := _linter_code(self.text):
            return LABELLED if code[0] in "EF" else REPORTED
        if not self.is_located or self._is_frame():
            return 0
        return REPORTED if has_trouble else HINTED

    def _is_frame(self) -> bool:
        return self.text.split()[0] in ("in", "required") or (self.text.endswith(":") and "; " not in self.text)

    def _rank_of_remark(self, has_trouble: bool) -> int:
        if self.is_located:
            return NOISE
        first = self.text.split()[0]
        is_complaint = first.endswith(":") or says(self.text, vocabulary.COMPLAINING)
        is_complaint |= self.text.startswith(vocabulary.COMPLAINTS)
        if has_trouble:
            return REPORTED if is_complaint and not self.is_logged else HINTED
        is_quoting = first.islower() and "'" in self.text and not self.text.endswith(":")
        return HINTED if is_complaint and is_quoting else PLAIN

    def _drop_prefixes(self) -> None:
        """Drop what a logger or a wrapper puts before its message."""
        text = self.text
        if text.startswith(("#  ", "^")):  # TAP's diagnostics; a message beside its underline
            text = text.lstrip("#^~- ")
        if text[:1] in "[0123456789" and (stamp := re.match(_TIMESTAMP, text)):
            self.is_logged, text = True, text[stamp.end() :]
        for prefix in vocabulary.REPEATED_PREFIXES:
            if text.startswith(prefix):
                self.prefix, text = prefix, text[len(prefix) :].strip()
        if text.startswith(("::error", "::warning")):  # GitHub's annotations
            text = f"{text[2:].split()[0].partition(':')[0]}: {text[2:].partition('::')[2]}"
        elif text.startswith(("FAILED ", "ERROR ")) and text.split()[2:3] == ["-"]:  # pytest's summary
            self.prefix, text = "FAILED", text.partition(" - ")[2]
        elif text.startswith("Exception in thread"):
            text = text.split('" ', 1)[-1]
        self.text = text

    def _drop_location(self) -> None:
        match = re.match(_LOCATION, self.text) if ":" in self.text else None
        if not match:
            return
        file = match["file"] or ""
        is_host = file and file.rpartition(".")[2].rstrip("0123456789") in _HOST_ENDINGS
        if not is_host:
            self.is_located, self.file, self.text = True, file, self.text[match.end() :]


def ranked(output: str) -> list[Line]:
    """The lines of an output, each judged by its own shape and then by its neighbours'."""
    lines = [Line(raw) for raw in output.split("\n")]
    _silence_source_code(lines)
    aside = None
    for line in lines:
        if aside and line.indent > aside.indent and line.rank < LABELLED and not line.is_aside:
            line.rank = NOISE  # the rest of a warning
        else:
            aside = line if line.is_aside else None
    return lines


def _silence_source_code(lines: list[Line]) -> None:
    for line, after in pairwise(lines):
        if after.is_underline and not (line.label or line.is_located or line.is_exception):
            line.rank = NOISE
        if line.text.startswith('File "') and after.indent > line.indent:
            after.rank = NOISE


def failures_counted(text: str) -> int:
    """How many failures a summary line reports."""
    lowered = text.lower()
    if not says(lowered, ("fail", "error", "problem")) or says(lowered, ("(0 errors", " 0 remaining")):
        return 0
    if not says(lowered, tuple("123456789")):
        return 0
    return max((int((before or after)[:9]) for before, after in re.findall(_COUNT, lowered)), default=0)


def _is_scenery(text: str, indent: int) -> bool:
    if not text.removesuffix(" error here").strip("^~-_=. "):
        return True
    if text.lstrip("0123456789> ").startswith(("|", "│", ":  ")):  # a numbered line of source
        return True
    if text.startswith(vocabulary.SCENERY + vocabulary.PASSING_STARTS) or says(text, vocabulary.PASSING_MARKS):
        return True
    is_our_entry = "Bash failed: " in text
    return is_our_entry or bool(indent and re.match(_FRAME, text))


def _is_closing(lowered: str) -> bool:
    """A wrapper's phrase, unless a reason follows it: `failed to run git: not a git repository`."""
    if not says(lowered, vocabulary.CLOSING):
        return False
    reason = lowered.rpartition(": ")[2]
    return says(reason, vocabulary.CLOSING) or vocabulary.REASONS.isdisjoint(reason.split())


def _is_exception(text: str) -> bool:
    is_likely = says(text, ("rror", "xception", "Exit", "Fault", "Failure"))
    return is_likely and not text.startswith(("except", "catch", "class ")) and bool(re.search(_EXCEPTION, text))


def _linter_code(text: str) -> str:
    """A code such as `F821` that opens a line."""
    code = text.split()[0].strip("[]():").partition("(")[0]
    is_code = code[:1].isupper() and code[-3:].isdigit() and code.isalnum() and len(code) < 9
    return code if is_code else ""


def _label(text: str) -> str:
    """The severity that a line opens with, perhaps after a program's name: `error:`, `[WARN]`, `npm warn`."""
    words = [*text.split(None, 4)[:4], ""]
    for index, (word, after) in enumerate(pairwise(words)):
        bare = word.lstrip("[(*").partition("[")[0].partition(":")[0].rstrip("])!,").removeprefix("level=")
        name = bare.lower()
        if name in vocabulary.SEVERITIES or name.endswith("warning"):
            stands_out = bare != word or bare.isupper() or after.endswith(":")
            if stands_out or index == 0 or (index == 1 and _may_follow(words[0], name)):
                return name
    return ""


def _may_follow(program: str, label: str) -> bool:
    return program.endswith(":") or (program.isalpha() and label in ("error", "warn", "warning", "notice"))
