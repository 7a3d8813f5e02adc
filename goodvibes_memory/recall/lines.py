"""An entry as one line: whole where it is promised, and brief where it stands among many."""

from collections.abc import Iterable

from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall.by_file import is_gone
from goodvibes_memory.recall.sources import GLOBAL, Found, day, is_lesson
from goodvibes_memory.store import Entry
from goodvibes_memory.store.entries import (
    NO_REASON,
    fix_of,
    headline,
    is_live,
    is_rule,
    kind_of,
    recorded_error,
    safe_id,
    strings,
)
from goodvibes_memory.store.jsontext import dump

MAX_TEXT = 4000  # bytes of one entry that are told
_BRIEF = 200  # characters of each part of a brief line


def is_promised(entry: Entry) -> bool:
    """Whether it comes whole with its files."""
    return entry["kind"] == "preference" or entry.get("pinned") is True


def as_text(value: object) -> str:
    return value if isinstance(value, str) else dump(value)


def title(entry: Entry) -> str:
    if is_rule(entry):
        return as_text(entry.get("value"))
    if entry["kind"] == "preference":
        return f"{entry['key']} = {as_text(entry.get('value'))}"
    return headline(entry)


def marks(entry: Found) -> list[str]:
    missing = [named for named in strings(entry, "files") if entry.label != GLOBAL and is_gone(named, entry.base)]
    applying = {
        "in conflict: its key has another value": entry.is_in_conflict,
        f"from {entry.label}": entry.label,
        "pinned": entry.get("pinned") is True,
        "superseded": not is_live(entry),
        f"gone: {', '.join(missing)}": missing,
    }
    return list(filter(applying.get, applying))


def moments(entry: Entry) -> list[str]:
    return [f"{name}: {', '.join(strings(entry, name))}" for name in ("files", "holds") if strings(entry, name)]


def brief(entry: Found) -> str:
    return _opening(entry) + " | ".join(one_line(part, _BRIEF) for part in _parts(entry)[:2])


def whole(entry: Found) -> str:
    text = one_line(" | ".join(_parts(entry)), MAX_TEXT + 1).encode()
    if len(text) > MAX_TEXT:
        text = text[:MAX_TEXT] + f"… (`gv-memory show {safe_id(entry)}` has the rest)".encode()
    return _opening(entry) + text.decode(errors="ignore")


def within(budget: int, entries: Iterable[Found]) -> list[Found]:
    """The leading entries whose brief lines fit."""
    chosen = []
    for entry in entries:
        budget -= len(brief(entry)) + 1
        if budget < 0:
            break
        chosen.append(entry)
    return chosen


def _opening(entry: Found) -> str:
    kind = entry["kind"]
    if is_lesson(entry):
        kind = "lesson"
    if is_rule(entry):
        kind = "rule"
    label = ", ".join(filter(None, [kind, day(entry), *marks(entry), *moments(entry)]))
    return f"- [{one_line(entry['id'], 64)}] ({one_line(label, _BRIEF)}) "


def _parts(entry: Entry) -> list[str]:
    """What an entry says, the main thing first."""
    body = strings(entry, "notes" if entry["kind"] == "preference" else kind_of(entry).body)
    about = [title(entry), *(text for text in body if text != NO_REASON)]
    if error := recorded_error(entry):
        about = [error]
    fix = fix_of(entry)
    if is_lesson(entry):
        about = [text for text in about if text != fix]
        return [fix, f"About: {': '.join(about)}"] if about else [fix]
    if fix:
        about.insert(1, f"Did not help: {fix}")
    return about + [f"Turned down: {text}" for text in strings(entry, "alternatives")]
