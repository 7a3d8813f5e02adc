"""When an agent meets an error that the memory knows, give it the lesson: once in a context."""

from goodvibes_memory.event import FAILED
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic
from goodvibes_memory.telling.lines import bracketed_marks
from goodvibes_memory.telling.turn import Turn


def tell(turn: Turn, entries: list[Entry]) -> None:
    had = turn.context.had(FAILED)  # a line in the digest has evidently not been enough
    news = [entry for entry in entries if entry["id"] not in had]
    if news := turn.journal.first_to_tell(FAILED, news):
        turn.say(seen_before(news), news)


def seen_before(entries: list[Entry]) -> str:
    lines = []
    for entry in entries:
        date = one_line(str(entry.get("date", "")), 24)
        lines.append(f"[{one_line(entry['id'], 64)}] {date}{bracketed_marks(entry)} {one_line(entry['approach'], 320)}")
        if isinstance(entry.get("reason"), str) and not is_automatic(entry):
            lines.append(f"  Why: {one_line(entry['reason'], 500)}")
        if fix := fix_of(entry):
            label = "Fix that did not help last time" if "fix_did_not_help" in entry else "Fix"
            lines.append(f"  {label}: {one_line(fix, 1500)}")
    return f"{NAME}: this error has been seen before.\n{block(lines)}"
