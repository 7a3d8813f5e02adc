"""An entry's past, from git."""

import os
from functools import lru_cache
from typing import Any, NamedTuple

from goodvibes_memory.errors import StoreError
from goodvibes_memory.sharing.pairing import pair
from goodvibes_memory.store.document import values_in
from goodvibes_memory.store.entries import Entry, differing, kind_of, read_entries
from goodvibes_memory.store.git import git, git_text
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.store import Store, find, matching


class Change(NamedTuple):
    commit: str  # empty for what is not committed yet
    author: str
    date: str
    subject: str
    action: str  # added, changed or removed
    fields: list[str]
    entry: Entry


def history(store: Store, reference: str) -> list[Change]:
    """Each commit that added, changed or removed an entry, oldest first."""
    if git(store.root, "rev-parse", "HEAD") is None:
        raise StoreError("History comes from git, and this project has no commits yet.")
    target = find(matching(store.read_all(), reference) or _removed(store, reference), reference)
    kind = kind_of(target)
    path = store.path(kind)
    ids = {target["id"]}  # an edit by hand can change an id, so the entry may have had several

    @lru_cache(maxsize=8)
    def version(commit: str) -> dict[int, Entry]:
        values = _values_at(path, commit) if commit else values_in(store.data(kind))
        return {place: entry for place, entry in enumerate(read_entries(kind, values)) if entry}

    def entry_in(commit: str) -> Entry:
        return next((entry for entry in version(commit).values() if entry["id"] in ids), {})

    def follow(commit: str, parent: str) -> None:
        old, new = version(parent), version(commit)
        pairs = pair(kind, old, new)
        ids.update([old[a]["id"] for a, b in pairs.items() if new[b]["id"] in ids])

    changes = []
    for commit, parents, *details in [["", "HEAD", "", "", "not committed yet"], *_commits(path)]:
        now = entry_in(commit)
        for parent in parents.split():
            if now and not entry_in(parent):
                follow(commit, parent)
        before = list(map(entry_in, parents.split())) or [{}]
        if all(differing(now, old) for old in before):  # else it is as one of the parents had it
            old = max(before, key=bool)
            if old and now:
                changes.append(Change._make([commit, *details, "changed", differing(old, now), now]))
            else:
                changes.append(Change._make([commit, *details, "added" if now else "removed", [], now or old]))
    return changes[::-1]


def recent_values(path: str) -> list[Any]:
    """The values in a file's last readable versions, newest first."""
    commits = ["MERGE_HEAD", "REBASE_HEAD", *(commit for commit, *_ in _commits(path, "-10"))]
    return [value for commit in commits for value in _values_at(path, commit)]


def _removed(store: Store, reference: str) -> list[Entry]:
    """The entries that go by this id, in the last commit that has any."""
    for kind in KINDS:
        path = store.path(kind)
        for commit, *_ in _commits(path):
            if found := matching(list(filter(None, read_entries(kind, _values_at(path, commit)))), reference):
                return found
    return []


def _commits(path: str, *options: str) -> list[list[str]]:
    """Each one's id, parents, author, date and subject, newest first."""
    folder, name = os.path.split(path)
    order = ("--full-history", "--topo-order", "--no-show-signature", "--no-follow")
    log = git_text(folder, "log", *order, "--format=%H%x00%P%x00%aN%x00%aI%x00%s", *options, "--", name)
    return [line.split("\0") for line in log.split("\n") if line]


def _values_at(path: str, commit: str) -> list[Any]:
    folder, name = os.path.split(path)
    return values_in(git(folder, "cat-file", "blob", f"{commit}:./{name}") or b"")
