"""Find the root error in a tool's output, and put it in one line that tells it from its look-alikes."""

import re
from itertools import islice, pairwise, takewhile

from goodvibes_memory.diagnosis import says
from goodvibes_memory.diagnosis.output import first_failed_test, readable
from goodvibes_memory.diagnosis.ranks import (
    HINTED,
    LABELLED,
    LOGGED,
    NOISE,
    PLAIN,
    REPORTED,
    SUMMARY,
    WARNING,
    Line,
    failures_counted,
    ranked,
)
from goodvibes_memory.diagnosis.scrub import steady
from goodvibes_memory.diagnosis.signature import Signature, has_name, signature
from goodvibes_memory.diagnosis.vocabulary import ABSENCE, UNUSABLE
from goodvibes_memory.quoting import clipped

_MAX_OTHERS = 5
_MAX_REMARKS = 8  # of a program that says more, the last line is just one more
_DATA_OR_CODE = r" v[\d.]*$|:  |(?:[;{},]|==|--)$"  # a version's banner, a table's row, a line of source
_WHOLE_MESSAGE = r"\.[A-Z]\w*$|(?![\0-\u2e80])\w"  # an exception's class, or a script that has no spaces

MAX_HEADLINE = 280
_ONLY_A_PLACE = r"(?i)(?:\w+ )?error\S* (?:in|at) \S+[./]\S+(?: \(\w+\))?:?"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")


class Diagnosis:
    def __init__(self, output: str, root: str) -> None:
        self.text = readable(output)
        self.lines = ranked(self.text, root)
        self.test, report = first_failed_test(self.text)
        found = _root_error(_candidates(self.lines, self.test, report))
        self.line = found or Line("")
        self.headline = ""
        if found:
            self.headline = headline(found, self.test, cause_below(found))

    def others(self) -> list[Signature]:
        """Further errors in the output."""
        rank = max(self.line.rank, REPORTED)
        # A prefix on two lines running makes them one message.
        starts = (line for above, line in pairwise([Line(""), *self.lines]) if not (above.prefix and line.prefix))
        peers = (line for line in starts if line.rank == rank and line is not self.line)
        found = dict.fromkeys(map(headline, islice(peers, _MAX_OTHERS)))
        return [error for error in map(signature, found) if error.stands_alone and error.names_cause]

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
    if best == HINTED:
        return _likeliest(found)
    if best == LABELLED and _names_nothing(first):
        return next(line for line in lines if line is first or line.rank == REPORTED)  # git's "fatal", after ssh's why
    return first


def _names_nothing(line: Line) -> bool:
    return not (line.is_exception or line.file or has_name(line.message))


def _likeliest(hints: list[Line]) -> Line:
    """A compiler leads with its error, and any other program ends with it."""
    for line in hints:
        if line.file:
            return line
    return max(reversed(hints[-50:]), key=_weight)


def _weight(line: Line) -> int:
    return 2 * has_name(line.text) + line.is_grave + says(line.text.replace("n't", ""), ("'", '"'))


def _last_words(lines: list[Line]) -> Line | None:
    """No line looks like an error. Take what the program said last, or else a wrapper's summary."""
    for at, line in enumerate(lines):
        if line.rank == SUMMARY:  # what a wrapper sums up stands just before it, or is quoted after it
            return _last_sentence(lines[:at]) or _last_sentence(lines[at:]) or line
    warnings = list(takewhile(lambda line: line.label in ("warn", "warning"), reversed(lines)))
    if warnings:  # a checker may fail on warnings, and end with them
        return warnings[-1]
    return _last_sentence(lines)


def _last_sentence(lines: list[Line]) -> Line | None:
    """Where the last plain line begins its sentence, unless it is progress, data or code."""
    plain = [line for line in lines if line.rank == PLAIN]
    if not plain or plain[-1].is_routine or sum(not line.is_routine for line in plain) > _MAX_REMARKS:
        return None
    last = plain[-1]
    if len(plain) > 1 and _continues(last, plain[-2]):
        last = plain[-2]
    return last if _is_sentence(last.text) else None


def _continues(line: Line, above: Line) -> bool:
    is_wrapped = line.text.endswith((".", "。")) and not line.text[0].isupper()
    return above.number + 1 == line.number and (is_wrapped or above.text.endswith(":"))


def _is_sentence(text: str) -> bool:
    if text.startswith(('{"', '[{"')) or text[-8:-6] == " #":  # JSON, whole or abridged
        return True
    if re.search(_DATA_OR_CODE, text):
        return False
    return bool(re.search(_WHOLE_MESSAGE, text)) or sum(word.strip(".,:!").isalpha() for word in text.split()) >= 2


