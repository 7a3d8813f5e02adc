"""An entry's past, from git."""

from collections.abc import Iterator
from typing import NamedTuple

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store import Entry
from goodvibes_memory.store.entries import differing, matching, read_entries
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git, run_git
from goodvibes_memory.store.jsontext import Document
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.location import relative


class Change(NamedTuple):
    commit: str  # empty for what is not committed yet
    author: str
    date: str
    subject: str
    action: str  # added, changed or removed
    fields: list[str]
    entry: Entry

    def __str__(self) -> str:
        fields = ", ".join(self.fields)
        return one_line(
            f"commit {self.commit[:8]} {self.date[:10]} {self.author} {self.action} {fields} ({self.subject})", 400
        )


def history(store: Store, reference: str) -> list[Change]:
    """Each commit that added, changed or removed the entry with this id, oldest first."""
    for kind in KINDS:
        if changes := list(_changes(store, kind, reference)):
            return changes
    raise StoreError(f"Neither the files nor any commit has an entry with the id {reference!r}.")


def commits(store: Store, kind: Kind, *options: str) -> list[list[str]]:
    """Those that touched a file, newest first: each one's id, parents, author, date and subject."""
    form = "--format=%H%x00%P%x00%aN%x00%aI%x00%s"
    log = git(store.root, "log", "--full-history", "--topo-order", form, *options, "--", store.path(kind))
    return [line.split("\0") for line in log.split("\n") if line]


def file_at(store: Store, kind: Kind, revision: str) -> bytes:
    return run_git(store.root, "cat-file", "blob", f"{revision}:./{relative(store.path(kind), store.root)}").stdout


def entries_at(store: Store, kind: Kind, commit: str) -> list[Entry]:
    """With no commit, those in the file now. A damaged version has none."""
    try:
        document = Document(file_at(store, kind, commit) if commit else store.data(kind))
    except StoreError:
        return []
    return list(filter(None, read_entries(kind, document.values)))


def _changes(store: Store, kind: Kind, reference: str) -> Iterator[Change]:
    for commit, parents, *details in [*commits(store, kind, "--reverse"), ["", "HEAD", "", "", "not committed yet"]]:
        now, *before = (_entry_at(store, kind, one, reference) for one in [commit, *parents.split()])
        old = max(before, key=bool, default={})
        if all(differing(now, one) for one in [old, *before]):  # else it is as one of the parents had it
            if old and now:
                yield Change._make([commit, *details, "changed", differing(old, now), now])
            else:
                yield Change._make([commit, *details, "added" if now else "removed", [], old | now])


def _entry_at(store: Store, kind: Kind, commit: str, reference: str) -> Entry:
    return next(iter(matching(entries_at(store, kind, commit), reference)), {})
