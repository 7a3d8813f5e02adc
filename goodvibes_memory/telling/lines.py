"""An entry in one line, and as many lines as fit a budget."""

from collections.abc import Callable, Iterable

from goodvibes_memory.quoting import block, one_line
from goodvibes_memory.recall.sources import day, has_lost_its_files, origin
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic, is_live, kind_of
from goodvibes_memory.store.jsontext import dump

FILES_GONE = "files gone"


class Selection:
    def __init__(self, entries: list[Entry], text: str) -> None:
        self.entries = entries
        self.text = text


def marks(entry: Entry) -> list[str]:
    found = {
        f"from {origin(entry)}": origin(entry),
        "pinned": entry.get("pinned") is True,
        "resolved": entry.get("status") == "resolved",
        "superseded": not is_live(entry),
        FILES_GONE: has_lost_its_files(entry),
    }
    return [mark for mark, applies in found.items() if applies]


def bracketed_marks(entry: Entry) -> str:
    """For a failure that is shown with its fix, which says by itself that it is resolved."""
    return "".join(f" ({one_line(mark, 60)})" for mark in marks(entry) if mark != "resolved")


def title(entry: Entry) -> str:
    text: str = entry[kind_of(entry).headline]
    if entry["kind"] != "preference":
        return text
    return f"{text} = {as_text(entry.get('value'))}"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else dump(value, indent=None)


def line(entry: Entry) -> str:
    label = ", ".join(filter(None, [entry["kind"], day(entry), *marks(entry)]))
    parts = [one_line(title(entry), 200), *_details(entry)]
    return f"- [{one_line(entry['id'], 64)}] ({one_line(label, 120)}) {' | '.join(parts)}"


def _details(entry: Entry) -> list[str]:
    kind = kind_of(entry)
    body = entry.get("notes" if kind.name == "preference" else kind.body)
    fix = fix_of(entry) if kind.name == "failure" else None
    if not fix:
        return [one_line(body, 160)] if isinstance(body, str) else []
    verdict = "Did not help" if "fix_did_not_help" in entry else "Instead"
    details = [f"{verdict}: {one_line(fix, 200)}"]
    if isinstance(body, str) and not is_automatic(entry):
        details.insert(0, one_line(body, 100))
    return details


def within(budget: int, entries: Iterable[Entry], footer: Callable[[int], str]) -> list[Entry]:
    """The leading entries whose lines fit, together with the block and the footer for that many."""
    chosen: list[Entry] = []
    used = len(block([]))
    for entry in entries:
        used += len(line(entry)) + 1
        if used + len(footer(len(chosen) + 1)) + 1 > budget:
            break
        chosen.append(entry)
    return chosen


def selection(entries: list[Entry], footer: str) -> Selection:
    parts = [block([line(entry) for entry in entries]) if entries else "", footer]
    return Selection(entries, "\n".join(filter(None, parts)))
