"""Read what can be read for certain from a damaged file: missing commas, fused entries, a cut-off end."""

import re
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.entries import Entry, field_names
from goodvibes_memory.store.jsontext import COMMENT, MAX_DEPTH, dump, load, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.schema import entry_schema

# A token takes its colon and its comma along. Other commas are passed over. The last token is empty.
_TOKEN = (
    rf"(?P<comment>{COMMENT})|"
    r'(?P<text>"[^"\\\n]*(?:\\.?[^"\\\n]*)*"?|[\[\]{}:]|[^\s\[\]{},:"]+)(?P<colon>(?<=")\s*:)?(?P<comma>\s*,)?|\Z'
)


class _CutOffError(Exception):
    pass


class _Member(NamedTuple):
    key: str
    value: Any
    has_comma: bool


class Salvage:
    """Raises StoreError where going on would be a guess. `committed` gives the values in the file's history."""

    def __init__(self, kind: Kind, text: str, name: str, committed: Callable[[], list[Any]] = list) -> None:
        self.values: list[Any] = []
        self.comments: list[tuple[int, str]] = []  # each with the index of the value that it stood at
        self.repairs: list[str] = []
        self._kind = kind
        self._name = name
        self._committed = committed
        self._tokens = deque(re.finditer(_TOKEN, text.rstrip("\0\x1a \t\r\n")))
        self._taken: list[re.Match[str]] = []  # since the last whole value
        try:
            self._read_file()
        except _CutOffError:
            self._note_the_cut()

    def _read_file(self) -> None:
        is_open = False  # inside the array
        is_wrapped = False  # inside an object around it
        while self._peek()[0]:
            token = self._take()
            text = token["text"]
            if token["colon"] and is_wrapped and not is_open:
                self.comments.append((0, f"{self._key(token)}: {dump(self._value(self._take(), 1), indent=None)}"))
            elif text == "{" and not is_open and self._key(self._peek()).lower() in (self._kind.plural, "entries"):
                is_wrapped = True
                self._take()
            elif text == "{":
                self.values += self._entries(self._members(1))
            elif text == "]" or (text == "[" and not is_open) or (text == "}" and is_wrapped):
                is_open = text == "["
            elif is_open:
                self.values.append(self._value(token, 1))
            else:
                raise self._stuck(token)
            self._taken.clear()
        if is_open:
            raise _CutOffError

    def _note_the_cut(self) -> None:
        keys = [self._key(token) for token in self._taken if token["colon"]]
        headlines = sum(field_names(self._kind, (key,)) == (self._kind.headline,) for key in keys)
        if "approach" in keys and "error" in keys:  # beside an approach, "error" is no headline
            headlines -= 1
        if headlines > 1:  # whole entries follow, so the file is not cut off
            raise self._stuck(self._taken[0], "a bracket in this entry is never closed") from None
        rest = " ".join(token[0] for token in self._taken)
        partial = f", but not the partial one after them: {one_line(rest, 200)}" if rest else ""
        self.repairs.append(f"the file was cut off; saved every whole entry ({len(self.values)}){partial}")

    def _peek(self) -> re.Match[str]:
        while self._tokens[0]["comment"]:
            self.comments.append((len(self.values), self._tokens.popleft()[0]))
        return self._tokens[0]

    def _take(self) -> re.Match[str]:
        if not self._peek()[0]:
            raise _CutOffError
        self._taken.append(self._tokens.popleft())
        return self._taken[-1]

    def _key(self, token: re.Match[str]) -> str:
        return str(token["text"]).strip('"')

    def _members(self, depth: int) -> list[_Member]:
        members = []
        while (token := self._take())["text"] != "}":
            key = self._scalar(token)
            if not token["colon"]:
                self._take()  # the file may end here
                raise self._stuck(token, "expected a key in double quotes")
            value = self._value(self._take(), depth)
            members.append(_Member(key, value, bool(self._taken[-1]["comma"])))
        return members

    def _value(self, token: re.Match[str], depth: int) -> Any:
        if token["colon"]:
            raise self._stuck(token)
        if token["text"] not in ("[", "{"):
            return self._scalar(token)
        if depth >= MAX_DEPTH - 1:
            raise self._stuck(token, f"nested more than {MAX_DEPTH} deep")
        if token["text"] == "{":
            return self._whole(self._members(depth + 1))
        items = []
        # A key inside a list is where a merge took away the list's last line.
        while not self._peek()["colon"] and (item := self._take())["text"] != "]":
            items.append(self._value(item, depth + 1))
        return items

    def _scalar(self, token: re.Match[str]) -> Any:
        try:
            return load(token["text"])
        except ValueError:
            if token["text"] not in ("]", "}"):
                self._take()  # the file may end in the middle of this one
            raise self._stuck(token) from None

    def _whole(self, members: list[_Member]) -> Entry:
        value: Entry = {}
        for key, item, _ in members:
            if not same(value.setdefault(key, item), item):
                why = f'an object has two values for "{one_line(key, 30)}"'
                raise self._stuck(self._taken[-1], why)
        return value

    def _entries(self, members: list[_Member]) -> list[Entry]:
        """The entry in an object, or the entries that a merge by lines fused into it."""
        counts = Counter(member.key for member in members)
        names = dict(zip(counts, field_names(self._kind, tuple(counts)), strict=True))
        headlines = [member for member in members if names[member.key] == self._kind.headline]
        titles = [dump(member.value) for member in headlines]
        if len(set(titles)) < 2:
            return [self._whole(members)]
        self.repairs.append(f"split one fused object into {', '.join(one_line(title, 40) for title in titles)}")
        parts = list(map(self._last_committed, headlines))
        is_within = all(part and part.keys() <= counts.keys() for part in parts)
        if is_within and all(any(_holds(part, member) for part in parts) for member in members):
            return parts
        required = {key for key, name in names.items() if name in entry_schema(self._kind)["required"]}
        return list(map(self._whole, _split(members, counts, len(headlines), required)))

    def _last_committed(self, headline: _Member) -> Entry:
        entries = (value for value in self._committed() if isinstance(value, dict))
        return next((entry for entry in entries if entry.get(headline.key) == headline.value), {})

    def _stuck(self, token: re.Match[str], why: str = "") -> StoreError:
        why = why or f"cannot read {one_line(token[0], 30)} here"
        line = token.string.count("\n", 0, token.start()) + 1
        return StoreError(f"{self._name}:{line}: {why}. Mend it by hand, then run this again.")


