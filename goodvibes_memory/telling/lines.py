"""An entry in one line, at every moment, and as many lines as fit a budget."""

import re
from collections.abc import Callable, Iterable

from goodvibes_memory.quoting import block, one_line
from goodvibes_memory.recall import gone
from goodvibes_memory.recall.packages import package_of
from goodvibes_memory.recall.sources import LOCAL, day, origin, root_of
from goodvibes_memory.store.entries import NO_REASON, Entry, fix_of, is_automatic, is_lesson, is_live, kind_of, strings
from goodvibes_memory.store.jsontext import dump

BRIEF = 200  # characters of a line's main part, where it stands among many
FULL = 1500  # where it is what the agent needs just now
_MAX_COMMAND = 36


class Selection:
    def __init__(self, entries: list[Entry], text: str) -> None:
        self.entries = entries
        self.text = text


def marks(entry: Entry) -> list[str]:
    package = package_of(entry, root_of(entry))
    missing = gone_mark(entry)
    found = {
        LOCAL if origin(entry) == LOCAL else f"from {origin(entry)}": origin(entry),
        f"learnt in {package}": package,
        "pinned": entry.get("pinned") is True,
        "resolved": entry.get("status") == "resolved" and not is_lesson(entry),
        "superseded": not is_live(entry),
        missing: missing,
    }
    return [mark for mark, applies in found.items() if applies]


def gone_mark(entry: Entry) -> str:
    root = root_of(entry)
    return gone.mark(entry, root) if root else ""


def title(entry: Entry) -> str:
    text: str = entry[kind_of(entry).headline]
    if entry["kind"] != "preference":
        return text
    return f"{text} = {as_text(entry.get('value'))}"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else dump(value, indent=None)


def line(entry: Entry, length: int = BRIEF) -> str:
    kind = "lesson" if is_lesson(entry) else entry["kind"]
    label = ", ".join(filter(None, [kind, day(entry), *marks(entry)]))
    parts = _lesson(entry, length) if is_lesson(entry) else _other(entry, length)
    return f"- [{one_line(entry['id'], 64)}] ({one_line(label, 160)}) {' | '.join(filter(None, parts))}"


def _lesson(entry: Entry, length: int) -> list[str]:
    """What to do, and then what that is about."""
    fix, approach = str(fix_of(entry)), entry["approach"]
    if is_automatic(entry):
        error = approach.partition(" failed: ")[2] or approach
        about = f"Avoids {_failed_command(entry, error)}{error}"
    else:
        parts = ["" if approach == fix else one_line(approach, length // 3), _body(entry)]
        about = ": ".join(filter(None, parts))
        about = about and f"About: {about}"
    return [one_line(fix, length), one_line(about, length * 3 // 5)]


def _failed_command(entry: Entry, error: str) -> str:
    """The one step that can have given the error, or nothing."""
    command = "".join(strings(entry, "tried")[:1])
    if "<<" in command:
        return ""
    steps = [step.partition(" | ")[0].replace("2>&1", "").strip() for step in re.split(r"&&|\|\||[;\n]", command)]
    steps = [step for step in steps if step and not step.startswith("cd ")]
    if len(steps) > 1:
        steps = [step for step in steps if error.startswith(f"{step.split()[0]}: ")]
    return f"`{one_line(steps[0], _MAX_COMMAND)}`: " if len(steps) == 1 else ""


def _other(entry: Entry, length: int) -> list[str]:
    parts = [one_line(title(entry), length), one_line(_body(entry), length * 4 // 5)]
    if entry["kind"] == "failure" and (fix := fix_of(entry)):
        parts.append(f"Did not help: {one_line(fix, length)}")
    return parts


def _body(entry: Entry) -> str:
    kind = kind_of(entry)
    body = entry.get("notes" if kind.name == "preference" else kind.body)
    return body if isinstance(body, str) and body != NO_REASON else ""


def within(budget: int, entries: Iterable[Entry], footer: Callable[[int], str] = lambda shown: "") -> list[Entry]:
    """The leading entries whose lines fit, together with the block and the footer for that many."""
    chosen: list[Entry] = []
    used = len(block([]))
    for entry in entries:
        used += len(line(entry)) + 1
        if used + len(footer(len(chosen) + 1)) + 1 > budget:
            break
        chosen.append(entry)
    return chosen


def selection(entries: list[Entry], footer: str = "", length: int = BRIEF) -> Selection:
    parts = [block([line(entry, length) for entry in entries]) if entries else "", footer]
    return Selection(entries, "\n".join(filter(None, parts)))
