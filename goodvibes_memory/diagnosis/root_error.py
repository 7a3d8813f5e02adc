"""Find the root error in a tool's output."""

import re
from itertools import islice, pairwise, takewhile

from goodvibes_memory.diagnosis.formats import first_failed_test
from goodvibes_memory.diagnosis.headline import cause_below, headline
from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.ranks import HINTED, LABELLED, LOGGED, PLAIN, REPORTED, SUMMARY, WARNING, Line, ranked
from goodvibes_memory.diagnosis.signature import Signature, Verbatim, signature
from goodvibes_memory.diagnosis.tokens import has_name
from goodvibes_memory.diagnosis.vocabulary import says

_MAX_OTHERS = 5
_MAX_REMARKS = 8  # of a program that says more, the last line is just one more
_DATA_OR_CODE = r" v[\d.]*$|:  |(?:[;{},]|==|--)$"  # a version's banner, a table's row, a line of source
_WHOLE_MESSAGE = r"\.[A-Z]\w*$|(?![\0-\u2e80])\w"  # an exception's class, or a script that has no spaces


class Diagnosis:
    def __init__(self, output: str, root: str) -> None:
        self.text = readable(output)
        self.lines = ranked(self.text, root)
        self.test, report = first_failed_test(self.text)
        found = _root_error(_candidates(self.lines, self.test, report))
        self.line = found or Line("")
        self.headline = headline(found, self.test, cause_below(found)) if found else ""

    def others(self) -> list[Signature]:
        """Further errors in the output, then the line after the root error, which a stored entry may quote."""
        rank = max(self.line.rank, REPORTED)
        # A prefix on two lines running makes them one message.
        starts = (line for above, line in pairwise([Line(""), *self.lines]) if not (above.prefix and line.prefix))
        peers = (line for line in starts if line.rank == rank and line is not self.line)
        found = dict.fromkeys(map(headline, islice(peers, _MAX_OTHERS)))
        errors = [error for error in map(signature, found) if error.stands_alone]
        for line in self.line.below[:1]:
            if line.rank and (line.rank == self.line.rank or line.text in self.headline):
                errors.append(Verbatim(headline(line, self.test)))
        return [error for error in errors if error.names_cause]

    def also_says(self, error: Signature) -> bool:
        """Whether an error is in the output, although another was taken for the root."""
        lines = (line for line in self.lines if line.rank >= HINTED and error.needle in line.text)
        found = (signature(headline(line, self.test)) for line in islice(lines, _MAX_OTHERS))
        return any(other.has_names_of(error) and other.matches(error) for other in found)


def _candidates(lines: list[Line], test: str, report: int) -> list[Line]:
    """The first failed test's report if that shows an error, or the output of the last package script that ran."""
    if test:
        name = test.rpartition(" > ")[2]
        own = [line for line in lines[report:] if not _only_names(line, name)]
        return own if any(line.rank > WARNING for line in own) else lines
    start = 0
    for line in lines:  # scripts before the last one passed, whatever they printed
        if line.prefix:
            break  # npm reports a failure, and may go on to another workspace
        if re.match(r"> \S+@", line.raw):
            start = line.number
    return lines[start:]


def _only_names(line: Line, test: str) -> bool:
    return test in line.raw and not (line.is_exception or line.prefix or "panicked" in line.raw)


def _root_error(lines: list[Line]) -> Line | None:
    """The first of the plainest errors, since later ones tend to follow from it."""
    best = max(line.rank for line in lines)
    found = [line for line in lines if line.rank == best]
    first = found[0]
    if best <= SUMMARY:
        return _last_words([line for line in lines if line.text])
    if best == LOGGED:  # the program survived the others
        return found[-1]
    if best == HINTED:  # a compiler leads with its error, and any other program ends with it
        return next((line for line in found if line.file), None) or max(found[:-51:-1], key=_weight)
    if best == LABELLED and not (first.is_exception or first.file or has_name(first.message)):
        return next(line for line in lines if line is first or line.rank == REPORTED)  # git's "fatal", after ssh's why
    return first


def _weight(line: Line) -> int:
    return 2 * has_name(line.text) + line.is_grave + says(line.text.replace("n't", ""), ("'", '"'))


def _last_words(lines: list[Line]) -> Line | None:
    """No line looks like an error. Take what the program said last, or else a wrapper's summary."""
    for at, line in enumerate(lines):
        if line.rank == SUMMARY:  # what a wrapper sums up stands just before it, or is quoted after it
            return _last_sentence(lines[:at]) or _last_sentence(lines[at:]) or line
    warnings = list(takewhile(lambda line: line.label in ("warn", "warning"), reversed(lines)))
    return warnings[-1] if warnings else _last_sentence(lines)  # a checker may fail on warnings, and end with them


def _last_sentence(lines: list[Line]) -> Line | None:
    """Where the last plain line begins its sentence, unless it is progress, data or code."""
    plain = [line for line in lines if line.rank == PLAIN]
    if not plain or plain[-1].is_routine or sum(not line.is_routine for line in plain) > _MAX_REMARKS:
        return None
    last = plain[-1]
    for above in plain[-2:-1]:
        is_wrapped = last.text.endswith((".", "。")) and not last.text[0].isupper()
        if above.number + 1 == last.number and (is_wrapped or above.text.endswith(":")):
            last = above
    return last if _is_sentence(last.text) else None


def _is_sentence(text: str) -> bool:
    if text.startswith(('{"', '[{"')) or text[-8:-6] == " #":  # JSON, whole or abridged
        return True
    if re.search(_DATA_OR_CODE, text):
        return False
    return bool(re.search(_WHOLE_MESSAGE, text)) or sum(word.strip(".,:!").isalpha() for word in text.split()) >= 2
