"""Turn a loop into an entry: at once if it is exhausted, or when the agent resolves it."""

from __future__ import annotations

import json
import os

from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.loop.known import about
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.disk import discard
from goodvibes_memory.store.entries import PLACEHOLDER, derived_id, fix_of
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.location import git_dir
from goodvibes_memory.store.state import DAY, WAITING
from goodvibes_memory.store.store import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.loop.journal import Loop
    from goodvibes_memory.store.draft import Draft
    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.store import Store

OFFERED = "offered"  # solved loops, which become entries only if the agent resolves them
_MAX_TRIED = 10
_GIT_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def entry_for(loop: Loop, reason: str) -> Entry:
    first = loop.attempts[0]
    tried = list(dict.fromkeys(attempt["command"] for attempt in loop.attempts if attempt["command"]))
    return {
        "date": today(),
        "approach": f"{first['tool']} failed: {loop.headline}",
        "reason": reason,
        "suggestion": PLACEHOLDER,
        "tool": first["tool"],
        **({"tried": tried[:_MAX_TRIED]} if tried else {}),
        "fingerprint": loop.key,
    }


def hold(store: Store, folder: str, entry: Entry) -> str:
    """Keep an entry in local state, under the id that it will have."""
    entry_id = derived_id(FAILURE, entry)
    store.state.write(json.dumps(entry).encode(), folder, entry_id)
    store.state.prune(folder, keep=1000, max_age=30 * DAY if folder == OFFERED else float("inf"))
    return entry_id


def write_waiting(store: Store, name: str) -> tuple[Entry, bool] | None:
    """Move a waiting entry into failures.json, or raise StoreError with the reason why not yet.

    Returns the error's entry and whether the file changed; None if another hook got there first.
    """
    folder = git_dir(store.root)
    for marker, operation in _GIT_OPERATIONS.items():
        if folder and os.path.exists(os.path.join(folder, marker)):
            raise StoreError(f"A git {operation} is under way.")
    store.document(FAILURE)  # if it is damaged, say so without the cost of taking the lock
    with store.locked():
        entry = _held(store, WAITING, name)
        written = store.update(FAILURE, lambda draft: _exhaust(draft, entry)) if entry else None
        discard(store.state.path(WAITING, name))
    return written


def resolve(store: Store, reference: str, fix: str) -> tuple[Entry, str | None]:
    """Record a failure's fix, also for a loop that is no entry yet. Also returns the fix that this replaces."""
    from goodvibes_memory.store import changes  # too heavy for the hook, which never resolves

    if matching(store.read_all(), reference):
        return changes.resolve(store, reference, fix)
    held = [(folder, name) for folder in (WAITING, OFFERED) for name in store.state.names(folder)]
    held = [(folder, name) for folder, name in held if reference and name.startswith(reference)]
    entry = _held(store, *held[0]) if len({name for _, name in held}) == 1 else None
    if entry is None:
        store.document(FAILURE)  # damage is the likelier cause, if there is any
        raise UnknownIdError(f"No failure has the id {reference!r}. `gv-memory list failures` shows the ids.")
    result = store.update(FAILURE, lambda draft: changes.set_fix(_entry_about(draft, entry), fix))
    for folder, name in held:
        discard(store.state.path(folder, name))
    return result


def _held(store: Store, folder: str, name: str) -> Entry | None:
    try:
        entry: Entry = json.loads(store.state.read(folder, name))
    except ValueError:  # another hook has written it meanwhile
        return None
    return entry


def _entry_about(draft: Draft, new: Entry) -> Entry:
    """One error has one entry: the one that is there, or else this one."""
    found = about(Signature(new["approach"].partition(" failed: ")[2]), draft.entries)
    if not found:
        draft.entries.append(dict(new))
    return found[0] if found else draft.entries[-1]


def _exhaust(draft: Draft, new: Entry) -> tuple[Entry, bool]:
    entry = _entry_about(draft, new)
    if entry.get("status") != "resolved":
        return entry, "id" not in entry
    entry["status"] = "active"
    if fix_of(entry):
        entry["fix_did_not_help"] = new["date"]
    return entry, True
