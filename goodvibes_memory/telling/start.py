"""What the hook says when a session or a subagent starts, or goes on with a new context."""

import os

from goodvibes_memory.event import START
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.recall import gone
from goodvibes_memory.recall.packages import package_at
from goodvibes_memory.recall.sources import gather, origin
from goodvibes_memory.sharing import driver
from goodvibes_memory.store.entries import Entry, headline
from goodvibes_memory.store.location import common_dir, git_dir, is_within
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.digest import BUDGET, digest
from goodvibes_memory.telling.lessons import Meetings
from goodvibes_memory.telling.turn import Turn
from goodvibes_memory.upkeep.erased import newly_missing

_SAME_START = 10  # seconds within which two deliveries are one event


def tell(turn: Turn, meetings: Meetings) -> None:
    program = turn.program()
    warnings: list[str] = []
    store = Store(turn.root, warn=warnings.append)
    entries = gather(store)
    lost = "" if turn.is_quiet else _lost(newly_missing(store), program)
    has_memory = entries or store.exists()
    if not has_memory or not turn.journal.is_first_to_say(f"start {turn.event.call}", within=_SAME_START):
        turn.say(lost)
        return
    notices = [] if turn.is_quiet else [lost, *_notices(store, entries, program)]
    if warnings:
        notices.append(f"{NAME}: part of the memory needs mending.\n{block([one_line(warnings[0], 300)])}")
    found = digest(
        entries,
        turn.root if _is_the_clients_clone(turn) else "",
        budget=BUDGET - sum(len(notice) + 1 for notice in notices),
        program=program,
        meetings=meetings,
        package=package_at(turn.event.cwd or turn.root, turn.root),
    )
    told = {"moment": START, "told": [entry["id"] for entry in found.entries]}
    # A digest that comes late, after a compaction, leaves what was told since then.
    turn.journal.note({"lacks_digest": False, "is_new_context": turn.event.what == START, **told})
    turn.say(found.text, START, found.entries)
    for notice in notices:
        turn.say(notice)


def _is_the_clients_clone(turn: Turn) -> bool:
    """`git status` runs a clone's filters, and an agent in a sandbox could have made a clone below the project."""
    own, main = git_dir(turn.root), git_dir(os.path.realpath(turn.event.project or turn.root))
    return bool(own and main and is_within(own, common_dir(main)))


def _notices(store: Store, entries: list[Entry], program: str) -> list[str]:
    if not store.exists():
        return []
    own = [entry for entry in entries if not origin(entry)]
    return [gone.notice(own, store.root, program), _missing_driver(store, program), _standing_note(program)]


def _standing_note(program: str) -> str:
    """Each line bears our name, so that none is taken for an error or a prompt's own words when it is quoted."""
    return (
        f"{NAME}: before you finish, record a command that failed for a reason the next agent will meet too, "
        f'with what works: `{program} add lesson --error "..." --fix "..."`\n'
        f"{NAME}: record a rule or choice that the user states for the future: "
        f'`{program} add preference --key "..." --value "..."`\n'
        f"{NAME}: add --local to what is true only of this machine, such as a path."
    )


def _lost(missing: list[Entry], program: str) -> str:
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
