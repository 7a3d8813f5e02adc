"""What an agent should know before it has asked anything: the standing rules, whole, and then a digest."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from goodvibes_memory.recall import lines
from goodvibes_memory.recall.sources import Found, is_lesson, is_unexplained
from goodvibes_memory.store import Json
from goodvibes_memory.store.entries import fix_of, strings

BUDGET = 4000  # characters of the digest
FRAME = 400  # of which its heading, its block and its count take these
MAX_STANDING = 32_000  # bytes of standing rules
_ONE_MESSAGE = 8000  # beside the standing note


def standing_rules(entries: list[Json], can_hold: bool = True) -> list[Found]:
    """The pins, and then the preferences that have no other moment."""

    def stands(entry: Found) -> bool:
        if entry.get("pinned") is True:
            return True
        if strings(entry, "holds"):
            return not can_hold
        return not strings(entry, "files")

    rules = filter(stands, filter(lines.is_promised, entries))
    return sorted(rules, key=lambda entry: entry.get("pinned") is not True)


def running_sizes(rules: list[Found]) -> list[int]:
    """The bytes that the rules take, up to and with each."""
    return list(accumulate(len(lines.whole(rule).encode()) + 1 for rule in rules))


def crowding(entries: list[Found]) -> Iterator[tuple[str, str]]:
    """A level and advice, if the standing rules outgrow one message."""
    size = max(running_sizes(standing_rules(entries)), default=0)
    if size > _ONE_MESSAGE:
        yield (
            "error" if size > MAX_STANDING else "note",
            f"The standing rules take {size:,} bytes, more than one message, and past 32,000 some are left out. "
            "Give some a moment: `gv-memory edit ID --file GLOB` or `--hold COMMAND`.",
        )


def digest(entries: list[Found], rules: list[Found], met: Counter[str], budget: int = BUDGET) -> list[Found]:
    """Lessons, other preferences, then the rest. `met` counts the sessions that met an error, by its key."""
    told = set(map(id, rules))
    others = [entry for entry in entries if id(entry) not in told]
    # An error is noted under its fingerprint until it has a lesson, and then under that lesson's id.
    lessons = list(filter(is_lesson, others))
    lessons.sort(key=lambda one: -met.get(one["id"], 0) - met.get(str(one.get("fingerprint")), 0))
    by_fix: dict[str, Found] = {}
    for lesson in lessons:
        by_fix.setdefault(fix_of(lesson), lesson)
    told.update(map(id, lessons))
    rest = [entry for entry in others if id(entry) not in told and not is_unexplained(entry)]
    rest.sort(key=lambda entry: entry["kind"] != "preference")
    return lines.within(budget - FRAME, [*by_fix.values(), *rest])
