"""One memory file as it was saved."""

import json

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store import Json
from goodvibes_memory.store.jsontext import decode, escaped, parse, uncommented

_WRAPPERS = ("entries", "decisions", "patterns", "failures", "preferences")


class Document:
    """Raises DamagedFileError unless every value in the file can be read."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        self.text = decode(data, name)
        start = self.text.lstrip()[:3]
        if start.rstrip() == "{}" == self.text.strip():
            self.text = "[]\n"
        elif start[:1] in "/#" and not uncommented(self.text).strip():  # nothing yet, or only comments
            self.text = f"{self.text.rstrip()}\n[]\n".lstrip()
        self.top = parse(self.text, name)
        self.wrapper = self._find_wrapper()
        self.values: list[Json] = self.top[self.wrapper] if self.wrapper else self.top

    def _find_wrapper(self) -> str:
        """The key of the array in a file such as {"decisions": [...]}."""
        if isinstance(self.top, list):
            return ""
        if isinstance(self.top, dict):
            keys = [key for key, value in self.top.items() if key.lower() in _WRAPPERS and isinstance(value, list)]
            if len(keys) == 1:
                return str(keys[0])
        raise DamagedFileError(self.name, 1, 1, "expected one array of entries, in [ and ]")

    def encode(self, text: str) -> bytes:
        """A changed text, saved as this file was."""
        unsafe = "[\ud800-\udfff]"
        if has_foreign_bytes(self.text):  # in an unknown encoding, only what the file already has is safe
            unsafe = f"[^\0-\x7f{''.join(set(self.text).difference(map(chr, range(128))))}]"
        return escaped(text, unsafe).encode(json.detect_encoding(self.data), "surrogateescape")


def has_foreign_bytes(text: str) -> bool:
    """Whether a decoded text had bytes that are not UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
