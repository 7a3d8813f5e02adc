"""Find the root error in a tool's output, and put it in one line."""

from __future__ import annotations

import json
import re
from itertools import islice, pairwise, takewhile

from goodvibes_memory.loop import lines as shapes
from goodvibes_memory.loop.failed_tests import first_failed_test
from goodvibes_memory.loop.lines import Line, failures_counted
from goodvibes_memory.loop.scrub import clipped, plain, steady
from goodvibes_memory.loop.signature import Signature, has_name
from goodvibes_memory.store.redact import redact

MAX_HEADLINE = 280
_MAX_LINE = 2000
_EDGE = 50_000  # of a long output, this much of each end is read in full
_MAX_OTHERS = 5
_ONLY_A_PLACE = r"(?i)(?:\w+ )?error\S* (?:in|at) \S+[./]\S+(?: \(\w+\))?:?"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")


class Diagnosis:
    def __init__(self, output: str, root: str) -> None:
        self._root = root
        self.text = "\n".join(map(_bounded, _unpacked(_shortened(plain(output))).split("\n")))
        self._lines = [Line(raw) for raw in self.text.split("\n")]
        for source, marks in pairwise(self._lines):
            if _is_underline(marks) and source.rank < shapes.LABELLED and not source.file:
                source.rank = shapes.NOISE
        aside = None
        for line in self._lines:  # what is indented under a warning belongs to it
            if aside and line.indent > aside.indent and line.rank < shapes.LABELLED and not line.is_aside:
                line.rank = shapes.NOISE
            else:
                aside = line if line.is_aside else None
        self.test, self._start = first_failed_test(self.text)
        self.counted = max(
            (failures_counted(line.raw) for line in self._lines if line.rank == shapes.SUMMARY), default=0
        )
        self._at = self._choose()
        self.rank = shapes.NOISE if self._at is None else self._lines[self._at].rank
        self.headline = "" if self._at is None else self._headline(self._at, self.test)

    def ending(self) -> str:
        """The last lines, as far as they come after the last plain error."""
        tail = takewhile(lambda line: line.rank < shapes.LABELLED, reversed(self._lines[-25:]))
        return "\n".join(line.raw for line in tail)

    def peers(self) -> list[int]:
        rank = max(self.rank, shapes.REPORTED)
        return [
            at
            for at, line in enumerate(self._lines)
            if line.rank == rank and at != self._at and (line.file or not line.prefix or not self._lines[at - 1].prefix)
        ]

    def others(self) -> list[str]:
        """Further errors that are reported as plainly as the root error."""
        found = dict.fromkeys(self._headline(at, "") for at in self.peers()[:_MAX_OTHERS])
        return [headline for headline in found if headline != self.headline]

    def also_says(self, error: Signature) -> bool:
        """Whether an error is in the output, although another was taken for the root."""
        if self.test and error.test and not error.stands_alone:
            return False
        places = (at for at, line in enumerate(self._lines) if line.rank >= shapes.HINTED and error.needle in line.text)
        return any(error.matches(Signature(self._headline(at, self.test))) for at in islice(places, _MAX_OTHERS))

    def _choose(self) -> int | None:
        """The first of the plainest errors: later ones tend to follow from it."""
        lines = self._lines
        leaf = self.test.rpartition(" > ")[2]
        own = [at for at in range(self._start, len(lines)) if not (leaf and _only_names(lines[at], leaf))]
        best = max((lines[at].rank for at in own), default=shapes.NOISE)
        if best <= shapes.WARNING:
            own = list(range(len(lines)))
            best = max(line.rank for line in lines)
        found = [at for at in own if lines[at].rank == best]
        if best == shapes.NOISE:
            return None
        if best in (shapes.PLAIN, shapes.LOGGED):  # a program's last words
            return found[-1]
        if best == shapes.SUMMARY:  # whatever the wrapper is summing up stands just before it
            return next((at for at in range(found[0] - 1, -1, -1) if lines[at].rank == shapes.PLAIN), found[0])
        if best == shapes.HINTED:
            # Nothing is labelled. A compiler leads with its error; any other program ends with it.
            located = [at for at in found if lines[at].file and not lines[at].text.startswith("in ")]
            return located[0] if located else max(found[-50:], key=lambda at: (_weight(lines[at]), at))
        if best == shapes.LABELLED and not lines[found[0]].is_exception and not has_name(self._message(found[0])):
            return next((at for at in own if at < found[0] and lines[at].rank == shapes.REPORTED), found[0])
        return found[0]

    def _headline(self, at: int, test: str) -> str:
        message = self._message(at)
        subject = ""
        if test:
            subject = f" (test: {clipped(steady(test, self._root), 110)})"
        elif (not has_name(message) or "expect" in message.lower()) and (place := self._place(at)):
            subject = f" (in {clipped(place, 60)})"
        room = MAX_HEADLINE - len(subject)
        if cause := self._chained(at):
            outer, inner = (message, cause) if cause.startswith("Caused by") else (cause, message)
            inner = inner.removeprefix("Caused by:").strip()
            message = f"{clipped(inner, max(room // 2, room - len(outer) - 8))}, hence {outer}"
        return clipped(message, room) + subject

    def _message(self, at: int) -> str:
        """A line's own words, with those that follow if it only introduces them."""
        line = self._lines[at]
        text = "panic:" if "panicked at" in line.text and line.text.endswith(":") else line.text
        message = self._tidy(text)
        if (" in " in message or " at " in message) and re.fullmatch(_ONLY_A_PLACE, message):
            text = message = ""
        is_header = not message or text.endswith(":") or (line.is_exception and failures_counted(text) > 0)
        if not is_header and (has_name(message) or line.prefix in ("E", "FAILED")):
            return message
        if line.prefix and not is_header and (detail := self._recurring(at)):
            return f"{message} {detail}"
        taken: list[str] = []
        for after in self._lines[at + 1 : at + 9]:
            if after.rank == shapes.NOISE and line.is_exception and not is_header:
                break  # the stack begins
            if after.rank == shapes.NOISE:
                continue
            explains = after.rank == shapes.HINTED and not line.is_exception and after.text.count('"') > 1
            belongs = explains or after.indent > line.indent or (line.prefix and after.prefix == line.prefix)
            if (
                not (belongs or (is_header and len(taken) < 2))
                or after.rank == shapes.SUMMARY
                or (after.file and taken)
            ):
                break
            taken.append(self._tidy(after.text))
            if has_name(taken[-1]) or len(taken) == 3 or (text == "panic:"):
                break
        return " ".join(filter(None, [message, *taken]))

    def _recurring(self, at: int) -> str:
        """Of the further lines of a long message, the first with the name that the message keeps coming back to."""
        prefix = self._lines[at].prefix
        rest = takewhile(lambda line: line.prefix == prefix, self._lines[at + 1 : at + 20])
        texts = [self._tidy(line.text) for line in rest if line.rank not in (shapes.NOISE, shapes.SUMMARY)]
        names = {
            text: Signature(text).lead.rpartition("@")[0] or Signature(text).lead for text in texts if has_name(text)
        }
        return max(names, key=lambda text: sum(names[text] in other for other in texts), default="")

    def _tidy(self, text: str) -> str:
        text = steady(text, self._root)
        for advice in (" Did you mean", " did you mean", " (did you mean", " (@INC", " (from versions"):
            text = text.partition(advice)[0]
        return text.strip("✘×✖╰─▶ ").rstrip(";,")

    def _chained(self, at: int) -> str:
        """The other end of a chain of exceptions."""
        if not self._lines[at].is_exception:
            return ""
        last, is_linked = None, False
        for index in range(at + 1, len(self._lines)):
            line = self._lines[index]
            if line.text.startswith(_CHAINED):
                is_linked = True
            elif line.text.startswith("Caused by: ") or (
                is_linked and line.rank >= shapes.LABELLED and not line.indent
            ):
                last, is_linked = index, False
            elif line.raw.startswith(("___", "===")) or (line.raw.startswith("Traceback") and not is_linked):
                break
        return "" if last is None else self._message(last)

    def _place(self, at: int) -> str:
        """The function or file in which an error without a name of its own happened."""
        file = self._lines[at].file
        if not file and self._lines[at].is_exception:
            for line in reversed(self._lines[max(0, at - 8) : at]):
                if line.text.startswith('File "'):
                    function = line.text.partition(", in ")[2]
                    if function.isidentifier():
                        return function
                    file = line.text.split('"')[1]
                    break
        if not file:
            nearby = "\n".join(
                line.raw for line in self._lines[at : at + 6] if line is self._lines[at] or line.rank <= shapes.PLAIN
            )
            if frame := re.search(r" in (\w+) \S+:\d", nearby):
                return frame[1]
            match = re.search(r"(?<![\w-])([\w-]+\.[a-z]{1,5})(?::| \d+:)\d", nearby)
            file = match[1] if match else ""
        name = file.replace("\\", "/").rpartition("/")[2].rstrip(">")
        is_script_runner = "not found" in self._lines[at].text and name.endswith("sh")
        return ": ".join(filter(None, [name, self._underlined(at)])) if "." in name and not is_script_runner else ""

    def _underlined(self, at: int) -> str:
        """The name that a compiler underlines in the source, where its message names none."""
        for source, marks in pairwise(self._lines[at + 1 : at + 6]):
            if _is_underline(marks):
                start = min(marks.raw.find(mark) for mark in "^~" if mark in marks.raw)
                word = source.raw[start : len(marks.raw.rstrip())]
                return word if len(word) > 1 and word.strip("$@").replace("-", "_").isidentifier() else ""
        return ""


