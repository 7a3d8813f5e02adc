"""The store behind `--local`: four files in the clone's git folder, which its worktrees share.

Where a sandbox refuses that folder, a change waits in the project's state. It is an array of the entries to add,
and of the hash of each entry to take out. So it still applies after another worktree has written.
"""

import os

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import as_typed, dump
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.location import top_level
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.unsettled import LOCAL


class LocalStore(Store):
    is_local = True

    def __init__(self, root: str, **options: Any) -> None:
        super().__init__(root, **options)
        self._shared = clone_state(root)
        self._folder = LOCAL
        # Outside git, the files lie where changes would wait. So a later `git init` takes them along.
        if self._shared.root != root:
            self.locks.append(self._shared)
            self._folder = os.path.normpath(os.path.join(LOCAL, os.path.relpath(root, top_level(root))))

    def exists(self) -> bool:
        return any(os.path.exists(self.path(kind)) for kind in KINDS) or bool(self.state.names(LOCAL))

    def path(self, kind: Kind) -> str:
        return self._shared.path(self._folder, kind.filename)

    def name(self, kind: Kind) -> str:
        return self.path(kind).removeprefix(self.root + os.sep)

    def data(self, kind: Kind) -> bytes:
        """The file as it will be once what waits has been moved."""
        waiting = self._waiting(kind)  # first, as it is deleted last
        data = super().data(kind)
        if not waiting:
            return data
        changes = Document(waiting, self.state.path(LOCAL, kind.filename)).values
        document = Document(data, self.name(kind))
        hashes = list(map(_hash, document.values))
        kept = [item for item in enumerate(document.values) if hashes[item[0]] not in changes]
        added = [(None, value) for value in changes if isinstance(value, dict) and _hash(value) not in hashes]
        return document.with_values([*kept, *added])

    def replace(self, kind: Kind, old: bytes, new: bytes) -> bool:
        settled = super().data(kind)
        if self.data(kind) != old:
            return False
        try:
            self._shared.folder(self._folder)
            if not super().replace(kind, settled, new):
                return False
        except StoreError:
            if self._shared.root == self.root:
                raise
            self._let_wait(kind, settled, new)
        else:
            if self._waiting(kind):
                disk.discard(self.state.path(LOCAL, kind.filename))
        return True

    def settle(self) -> None:
        """Move what waits into the git folder, if this process may write there."""
        from contextlib import suppress

        from goodvibes_memory.store.transaction import locked

        with locked(self):
            for kind in filter(self._waiting, KINDS):
                data = self.data(kind)
                self.replace(kind, data, data)
            with suppress(OSError):  # something still waits
                os.rmdir(self.state.path(LOCAL))

    def _waiting(self, kind: Kind) -> bytes:
        if self._shared.root == self.root:
            return b""
        return disk.read_bytes(self.state.path(LOCAL, kind.filename))

    def _let_wait(self, kind: Kind, old: bytes, new: bytes) -> None:
        before, after = (
            {_hash(value): value for value in Document(data, self.name(kind)).values} for data in (old, new)
        )
        changes = [*(before.keys() - after.keys()), *(after[key] for key in after if key not in before)]
        self.state.write(dump(changes).encode(), LOCAL, kind.filename)


def _hash(value: Any) -> str:
    return short_hash(as_typed(value))
