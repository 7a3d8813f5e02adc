"""The lessons that were written in a clone's other worktrees, long before their branches merge."""

import json
import os

from goodvibes_memory.errors import StoreError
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
    from goodvibes_memory.upkeep.restore import LOST, Index, versions

    latest = {version.entry["id"]: version for version in versions(store, FAILURE)}
    # To tag a lesson that came through git is not to write it.
    lessons = [
        version
        for version in latest.values()
        if version.why == LOST
        and (version.history[0].why == LOST or fix_of(version.history[0].entry) != fix_of(version.entry))
    ]
    own = Index(FAILURE, store.values(FAILURE) if lessons else [])
    found = []
    for root in others:
        written = [version for version in lessons if version.record["root"] == root]
        try:
            text = Store(root).data(FAILURE).decode(errors="replace") if written else ""
        except StoreError:
            continue
        # Only where a hand or git has changed one of them is the file worth parsing.
        is_as_written = all(version.text and version.text in text for version in written)
        there = Index(
            FAILURE, [version.stored for version in written] if is_as_written else Store(root).values(FAILURE)
        )
        for version in written:
            # An entry here has the last word, unless it has no fix or this version was written over it.
            outdated = {None, *(fix_of(earlier.entry) for earlier in version.history)} - {fix_of(version.entry)}
            is_news = all(is_live(entry) and fix_of(entry) in outdated for entry in own.namesakes(version).values())
            for entry in there.namesakes(version).values():
                if is_news and entry["id"] == version.entry["id"] and is_live(entry) and fix_of(entry):
                    found.append((root, {name: entry[name] for name in entry if name not in ("pinned", "holds")}))
    return found
