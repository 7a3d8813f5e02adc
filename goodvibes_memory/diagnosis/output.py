"""Make a tool's output ready to be read by lines, and bound the work that reading it takes."""

from __future__ import annotations

import json
import re

from goodvibes_memory.quoting import without_our_words
from goodvibes_memory.store.redact import redact

_MAX_LINE = 2000
_EDGE = 50_000  # of a long output, this much of each end is read in full
_MAX_EXCERPTS = 20
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(B)"
_TELLING = r"(?:rror|xception|ERROR|FAIL|FATAL|fatal|panic)(?::|\[| [A-Z]+\d)|undefined ref|not found|No such"
_JSON_MESSAGE = (
    r'"(level|severity|event|message|msg|error|err|exception|reason|summary|detail|Output)": ?'
    r'("[^"\\]*(?:\\.[^"\\]*)*")'
)


def readable(output: str) -> str:
    if "\x1b" in output:
        output = re.sub(_ESCAPE, "", output)
    if "PRIVATE KEY" in output:  # spans lines, so it must go before any are picked
        output = redact(output)
    output = _shortened(without_our_words(output).replace("\r\n", "\n").replace("\r", "\n"))
    if '":' in output:
        output = "\n".join(map(_unpacked, output.split("\n")))
    # Cut between words: half a secret would not be recognised as one.
    lines = output.split("\n")
    return "\n".join(line if len(line) <= _MAX_LINE else line[:_MAX_LINE].rpartition(" ")[0] for line in lines)


def _shortened(output: str) -> str:
    """Both ends of a long output, and the first few places in between that look like an error."""
    if len(output) <= 3 * _EDGE:
        return output
    start, end = output.rfind("\n", 0, _EDGE), output.find("\n", len(output) - _EDGE)
    start, end = _EDGE if start < 0 else start, len(output) if end < 0 else end
    parts = [output[:start]]
    while len(parts) <= _MAX_EXCERPTS and (match := re.compile(_TELLING).search(output, start, end)):
        first = max(start, output.rfind("\n", start, match.start()), match.start() - _MAX_LINE // 2)
        line_end = output.rfind("\n", match.end(), match.end() + _MAX_LINE)
        start = match.end() + _MAX_LINE + 1 if line_end < 0 else line_end
        parts.append(output[first:start])
    return "\n".join([*parts, output[end:]])


def _unpacked(line: str) -> str:
    """A line of JSON as the messages in it."""
    if not line.lstrip().startswith(("{", "[{", '"')):
        return line
    try:
        fields = [(name, json.loads(value, strict=False)) for name, value in re.findall(_JSON_MESSAGE, line)]
    except ValueError:
        return line
    levels = [value for name, value in fields if name in ("level", "severity")]
    texts = [value.rstrip("\n") for name, value in fields if name not in ("level", "severity")]
    if not texts:
        return "" if re.match(r' +"[\w-]+": ', line) else line
    # One record is a log line, and is given a timestamp so that it ranks as one.
    return f"00:00:00 {levels[0].upper()} {': '.join(texts)}" if len(levels) == 1 else "\n".join(texts)
