"""What the hook says when a session or a subagent starts."""

from __future__ import annotations

from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop import advice
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.recall.digest import BUDGET, digest
from goodvibes_memory.recall.sources import gather
from goodvibes_memory.store.store import Store
from goodvibes_memory.wiring import driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.event import Event
    from goodvibes_memory.loop.journal import Journal

_SAME_START = 10  # seconds within which two deliveries are one event


def briefing(event: Event, root: str, journal: Journal) -> str:
    warnings: list[str] = []
    store = Store(root, warn=warnings.append)
    program = advice.program(root, event.cwd)
    notices = []
    try:
        if not journal.is_first_to_say(f"start {event.call}", within=_SAME_START):
            return ""
        if not store.state.read("driver-mentioned") and driver.is_missing(root):
            store.state.write(b"yes\n", "driver-mentioned")
            notices.append(
                f"{NAME}: this clone lacks the memory's merge driver. Tell the user to run `{program} init`."
            )
    except (OSError, StoreError):
        pass  # a read-only checkout keeps no state, and still has its memory
    entries = gather(store)
    if warnings:
        notices.append(f"{NAME}: part of the memory needs mending.\n{block([one_line(warnings[0], 300)])}")
    budget = BUDGET - sum(len(notice) + 1 for notice in notices)
    return "\n".join(filter(None, [digest(entries, root, budget=budget, program=program).text, *notices]))
