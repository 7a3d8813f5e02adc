"""One memory file as it was written: its values, where they stand, and how to put new ones in."""

from collections.abc import Sequence
from functools import lru_cache

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.jsontext import JsonText, is_blank, same
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.typing_names import Any

_WRAPPERS = {"entries", *(kind.plural for kind in KINDS)}


class Document:
    """Raises DamagedFileError unless every value in the file can be read."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        self.decoded = Decoded(data, name)
        self.is_blank = is_blank(self.decoded.text)
        self._filler = ("\n[]\n" if self.decoded.text.strip() else "[]\n") if self.is_blank else ""
        self.source = JsonText(self.decoded.text + self._filler, name)
        self.wrapper = self._find_wrapper()
        top = self.source.value
        self.values: list[Any] = top[self.wrapper] if self.wrapper else top or []

    def _find_wrapper(self) -> str | None:
        top = self.source.value
        if isinstance(top, list) or top == {}:
            return None
        members = top.items() if isinstance(top, dict) else ()
        keys: list[str] = [key for key, value in members if key.lower() in _WRAPPERS and isinstance(value, list)]
        if len(keys) != 1:
            self.source.fail(self.source.start, "expected one array of entries, in [ and ]")
        return keys[0]

    def extras(self) -> dict[str, Any]:
        """What stands beside the array in a wrapped file."""
        return {key: value for key, value in self.source.value.items() if key != self.wrapper} if self.wrapper else {}

    def spans(self) -> list[tuple[int, int, int]]:
        start = self.source.start
        if self.wrapper:
            start = self.source.items(start)[0][list(self.source.value).index(self.wrapper)][1]
        return self.source.items(start)[0]

    def texts(self) -> dict[str, Any]:
        """Each value, under its text."""
        texts = (self.source.text[start:end] for start, _, end in self.spans())
        return dict(zip(texts, self.values, strict=True))

    def lines(self) -> list[tuple[int, int]]:
        """Each value's line and position."""
        found, line, counted = [], 1, 0
        for start, _, _ in self.spans():
            line += self.source.text.count("\n", counted, start)
            counted = start
            found.append((line, start))
        return found

    def comments(self) -> list[tuple[int, str]]:
        """Each comment, with the index of the value that it is in or above; after the last, one past it."""
        from bisect import bisect_right

        comments = self.source.comments()
        ends = [end for _, _, end in self.spans()] if comments else []
        return [(bisect_right(ends, position), text) for position, text in comments]

    def with_values(self, items: Sequence[tuple[int | None, Any]], extras: dict[str, Any] | None = None) -> bytes:
        """The file with these values, each paired with the index of the value that it continues."""
        from goodvibes_memory.store.splice import Traced, splice

        values = Traced(items)
        changed = [at for at, (origin, value) in enumerate(items) if origin != at or not same(value, self.values[at])]
        if not changed and not extras and len(values) == len(self.values):
            return self.data
        top: Any = values
        if self.wrapper:
            top = {**self.source.value, **(extras or {}), self.wrapper: values}
        exact = self.decoded.exact + self._filler if self.decoded.has_legacy_bytes else ""
        data = self.decoded.encode(splice(self.source, top, exact=exact))
        # Whatever the splice did, nothing is written unless it reads back as intended.
        written = parsed(data, self.name).values
        if written != values or not all(same(written[at], values[at]) for at in changed):
            raise StoreError(f"{self.name} could not be changed safely. Run `gv-memory check --fix`, then try again.")
        return data


# A write reads the old and the new file twice: for the change, and for the safety net. Nothing may alter their values.
parsed = lru_cache(maxsize=8)(Document)


def values_in(data: bytes) -> list[Any]:
    """The values in one version of a file. A damaged version has none."""
    try:
        return Document(data, "").values
    except StoreError:
        return []
