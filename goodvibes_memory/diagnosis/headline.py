"""Put an error in one line, with just enough of its surroundings to tell it from its look-alikes."""

from __future__ import annotations

import re
from itertools import islice, pairwise, takewhile

from goodvibes_memory.diagnosis import lines as ranks
from goodvibes_memory.diagnosis import vocabulary
from goodvibes_memory.diagnosis.lines import Line, failures_counted
from goodvibes_memory.diagnosis.scrub import clipped, steady
from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.diagnosis.tokens import has_name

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
        elif (not has_name(f"{message} {other_end}") or "expect" in message.lower()) and (place := self._place(at)):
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
        if details := self._why(at):
            return " ".join([message, *details])
        if (" in " in message or " at " in message) and re.fullmatch(_ONLY_A_PLACE, message):
            message = ""
        is_header = (
            not message or message.endswith((":", "[", "{")) or (line.is_exception and failures_counted(message) > 0)
        )
        if not is_header and (has_name(message) or line.prefix in ("E", "FAILED")):
            return message
        details = self._recurring(at) if line.prefix and not is_header else self._details(at, is_header=is_header)
        return " ".join(filter(None, [message, *details]))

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
        if text.startswith("expect(") and "'" not in text and '"' not in text:
            return [self._tidy(line.text) for line in following if line.text.startswith(("Expected", "Received"))][:2]
        if any(map(text.lower().__contains__, vocabulary.UNUSABLE)):
            reasons = (line for line in following if line.is_grave and any(map(line.text.__contains__, '`"‘')))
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
            explains = after.rank == ranks.HINTED and not line.is_exception and after.text.count('"') > 1
            is_part = after.indent > line.indent or (line.prefix and after.prefix == line.prefix)
            is_another = after.rank == ranks.SUMMARY or (after.file and details)
            if is_another or not (explains or is_part or (is_header and len(details) < 2)):
                break
            details.append(self._tidy(after.text))
            if has_name(details[-1]) or len(details) == 3:
                break
        return details

    def _recurring(self, at: int) -> list[str]:
        """Of the further lines of a long message, the first with the name that the message keeps coming back to."""
        prefix = self._lines[at].prefix
        rest = takewhile(lambda line: line.prefix == prefix, self._lines[at + 1 : at + 20])
        texts = [self._tidy(line.text) for line in rest if line.rank not in (ranks.NOISE, ranks.SUMMARY)]
        leads = {text: Signature(text).lead for text in texts if has_name(text)}
        names = {text: lead.rpartition("@")[0] or lead for text, lead in leads.items()}  # without its version
        return sorted(names, key=lambda text: -sum(names[text] in other for other in texts))[:1]

    def _tidy(self, text: str) -> str:
        text = steady(text, self._root)
        for advice in vocabulary.ADVICE:
            text = text.partition(advice)[0]
        return text.strip("✘×✖╰─▶ ").rstrip(";,")

    def _chained(self, at: int) -> str:
        """The other end of a chain of exceptions."""
        last, is_linked = None, False
        for index in range(at + 1, len(self._lines)) if self._lines[at].is_exception else ():
            line = self._lines[index]
            if line.text.startswith(_CHAINED):
                is_linked = True
            elif line.text.startswith("Caused by: ") or (is_linked and line.rank >= ranks.LABELLED and not line.indent):
                last, is_linked = index, False
            elif line.raw.startswith(("___", "===")) or (line.raw.startswith("Traceback") and not is_linked):
                break
        return "" if last is None else self.message(last)

    def _place(self, at: int) -> str:
        """The function or file in which an error happened."""
        line = self._lines[at]
        file = line.file
        frames = [above.text for above in self._lines[max(0, at - 8) : at] if above.text.startswith('File "')]
        if not file and line.is_exception and frames:  # Python's stack stands above the error, and others' below
            file, function = frames[-1].split('"')[1], frames[-1].partition(", in ")[2]
            if function.isidentifier():
                return function
        if not file:
            below = "\n".join(
                [line.raw, *(below.raw for below in self._lines[at + 1 : at + 6] if below.rank <= ranks.PLAIN)]
            )
            if frame := re.search(r" in (\w+) \S+:\d", below):
                return frame[1]
            match = re.search(r"(?<![\w-])([\w-]+\.[a-z]{1,5})(?::| \d+:)\d", below)
            file = match[1] if match else ""
        name = file.replace("\\", "/").rpartition("/")[2].rstrip(">")
        if ("." not in name and name != "Makefile") or ("not found" in line.text and name.endswith("sh")):
            return ""  # a program is missing from any script alike
        return ": ".join(filter(None, [name, self._underlined(at)]))

    def _underlined(self, at: int) -> str:
        for source, marks in pairwise(self._lines[at + 1 : at + 6]):
            if marks.is_underline:
                start = min(marks.raw.find(mark) for mark in "^~" if mark in marks.raw)
                word = source.raw[start : len(marks.raw.rstrip())]
                return word if len(word) > 1 and word.strip("$@").replace("-", "_").isidentifier() else ""
        return ""
