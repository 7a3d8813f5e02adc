"""A project's four files, and the entries in them. Reading takes no lock: a file is only ever replaced whole."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import disk
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import Entry, long_id, read_entries
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.location import MEMORY, find_root, has_store, home, inside
from goodvibes_memory.store.state import State

PATIENCE = 60  # seconds to wait for a lock whose holder writes nothing


class Store:
    is_local = False
    has_undo = True  # whether the safety net took the last write

    def __init__(self, root: str, *, warn: Callable[[str], object] = lambda text: None, patience: float = PATIENCE):
        self.root = root
        self.warn = warn
        self.patience = patience
        self.state = State(root)
        self.locks = [self.state]  # a writer takes the lock in each

    def exists(self) -> bool:
        return has_store(self.root)

    def path(self, kind: Kind) -> str:
        return inside(self.root, MEMORY, kind.filename)

    def name(self, kind: Kind) -> str:
        """The file's name in messages."""
        return f"{'~/' if self.root == home() else ''}.goodvibes/memory/{kind.filename}"

    def program(self) -> str:
        """How a command that we print starts, so that it reaches this store from the working directory."""
        from shlex import quote

        if self.root == home():
            return "gv-memory --global"
        is_nearest = "GV_MEMORY_ROOT" not in os.environ and find_root(".") == self.root
        root = "" if is_nearest else f" --root {quote(self.root)}"
        return f"gv-memory{root}{' --local' if self.is_local else ''}"

    def stamps(self) -> list[str]:
        """They change when the project's files do."""
        return [disk.stamp_of(os.path.join(self.root, MEMORY, kind.filename)) for kind in KINDS]

    def data(self, kind: Kind) -> bytes:
        return disk.read_bytes(self.path(kind))

    def replace(self, kind: Kind, old: bytes, new: bytes) -> bool:
        """Replace a file, unless it no longer holds `old`. This is for `transaction`, which holds the lock."""
        path = self.path(kind)
        disk.refuse_oversize(path, len(new))
        if not old and os.path.exists(path):
            return disk.fill(path, new)
        if not self.state.can_write("tmp"):
            return disk.replace(path, new, expected=old)
        self.state.prune("tmp", keep=100, max_age=60)  # what killed writers left
        return disk.replace(path, new, expected=old, scratch=self.state.path("tmp"))

    def document(self, kind: Kind) -> Document:
        return Document(self.data(kind), self.name(kind))

    def read(self, kind: Kind) -> list[Entry]:
        document = self.document(kind)
        entries = read_entries(kind, document.values)
        is_doubtful = cache(is_ambiguous)  # many entries share a date
        odd = [index for index, entry in enumerate(entries) if not entry or is_doubtful(str(entry.get("date")))]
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


def matching(entries: list[Entry], reference: str) -> list[Entry]:
    """The entries that an id, a prefix of one, or KIND:ID can mean."""
    if exact := [entry for entry in entries if reference in (entry["id"], f"{entry['kind']}:{entry['id']}")]:
        return exact
    if reference and (by_prefix := [entry for entry in entries if entry["id"].startswith(reference)]):
        return by_prefix
    return [entry for entry in entries if _is_other_name(reference, entry)]


def _is_other_name(reference: str, entry: Entry) -> bool:
    if reference.startswith(entry["id"]):  # a long id outlives the clash that caused it
        return reference == long_id(entry)
    return reference in (safe_id(entry["id"]), f"{entry['kind']}:{safe_id(entry['id'])}")


def safe_id(entry_id: str) -> str:
    """An id for a command that we print. One that any shell could misread gets a hash, which commands take too."""
    return entry_id if re.fullmatch(r"(?a)[^\W_][\w.-]{0,63}", entry_id) else short_hash(entry_id)


def find(entries: list[Entry], reference: str) -> Entry:
    found = matching(entries, reference)
    names = sorted({f"{entry['kind']}:{safe_id(entry['id'])}" for entry in found})
    if not names:
        raise UnknownIdError(f"No entry has the id {reference!r}. `gv-memory list --all` shows the ids.")
    if len(names) > 1:
        raise UnknownIdError(f"{reference!r} fits {len(names)} entries. Use one of: {', '.join(names[:5])}.")
    return found[0]
