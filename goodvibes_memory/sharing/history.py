"""An entry's past, from git."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from goodvibes_memory.errors import StoreError
from goodvibes_memory.git import git, git_text
from goodvibes_memory.sharing.pairing import pair
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import Entry, content, read_entries
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import KINDS, Kind, kind_named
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
    kind = kind_named(target["kind"])
    path = store.path(kind)
    ids = {target["id"]}  # a hand edit can change a derived id, so the entry is followed from version to version

    @lru_cache(maxsize=8)
    def version(commit: str) -> tuple[list[Any], list[Entry | None]]:
        values = _values_at(path, commit) if commit else _values(store.data(kind))
        return values, read_entries(kind, values)

    def entry_in(commit: str, child: str | None = None) -> Entry | None:
        values, entries = version(commit)
        found = next((entry for entry in entries if entry and entry["id"] in ids), None)
        if found is None and child is not None:
            newer_values, newer = version(child)
            pairs = pair(kind, dict(enumerate(values)), dict(enumerate(newer_values)), is_descendant=True)
            found = next((entries[old] for old, new in pairs.items() if (newer[new] or {}).get("id") in ids), None)
            ids.update([found["id"]] if found else [])
        return found

    changes = []
    for commit in [_Commit("", ["HEAD"], "", "", "not committed yet"), *_commits(path)]:
        now = entry_in(commit.id)
        before = [entry_in(parent, commit.id if now else None) for parent in commit.parents] or [None]
        if not any(same(now and content(now), old and content(old)) for old in before):
            old = next(filter(None, before), None)
            action = "changed" if now and old else "added" if now else "removed"
            fields = (
                [name for name in content({**old, **now}) if not same(old.get(name), now.get(name))]
                if now and old
                else []
            )
            changes.append(
                Change(commit.id, commit.author, commit.date, commit.subject, action, fields, now or old or {})
            )
    return changes[::-1]


def recent_values(path: str) -> list[Any]:
    """The values in a file's last readable versions, newest first."""
    commits = ["MERGE_HEAD", "REBASE_HEAD", *(commit.id for commit in _commits(path, "-10"))]
    return [value for commit in commits for value in _values_at(path, commit)]


def _removed(store: Store, reference: str) -> list[Entry]:
    found: dict[str, Entry] = {}
    for kind in KINDS:
        for entries in _versions(kind, store.path(kind)):
            if hits := matching(entries, reference):
                found |= {f"{kind.name}:{entry['id']}": entry for entry in hits}
                break
    return list(found.values())


def _versions(kind: Kind, path: str) -> Iterator[list[Entry]]:
    for commit in _commits(path):
        yield list(filter(None, read_entries(kind, _values_at(path, commit.id))))


def _commits(path: str, *options: str) -> list[_Commit]:
    folder, name = os.path.split(path)
    order = ("--full-history", "--topo-order", "--no-show-signature", "--no-follow")
    log = git_text(folder, "log", *order, "--format=%H%x00%P%x00%aN%x00%aI%x00%s", *options, "--", name)
    rows = (line.split("\0") for line in log.split("\n") if line)
    return [_Commit(commit, parents.split(), author, date, subject) for commit, parents, author, date, subject in rows]


def _values_at(path: str, commit: str) -> list[Any]:
    folder, name = os.path.split(path)
    return _values(git(folder, "cat-file", "blob", f"{commit}:./{name}") or b"")


def _values(data: bytes) -> list[Any]:
    try:
        return Document(data, "").values
    except StoreError:  # a damaged version was committed
        return []