def _holds(entry: Entry, member: _Member) -> bool:
    """Whether an entry has this line. A merge may have taken the end off a list."""
    value = entry.get(member.key)
    if isinstance(value, list) and isinstance(member.value, list):
        value = value[: len(member.value)]
    return bool(value == member.value)


def _split(members: list[_Member], counts: Counter[str], size: int, required: set[str]) -> list[list[_Member]]:
    """Undo a merge by lines, which writes the lines that differ once a side, and those in common once in all."""
    # Where every entry has a key, its first line is the first entry's, and so on. Other lines go by their neighbours.
    seen: Counter[str] = Counter()
    owners: deque[int] = deque()
    for member in members:
        if counts[member.key] == size:
            owners.append(seen[member.key])
            seen[member.key] += 1
    shares_its_end = not any(map(_ends_an_entry, members[:-1]))
    parts: list[list[_Member]] = [[] for _ in range(size)]
    owner = 0
    for member in members:
        # Lines in common stand first, or last, or where the last side's lines give way to the first's again.
        has_shared_place = shares_its_end
        if owners:
            has_shared_place = len(owners) == seen.total() or owners[0] < owner
        is_shareable = counts[member.key] == 1 and member.key not in ("id", "fingerprint")
        if is_shareable and (member.key in required or has_shared_place):
            for part in parts:
                part.append(member)
        else:
            if counts[member.key] == size:
                owner = owners.popleft()
            parts[owner].append(member)
        if _ends_an_entry(member) and owners:
            owner = max(owner, owners[0])
    return parts


def _ends_an_entry(member: _Member) -> bool:
    """Only an object's last line lacks a comma."""
    return not member.has_comma and not isinstance(member.value, list)
