"""Change an array or an object in a JSON text, and keep the bytes of all that did not change."""

import json
import re
from typing import Any, NamedTuple

from goodvibes_memory.store.jsontext import (
    COMMENT,
    Document,
    comments,
    dump,
    parse,
    same,
    uncommented,
    without_last_commas,
)

_decode = json.JSONDecoder(strict=False).raw_decode
_SPACE: Any = re.compile(r"[\s:]*")  # these two fit anywhere, so a match is never None
_REST_OF_LINE: Any = re.compile(rf"(?:[ \t]*(?:{COMMENT})(?=[ \t]*[\r\n]))?")


class Slot(NamedTuple):
    """One item, with the text around it. Joined in this order, with a comma before `tail`, they are its bytes."""

    lead: str = ""  # the space and comments above it
    key: str = ""  # with its colon; empty in an array
    text: str = ""
    gap: str = ""
    tail: str = ""  # a comment that ends its line


Item = tuple[int | None, Slot]  # with the place of the item that it continues, or None if it is new


class Container:
    """The array or object that starts at `start`, or else the text's outermost one."""

    def __init__(self, text: str, start: int = 0) -> None:
        bare = uncommented(text)
        plain = without_last_commas(bare)
        position = _skip_space(plain, start) + 1
        self.opening = text[:position]
        self.slots: list[Slot] = []
        self.starts = []  # where each item's value is
        self.ends_in_comma = False
        while plain[first := _skip_space(plain, position)] not in "]}":
            middle = first
            if self.opening.endswith("{"):
                middle = _skip_space(plain, _decode(plain, first)[1])
            end = _decode(plain, middle)[1]
            comma = _skip_space(bare, end)
            self.ends_in_comma = bare[comma] == ","
            gap = text[end:comma] if self.ends_in_comma else ""
            tail = _REST_OF_LINE.match(text, end + len(gap) + self.ends_in_comma)
            self.slots.append(Slot(text[position:first], text[first:middle], text[middle:end], gap, tail[0]))
            self.starts.append(middle)
            position = tail.end()
        self.closing = text[position:]
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def new_slot(self, value: Any, key: str | None = None) -> Slot:
        """An item that is laid out like the last one."""
        last = self.slots[-1] if self.slots else Slot("\n  ")
        *above, indent = re.split("[\r\n]", last.lead)
        label = "" if key is None else f"{dump(key)}: "
        lead = self.newline + re.sub(r"\S.*", "", indent) if above else " "
        if not above or re.fullmatch("{[^\r\n]+}", last.text):  # one object a line
            return Slot(lead, label, dump(value))
        outer = re.findall(r"[ \t]*(?=[\]}])", uncommented(self.closing))[0]
        unit = lead.lstrip("\r\n").removeprefix(outer) or "  "
        return Slot(lead, label, dump(value, unit).replace("\n", lead))

    def changed_slot(self, place: int, old: Any, new: Any) -> Slot:
        slot = self.slots[place]
        if same(old, new):
            return slot
        is_same_container = type(old) in (list, dict) and type(old) is type(new)
        if is_same_container and (old or comments(slot.text)):  # an empty one has no layout to keep
            return slot._replace(text=rewritten(slot.text, new))
        return slot._replace(text=self.new_slot(new).text)

    def with_items(self, items: list[Item]) -> str:
        """The text with these items. The comments around one that is left out stay: nobody asked to remove them."""
        kept = dict(items)
        slots = [slot for _, slot in items]
        for place, slot in enumerate(self.slots):
            if place not in kept:
                slots.insert(place, Slot(tail=(slot.lead + slot.gap + slot.tail).rstrip()))
        return self.joined(slots)

    def joined(self, slots: list[Slot]) -> str:
        slots = list(filter(any, slots))
        closing = self.closing
        if bool(slots) != bool(self.slots):  # the bracket gets a line of its own, or loses it
            closing = closing.lstrip()
            if slots:
                closing = self.newline + closing
        commas_left = sum(bool(slot.text) for slot in slots) - (not self.ends_in_comma)
        parts = [self.opening]
        before = Slot()
        for slot in [*slots, Slot(closing)]:
            comma = "," if slot.text and commas_left > 0 else ""
            commas_left -= len(comma)
            part = "".join(slot[:4]) + comma + slot.tail
            if before.tail and not re.match("[ \t]*[\r\n]", part):  # it would become part of a comment
                parts.append(self.newline)
            parts.append(part)
            before = slot
        return "".join(parts)


def array_in(document: Document) -> Container:
    top = Container(document.text)
    if document.wrapper:
        return Container(document.text, top.starts[list(document.top).index(document.wrapper)])
    return top


def rewritten(text: str, new: Any) -> str:
    """The text of an array or object, changed as little as it takes to read as `new`."""
    old, container = parse(text), Container(text)
    if isinstance(new, dict):
        keys, places = list(new), _places(list(old), list(new))
        old, new = list(old.values()), list(new.values())
    else:
        keys, places = [None] * len(new), _places(old, new)
        free = set(range(len(old))).difference(places)  # an item that has changed continues the one in its place
        places = [at if place is None and at in free else place for at, place in enumerate(places)]
    items: list[Item] = []
    for place, key, value in zip(places, keys, new, strict=True):
        if place is None:
            items.append((place, container.new_slot(value, key)))
        else:
            items.append((place, container.changed_slot(place, old[place], value)))
    return container.with_items(items)


def _places(old: list[Any], new: list[Any]) -> list[int | None]:
    """Where each new item stood among the old."""
    by_text = {repr(value): place for place, value in enumerate(old)}
    return [by_text.pop(repr(value), None) for value in new]


def _skip_space(text: str, position: int) -> int:
    return int(_SPACE.match(text, position).end())
