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


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    date: str
    subject: str


def history(store: Store, reference: str) -> list[Change]:
    """Each commit that added, changed or removed an entry, oldest first."""
    if git(store.root, "rev-parse", "HEAD") is None:
        raise StoreError("History comes from git, and this project has no commits yet.")
    target = find(matching(store.read_all(), reference) or _removed(store, reference), reference)
    trail = _Trail(store, target)
    commits = [_Commit("", ["HEAD"], "", "", "not committed yet"), *_commits(trail.path)]
    return list(filter(None, map(trail.change_in, commits)))[::-1]


class _Trail:
    """Follows one entry back from version to version, since a hand edit can change a derived id."""

    def __init__(self, store: Store, target: Entry) -> None:
        self._store = store
        self._kind = kind_of(target)
        self._ids = {target["id"]}
        self._version = lru_cache(maxsize=8)(self._read)
        self.path = store.path(self._kind)

    def change_in(self, commit: _Commit) -> Change | None:
        now = self._entry_in(commit.id)
        before = [self._entry_in(parent) for parent in commit.parents]
        if now:
            before = [
                old or self._renamed(parent, commit.id) for old, parent in zip(before, commit.parents, strict=True)
            ]
        if not all(differing(now or {}, old or {}) for old in before or [None]):
            return None  # it is as one of the parents had it
        return _change(commit, next(filter(None, before), {}), now or {})

    def _read(self, commit: str) -> tuple[dict[int, Any], list[Entry | None]]:
        values = _values_at(self.path, commit) if commit else values_in(self._store.data(self._kind))
        return dict(enumerate(values)), read_entries(self._kind, values)

    def _entry_in(self, commit: str) -> Entry | None:
        return next((entry for entry in self._version(commit)[1] if entry and entry["id"] in self._ids), None)

    def _renamed(self, parent: str, child: str) -> Entry | None:
        (old_values, old_entries), (new_values, new_entries) = self._version(parent), self._version(child)
        for old, new in pair(self._kind, old_values, new_values, is_descendant=True).items():
            earlier, later = old_entries[old], new_entries[new]
            if earlier and later and later["id"] in self._ids:
                self._ids.add(earlier["id"])
                return earlier
        return None


def _change(commit: _Commit, old: Entry, now: Entry) -> Change:
    who = commit.id, commit.author, commit.date, commit.subject
    if old and now:
        return Change(*who, "changed", differing(old, now), now)
    return Change(*who, "added", [], now) if now else Change(*who, "removed", [], old)


def recent_values(path: str) -> list[Any]:
    """The values in a file's last readable versions, newest first."""
    commits = ["MERGE_HEAD", "REBASE_HEAD", *(commit.id for commit in _commits(path, "-10"))]
    return [value for commit in commits for value in _values_at(path, commit)]


def _removed(store: Store, reference: str) -> list[Entry]:
    found: dict[str, Entry] = {}
    for kind in KINDS:
        path = store.path(kind)
        for commit in _commits(path):
            entries = list(filter(None, read_entries(kind, _values_at(path, commit.id))))
            if hits := matching(entries, reference):
                found |= {f"{kind.name}:{entry['id']}": entry for entry in hits}
                break
    return list(found.values())


def _commits(path: str, *options: str) -> list[_Commit]:
    folder, name = os.path.split(path)
    order = ("--full-history", "--topo-order", "--no-show-signature", "--no-follow")
    log = git_text(folder, "log", *order, "--format=%H%x00%P%x00%aN%x00%aI%x00%s", *options, "--", name)
    rows = (line.split("\0") for line in log.split("\n") if line)
    return [_Commit(commit, parents.split(), author, date, subject) for commit, parents, author, date, subject in rows]


def _values_at(path: str, commit: str) -> list[Any]:
    folder, name = os.path.split(path)
    return values_in(git(folder, "cat-file", "blob", f"{commit}:./{name}") or b"")
