"""A project's four files. Every write goes through `Store._rewrite_all`."""

from __future__ import annotations

import os
import time

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import disk, safety_net
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import long_id, read_entries
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import MEMORY, git_dir, has_store, home, inside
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
    Contents = dict[Kind, bytes]

_TRIES = 10
_PATIENCE = 60  # seconds to wait for a lock whose holder writes nothing
_POLL = 0.1 if disk.IS_WINDOWS else 0.03  # there, asking often slows the holder
_SAVE_TIME = 1  # seconds for which an empty file is taken to be in the middle of a save


class Store:
    def __init__(
        self, root: str, *, warn: Callable[[str], object] = lambda text: None, patience: float = _PATIENCE
    ) -> None:
        self.root = root
        self.warn = warn
        self.patience = patience  # seconds to wait for the lock
        self.state = State(root)
        self._lock: BaseFileLock | None = None

    def exists(self) -> bool:
        return has_store(self.root)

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
        dates = [str(entry.get("date")) if entry else None for entry in entries]
        doubtful = {date for date in set(dates) if date is None or is_ambiguous(date)}
        odd = [index for index, date in enumerate(dates) if date in doubtful]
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

        while True:
            before = self._stamps()
            try:
                self._lock = self._lock or FileLock(self._lock_path())
                return self._lock.acquire(timeout=self.patience, poll_interval=_POLL)
            except Timeout:
                # A long queue that moves is worth waiting in, unless the caller is in a hurry.
                if self.patience < _PATIENCE or self._stamps() == before:
                    raise StoreError("Another process holds the memory's lock. Try again when it is done.") from None
            except OSError as error:
                raise disk.unwritable(error.filename, error) from None

    def _stamps(self) -> list[str]:
        return [safety_net.stamp_of(os.path.join(self.root, MEMORY, kind.filename)) for kind in KINDS]

    def update(self, kind: Kind, change: Callable[[Draft], T]) -> T:
        """Change a file's entries. New text is validated and redacted on the way."""
        return self.update_all([kind], lambda drafts: change(drafts[kind]))

    def update_all(self, kinds: Iterable[Kind], change: Callable[[dict[Kind, Draft]], T]) -> T:
        """Change the entries of several files: all of them, or none. They are written in the order given."""
        from goodvibes_memory.store.draft import Draft

        attempts = []

        def render(old: Contents) -> Contents:
            drafts = {kind: Draft(kind, Document(data, self.name(kind))) for kind, data in old.items()}
            attempts.append((change(drafts), drafts))
            return {kind: draft.render() for kind, draft in drafts.items()}

        self._rewrite_all(list(kinds), render)
        result, drafts = attempts[-1]
        self.report(*drafts.values())
        return result

    def rewrite(self, kind: Kind, change: Callable[[bytes], bytes]) -> None:
        """Change a file's bytes."""
        self._rewrite_all([kind], lambda old: {kind: change(old[kind])})

    def report(self, *written: Draft) -> None:
        if any(draft.has_redacted for draft in written):
            self.warn("Redacted what looked like a secret.")

    def _rewrite_all(self, kinds: list[Kind], change: Callable[[Contents], Contents]) -> None:
        """Lock, read, change, and replace. Editors take no lock, so if a file changed meanwhile, start again."""
        with self.locked():
            for _ in range(_TRIES):
                old = {kind: self._settled_data(kind) for kind in kinds}
                new = {kind: data for kind, data in change(old).items() if data != old[kind]}
                notes = [safety_net.Note(self.root, kind, self.path(kind)) for kind in new]
                if self._replace_all(old, new):
                    for note in notes:
                        note.keep(old[note.kind], new[note.kind])
                    return
        raise StoreError(f"{self.name(kinds[0])} keeps changing under us. Nothing was written; try again.")

    def _settled_data(self, kind: Kind) -> bytes:
        """A file's bytes. If there are none, first make sure that its entries are not just out of sight."""
        deadline = time.monotonic() + _SAVE_TIME
        while not (data := self.data(kind)):
            status = disk.status_of(self.path(kind))
            if status is None:
                self._refuse_sparse_checkout()
                break
            if time.time() - status.st_mtime > _SAVE_TIME or time.monotonic() > deadline:
                break
            time.sleep(0.02)
        return data

    def _refuse_sparse_checkout(self) -> None:
        from goodvibes_memory.git import git_text

        if git_dir(self.root) is None:
            return
        for line in git_text(self.root, "ls-files", "-z", "-t", "--full-name", "--", MEMORY).split("\0"):
            if line.startswith("S ") and not os.path.exists(os.path.join(self.root, MEMORY, os.path.basename(line))):
                folder = line[2:].rpartition("/memory/")[0]
                raise StoreError(
                    "A sparse checkout hides the memory, so a new file would replace the team's. Nothing was written. "
                    f'In the repository\'s top folder, run: git sparse-checkout add "{folder}"'
                )

    def _replace_all(self, old: Contents, new: Contents) -> bool:
        replaced = []
        try:
            for kind, data in new.items():
                if not self._replace(kind, old[kind], data):
                    return False
                replaced.append(kind)
        finally:
            if len(replaced) < len(new):
                for kind in replaced:
                    self._replace(kind, new[kind], old[kind] or b"[]\n")
        return True

    def _replace(self, kind: Kind, old: bytes, new: bytes) -> bool:
        path = self.path(kind)
        disk.refuse_oversize(path, len(new))
        if not old and os.path.exists(path):
            return disk.fill(path, new)
        if not self.state.can_write("tmp"):
            return disk.replace(path, new, expected=old)
        self.state.prune("tmp", keep=100, max_age=60)  # what killed writers left
        return disk.replace(path, new, expected=old, scratch=self.state.path("tmp"))

    def _lock_path(self) -> str:
        import tempfile

        path = self.state.path("lock")  # refuses a link out of the project
        is_anothers = not disk.IS_WINDOWS and os.path.exists(path) and not os.access(path, os.W_OK)
        if self.state.can_write() and not is_anothers:
            return path
        return os.path.join(tempfile.gettempdir(), f"gv-memory-{short_hash(self.root, home())}.lock")


def matching(entries: list[Entry], reference: str) -> list[Entry]:
    """The entries that an id, a prefix of one, or KIND:ID can mean."""
    if exact := [entry for entry in entries if reference in (entry["id"], f"{entry['kind']}:{entry['id']}")]:
        return exact
    if reference and (by_prefix := [entry for entry in entries if entry["id"].startswith(reference)]):
        return by_prefix
    # A long id outlives the clash that caused it.
    return [entry for entry in entries if reference.startswith(entry["id"]) and reference == long_id(entry)]


def find(entries: list[Entry], reference: str) -> Entry:
    found = matching(entries, reference)
    names = sorted({f"{entry['kind']}:{entry['id']}" for entry in found})
    if not names:
        raise UnknownIdError(f"No entry has the id {reference!r}. `gv-memory list --all` shows the ids.")
    if len(names) > 1:
        raise UnknownIdError(f"{reference!r} fits {len(names)} entries. Use one of: {', '.join(names[:5])}.")
    return found[0]
