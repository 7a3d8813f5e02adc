"""Put an error in one line, with just enough of its surroundings to tell it from its look-alikes."""

import re
from itertools import pairwise

from goodvibes_memory.diagnosis.ranks import HINTED, LABELLED, NOISE, PLAIN, SUMMARY, Line, failures_counted
from goodvibes_memory.diagnosis.scrub import steady
from goodvibes_memory.diagnosis.tokens import has_name
from goodvibes_memory.diagnosis.vocabulary import ABSENCE, UNUSABLE, says
from goodvibes_memory.quoting import clipped

MAX_HEADLINE = 280
_ONLY_A_PLACE = r"(?i)(?:\w+ )?error\S* (?:in|at) \S+[./]\S+(?: \(\w+\))?:?"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")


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
        effect, cause = (message, other_end) if other_end.startswith("Caused by") else (other_end, message)
        cause = clipped(cause.removeprefix("Caused by:").strip(), max(room // 2, room - len(effect) - 8))
        message = f"{cause}, hence {effect}"
    return clipped(message, room) + subject


def cause_below(line: Line) -> str:
    """The last line of a message that has several. The first is often a summary, which stands over many causes.

    A message is known to end only where a stack trace begins, or where its indentation does.
    """
    is_opening = line.rank == LABELLED and not line.is_located and (line.label == "error" or line.is_exception)
    # What follows an assertion, or the name of something missing, only shows where it happened.
    if not is_opening or says(line.text.lower(), ("assert", "expect")) or ABSENCE.intersection(line.words):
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


def _message(line: Line) -> str:
    """A line's own words, with those that follow if it names nothing itself."""
    message, below = _uncut(line), line.below[:8]
    if "panicked at" in message and message.endswith(":"):
        return "panic: " + next((after.message for after in below if after.text), "")
    if reasons := _reasons(line.text, below):
        return " ".join([message, *reasons])
    if says(message, (" in ", " at ")) and re.fullmatch(_ONLY_A_PLACE, message):
        message = ""
    is_header = not message or message.endswith((":", "[", "{")) or (line.is_exception and failures_counted(message))
    if is_header or not (has_name(message) or line.prefix == "E"):
        return " ".join([message, *_details(line, bool(is_header))]).strip()
    return message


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
