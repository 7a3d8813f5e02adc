"""Put an error in one line, with just enough of its surroundings to tell it from its look-alikes."""

import re
from itertools import islice, pairwise

from goodvibes_memory.diagnosis import ranks, vocabulary
from goodvibes_memory.diagnosis.ranks import Line, failures_counted
from goodvibes_memory.diagnosis.scrub import clipped, steady
from goodvibes_memory.diagnosis.tokens import has_name
from goodvibes_memory.diagnosis.vocabulary import says

MAX_HEADLINE = 280
_ONLY_A_PLACE = r"(?i)(?:\w+ )?error\S* (?:in|at) \S+[./]\S+(?: \(\w+\))?:?"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")


class Headlines:
    def __init__(self, lines: list[Line], root: str) -> None:
        self._lines = lines
        self._root = root

    def of(self, at: int, test: str = "") -> str:
        message, other_end = self.message(at), self._chained(at)
        subject = ""
        if test:
            subject = f" (test: {clipped(steady(test, self._root), 110)})"
        elif _needs_a_place(message, other_end) and (place := self._place(at)):
            subject = f" (in {clipped(steady(place, self._root), 60)})"
        room = MAX_HEADLINE - len(subject)
        if other_end:
            effect, cause = (message, other_end) if other_end.startswith("Caused by") else (other_end, message)
            cause = clipped(cause.removeprefix("Caused by:").strip(), max(room // 2, room - len(effect) - 8))
            message = f"{cause}, hence {effect}"
        return clipped(message, room) + subject

    def message(self, at: int) -> str:
        """A line's own words, with those that follow if it names nothing itself."""
        line = self._lines[at]
        if "panicked at" in line.text and line.text.endswith(":"):
            return " ".join(["panic:", *(self._tidy(after.text) for after in self._lines[at + 1 : at + 2])])
        message = self._tidy(self._uncut(line.text))
        if line.rank == ranks.SUMMARY:
            return message
        if reasons := self._why(at):
            return " ".join([message, *reasons])
        if says(message, (" in ", " at ")) and re.fullmatch(_ONLY_A_PLACE, message):
            message = ""
        return " ".join(filter(None, [message, *self._rest(at, message)]))

    def _rest(self, at: int, message: str) -> list[str]:
        line = self._lines[at]
        is_tally = line.is_exception and failures_counted(message)
        if not message or message.endswith((":", "[", "{")) or is_tally:
            return self._details(at, is_header=True)
        if has_name(message) or line.prefix in ("E", "FAILED"):
            return []
        return self._details(at, is_header=False)

    def _uncut(self, text: str) -> str:
        """A summary is cut to the terminal's width. The report above it has the whole line."""
        start = text.removesuffix("...").partition(": ")[2]
        if not text.endswith("...") or len(start) < 15:
            return text
        whole = next((line.text for line in self._lines if start in line.text and not line.text.endswith("...")), "")
        return text.partition(start)[0] + start + whole.partition(start)[2] if whole else text

    def _why(self, at: int) -> list[str]:
        """What follows a line that names only the file which could not be used, or the matcher which failed."""
        text, following = self._lines[at].text, self._lines[at + 1 : at + 9]
        if text.startswith("expect(") and not says(text, ("'", '"')):
            return [self._tidy(line.text) for line in following if line.text.startswith(("Expected", "Received"))][:2]
        if says(text.lower(), vocabulary.UNUSABLE):
            reasons = (line for line in following if line.is_grave and says(line.text, ("`", '"', "‘")))
            return [self._tidy(line.text) for line in islice(reasons, 1)]
        return []

    def _details(self, at: int, *, is_header: bool) -> list[str]:
        line = self._lines[at]
        details: list[str] = []
        for after in self._lines[at + 1 : at + 9]:
            if after.rank == ranks.NOISE:
                if line.is_exception and not is_header:
                    break  # the stack begins
                continue
            is_announced = is_header and len(details) < 2
            if _is_another(after, details) or not (is_announced or _belongs_to(line, after)):
                break
            details.append(self._tidy(after.text))
            if has_name(details[-1]):
                break
        return details[:3]

    def _tidy(self, text: str) -> str:
        text = steady(text, self._root)
        for advice in vocabulary.ADVICE:
            text = text.partition(advice)[0]
        return text.strip("✘×✖╰─▶ ").rstrip(";,")

    def _chained(self, at: int) -> str:
        """The other end of a chain of exceptions."""
        if not self._lines[at].is_exception:
            return ""
        last, is_linked = 0, False
        for index, line in enumerate(self._lines[at + 1 :], at + 1):
            if line.text.startswith(_CHAINED):
                is_linked = True
            elif _is_link(line, is_linked):
                last, is_linked = index, False
            elif line.raw.startswith(("___", "===")) or (line.raw.startswith("Traceback") and not is_linked):
                break
        return self.message(last) if last else ""

    def _place(self, at: int) -> str:
        """The function or file in which an error happened."""
        line = self._lines[at]
        function, file = "", line.file
        if not file and line.is_exception:
            function, file = self._frame_above(at)
        if not file:
            function, file = self._frame_below(at)
        if function.isidentifier():
            return function
        name = file.replace("\\", "/").rpartition("/")[2].rstrip(">")
        is_missing_program = "not found" in line.text and name.endswith("sh")  # from any script alike
        if is_missing_program or ("." not in name and name != "Makefile"):
            return ""
        return ": ".join(filter(None, [name, self._underlined(at)]))

    def _frame_above(self, at: int) -> tuple[str, str]:
        """Python's stack stands above the error."""
        frames = [line.text for line in self._lines[max(0, at - 8) : at] if line.text.startswith('File "')]
        if not frames:
            return "", ""
        return frames[-1].partition(", in ")[2], frames[-1].split('"')[1]

    def _frame_below(self, at: int) -> tuple[str, str]:
        stack = [line.raw for line in self._lines[at + 1 : at + 6] if line.rank <= ranks.PLAIN]
        text = "\n".join([self._lines[at].raw, *stack])
        if ":" not in text:
            return "", ""
        if function := re.search(r" in (\w+) \S+:\d", text):
            return function[1], ""
        file = re.search(r"(?<![\w-])([\w-]+\.[a-z]{1,5})(?::| \d+:)\d", text)
        return "", file[1] if file else ""

    def _underlined(self, at: int) -> str:
        for source, marks in pairwise(self._lines[at + 1 : at + 6]):
            if marks.is_underline:
                start = min(marks.raw.find(mark) for mark in "^~" if mark in marks.raw)
                word = source.raw[start : len(marks.raw.rstrip())]
                return word if len(word) > 1 and word.strip("$@").replace("-", "_").isidentifier() else ""
        return ""


def _needs_a_place(message: str, other_end: str) -> bool:
    """What a parser expected, or did not, is no name: it is the same in any file."""
    return not has_name(f"{message} {other_end}") or "expect" in message.lower()


def _belongs_to(line: Line, after: Line) -> bool:
    explains = after.rank == ranks.HINTED and not line.is_exception and after.text.count('"') > 1
    explains |= after.text.startswith("╰")
    return explains or after.indent > line.indent or bool(line.prefix and after.prefix == line.prefix)


def _is_another(line: Line, details: list[str]) -> bool:
    return line.rank == ranks.SUMMARY or bool(line.file and details)


def _is_link(line: Line, is_announced: bool) -> bool:
    """Whether a line is the next exception of a chain."""
    return line.text.startswith("Caused by: ") or (is_announced and line.rank >= ranks.LABELLED and not line.indent)
