"""Change an array or an object in a JSON text, and keep the bytes of all that did not change."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from goodvibes_memory.store.jsontext import COMMENT, comments, dump, parse, plain_json, same, uncommented

_decode = json.JSONDecoder(strict=False).raw_decode
_SPACE = re.compile(r"[\s:]*")
_REST_OF_LINE = re.compile(rf"(?:(?:[ \t]*(?:{COMMENT}))(?=[ \t]*[\r\n]))?")


class Slot(NamedTuple):
    """One item, with the text around it. Joined in this order, with a comma before `tail`, they are its bytes."""

    lead: str  # the space and comments above it
    key: str  # with its colon; empty in an array
    text: str
    gap: str = ""
    tail: str = ""  # a comment that ends its line

    def without_item(self) -> "Slot":
        """What stays when the item is removed. Nobody asked to remove the comments around it."""
        return Slot("", "", "", tail=(self.lead + self.gap + self.tail).rstrip())


class Container:
    """The array or object that starts at `start`, or else the text's outermost one."""

    def __init__(self, text: str, start: int = 0) -> None:
        bare, plain = uncommented(text), plain_json(text)
        position = _skip_space(plain, start) + 1
        self.opening = text[:position]
        self.slots: list[Slot] = []
        self.starts: list[int] = []  # where each item's value is
        self.ends_in_comma = False
        while plain[first := _skip_space(plain, position)] not in "]}":
            middle = first
            if self.opening.endswith("{"):
                middle = _skip_space(plain, _decode(plain, first)[1])
            end = _decode(plain, middle)[1]
            comma = _skip_space(bare, end)
            self.ends_in_comma = bare[comma] == ","
            gap_end, tail_start = (comma, comma + 1) if self.ends_in_comma else (end, end)
            tail = _match(_REST_OF_LINE, text, tail_start)
            self.slots.append(Slot(text[position:first], text[first:middle], text[middle:end], text[end:gap_end], tail))
            self.starts.append(middle)
            position = tail_start + len(tail)
        self.closing = text[position:]
        self.newline = next(iter(re.findall(r"\r\n|\n|\r", text[:10_000])), "\n")

    def new_slot(self, value: Any, key: str | None = None) -> Slot:
        """An item that is laid out like the last one."""
        last = self.slots[-1] if self.slots else Slot("\n  ", "", "")
        *above, indent = re.split(r"[\r\n]", last.lead)
        label = "" if key is None else f"{dump(key)}: "
        if not above:
            return Slot(" ", label, dump(value, None))
        lead = self.newline + re.sub(r"\S.*", "", indent)
        if key is None and re.fullmatch(r"{[^\r\n]+}", last.text):  # one object a line
            return Slot(lead, label, dump(value, None))
        outer = re.findall(r"[ \t]*(?=[\]}])", uncommented(self.closing))[0]
        unit = lead.lstrip("\r\n").removeprefix(outer) or "  "
        return Slot(lead, label, dump(value, unit).replace("\n", lead))

    def changed_slot(self, place: int, old: Any, new: Any) -> Slot:
        slot = self.slots[place]
        if same(old, new):
            return slot
        has_layout = type(old) is type(new) and isinstance(old, list | dict) and (old or comments(slot.text))
        return slot._replace(text=rewritten(slot.text, new) if has_layout else self.new_slot(new, "").text)

    def with_items(self, items: Iterable[tuple[int | None, Slot]]) -> str:
        """The text with these items, each paired with the place of the item that it continues, if any."""
        items = list(items)
        removed = sorted(set(range(len(self.slots))).difference(place for place, _ in items), reverse=True)
        slots = []
        for place, slot in items:
            while removed and removed[-1] < (place or 0):
                slots.append(self.slots[removed.pop()].without_item())
            slots.append(slot)
        return self.joined(slots + [self.slots[place].without_item() for place in reversed(removed)])

    def joined(self, slots: list[Slot]) -> str:
        commas_left = sum(bool(slot.text) for slot in slots) - (not self.ends_in_comma)
        closing = self.closing
        if slots and not self.slots:  # the bracket gets a line of its own
            closing = self.newline + closing.lstrip()
        parts = [self.opening]
        is_in_comment = False
        for slot in [*filter(any, slots), Slot(closing, "", "")]:
            comma = "," if slot.text and commas_left > 0 else ""
            commas_left -= len(comma)
            part = slot.lead + slot.key + slot.text + slot.gap + comma + slot.tail
            if is_in_comment and not re.match(r"[ \t]*[\r\n]", part):
                parts.append(self.newline)
            parts.append(part)
            is_in_comment = bool(slot.tail)
        if len(parts) == 2 and self.slots:  # it has been emptied
            parts[1] = closing.lstrip()
        return "".join(parts)


def rewritten(text: str, new: Any) -> str:
    """The text of an array or object, changed as little as it takes to read as `new`."""
    old, container = parse(text), Container(text)
    if isinstance(new, dict):
        places = {key: place for place, key in enumerate(old)}
        items = [(places.get(key), key, value) for key, value in new.items()]
        old = list(old.values())
    else:
        items = [(place, None, value) for place, value in zip(_places_in(old, new), new, strict=True)]
    return container.with_items(
        (place, container.new_slot(value, key) if place is None else container.changed_slot(place, old[place], value))
        for place, key, value in items
    )


def _places_in(old: list[Any], new: list[Any]) -> list[int | None]:
    """The old item that each new one continues: an equal one, or else the one that stood in its place."""
    by_text = {repr(value): place for place, value in enumerate(old)}
    places = [by_text.pop(repr(value), None) for value in new]
    free = set(range(len(old))).difference(places)
    return [at if place is None and at in free else place for at, place in enumerate(places)]


def _skip_space(text: str, position: int) -> int:
    return position + len(_match(_SPACE, text, position))


def _match(pattern: re.Pattern[str], text: str, position: int) -> str:
    match = pattern.match(text, position)
    assert match  # both patterns fit the empty text
    return match[0]
