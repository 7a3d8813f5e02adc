"""Make a tool's output ready to be read by lines, and bound the work that reading it takes."""

import json
import re
from collections import Counter
from itertools import islice

from goodvibes_memory.diagnosis.formats import in_common_layout
from goodvibes_memory.diagnosis.vocabulary import SEVERITIES
from goodvibes_memory.quoting import without_our_words
from goodvibes_memory.store import short_hash
from goodvibes_memory.store.redact import redact

_MAX_LINE = 2000
_MAX_JSON = 200
_EDGE = 50_000  # of a long output, this much of each end is read in full
_MAX_EXCERPTS = 20
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(B)"
_TELLING = r"(?:rror|xception|ERROR|FAIL|FATAL|fatal|panic)(?::|\[| [A-Z]+\d)|undefined ref|not found|No such"
# concurrently and mise: `[web]`. Turborepo: `@shop/web:build:`. pnpm and Bun: `apps/web build:`.
_TASK_NAME = r"(?:\[[^\sA-Z]*[a-z][^\sA-Z]*\]|\S*:[^\W\d][\w-]*:|\S*/[^\s./:]* \S*:) "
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
    lines = [_cut(line, _MAX_LINE) for line in output.split("\n")]
    return in_common_layout("\n".join(_without_task_names(lines)))


def _cut(line: str, limit: int) -> str:
    """Cut between words: half a secret would not be recognised as one."""
    if len(line) <= limit:
        return line
    return line[:limit].rpartition(" ")[0] or line[:limit].rpartition('":')[0]


def _shortened(output: str) -> str:
    """Both ends of a long output, and the first few lines in between that look like an error."""
    if len(output) <= 3 * _EDGE:
        return output
    middle = filter(re.compile(_TELLING).search, output[_EDGE:-_EDGE].split("\n")[1:-1])
    end = output[-_EDGE:].partition("\n")[2]
    return "\n".join([_cut(output, _EDGE), *islice(middle, _MAX_EXCERPTS), end])


def _unpacked(line: str) -> str:
    """A line of JSON as the messages in it."""
    if not line.lstrip().startswith(("{", "[{", '"')):
        return line
    try:
        fields = [(name, json.loads(value, strict=False)) for name, value in re.findall(_JSON_MESSAGE, line)]
    except ValueError:
        return line
    levels = [value for name, value in fields if name in ("level", "severity")]
    texts = [value.rstrip("\n") for _, value in fields if value not in levels]
    if len(levels) == 1 and texts:  # one record is a log line, and is given a timestamp so that it ranks as one
        return f"00:00:00 {levels[0].upper()} {': '.join(texts)}"
    if texts and len(line) <= _MAX_LINE:
        return "\n".join(texts)
    return _abridged(line, ": ".join(texts))


def _abridged(line: str, message: str) -> str:
    """A field is dropped. A long document keeps its message or its start, and a hash of all but its ids."""
    if not message and re.match(r' +"[\w-]+": ', line):
        return ""
    if len(line) <= _MAX_JSON:
        return line
    lasting = [word for word in re.findall(r"[\w:.-]+", line) if len(word) < 8 or not re.search(r"\d\D*\d", word)]
    return f"{_cut(message, _MAX_JSON) or _cut(line, _MAX_JSON)} #{short_hash(*lasting, length=6)}"


def _without_task_names(lines: list[str]) -> list[str]:
    """A wrapper that runs tasks side by side puts the task's name before each of its lines."""
    names = [match[0] if (match := re.match(_TASK_NAME, line)) else "" for line in lines]
    counts = Counter(name for name in names if name[1:-2] not in SEVERITIES)
    return [line.removeprefix(name) if counts[name] > 1 else line for name, line in zip(names, lines, strict=True)]
