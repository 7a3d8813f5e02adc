"""Find the root error in a tool's output."""

from itertools import islice, takewhile

from goodvibes_memory.diagnosis import ranks
from goodvibes_memory.diagnosis.formats import first_failed_test
from goodvibes_memory.diagnosis.headline import Headlines
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.ranks import Line, failures_counted, ranked
from goodvibes_memory.diagnosis.signature import Signature, Verbatim, signature
from goodvibes_memory.diagnosis.tokens import has_name

_MAX_OTHERS = 5
_MAX_REMARKS = 8  # of a program that says more, the last line is just one more


class Diagnosis:
    def __init__(self, output: str, root: str) -> None:
        text = readable(output)
        self._lines = ranked(text)
        self._headlines = Headlines(self._lines, root)
        self.test, report = first_failed_test(text)
        summaries = (line.raw.strip() for line in self._lines if line.rank == ranks.SUMMARY)
        self.counted = max(map(failures_counted, summaries), default=0)  # failures, by the tool's own count
        self._at = self._choose(self._candidates(report or self._last_script()))
        self.line = Line("") if self._at is None else self._lines[self._at]
        self.rank = self.line.rank
        self.ends_in_warnings = self.line.is_aside and self.rank == ranks.NOISE
        self.headline = "" if self._at is None else self._headlines.of(self._at, self.test)

    def ending(self) -> str:
        """The last lines, as far as they come after the last labelled error or summary of a failure."""
        failing = (ranks.SUMMARY, ranks.LABELLED, ranks.MARKED)
        tail = takewhile(lambda line: line.rank not in failing, reversed(self._lines[-25:]))
        return "\n".join(line.raw for line in tail)

    def has_verdict(self) -> bool:
        """Whether a wrapper ends the output by saying that what it ran failed."""
        last = [line for line in self._lines[-8:] if line.text][-3:]
        has_code = any(line.text.startswith("ERR_") for line in self._lines[-25:])
        return has_code or any(line.rank == ranks.SUMMARY and line.label for line in last)

    def is_doubtful(self) -> bool:
        """Whether any line speaks against a pass."""
        has_sign = any(line.rank == ranks.SUMMARY or line.rank >= ranks.HINTED for line in self._lines)
        return has_sign or self.ends_in_warnings

    def size(self) -> int:
        """How many errors are shown, of those that have a place or a test. Others are often one error told twice."""
        return 1 + sum(bool(self._lines[at].file or self._lines[at].prefix) for at in self._peers())

    def others(self) -> list[Signature]:
        """Further errors in the output, then the line after the root error, which a stored entry may quote."""
        found = dict.fromkeys(self._headlines.of(at) for at in self._peers()[:_MAX_OTHERS])
        errors = [error for error in map(signature, found) if error.stands_alone]
        if self._at is not None and self._has_second_line(self._at):
            errors.append(Verbatim(self._headlines.of(self._at + 1, self.test)))
        return [error for error in errors if error.names_cause]

    def _has_second_line(self, at: int) -> bool:
        following = self._lines[at + 1 : at + 2]
        return any(line.rank and (line.rank == self.rank or line.text in self.headline) for line in following)

    def also_says(self, error: Signature) -> bool:
        """Whether an error is in the output, although another was taken for the root."""
        if self.test and error.test and not error.stands_alone:
            return False
        places = (at for at, line in enumerate(self._lines) if line.rank >= ranks.HINTED and error.needle in line.text)
        found = (signature(self._headlines.of(at, self.test)) for at in islice(places, _MAX_OTHERS))
        return any(other.has_names_of(error) and other.matches(error) for other in found)

    def _peers(self) -> list[int]:
        """Where further errors begin that are reported as plainly as the root error."""
        rank = max(self.rank, ranks.REPORTED)
        found = [at for at, line in enumerate(self._lines) if line.rank == rank and at != self._at]
        return [at for at in found if not _is_same_message(self._lines[at - 1], self._lines[at])]

    def _last_script(self) -> int:
        """Where the last of a chain of package scripts begins. Those before it passed, whatever they printed."""
        start = 0
        for at, line in enumerate(self._lines):
            if line.prefix:
                break  # npm reports a failure, and may go on to another workspace
            if line.raw.startswith("> ") and "@" in line.raw.split(" ")[1][1:]:
                start = at
        return start

    def _candidates(self, start: int) -> list[int]:
        """The lines from `start` on, unless they show no error."""
        lines = self._lines
        name = self.test.rpartition(" > ")[2]
        own = [at for at in range(start, len(lines)) if not (name and _only_names(lines[at], name))]
        if any(lines[at].rank > ranks.WARNING for at in own):
            return own
        return list(range(0 if self.test else start, len(lines)))

    def _choose(self, candidates: list[int]) -> int | None:
        """The first of the plainest errors, since later ones tend to follow from it."""
        lines = self._lines
        best = max(lines[at].rank for at in candidates)
        found = [at for at in candidates if lines[at].rank == best]
        if best <= ranks.SUMMARY:
            return self._last_words(candidates)
        if best == ranks.LOGGED:
            return found[-1]
        if best == ranks.HINTED:
            return self._most_telling(found)
        if best == ranks.LABELLED and self._is_vague(found[0]):  # as when git says "fatal" after ssh said why
            return min(at for at in candidates if at == found[0] or lines[at].rank == ranks.REPORTED)
        return found[0]

    def _is_vague(self, at: int) -> bool:
        line = self._lines[at]
        return not (line.is_exception or line.file or has_name(self._headlines.message(at)))

    def _most_telling(self, hints: list[int]) -> int:
        """A compiler leads with its error, and any other program ends with it."""
        located = [at for at in hints if self._lines[at].file]
        if located:
            return located[0]
        return max(hints[-50:], key=lambda at: (_weight(self._lines[at]), at))

    def _last_words(self, candidates: list[int]) -> int | None:
        """No line looks like an error. Take what the program said last, or else a wrapper's summary."""
        lines = self._lines
        said = [at for at in candidates if lines[at].text]
        warnings = list(takewhile(lambda at: lines[at].label in ("warn", "warning"), reversed(said)))
        summaries = [at for at in said if lines[at].rank == ranks.SUMMARY]
        if warnings and not summaries:  # a checker that fails on warnings, and ends with them
            return warnings[-1]
        plain = [at for at in said if lines[at].rank == ranks.PLAIN]
        if not summaries:
            return self._statement(plain)
        # What a wrapper sums up stands just before it, or is quoted after it.
        before = self._statement([at for at in plain if at < summaries[0]])
        after = self._statement([at for at in plain if at > summaries[0]])
        return next(at for at in (before, after, summaries[0]) if at is not None)

    def _statement(self, plain: list[int]) -> int | None:
        """Where the last of these lines begins its sentence, unless it is progress, data or code."""
        remarks = [at for at in plain if not self._lines[at].is_routine]
        if not remarks or remarks[-1] != plain[-1] or len(remarks) > _MAX_REMARKS:
            return None
        at = remarks[-1]
        if at - 1 in plain and _continues(self._lines[at - 1], self._lines[at]):
            at -= 1
        return at if _is_statement(self._lines[at].text) else None


