"""A project's four files. Every write goes through `Store.rewrite`."""

from __future__ import annotations

import os

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import disk
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import long_id, read_entries
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import MEMORY, home, inside
from goodvibes_memory.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextlib import AbstractContextManager
    from typing import TypeVar

    from filelock import BaseFileLock

    from goodvibes_memory.store.draft import Draft
    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.kinds import Kind

    T = TypeVar("T")

_TRIES = 10


class Store:
    def __init__(self, root: str, *, warn: Callable[[str], object] = lambda text: None, patience: float = 60) -> None:
        self.root = root
        self.warn = warn
        self.patience = patience  # seconds to wait for the lock
        self.state = State(root)
        self._lock: BaseFileLock | None = None

    def exists(self) -> bool:
        return os.path.isdir(os.path.join(self.root, MEMORY))

    def path(self, kind: Kind) -> str:
        return inside(self.root, MEMORY, kind.filename)

    def name(self, kind: Kind) -> str:
        """The file's name in messages."""
        return f"{'~/' if self.root == home() else ''}.goodvibes/memory/{kind.filename}"

    def data(self, kind: Kind) -> bytes:
        return disk.read_bytes(self.path(kind))

    def document(self, kind: Kind) -> Document:
        return Document(self.data(kind), self.name(kind))

    def read(self, kind: Kind) -> list[Entry]:
        """One file's entries. Takes no lock: a file is only ever replaced whole."""
        document = self.document(kind)
        entries = read_entries(kind, document.values)
        odd = [index for index, entry in enumerate(entries) if not entry or is_ambiguous(str(entry.get("date")))]
        lines = document.lines() if odd else []
        for index in odd[:5]:
            entry = entries[index]
            what = f"kept the ambiguous date {entry['date']}" if entry else f'skipped a value with no "{kind.headline}"'
            self.warn(f"{document.name}:{lines[index][0]}: {what}. `gv-memory check` lists all that needs mending.")
        return list(filter(None, entries))

    def read_all(self, kinds: Iterable[Kind] = KINDS) -> list[Entry]:
        """The entries of every file that can be read, with a warning for each that cannot."""
        entries = []
        for kind in kinds:
            try:
                entries += self.read(kind)
            except StoreError as error:
                self.warn(str(error))
        return entries

    def locked(self) -> AbstractContextManager[object]:
        from filelock import FileLock, Timeout

        try:
            self._lock = self._lock or FileLock(os.path.join(self.state.folder(), "lock"))
            self.state.path("lock")  # refuses a link out of the project
            return self._lock.acquire(timeout=self.patience, poll_interval=0.01)
        except Timeout:
            raise StoreError("Another process holds the memory's lock. Try again when it has finished.") from None
        except OSError as error:
            raise StoreError(f"Cannot write {error.filename}: {error.strerror}. Mend that and try again.") from None

    def rewrite(self, kind: Kind, change: Callable[[bytes], bytes]) -> None:
        """Lock, read, change, and replace the file. Editors take no lock, so if it changed meanwhile, start again."""
        path = self.path(kind)
        with self.locked():
            self.state.prune("tmp", keep=100, max_age=60)  # what killed writers left
            for _ in range(_TRIES):
                old = disk.read_bytes(path)
                new = change(old)
                disk.refuse_oversize(path, len(new))
                if new == old or disk.replace(path, new, expected=old, scratch=self.state.folder("tmp")):
                    return
        raise StoreError(f"{self.name(kind)} keeps changing under us. Nothing was written; try again.")

    def update(self, kind: Kind, change: Callable[[Draft], T]) -> T:
        """Change a file's entries. New text is validated and redacted on the way."""
        from goodvibes_memory.store.draft import Draft

        results = []

        def render(data: bytes) -> bytes:
            draft = Draft(kind, Document(data, self.name(kind)))
            results.append((change(draft), draft))
            return draft.render()

        self.rewrite(kind, render)
        result, draft = results[-1]
        self.report(draft)
        return result

    def report(self, written: Draft) -> None:
        if written.has_redacted:
            self.warn("Redacted what looked like a secret.")


def matching(entries: list[Entry], reference: str) -> list[Entry]:
    """The entries that an id, a prefix of one, or KIND:ID can mean."""
    return (
        [entry for entry in entries if reference in (entry["id"], f"{entry['kind']}:{entry['id']}")]
        or [entry for entry in entries if reference and entry["id"].startswith(reference)]
        # A long id outlives the clash that caused it.
        or [entry for entry in entries if reference.startswith(entry["id"]) and reference == long_id(entry)]
    )


def find(entries: list[Entry], reference: str) -> Entry:
    found = matching(entries, reference)
    names = sorted({f"{entry['kind']}:{entry['id']}" for entry in found})
    if not names:
        raise UnknownIdError(f"No entry has the id {reference!r}. `gv-memory list --all` shows the ids.")
    if len(names) > 1:
        raise UnknownIdError(f"{reference!r} fits {len(names)} entries. Use one of: {', '.join(names[:5])}.")
    return found[0]
