"""The lessons that were written in a clone's other worktrees, long before their branches merge."""

import json
import os

from goodvibes_memory.store.disk import stamp_of
from goodvibes_memory.store.entries import Entry, fix_of, is_live
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.location import MEMORY
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.worktrees import checkouts

_CACHE = "worktree-lessons.json"


def worktree_lessons(store: Store) -> list[tuple[str, Entry]]:
    """Each once, as last written, with the root of its worktree. Those that `store` has are left out."""
    roots = checkouts(store.root)
    if len(roots) == 1:
        return []
    stamps = [root + stamp_of(os.path.join(root, MEMORY, FAILURE.filename)) for root in roots]
    for known, lessons in store.state.rows(lambda row: (row["stamps"], row["lessons"]), _CACHE):
        if known == stamps:
            return [(root, entry) for root, entry in lessons]
    lessons = _lessons(store, roots[1:])
    store.state.note(json.dumps({"stamps": stamps, "lessons": lessons}).encode(), _CACHE)
    return lessons


def _lessons(store: Store, others: list[str]) -> list[tuple[str, Entry]]:
    from functools import cache

    from goodvibes_memory.sharing.pairing import error_key
    from goodvibes_memory.upkeep.versions import LOST, versions

    @cache
    def failures(root: str) -> dict[str, Entry]:
        return {entry["id"]: entry for entry in Store(root).read_all([FAILURE])}

    # Where this worktree has its own lesson for the error, the other's has been tried here or is not needed.
    errors = {error_key(entry): id for id, entry in failures(store.root).items() if fix_of(entry)}
    found = []
    for id, version in {version.entry["id"]: version for version in versions(store, FAILURE)}.items():
        root, first, fix = version.record["root"], version.history[0], fix_of(version.entry)
        # To tag a lesson that came through git is not to write it.
        if version.why != LOST or root not in others or (first.why != LOST and fix_of(first.entry) == fix):
            continue
        # An entry here has the last word, unless it has no fix or this version was written over it.
        outdated = {None, *(fix_of(earlier.entry) for earlier in version.history)} - {fix}
        ours, theirs = failures(store.root).get(id, {}), failures(root).get(id, {})
        if "fingerprint" in theirs and errors.get(error_key(theirs), id) != id:
            continue
        if is_live(ours) and fix_of(ours) in outdated and is_live(theirs) and fix_of(theirs):
            found.append((root, {name: theirs[name] for name in theirs if name not in ("pinned", "holds")}))
    return found
