"""What the hook says when a session or a subagent starts, or goes on with a new context."""

import os

from goodvibes_memory.event import START
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.recall.sources import gather
from goodvibes_memory.sharing import driver
from goodvibes_memory.store.entries import Entry, headline
from goodvibes_memory.store.location import is_within
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.digest import BUDGET, digest
from goodvibes_memory.telling.lessons import Meetings
from goodvibes_memory.telling.turn import Turn
from goodvibes_memory.upkeep.restore import newly_missing

_SAME_START = 10  # seconds within which two deliveries are one event


def tell(turn: Turn, meetings: Meetings) -> None:
    program = turn.program()
    warnings: list[str] = []
    store = Store(turn.root, warn=warnings.append)
    entries = gather(store)
    gone = "" if turn.is_quiet else _gone(newly_missing(store), program)
    has_memory = entries or store.exists()
    if not has_memory or not turn.journal.is_first_to_say(f"start {turn.event.call}", within=_SAME_START):
        turn.say(gone)
        return
    notices = [] if turn.is_quiet else [gone, _missing_driver(store, program)]
    if warnings:
        notices.append(f"{NAME}: part of the memory needs mending.\n{block([one_line(warnings[0], 300)])}")
    found = digest(
        entries,
        turn.root,
        budget=BUDGET - sum(len(notice) + 1 for notice in notices),
        program=program,
        meetings=meetings,
        package=_package(turn),
    )
    turn.journal.note({"lacks_digest": False, "moment": START, "told": [entry["id"] for entry in found.entries]})
    turn.say(found.text, found.entries)
    for notice in notices:
        turn.say(notice)


def _package(turn: Turn) -> str:
    """The folder in the project that the session is in; empty at the top."""
    folder = os.path.realpath(turn.event.cwd or turn.root)
    if folder == turn.root or not is_within(folder, turn.root):
        return ""
    return os.path.relpath(folder, turn.root).replace(os.sep, "/")


def _gone(missing: list[Entry], program: str) -> str:
    if not missing:
        return ""
    lines = [f"[{one_line(entry['id'], 64)}] {one_line(headline(entry), 100)}" for entry in missing[:3]]
    advice = f"`{program} restore` lists them, and puts back those that you name"
    return f"{NAME}: uncommitted entries have gone from the files ({len(missing)}). {advice}.\n{block(lines)}"


def _missing_driver(store: Store, program: str) -> str:
    if store.state.read("driver-mentioned") or not driver.is_missing(store.root):
        return ""
    if not store.state.note(b"yes\n", "driver-mentioned"):  # then it would be said every time
        return ""
    return f"{NAME}: this clone lacks the memory's merge driver. Tell the user to run `{program} init`."
