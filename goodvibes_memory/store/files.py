"""A project's four files, and the entries in them. Reading takes no lock: a file is only ever replaced whole."""

import os
from collections.abc import Callable

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import command_line
from goodvibes_memory.store import Entry, Json, disk, short_hash
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.entries import read_entries
from goodvibes_memory.store.jsontext import Document, as_typed, dump
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.location import MEMORY, git_dir, home, inside, place_in_clone, root_flags
from goodvibes_memory.store.state import LOCAL, State, clone_state

# How much a message matters. The numbers are those of `logging`.
QUOTE = 10  # stored text that a remark refers to
REMARK = 20
WARNING = 30
Listener = Callable[[int, str], object]
NOT_UTF8 = "the file is not saved as UTF-8, so its accents cannot be read. Save it as UTF-8."


class Store:
    is_local = False

    def __init__(self, root: str, tell: Listener = lambda level, text: None) -> None:
        self.root = root
        self.tell = tell
        self.state = State(root)
        self.is_shared = root != home() and not self.is_local

    def warn(self, text: str) -> None:
        self.tell(WARNING, text)

    def path(self, kind: Kind) -> str:
        return inside(self.root, MEMORY, kind.filename)

    def name(self, kind: Kind) -> str:
        """The file's name in messages."""
        return f".goodvibes/memory/{kind.filename}" if self.is_shared else self.path(kind)

    def flags(self, cwd: str = ".") -> list[str]:
        """The options with which gv-memory, run in that folder, reaches this store."""
        return (["--local"] if self.is_local else []) + root_flags(self.root, cwd)

    def command(self, *words: str) -> str:
        return command_line(["gv-memory", *self.flags(), *words])

    def data(self, kind: Kind) -> bytes:
        return disk.read_bytes(self.path(kind))

    def document(self, kind: Kind) -> Document:
        return Document(self.data(kind), self.name(kind))

    def read(self, kind: Kind) -> list[Entry]:
        document = self.document(kind)
        entries = read_entries(kind, document.values)
        if not document.is_utf:
            self.warn(f"{document.name}: {NOT_UTF8}")
        if not all(entries):
            self.warn(f'{document.name}: skipped a value with no "{kind.headline}". `gv-memory check` gives its line.')
        if any(map(is_ambiguous, {str(entry.get("date")) for entry in entries})):
            self.warn(f"{document.name}: kept an ambiguous date. `gv-memory check` gives its line.")
        return list(filter(None, entries))

    def read_all(self) -> list[Entry]:
        """The entries of every file that can be read, with a warning for each that cannot."""
        entries = []
        for kind in KINDS:
            try:
                entries += self.read(kind)
            except StoreError as error:
                self.warn(str(error))
        return entries

    def replace(self, kind: Kind, old: bytes, new: bytes) -> bool:
        """Replace a file, unless it no longer holds `old`. This is for `writing`, which holds the lock."""
        return disk.replace(self.path(kind), new, old, self.state.path())


class LocalStore(Store):
    """The store behind `--local`: four files in the clone's git folder, which its worktrees share.

    Where a sandbox protects that folder, a change waits in the project's state. It is an array of the entries to add,
    and of the hash of each entry to take out, so it still applies after another worktree has written.
    """

    is_local = True

    def path(self, kind: Kind) -> str:
        return clone_state(self.root).path(LOCAL, place_in_clone(self.root), kind.filename)

    def waiting(self, kind: Kind) -> bytes:
        """Outside git, the files themselves lie in the project's state. So a later `git init` takes them along."""
        if not git_dir(self.root):
            return b""
        return disk.read_bytes(self.state.path(LOCAL, kind.filename))

    def data(self, kind: Kind) -> bytes:
        """The file as it will be once what waits has been moved."""
        waiting = self.waiting(kind)  # first, as it is deleted last
        data = super().data(kind)
        if not waiting:
            return data
        from goodvibes_memory.store.layout import rewritten

        changes, document = Document(waiting).values, Document(data, self.name(kind))
        values = _by_hash(document.values + [value for value in changes if isinstance(value, dict)])
        return document.encode(rewritten(document.text, [values[key] for key in values if key not in changes]))

    def replace(self, kind: Kind, old: bytes, new: bytes) -> bool:
        settled = super().data(kind)
        if self.data(kind) != old:
            return False
        try:
            clone_state(self.root).prepare(LOCAL)
            disk.replace(self.path(kind), new)
        except StoreError:
            if not git_dir(self.root):
                raise
            before, after = (_by_hash(Document(data).values) for data in (settled, new))
            changes = [*(before.keys() - after), *(after[key] for key in after if key not in before)]
            self.state.write(Document(b"").encode(dump(changes)), LOCAL, kind.filename)
        else:
            if self.waiting(kind):
                os.unlink(self.state.path(LOCAL, kind.filename))
        return True


def _by_hash(values: list[Json]) -> dict[str, Json]:
    return {short_hash(as_typed(value)): value for value in values}
