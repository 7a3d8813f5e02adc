"""What an agent should know before it has asked anything: the standing rules, whole, and then a digest."""

from collections import Counter
from itertools import accumulate

from goodvibes_memory.recall import lines
from goodvibes_memory.recall.sources import GLOBAL, Found
from goodvibes_memory.store import Json
from goodvibes_memory.store.entries import fix_of, strings

BUDGET = 4000  # characters of the digest
MAX_STANDING = 32_000  # bytes of standing rules
_ONE_MESSAGE = 8000  # beside the standing note
FRAME = 400  # characters that a list of lines leaves for its heading, its block and its count


def standing_rules(entries: list[Json], *, can_hold: bool = True) -> list[Found]:
    """The pins, and then the preferences that have no other moment."""
    pins = [entry for entry in entries if entry.get("pinned") is True]
    preferences = [entry for entry in entries if entry["kind"] == "preference" and entry.get("pinned") is not True]
    plain = [entry for entry in preferences if not strings(entry, "files") + strings(entry, "holds")]
    held = [] if can_hold else [entry for entry in preferences if strings(entry, "holds")]
    return pins + plain + held


def running_sizes(rules: list[Found]) -> list[int]:
    """The bytes that the rules take, up to and with each."""
    return list(accumulate(len(lines.whole(rule).encode()) + 1 for rule in rules))


def crowding(entries: list[Found]) -> tuple[str, str] | None:
    """A level and advice, if the standing rules outgrow one message."""
    size = max(running_sizes(standing_rules(entries)), default=0)
    advice = "Give some a file or a command, with `gv-memory edit ID --file GLOB` or `--hold COMMAND`."
    if size > MAX_STANDING:
        return "error", f"The standing rules take {size:,} bytes, and only {MAX_STANDING:,} are told. {advice}"
    if size > _ONE_MESSAGE:
        return "note", f"The standing rules take {size:,} bytes, which is more than one message. {advice}"
    return None


def digest(entries: list[Found], rules: list[Found], met: Counter[str], budget: int = BUDGET) -> list[Found]:
    """Lessons, other preferences, then the rest. `met` counts the sessions that met an error, by its key."""
    told = set(map(id, rules))
    others = [entry for entry in entries if id(entry) not in told]
    lessons = list(filter(lines.is_lesson, others))
    # An error is noted under its fingerprint until it has a lesson, and then under that lesson's id.
    lessons.sort(key=lambda entry: (-met[entry["id"]] - met[str(entry.get("fingerprint"))], entry.label == GLOBAL))
    by_fix: dict[str, Found] = {}
    for lesson in lessons:
        by_fix.setdefault(fix_of(lesson).lower(), lesson)
    told.update(map(id, lessons))
    rest = [entry for entry in others if id(entry) not in told and not lines.is_unexplained(entry)]
    rest.sort(key=lambda entry: entry["kind"] != "preference")
    return lines.within(budget - FRAME, [*by_fix.values(), *rest])