def _only_names(line: Line, test: str) -> bool:
    return test in line.raw and not (line.is_exception or line.prefix in ("E", "FAILED") or "panicked" in line.raw)


def _is_same_message(first: Line, second: Line) -> bool:
    return bool(first.prefix and second.prefix) and not second.file


def _weight(line: Line) -> int:
    has_quote = "'" in line.text.replace("n't", "") or '"' in line.text
    return 2 * has_name(line.text) + line.is_grave + has_quote


def _continues(first: Line, second: Line) -> bool:
    """Whether a message was wrapped, or goes on after a colon."""
    if first.text.endswith(":"):
        return True
    is_unfinished = first.text[-1].isalpha() and second.text.endswith((".", "。")) and not second.text[0].isupper()
    return is_unfinished and has_name(first.text)


def _is_statement(text: str) -> bool:
    if text.startswith(('{"', '[{"')) or text[-8:-6] == " #":  # JSON, whole or abridged
        return True
    is_banner = text.split()[-1].rstrip("0123456789.") == "v"
    if is_banner or ":  " in text or text.endswith((";", "{", "}", ",", "==", "--")):
        return False
    *modules, name = text.split(".")
    is_class = bool(modules) and name.isidentifier() and name[0].isupper()
    return is_class or _has_several_words(text)


def _has_several_words(text: str) -> bool:
    is_unspaced = any(letter > "\u2e80" and letter.isalpha() for letter in text)  # Chinese, Japanese
    return is_unspaced or sum(word.strip(".,:!").isalpha() for word in text.split()) >= 2
