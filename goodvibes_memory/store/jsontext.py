"""JSON as people type it. Comments and trailing commas are blanked out, and the standard parser does the rest.

Blanking keeps every character's position, so errors and edits apply to the text as it was written.
"""

import json
import os
import re
from itertools import chain

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store.typing_names import Any, NoReturn

MAX_DEPTH = 64
# An unclosed string or comment matches to the end, so that no text is scanned twice.
STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"?'
COMMENT = r"(?://|#)[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"
CONFLICT_MARKER = r"(?m)^(?:<{7,}|>{7,})(?: |\r?$)"


class Spelled(float):
    """A number that Python would write differently. Whoever typed 3.10 may well have meant a version."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Typed(dict[str, Any]):
    """An object to be written as nearly as can be like `text`, comments included."""

    def __init__(self, value: dict[str, Any], text: str) -> None:
        super().__init__(value)
        self.text = text


class JsonText:
    """A parsed text that can say where each of its values stands."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.uncommented = self.plain = text
        self.is_loose = False
        try:
            self.value = _parse(text, strict=True)
        except (ValueError, RecursionError):
            self.is_loose = True
            self.uncommented = re.sub(f"{STRING}|{COMMENT}", _blank, text)
            self.plain = re.sub(STRING + r"|,(?=\s*[\]}])", _blank, self.uncommented)
            self.value = self._parse_loose()
        self.start = self._skip(0)

    def items(self, start: int) -> tuple[list[tuple[int, int, int]], int]:
        """The (start, value's start, end) of each item in the container at `start`, and its closing bracket."""
        decode = json.JSONDecoder(strict=False).raw_decode
        spans = []
        position = self._skip(start + 1)
        while self.plain[position] not in "]}":
            value = self._skip(decode(self.plain, position)[1]) if self.plain[start] == "{" else position
            end = decode(self.plain, value)[1]
            spans.append((position, value, end))
            position = self._skip(end)
        return spans, position

    def comments(self) -> list[tuple[int, str]]:
        tokens = re.finditer(f"{STRING}|{COMMENT}", self.text) if self.uncommented != self.text else ()
        return [(token.start(), token[0]) for token in tokens if token[0][0] != '"']

    def fail(self, position: int, cause: str) -> NoReturn:
        column = position - self.text.rfind("\n", 0, position)
        raise DamagedFileError(self.name, self.text.count("\n", 0, position) + 1, column, cause) from None

    def _skip(self, position: int) -> int:
        while self.plain[position] in " \t\r\n,:":
            position += 1
        return position

    def _parse_loose(self) -> Any:
        try:
            return _parse(self.plain, strict=False)
        except json.JSONDecodeError as error:
            if marker := re.search(CONFLICT_MARKER, self.text):
                self.fail(marker.start(), "git conflict markers")
            if error.pos >= len(self.plain.rstrip()) or error.msg.startswith("Unterminated"):
                self.fail(error.pos, "the file is cut off, or a quote or bracket is never closed")
            self.fail(error.pos, f"not valid JSON ({error.msg.removesuffix(' at')})")
        except (ValueError, RecursionError):
            self.fail(*_locate_refusal(self.plain))


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    text = text.strip()
    return not text or (text[0] in "/#" and "\0" not in text and not re.sub(COMMENT, _blank, text).strip())


def dump(value: Any, *, indent: str | None = "  ", ascii_only: bool = False) -> str:
    mark = os.urandom(8).hex()
    text = json.dumps(_marked(value, mark), indent=indent, ensure_ascii=ascii_only, allow_nan=False)
    text = text.replace(f'"{mark}', "").replace(f'{mark}"', "")
    return text.encode("utf-8", "backslashreplace").decode()  # a lone surrogate becomes its JSON escape


def load(text: str) -> Any:
    """Parse one well-formed value. Raises ValueError for any other text."""
    return json.loads(text, strict=False, parse_float=_number, parse_constant=_refuse)


def canonical(value: Any) -> str:
    """One text for each value. Ids are hashes of it, so it must never change."""
    return json.dumps(value, sort_keys=True)


def as_typed(value: Any) -> str:
    """Like `canonical`, but it tells 3.10 from 3.1."""
    return canonical(_marked(value, "\0"))


def same(a: Any, b: Any) -> bool:
    """Equality as a reader of the file sees it. To Python, `true` equals `1`, and 3.10 equals 3.1."""
    return a is b or (a == b and (repr(a) == repr(b) or as_typed(a) == as_typed(b)))


def depth_of(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if type(item) is not str and isinstance(item, (dict, list))]:
        depth += 1
        level = list(chain.from_iterable([item.values() if type(item) is dict else item for item in level]))
    return depth


def _marked(value: Any, mark: str) -> Any:
    """The value with each spelled number as a text between marks, since `json` would respell it."""
    if isinstance(value, dict):
        return {key: item if type(item) is str else _marked(item, mark) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item, mark) for item in value]
    return f"{mark}{value!r}{mark}" if isinstance(value, Spelled) else value


def _blank(token: re.Match[str]) -> str:
    text = token[0]
    is_unclosed = text.startswith("/*") and not text[2:].endswith("*/")
    return text if text[0] == '"' or is_unclosed else " " * len(text)


def _parse(text: str, *, strict: bool) -> Any:
    value = json.loads(text, strict=strict, object_pairs_hook=_object, parse_float=_number, parse_constant=_refuse)
    if depth_of(value) > MAX_DEPTH:
        raise ValueError("too deep")
    return value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("repeated key")
    return value


def _number(text: str) -> float:
    number = float(text)  # 1e400 becomes infinity, and keeps its spelling
    if repr(number) != text:
        number = Spelled(number)
        number.text = text
    return number


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _locate_refusal(text: str) -> tuple[int, str]:
    """Find what `_parse` refused: the parser gives no position for faults that its hooks raise."""
    open_keys: list[set[str]] = []
    for token in re.finditer(rf"({STRING})(\s*:)?|[\[\]{{}}]|[-+.\w]+", text):
        if token[0] in "[{":
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH:
                return token.start(), f"nested more than {MAX_DEPTH} deep"
        elif token[0] in "]}":
            open_keys.pop()
        elif token[2]:
            key = json.loads(token[1], strict=False)
            if key in open_keys[-1]:
                return token.start(), f"the key {key!a} is repeated, as when a merge fuses two entries"
            open_keys[-1].add(key)
        elif not token[1]:
            try:
                load(token[0])
            except ValueError:
                return token.start(), f"{token[0][:20]} is not a number that JSON can hold"
    return 0, "not valid JSON"