def _weight(line: Line) -> int:
    return 2 * has_name(line.text) + line.is_grave + ("'" in line.text.replace("n't", "") or '"' in line.text)


def _is_underline(line: Line) -> bool:
    return ("^" in line.raw or "~~" in line.raw) and not line.raw.strip("^~-|│ \t")


def _only_names(line: Line, test: str) -> bool:
    return test in line.raw and not (
        line.is_exception or line.prefix == "E" or "panicked" in line.raw or " - " in line.raw
    )


def _bounded(line: str) -> str:
    """Cut between words: half a secret would not be recognised as one."""
    return line if len(line) <= _MAX_LINE else line[:_MAX_LINE].rpartition(" ")[0]


def _shortened(output: str) -> str:
    """Both ends of a long output, and the first few places in between that look like an error."""
    if "PRIVATE KEY" in output:  # spans lines, so it must go before any are picked
        output = redact(output)
    if len(output) <= 3 * _EDGE:
        return output
    start, end = output.rfind("\n", 0, _EDGE), output.find("\n", len(output) - _EDGE)
    start, end = _EDGE if start < 0 else start, len(output) if end < 0 else end
    parts = [output[:start]]
    telling = re.compile(
        r"(?:rror|xception|ERROR|FAIL|FATAL|fatal|panic)(?::|\[| [A-Z]+\d)|undefined ref|not found|No such"
    )
    while len(parts) <= 20 and (match := telling.search(output, start, end)):
        first = max(start, output.rfind("\n", start, match.start()))
        start = max(match.end(), output.rfind("\n", match.end(), match.end() + 2 * _MAX_LINE))
        parts.append(output[first:start])
    return "\n".join([*parts, output[end:]])


def _unpacked(output: str) -> str:
    """JSON output as the messages in it."""
    if '":' not in output:
        return output
    unpacked = []
    for line in output.split("\n"):
        pattern = r'"(level|severity|event|message|msg|error|err|exception|reason|summary|detail|Output)": ?("[^"\\]*(?:\\.[^"\\]*)*")'
        fields = re.findall(pattern, line) if line.lstrip().startswith(("{", "[{", '"')) else []
        try:
            pairs = [(name, json.loads(value, strict=False)) for name, value in fields]
        except ValueError:
            pairs = []
        levels = [value for name, value in pairs if name in ("level", "severity")]
        texts = [value.rstrip("\n") for name, value in pairs if name not in ("level", "severity")]
        if not texts:
            unpacked.append("" if re.match(r' +"[\w-]+": ', line) else line)
        elif len(levels) == 1:
            unpacked.append(f"00:00:00 {levels[0].upper()} {': '.join(texts)}")
        else:
            unpacked += texts
    return "\n".join(unpacked)
