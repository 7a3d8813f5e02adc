"""Turn a loop into an entry: at once if it is exhausted, or when the agent answers a request."""

import json
import os

from goodvibes_memory.diagnosis.signature import Signature, masks
from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.loop import offers
from goodvibes_memory.recall.by_error import about
from goodvibes_memory.recall.packages import is_from_another, package_at, package_of
from goodvibes_memory.store import transaction
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.disk import discard
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import ID_LENGTH, Entry, content, fix_of, is_automatic, is_live
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.location import git_dir, stores_above
from goodvibes_memory.store.schema import faults
from goodvibes_memory.store.state import STATE, WAITING, State
from goodvibes_memory.store.store import Store, matching

_MAX_WAITING = 1000
_MAX_AT_ONCE = 10  # waiting entries that one hook call writes
_OPENING = "opening"  # of a waiting entry's output, which is all that the GoodVibes plugin records
_GIT_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def exhaust(store: Store, entry: Entry, opening: str) -> tuple[str, bool]:
    """Record an exhausted error, and return its entry's id and whether the file changed.

    Raises StoreError with the reason why the entry has to wait.
    """
    name = offers.id_of(entry)
    store.state.write(json.dumps({**entry, _OPENING: opening}).encode(), WAITING, name)  # so that a kill loses nothing
    store.state.prune(WAITING, keep=_MAX_WAITING)
    if _plugin_runs_too(store.root):
        raise StoreError("The GoodVibes plugin may be recording it too.")
    return write_waiting(store, [name]).get(name, (name, True))  # another hook may have got there first


def write_waiting(store: Store, names: list[str]) -> dict[str, tuple[str, bool]]:
    """Move waiting entries into failures.json, or raise StoreError with the reason why not yet."""
    folder = git_dir(store.root)
    for marker, operation in _GIT_OPERATIONS.items():
        if folder and os.path.exists(os.path.join(folder, marker)):
            raise StoreError(f"A git {operation} is under way.")
    store.document(FAILURE)  # if it is damaged, say so without the cost of taking the lock
    names = names[:_MAX_AT_ONCE]
    with transaction.locked(store):
        waiting = {name: entry for name in names if (entry := _waiting(store, name))}
        written = transaction.update(
            store, FAILURE, lambda draft: [_exhausted(draft, one, store.root) for one in waiting.values()]
        )
        for name in names:
            discard(store.state.path(WAITING, name))
    return {name: (entry["id"], is_news) for name, (entry, is_news) in zip(waiting, written, strict=True)}


def unwritten(project: Store, reference: str) -> Entry:
    """The failure that an id stands for, which is not in the store that is written to."""
    found: dict[str, Entry] = {}
    for root in (*stores_above(project.root), project.root):  # the agent may have gone into a package since
        found |= offers.offered(State(root), reference)
    for name in project.state.names(WAITING):
        if name.startswith(reference) and (entry := _waiting(project, name)):
            entry.pop(_OPENING, None)
            found[name] = entry
    found |= {entry["id"]: _copy(entry) for entry in matching(project.read(FAILURE), reference)}
    if not reference or len(found) != 1:
        raise UnknownIdError(f"No failure has the id {reference!r}. `gv-memory list failures` shows the ids.")
    return found.popitem()[1]


def for_another_package(lesson: Entry, root: str, folder: str) -> Entry | None:
    """A new entry for the package at `folder`, if this lesson was learnt in one beside it."""
    package = package_at(folder, root)
    if package and fix_of(lesson) and is_from_another(lesson, root, folder):
        return {**_copy(lesson), "files": [package]}
    return None


def _copy(failure: Entry) -> Entry:
    """The same error, to have a fix of its own."""
    kept = {name: value for name, value in content(failure).items() if name not in ("suggestion", "pinned", "holds")}
    return {**kept, "date": today(), "id": os.urandom(ID_LENGTH // 2).hex()}


def stop_waiting(store: Store, entry: Entry) -> None:
    discard(store.state.path(WAITING, offers.id_of(entry)))


def _waiting(store: Store, name: str) -> Entry | None:
    """None if another hook has written it meanwhile, or if it is damaged."""
    for entry in store.state.rows(dict, WAITING, name):
        if not faults(FAILURE, entry) and "fingerprint" in entry:
            return entry
    return None


def _headline(new: Entry) -> Signature:
    return Signature(new["approach"].partition(" failed: ")[2] or str(new.get("error", new["approach"])))


def entry_about(draft: Draft, new: Entry, root: str) -> Entry:
    """One error has one entry in a package: the one that is there, or else this one."""
    found = about(_headline(new), draft.entries)
    for entry in filter(is_live, draft.entries):
        if entry["approach"] == new["approach"] or masks(new["approach"], entry["approach"]):
            found.append(entry)
    folder = os.path.normpath(os.path.join(root, package_of(new, root)))
    for entry in found:
        if not is_from_another(entry, root, folder):
            return entry
    draft.entries.append(dict(new))
    return draft.entries[-1]


def _exhausted(draft: Draft, waiting: Entry, root: str) -> tuple[Entry, bool]:
    new = {name: value for name, value in waiting.items() if name != _OPENING}
    if theirs := _plugins_entry(draft, new, waiting.get(_OPENING, "")):
        theirs.update(error=_headline(new).headline, fingerprint=new["fingerprint"])
        return theirs, True
    known = len(draft.entries)
    entry = entry_about(draft, new, root)
    # Without a cause, this may be another error, which says nothing about the fix.
    if entry.get("status") != "resolved" or not _headline(new).names_cause:
        return entry, len(draft.entries) > known
    entry["status"] = "active"
    if fix_of(entry):
        entry["fix_did_not_help"] = new["date"]
    return entry, True


def _plugin_runs_too(root: str) -> bool:
    folder, ours = os.path.split(os.path.join(root, STATE))
    return any(name != ours and name.endswith(".json") and name[0] != "." for name in os.listdir(folder))


def _plugins_entry(draft: Draft, new: Entry, opening: str) -> Entry | None:
    """The entry that the GoodVibes plugin has just written for the same failure, if ours would be a second one."""
    if not opening or about(_headline(new), [entry for entry in draft.entries if "fingerprint" in entry]):
        return None
    for entry in reversed(draft.entries):
        is_theirs = is_automatic(entry) and "fingerprint" not in entry and not fix_of(entry)
        if is_theirs and entry.get("date") == new["date"] and opening in entry["approach"]:
            return entry
    return None
