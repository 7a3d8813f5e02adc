"""Turn a JSON text into one with a new value, keeping the bytes of every part that did not change."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from goodvibes_memory.store.jsontext import JsonText, Typed, as_typed, dump, same

Spans = list[tuple[int, int, int]]
Gaps = list[slice]

_OPENER = -1  # the place of the opening bracket, before item 0


class Traced(list[Any]):
    """A new list that knows which item of the old list each of its items continues (None: a new item)."""

    def __init__(self, items: Sequence[tuple[int | None, Any]]) -> None:
        super().__init__(value for _, value in items)
        self.origins = [origin for origin, _ in items]


def splice(source: JsonText, new: Any, *, exact: str = "", keep_trailing_comma: bool = False) -> str:
    """`exact` is the text with its bytes that are not UTF-8, if it has any. New text is then written as ASCII."""
    text = exact or source.text
    splicer = _Splicer(source, text, bool(exact), keep_trailing_comma)
    end = len(source.plain.rstrip())
    return text[: source.start] + splicer.value(source.start, end, source.value, new, "") + text[end:]


def _origins(old: Any, new: Any) -> list[int | None]:
    if isinstance(new, Traced):
        return new.origins
    places = {as_typed(item): index for index, item in enumerate(old)}  # of a dict, the items are its keys
    return [places.pop(as_typed(item), None) for item in new]


class _Splicer:
    def __init__(self, source: JsonText, text: str, ascii_only: bool, keep_trailing_comma: bool) -> None:
        self.source = source
        self.text = text
        self.ascii_only = ascii_only
        self.keep_trailing_comma = keep_trailing_comma
        line_end = re.search(r"\r\n|\n|\r", text)
        self.newline = line_end[0] if line_end else "\n"
        first_indent = re.search(r'[\r\n]([ \t]+)["{]', text)
        self.unit = first_indent[1] if first_indent else "  "

    def value(self, start: int, end: int, old: Any, new: Any, indent: str | None) -> str:
        """The new text of one value. `indent` is that of its line, or None if it must stay on one line."""
        if same(old, new) and not isinstance(new, Traced):
            return self.text[start:end]
        if isinstance(old, (list, dict)) and isinstance(new, type(old)) and not isinstance(new, Typed):
            return self._container(start, old, new, indent)
        return self._fresh(new, indent)

    def _fresh(self, value: Any, indent: str | None) -> str:
        if isinstance(value, Typed) and (value.text.isascii() or not self.ascii_only):
            return splice(JsonText(value.text, ""), dict(value))
        text = dump(value, indent=None if indent is None else self.unit, ascii_only=self.ascii_only)
        return text.replace("\n", self.newline + (indent or ""))

    def _container(self, start: int, old: Any, new: Any, indent: str | None) -> str:
        text = self.text
        spans, close = self.source.items(start)
        # Gap n is the text before item n; the last gap is before the closing bracket.
        gaps = list(map(slice, [start + 1, *(span[2] for span in spans)], [*(span[0] for span in spans), close]))
        lead, inner = self._style(spans, gaps, indent, is_list=isinstance(old, list))
        olds = list(old.values()) if isinstance(old, dict) else old
        items: list[tuple[int | None, str]] = []
        for origin, item in zip(_origins(old, new), new, strict=True):
            value = new[item] if isinstance(new, dict) else item
            if origin is None:
                key = f"{self._fresh(item, None)}: " if isinstance(new, dict) else ""
                items.append((None, key + self._fresh(value, inner)))
            else:
                first, middle, end = spans[origin]
                items.append((origin, text[first:middle] + self.value(middle, end, olds[origin], value, inner)))
        end_lead = self.newline + indent if not spans and indent is not None else None
        return text[start] + self._join(items, gaps, lead, end_lead) + text[close]

    def _style(self, spans: Spans, gaps: Gaps, indent: str | None, *, is_list: bool) -> tuple[str, str | None]:
        """What stands before a new item, and its indent: both as for the last item."""
        if not spans:
            return (" ", None) if indent is None else (self.newline + indent + self.unit, indent + self.unit)
        *before, line = re.split(r"[\r\n]", self.text[gaps[-2]])
        if not before:
            return " ", None
        inner = line[: len(line) - len(line.lstrip(" \t"))]
        last = self.text[spans[-1][0] : spans[-1][2]]
        one_a_line = is_list and last[0] == "{" and last != "{}" and self.newline not in last
        return self.newline + inner, None if one_a_line else inner

    def _join(self, items: list[tuple[int | None, str]], gaps: Gaps, lead: str, end_lead: str | None) -> str:
        """Old neighbours keep the gap between them. Elsewhere a gap is rebuilt from its two halves."""
        closer = len(gaps) - 1
        kept = {origin for origin, _ in items}
        had_trailing_comma = "," in self.source.uncommented[gaps[-1]]
        ends_in_comma = had_trailing_comma and self.keep_trailing_comma
        parts = []
        previous: int | None = _OPENER
        for origin, body in [*items, (closer, "")]:
            if origin is not None and previous == origin - 1:
                gap = self.text[gaps[origin]]
            else:
                tail = "" if previous is None else self._halves(gaps[previous + 1])[0]
                head = lead if origin is None else self._halves(gaps[origin])[1]
                if origin == closer:
                    head = _before_closer(tail, head, end_lead, is_empty=not items)
                wants_comma = origin != closer or ends_in_comma
                gap = self._gap(previous, [tail, *self._orphans(gaps, kept, origin), head], wants_comma=wants_comma)
            parts += [gap, body]
            previous = origin
        return "".join(parts)

    def _halves(self, gap: slice) -> tuple[str, str]:
        """A gap without its comma: the rest of the earlier item's line, and what leads up to the later item."""
        text, bare = self.text[gap], self.source.uncommented[gap]
        if (comma := bare.find(",")) >= 0:
            text, bare = text[:comma] + text[comma + 1 :], bare[:comma] + bare[comma + 1 :]
        line_end = re.search(r"[\r\n]", bare)
        cut = line_end.start() if line_end else 0
        return text[:cut], text[cut:]

    def _orphans(self, gaps: Gaps, kept: set[int | None], origin: int | None) -> list[str]:
        """Comments around the removed items just before `origin`. Nobody asked to remove those."""
        found = []
        index = (origin or 0) - 1
        while index >= 0 and index not in kept:
            found += [self._halves(gaps[index + 1])[0], self._halves(gaps[index])[1]]
            index -= 1
        return [text.rstrip() for text in reversed(found) if text.strip()]

    def _gap(self, previous: int | None, pieces: list[str], *, wants_comma: bool) -> str:
        """Join the pieces of a gap so that a line comment never swallows what follows it."""
        if previous == _OPENER and pieces[-1] == " ":
            pieces[-1] = ""
        parts = ["," if wants_comma and previous != _OPENER else "", pieces[0]]
        for before, piece in pairwise(pieces):
            needs_break = before.strip() and not piece.startswith(("\r", "\n"))
            parts.append(self.newline + piece if needs_break else piece)
        return "".join(parts)


def _before_closer(tail: str, head: str, end_lead: str | None, *, is_empty: bool) -> str:
    """A container that gets its first item gets a line for its closing bracket. One that is emptied loses it."""
    if end_lead is not None and not head.startswith(("\r", "\n")):
        return end_lead + head.strip()
    return "" if is_empty and not (tail + head).strip() else head
