"""JSON as people type it. Comments and trailing commas are blanked out, and the standard parser does the rest.

Blanking keeps every character's position, so errors and edits apply to the text as it was written.
"""

import gc
import json
import os
import re

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store import Json

_MAX_DEPTH = 64
_NESTING = {dict, list}
_TOO_DEEP = "nested more than 64 deep"
# An unclosed string or comment matches to the end, so that no text is scanned twice.
STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"?'
COMMENT = r"(?://|#)[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_WRAPPERS = "entries decisions patterns failures preferences".split()


class Document:
    """One memory file as it was saved. Raises DamagedFileError unless every value in it can be read."""

    def __init__(self, data: bytes, name: str = "") -> None:
        self.data = data
        self.name = name
        text = decode(data, name)
        self.is_utf = text.isascii() or text.encode(errors="ignore").decode() == text
        if text.strip() == "{}":
            text = "[]\n"
        elif text.lstrip()[:1] in ("", "/", "#") and not uncommented(text).strip():  # nothing yet, or only comments
            text = f"{text.rstrip()}\n[]\n".lstrip()
        self.text = text
        self.top = self.values = parse(text, name)
        self.wrapper = ""  # the key of the array in a file such as {"decisions": [...]}
        if isinstance(self.top, dict):
            self.wrapper = "".join(key for key in self.top if key.lower() in _WRAPPERS)
            self.values = self.top.get(self.wrapper)
        if not isinstance(self.values, list):
            raise DamagedFileError(name, 1, 1, "expected one array of entries")

    def encode(self, text: str) -> bytes:
        """A changed text, saved as this file was. In an unknown encoding, only what the file already has is safe."""
        unsafe = "[\ud800-\udfff]"
        if not self.is_utf:
            present = re.escape("".join(set(self.text)))
            unsafe = f"[^\0-\x7f{present}]"
        text = re.sub(unsafe, lambda match: json.dumps(match[0])[1:-1], text)
        return text.encode(json.detect_encoding(self.data), "surrogateescape")


class Spelled(float):
    """A number that Python would write differently. Whoever typed 3.10 may well have meant a version."""

    text: str

    def __repr__(self) -> str:
        return self.text


def decode(data: bytes, name: str) -> str:
    """Bytes that are not UTF-8 become lone surrogates, which encode back to the same bytes."""
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError as error:
        raise DamagedFileError(name, 1, 1, f"not valid {error.encoding}; it may be cut off") from None


def parse(text: str, name: str = "") -> Json:
    """Raises DamagedFileError unless every value in the text can be read."""
    try:
        return load(text)
    except ValueError:
        plain = without_last_commas(uncommented(text))
    try:
        return load(plain)
    except json.JSONDecodeError as error:
        position, cause = error.pos, f"not valid JSON ({error.msg.removesuffix(' at')})"
        if position >= len(plain.rstrip()) or "Unterminated" in cause:
            cause = "it is cut off, or a quote or bracket is never closed"
    except ValueError:
        position, cause = _locate_refusal(plain)
    if text.startswith("```", position):
        cause = "a Markdown fence, which is no JSON"
    if marker := re.search("(?m)^<{7}", text):
        position, cause = marker.start(), "git conflict markers, which `gv-memory check --fix` may settle"
    raise DamagedFileError(name, text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position), cause)


def load(text: str) -> Json:
    """Parse plain JSON. Raises ValueError for a repeated key, NaN, or nesting past the limit too."""
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_object, parse_float=_number, parse_constant=int)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        level = [item for item in level if type(item) in _NESTING]
        if not level:
            return value
        level = gc.get_referents(*level)  # the items of each. A loop over them would take as long as the parsing
    raise ValueError(_TOO_DEEP)


def uncommented(text: str) -> str:
    return re.sub(f'(?:[^"/#]+|{STRING}){{1,99}}|({COMMENT})', _blank, text)  # long runs spare calls


def without_last_commas(bare: str) -> str:
    if not re.search(r",\s*[\]}]", bare):  # far quicker than telling strings apart
        return bare
    return re.sub(rf'(?:[^",]+|{STRING}|,(?!\s*[\]}}])){{1,99}}|(,)', _blank, bare)


def comments(text: str) -> list[str]:
    return list(filter(None, re.findall(f"{STRING}|({COMMENT})", text)))


def dump(value: Json, indent: str | None = None) -> str:
    mark = os.urandom(8).hex()
    text = json.dumps(_marked(value, mark), indent=indent, ensure_ascii=False, allow_nan=False)
    return text.replace(f'"{mark}', "").replace(f'{mark}"', "")


def as_typed(value: Json) -> str:
    """One text for each value, whatever the order of its keys."""
    return json.dumps(_marked(value, "\0"), sort_keys=True)


def same(one: Json, other: Json) -> bool:
    """It tells 3.10 from 3.1, and `true` from 1."""
    return repr(one) == repr(other)


def _marked(value: Json, mark: str) -> Json:
    """The value with each spelled number as a text between marks, since `json` would respell it."""
    if isinstance(value, dict):
        return {key: _marked(item, mark) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item, mark) for item in value]
    return mark + value.text + mark if isinstance(value, Spelled) else value


def _blank(token: re.Match[str]) -> str:
    text = token[0]
    is_unclosed = text.startswith("/*") and not text[2:].endswith("*/")
    return " " * len(text) if token[1] and not is_unclosed else text


def _object(pairs: list[Json]) -> Json:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is repeated")
    return value


def _number(text: str) -> float:
    number = float(text)  # 1e400 becomes infinity, and keeps its spelling
    if repr(number) != text:
        number = Spelled(number)
        number.text = text
    return number


def _locate_refusal(text: str) -> tuple[int, str]:
    """Find what `load` refused: the parser gives no position for the faults that its hooks raise."""
    open_keys: list[set[str]] = []
    for token in re.finditer(rf"({STRING})(\s*:)?|[\[\]{{}}]|NaN|Infinity", text):
        if token[0] in "[{":
            open_keys.append(set())
        elif token[0] in "]}":
            open_keys.pop()
        elif token[2]:
            if token[1] in open_keys[-1]:
                return token.start(), f"the key {token[1][:40]} is repeated, as when a merge fuses two entries"
            open_keys[-1].add(token[1])
        elif not token[1]:
            return token.start(), "a number that JSON cannot hold"
        if len(open_keys) > _MAX_DEPTH:
            return token.start(), _TOO_DEEP
    return 0, "a repeated key, or a number that is too long"
