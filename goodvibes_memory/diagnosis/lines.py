"""Rank each line of output by its shape: how likely is it to state the root error?"""

from __future__ import annotations

import re
from itertools import pairwise

from goodvibes_memory.diagnosis import vocabulary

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
    r"(?:[\w-]+: ?)?(?P<file>(?:[A-Z]:|<\w+:)?[^\s:()]+)(?::\d+(?::\d+)?(?::in [`'][^']*')?(?::| -| (?=[A-Z]+\d))"
    r"|: (?:line )?\d+:|:?\((?:\d+(?:,\d+)?|\.\S+)\) ?:|:\[\d+,\d+\]) *|\d+:\d+:? +"
)
_HOST_ENDINGS = ("", "com", "org", "net", "io", "local", "localhost")  # what follows these is a port, not a line
_FRAME = r"[\w./-]+\.\w+(?: \d+:\d+ |:\d+(?: \+0x|$))|#\d+ "
_TIMESTAMP = r"\[?(?:[\d/-]{8,10}[T ])?\d\d:\d\d:\d\d[\d.,:+Z]*\]? *"
_EXCEPTION = r"(?:^|[ (\[])[\w.:\\$]*(?:[a-z]|[A-Z]{2})(?:Error|Exception|Exit|Fault|Failure)(?: \[\w+\])?(?::|$|\))"
_COUNT = (
    r"(?:^|[^\w\s.:-] ?|[ :] |(?:found|with|tests|files|and|generated|to) )([1-9]\d*) (?:\w+ )?(?:fail|error|problem)"
    r"|\b(?:fail(?:ed|ures)?|errors)(?:[:=] ?| )([1-9]\d*)\b(?![.:])"
)


class Line:
    def __init__(self, raw: str) -> None:
        self.raw = raw.removeprefix("│ ")  # a frame around the whole message
        self.indent = len(self.raw) - len(self.raw.lstrip())
        self.text = self.raw.strip()  # in the end, without timestamp, prefix and location
        self.prefix = ""  # a mark that the tool repeats on each line of one message
        self.file = ""
        self.label = ""
        self.is_located = self.is_logged = self.is_exception = self.is_grave = False
        self.rank = NOISE if _is_scenery(self.text, self.indent) else self._rank()

    @property
    def is_aside(self) -> bool:
        return self.label in vocabulary.ASIDES or self.label.endswith("warning")

    @property
    def is_underline(self) -> bool:
        marks = self.raw.removesuffix(" error here")
        return ("^" in marks or "~~" in marks) and not marks.strip("^~-|│ \t")

    def _rank(self) -> int:
        if self.raw.startswith("E  "):  # pytest
            self.prefix, self.text = "E", self.text[1:].strip()
            self.is_exception = _is_exception(self.text)
            return NOISE if _is_scenery(self.text, 0) else MARKED
        self._drop_prefixes()
        self._drop_location()
        text = self.text
        self.label = _label(text)
        if self.is_aside:
            return HINTED if "Warning: " in text and "Error: " in text else WARNING if self.is_located else NOISE
        is_heading = text.strip("=-_⎯!*) 0123456789").lower() in vocabulary.HEADINGS
        if self.is_located and (is_heading or not (text or self.indent)):
            self.text = ""  # it only says where, and the message follows
            return LABELLED
        if not any(map(str.isalpha, text)):
            return NOISE
        self.is_exception = _is_exception(text)
        if self.is_exception:
            return LOGGED if self.is_logged else REPORTED if self.is_located and " " not in text else LABELLED
        lowered = text.lower()
        is_closing = not self.is_located and (
            failures_counted(text) or any(map(lowered.__contains__, vocabulary.CLOSING))
        )
        if is_closing or is_heading or text.split()[0] == "FAIL":
            return SUMMARY
        return self._rank_by_words(lowered)

    def _rank_by_words(self, lowered: str) -> int:
        text, first = self.text, self.text.split()[0]
        words = re.findall(r"[a-z]+(?:'t)?", lowered)
        if "usage:" in lowered[:20] or not (self.label or vocabulary.COPING.isdisjoint(words)):
            return NOISE
        has_trouble = not vocabulary.TROUBLE.isdisjoint(words)
        self.is_grave = not vocabulary.GRAVE.isdisjoint(words) or "not found" in lowered
        is_prefixed = self.prefix == "FAILED" or (self.prefix and (has_trouble or self.is_located))
        if self.label or is_prefixed or text.startswith(vocabulary.ERROR_MARKS) or "panicked at" in text:
            return LOGGED if self.is_logged else LABELLED
        if lowered.startswith(("assert", "expect", "failed asserting")) or (self.is_located and " want" in lowered):
            return LABELLED
        code = first.strip("[]():").partition("(")[0]
        if code[:1].isupper() and code[-3:].isdigit() and code.isalnum() and len(code) < 9:  # a linter's
            return LABELLED if code[0] in "EF" else REPORTED
        if self.is_located:
            is_frame = first in ("in", "required") or text.endswith(":")
            return NOISE if is_frame else REPORTED if has_trouble else HINTED
        is_complaint = first.endswith(":") or " line " in text or text.startswith(vocabulary.COMPLAINTS)
        if has_trouble:
            return REPORTED if is_complaint and not self.is_logged else HINTED
        return HINTED if is_complaint and first.islower() and "'" in text and not text.endswith(":") else PLAIN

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
            text = text.partition('" ')[2] or text
        self.text = text

    def _drop_location(self) -> None:
        match = re.match(_LOCATION, self.text) if ":" in self.text else None
        if match and not (match["file"] and match["file"].rpartition(".")[2].rstrip("0123456789") in _HOST_ENDINGS):
            self.is_located, self.file, self.text = True, match["file"] or "", self.text[match.end() :]


