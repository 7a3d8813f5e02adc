"""Find the root error in a tool's output."""

from __future__ import annotations

from itertools import islice, takewhile

from goodvibes_memory.diagnosis import lines as ranks
from goodvibes_memory.diagnosis.failed_tests import first_failed_test
from goodvibes_memory.diagnosis.headline import Headlines
from goodvibes_memory.diagnosis.lines import Line, failures_counted, ranked
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.diagnosis.tokens import has_name

_MAX_OTHERS = 5


class Diagnosis:
    def __init__(self, output: str, root: str) -> None:
        text = readable(output)
        self._lines = ranked(text)
        self._headlines = Headlines(self._lines, root)
        self.test, report = first_failed_test(text)
        summaries = (line.raw for line in self._lines if line.rank == ranks.SUMMARY)
        self.counted = max(map(failures_counted, summaries), default=0)  # failures, by the tool's own count
        self._at = self._choose(report)
        self.rank = ranks.NOISE if self._at is None else self._lines[self._at].rank
        self.headline = "" if self._at is None else self._headlines.of(self._at, self.test)

    def ending(self) -> str:
        """The last lines, as far as they come after the last labelled error."""
        tail = takewhile(lambda line: line.rank < ranks.LABELLED, reversed(self._lines[-25:]))
        return "\n".join(line.raw for line in tail)

    def size(self) -> int:
        """How many errors are shown, of those that have a place or a test. Others are often one error told twice."""
        return 1 + sum(bool(self._lines[at].file or self._lines[at].prefix) for at in self._peers())

    def _peers(self) -> list[int]:
        """Where further errors begin that are reported as plainly as the root error."""
        rank = max(self.rank, ranks.REPORTED)
        return [
            at
            for at, line in enumerate(self._lines)
            if line.rank == rank and at != self._at and (line.file or not (line.prefix and self._lines[at - 1].prefix))
        ]

    def others(self) -> list[Signature]:
        found = dict.fromkeys(self._headlines.of(at) for at in self._peers()[:_MAX_OTHERS])
        return [error for error in map(Signature, found) if error.stands_alone]

    def also_says(self, error: Signature) -> bool:
        """Whether an error is in the output, although another was taken for the root."""
        if self.test and error.test and not error.stands_alone:
            return False
        places = (at for at, line in enumerate(self._lines) if line.rank >= ranks.HINTED and error.needle in line.text)
        found = (Signature(self._headlines.of(at, self.test)) for at in islice(places, _MAX_OTHERS))
        return any(other.has_names_of(error) and other.matches(error) for other in found)

    def _choose(self, report: int) -> int | None:
        """The first of the plainest errors, since later ones tend to follow from it."""
        lines = self._lines
        name = self.test.rpartition(" > ")[2]
        own = [at for at in range(report, len(lines)) if not (name and _only_names(lines[at], name))]
        if all(lines[at].rank <= ranks.WARNING for at in own):
            own = list(range(len(lines)))
        best = max(lines[at].rank for at in own)
        found = [at for at in own if lines[at].rank == best]
        first = found[0]
        said = [at for at in own if lines[at].text]
        closing = list(takewhile(lambda at: lines[at].label in ("warn", "warning"), reversed(said)))
        if best <= ranks.PLAIN and closing:  # a checker that fails on warnings, and ends with them
            return closing[-1]
        if best == ranks.NOISE:
            return None
        if best in (ranks.PLAIN, ranks.LOGGED):  # a program's last words
            return found[-1]
        if best == ranks.SUMMARY:  # what a wrapper sums up stands just before it
            return next((at for at in reversed(range(first)) if lines[at].rank == ranks.PLAIN), first)
        if best == ranks.HINTED:  # a compiler leads with its error, and any other program ends with it
            located = [at for at in found if lines[at].file]
            return located[0] if located else max(found[-50:], key=lambda at: (_weight(lines[at]), at))
        is_vague = not (lines[first].is_exception or lines[first].file or has_name(self._headlines.message(first)))
        if best == ranks.LABELLED and is_vague:  # as when git says "fatal" after ssh said why
            return next((at for at in own if at < first and lines[at].rank == ranks.REPORTED), first)
        return first


def _only_names(line: Line, test: str) -> bool:
    return test in line.raw and not (line.is_exception or line.prefix in ("E", "FAILED") or "panicked" in line.raw)


def _weight(line: Line) -> int:
    has_quote = "'" in line.text.replace("n't", "") or '"' in line.text
    return 2 * has_name(line.text) + line.is_grave + has_quote