def headline(line: Line, test: str = "", cause: str = "") -> str:
    message, other_end = _message(line), _end_of_chain(line)
    # What a parser expected, or did not, is no name: it is the same in any file.
    needs_place = not has_name(f"{message} {other_end}") or "expect" in message.lower()
    subject = ""
    if test:
        subject = f" (test: {clipped(steady(test, line.root), 110)})"
    elif needs_place and (place := _place(line)):
        subject = f" (in {clipped(steady(place, line.root), 60)})"
    room = MAX_HEADLINE - len(subject)
    if cause not in message and not other_end:
        message = f"{clipped(message, room // 2)} … {cause}"
    if other_end:
        effect, cause = other_end, message
        if other_end.startswith("Caused by"):  # Java gives the effect first
            effect, cause = cause, effect
        cause = clipped(cause.removeprefix("Caused by:").strip(), max(room // 2, room - len(effect) - 8))
        message = f"{cause}, hence {effect}"
    return clipped(message, room) + subject


def cause_below(line: Line) -> str:
    """The last line of a message that has several. The first is often a summary, which stands over many causes.

    A message is known to end only where a stack trace begins, or where its indentation does.
    """
    if not _may_be_an_opening(line):
        return ""
    cause = ""
    for after in line.below[:30]:
        is_text = any(map(str.isalpha, after.text))
        if after.text.startswith("at ") or (is_text and after.indent < line.indent):
            return cause
        if after.rank in (SUMMARY, LABELLED):
            break
        if after.rank != NOISE and not after.text[:1].isdigit():  # a number opens a line of source
            cause = after.message
    return cause if line.indent else ""


def _may_be_an_opening(line: Line) -> bool:
    # What follows an assertion, or the name of something missing, only shows where it happened.
    if says(line.text.lower(), ("assert", "expect")) or ABSENCE.intersection(line.words):
        return False
    return line.rank == LABELLED and not line.is_located and (line.label == "error" or line.is_exception)


def _message(line: Line) -> str:
    """A line's own words, with those that follow if it names nothing itself."""
    message, below = _uncut(line), line.below[:8]
    if "panicked at" in message and message.endswith(":"):
        return "panic: " + next((after.message for after in below if after.text), "")
    if reasons := _reasons(line.text, below):
        return " ".join([message, *reasons])
    if says(message, (" in ", " at ")) and re.fullmatch(_ONLY_A_PLACE, message):
        message = ""
    is_header = _is_header(line, message)
    if is_header or not (has_name(message) or line.prefix == "E"):
        return " ".join([message, *_details(line, is_header)]).strip()
    return message


def _is_header(line: Line, message: str) -> bool:
    if line.is_exception and failures_counted(message):  # `ValidationError: 2 validation errors`
        return True
    return not message or message.endswith((":", "[", "{"))


def _uncut(line: Line) -> str:
    """A summary is cut to the terminal's width. The report above it has the whole line."""
    start = line.message.removesuffix("...").partition(": ")[2]
    if line.text.endswith("...") and len(start) >= 15:
        return next(other.message for other in line.output if start in other.text or other is line)
    return line.message


def _reasons(text: str, below: list[Line]) -> list[str]:
    """What follows a line that names only the matcher which failed, or the file which could not be used."""
    if text.startswith("expect("):
        return [line.message for line in below if line.text.startswith(("Expected", "Received"))][:2]
    if says(text.lower(), UNUSABLE):
        return [line.message for line in below if line.is_grave and says(line.text, ("`", '"', "‘"))][:1]
    return []


def _details(line: Line, is_header: bool) -> list[str]:
    """The lines that go on with a message, up to the first that names something."""
    details: list[str] = []
    for after in line.below[:8]:
        if after.rank == NOISE:
            if line.is_exception and not is_header:
                break  # the stack begins
            continue
        is_announced = is_header and len(details) < 2
        is_another_error = after.rank == SUMMARY or (after.file and details)
        if is_another_error or not (is_announced or _goes_on(line, after)):
            break
        details.append(after.message)
        if has_name(after.message):
            break
    return details[:3]


def _goes_on(line: Line, after: Line) -> bool:
    explains = after.text.startswith("╰") or (after.rank == HINTED and after.text.count('"') > 1)
    return explains or after.indent > line.indent or bool(line.prefix and after.prefix)


def _end_of_chain(line: Line) -> str:
    """The last of the exceptions that are chained to this one."""
    last, is_announced = None, False
    for after in line.below if line.is_exception else ():
        if after.text.startswith(_CHAINED):
            is_announced = True
        elif after.text.startswith("Caused by: ") or (is_announced and after.rank >= LABELLED and not after.indent):
            last, is_announced = after, False
        elif after.raw.startswith(("___", "===", "Traceback")) and not is_announced:
            break
    return _message(last) if last else ""


def _place(line: Line) -> str:
    """The function or file in which an error happened."""
    below = line.below[:5]
    file = line.file
    # Python's stack stands above the error, and other languages' below it.
    frames = [above.text for above in line.output[: line.number][-8:] if above.text.startswith('File "')]
    if line.is_exception and frames:
        function = frames[-1].partition(", in ")[2]
        if function.isidentifier():
            return function
        file = frames[-1].split('"')[1]
    stack = "\n".join([line.raw, *(after.raw for after in below if after.rank <= PLAIN)])
    if not file and (frame := re.search(r"(?<![\w-])([\w-]+\.[a-z]{1,5})(?::| \d+:)\d", stack)):
        file = frame[1]
    name = file.replace("\\", "/").rpartition("/")[2].rstrip(">")
    is_missing_program = "not found" in line.text and name.endswith("sh")  # from any script alike
    if is_missing_program or "." not in name:
        return ""
    return name + _underlined(below)


def _underlined(lines: list[Line]) -> str:
    for source, marks in pairwise(lines):
        if marks.is_underline:
            word = "".join(letter for letter, mark in zip(source.raw, marks.raw, strict=False) if mark in "^~")
            return f": {word}" if re.fullmatch(r"[$@\w-]{2,}", word) else ""
    return ""