def ranked(output: str) -> list[Line]:
    """The lines of an output, each judged by its own shape and then by its neighbours'."""
    lines = [Line(raw) for raw in output.split("\n")]
    aside = None
    for line, after in pairwise(lines):
        if after.is_underline and not (line.label or line.is_located or line.is_exception):
            line.rank = NOISE  # source code
        if line.text.startswith('File "') and after.indent > line.indent:
            after.rank = NOISE
    for line in lines:
        if aside and line.indent > aside.indent and line.rank < LABELLED and not line.is_aside:
            line.rank = NOISE  # the rest of a warning
        else:
            aside = line if line.is_aside else None
    return lines


def failures_counted(text: str) -> int:
    """How many failures a summary line reports."""
    lowered = text.lower()
    if (
        not ("fail" in lowered or "error" in lowered or "problem" in lowered)
        or "(0 errors" in lowered
        or " 0 remaining" in lowered
    ):
        return 0
    return max((int((a or b)[:9]) for a, b in re.findall(_COUNT, lowered)), default=0)


def _is_scenery(text: str, indent: int) -> bool:
    rest = text.lstrip("0123456789> ")  # a numbered line of source
    return (
        not text.removesuffix(" error here").strip("^~-_=. ")
        or rest.startswith(("|", "│", ":  "))
        or text.startswith(vocabulary.SCENERY + vocabulary.PASSING_STARTS)
        or any(map(text.__contains__, vocabulary.PASSING_MARKS))
        or "Bash failed: " in text  # one of our own entries
        or bool(indent and re.match(_FRAME, text))
    )


def _is_exception(text: str) -> bool:
    is_likely = any(map(text.__contains__, ("rror", "xception", "Exit", "Fault", "Failure")))
    return is_likely and not text.startswith(("except", "catch", "class ")) and bool(re.search(_EXCEPTION, text))


def _label(text: str) -> str:
    """The severity that a line opens with, perhaps after a program's name: `error:`, `[WARN]`, `npm warn`."""
    words = [*text.split(None, 4)[:4], ""]
    for index, (word, after) in enumerate(pairwise(words)):
        bare = word.lstrip("[(*").partition("[")[0].partition(":")[0].rstrip("])!,").removeprefix("level=")
        name = bare.lower()
        if name in vocabulary.LABELS or name in vocabulary.ASIDES or name.endswith("warning"):
            stands_out = bare != word or bare.isupper() or after.endswith(":")
            is_usual = name in ("error", "warn", "warning", "notice")
            follows_program = index == 1 and (words[0].endswith(":") or (words[0].isalpha() and is_usual))
            if stands_out or index == 0 or follows_program:
                return name
    return ""
