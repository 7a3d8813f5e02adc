"""Read what can be read for certain from a damaged file: missing commas, fused entries, a cut-off end."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.entries import Entry, field_names, read_entry
from goodvibes_memory.store.jsontext import COMMENT, MAX_DEPTH, as_typed, dump, load, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.schema import entry_schema

_TOKEN = rf'(?P<comment>{COMMENT})|"[^"\\\n]*(?:\\.?[^"\\\n]*)*"?|[\[\]{{}},:]|[^\s\[\]{{}},:"]+'


class _CutOffError(Exception):
    pass


class _Member(NamedTuple):
    key: str
    value: Any
    has_comma: bool


class Salvage:
    """Raises StoreError where going on would be a guess."""

    def __init__(self, kind: Kind, text: str, name: str, earlier: Callable[[], list[Any]] = list) -> None:
        self.kind = kind
        self.values: list[Any] = []
        self.comments: list[tuple[int, str]] = []  # each with the index of the value that it stood at
        self.repairs: list[str] = []
        self._text = text.rstrip("\0\x1a \t\r\n")
        self._name = name
        self._earlier = earlier  # values from the file's history
        self._tokens = list(re.finditer(_TOKEN, self._text))
        self._at = 0
        self._entry_start = len(self._tokens)
        try:
            self._read_top()
        except _CutOffError:
            self._note_the_cut()

    def _note_the_cut(self) -> None:
        rest = [token[0] for token in self._tokens[self._entry_start :]]
        keys = [key.strip('"') for key, after in pairwise(rest) if after == ":"]
        headlines = sum(field_names(self.kind, (key,)) == (self.kind.headline,) for key in keys)
        if "approach" in keys and "error" in keys:  # beside an approach, "error" is no headline
            headlines -= 1
        if headlines > 1:
            self._at = self._entry_start  # whole entries follow, so the file is not cut off
            raise self._stuck("a bracket in this entry is never closed") from None
        partial = f", but not the partial one after them: {one_line(' '.join(rest), 200)}" if rest else ""
        self.repairs.append(f"the file was cut off; saved every whole entry ({len(self.values)}){partial}")

    def _read_top(self) -> None:
        is_wrapped = self._peek() == "{" and self._peek(1).lower() in (f'"{self.kind.plural}"', '"entries"')
        if is_wrapped:
            self._at += 3
        is_open = False  # inside the array
        while token := self._peek():
            if token == "{":
                self._entry_start = self._at
                self.values += self._entries(self._members(1))
                self._entry_start = len(self._tokens)
            elif token == ",":
                self._at += 1
            elif token == "]" or (token, is_open) == ("[", False) or (token, is_wrapped) == ("}", True):
                is_open = token == "["
                self._at += 1
            else:
                self._read_stray(token, is_open=is_open, is_wrapped=is_wrapped)
        if is_open:
            raise _CutOffError

    def _read_stray(self, token: str, *, is_open: bool, is_wrapped: bool) -> None:
        """A value in the array that is no object, or a member of the object around the array."""
        is_key = self._peek(1) == ":"
        if is_open and not is_key:
            self.values.append(self._value(1))
        elif is_key and is_wrapped and not is_open:
            self._at += 2
            key = token.strip('"')
            self.comments.append((0, f"{key}: {dump(self._value(1), indent=None)}"))
        else:
            raise self._stuck(f"cannot tell what {one_line(token, 30)} belongs to")

    def _peek(self, ahead: int = 0) -> str:
        while self._at < len(self._tokens) and self._tokens[self._at]["comment"]:
            self.comments.append((len(self.values), self._tokens[self._at][0]))
            self._at += 1
        return self._tokens[self._at + ahead][0] if self._at + ahead < len(self._tokens) else ""

    def _members(self, depth: int) -> list[_Member]:
        members = []
        self._at += 1
        while (token := self._peek()) != "}":
            if not self._peek(1):
                raise _CutOffError
            if not token.startswith('"') or self._peek(1) != ":":
                raise self._stuck("expected a key in double quotes")
            key = self._value(depth)
            self._at += 1
            value = self._value(depth)
            members.append(_Member(key, value, self._peek() == ","))
            while self._peek() == ",":
                self._at += 1
        self._at += 1
        return members

    def _value(self, depth: int) -> Any:
        token = self._peek()
        if depth >= MAX_DEPTH - 1 and token in ("[", "{"):
            raise self._stuck(f"nested more than {MAX_DEPTH} deep")
        if token == "{":
            return self._whole(self._members(depth + 1))
        if token == "[":
            return self._list(depth + 1)
        try:
            value = load(token)
        except ValueError:
            if self._peek(1) or token in ("]", "}"):
                raise self._stuck(f"cannot read {one_line(token, 30)}") from None
            raise _CutOffError from None
        self._at += 1
        return value

    def _list(self, depth: int) -> list[Any]:
        items = []
        self._at += 1
        # A key inside a list is where a merge took away the list's last line.
        while (token := self._peek()) != "]" and self._peek(1) != ":":
            if token == ",":
                self._at += 1
            else:
                items.append(self._value(depth))
        if token == "]":
            self._at += 1
        return items

    def _whole(self, members: list[_Member]) -> Entry:
        value: Entry = {}
        for key, item, _ in members:
            if not same(value.setdefault(key, item), item):
                raise self._stuck(
                    f'an object has two values for "{one_line(key, 30)}", and only you know which is right'
                )
        return value

    def _entries(self, members: list[_Member]) -> list[Entry]:
        counts = Counter(member.key for member in members)
        names = dict(zip(counts, field_names(self.kind, tuple(counts)), strict=True))
        headlines = [member for member in members if names[member.key] == self.kind.headline]
        if len({as_typed(member.value) for member in headlines}) < 2:
            return [self._whole(members)]
        parts = self._as_committed(members, headlines)
        if not parts:
            required = {key for key, name in names.items() if name in entry_schema(self.kind)["required"]}
            parts = [self._whole(part) for part in _split(members, counts, len(headlines), required)]
        titles = ", ".join(f'"{one_line(str(member.value), 40)}"' for member in headlines)
        self.repairs.append(f"split one fused object into {titles}")
        return parts

    def _as_committed(self, members: list[_Member], headlines: list[_Member]) -> list[Entry]:
        """The fused entries as git last saw them apart, if that accounts for every line."""
        parts = [self._last_committed(headline) for headline in headlines]
        keys = {member.key for member in members}
        if not all(part and part.keys() <= keys for part in parts):
            return []
        is_covered = all(any(_holds(part.get(key), value) for part in parts) for key, value, _ in members)
        return parts if is_covered else []

    def _last_committed(self, headline: _Member) -> Entry:
        entries = (value for value in self._earlier() if read_entry(self.kind, value))
        return next((value for value in entries if value.get(headline.key) == headline.value), {})

    def _stuck(self, why: str) -> StoreError:
        position = self._tokens[min(self._at, len(self._tokens) - 1)].start()
        line = self._text.count("\n", 0, position) + 1
        return StoreError(f"{self._name}:{line}: {why}. Mend it by hand, then run this again.")


def _holds(whole: Any, part: Any) -> bool:
    return bool(whole == part or (isinstance(whole, list) and isinstance(part, list) and whole[: len(part)] == part))


def _split(members: list[_Member], counts: Counter[str], size: int, required: set[str]) -> list[list[_Member]]:
    """Undo a merge by lines, which writes the lines that differ once a side, and those in common once in all."""
    parts: list[list[_Member]] = [[] for _ in range(size)]
    # Only an object's last line lacks a comma. Where one ended like that, it shares none of the lines to come.
    ends = [at for at, member in enumerate(members[:-1]) if not member.has_comma and not isinstance(member.value, list)]
    for (start, before), (end, after) in pairwise(_owned(members, counts, size)):
        if start >= 0:
            parts[before].append(members[start])
        for at in range(start + 1, end):
            key = members[at].key
            if counts[key] == 1 and (key in required or _is_common(key, before, after, has_ends=bool(ends))):
                owners = list(range(size))
            else:
                owners = [_owner(before, after, has_ended=bisect_left(ends, start) < bisect_left(ends, at))]
            for owner in owners:
                parts[owner].append(members[at])
    return parts


def _owned(members: list[_Member], counts: Counter[str], size: int) -> list[tuple[int, int]]:
    """The place and owner of each line whose key every entry has. The owner -1 stands for the two ends."""
    seen: Counter[str] = Counter()
    owned = [(-1, -1)]
    for at, member in enumerate(members):
        if counts[member.key] == size:
            owned.append((at, seen[member.key]))
            seen[member.key] += 1
    return [*owned, (len(members), -1)]


def _is_common(key: str, before: int, after: int, *, has_ends: bool) -> bool:
    """Lines in common stand first, or where the last side's lines give way to the first's again, or last."""
    if key in ("id", "fingerprint"):
        return False
    if after < 0 <= before:
        return not has_ends
    return before < 0 or after < before


def _owner(before: int, after: int, *, has_ended: bool) -> int:
    """A line belongs with the one above it, unless that entry has ended."""
    return after if before < 0 or (after > before and has_ended) else before
