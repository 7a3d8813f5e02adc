"""A local log of each entry that we write, replace or remove, and what it shows to have gone from the files.

Beside the log, each checkout has a stamp for each file: its size and time when we last wrote or looked at it.
While the stamps hold, nothing can have gone missing.
"""

from __future__ import annotations

import json
import os
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import values_in
from goodvibes_memory.store.entries import read_entry
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import dump, load
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import top_level
from goodvibes_memory.store.state import State, clone_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.kinds import Kind
    from goodvibes_memory.store.store import Store

    Record = dict[str, Any]

MAX_LOG = 8 * 2**20
_UNCHECKED = "?"  # ends a stamp if the file had also changed behind our back


def newly_missing(store: Store) -> list[Entry]:
    """What we wrote and git has erased since, unless it is safe in a commit or was returned before."""
    try:
        net = Net(store)
        changed = [(root, kind, stamp) for root, kind, stamp in net.stamps() if net.has_changed(root, kind, stamp)]
        if not changed:
            return []
        from goodvibes_memory.store.restore import erased

        entries = []
        for root, kind, _ in changed:
            stamp = _stamp_of(store.path(kind))
            found = erased(store, kind, root)
            if found is not None:
                entries += found
                net.set_stamp(root, kind, stamp if root == store.root else None)
        return entries
    except (StoreError, OSError):  # without usable state there is nothing to say, and no way to say it once
        return []


class Net:
    """The log of one store, shared by a clone's worktrees."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.folder = "net-" + short_hash(os.path.relpath(store.root, top_level(store.root) or store.root), length=8)
        # The git folder outlives `git clean`. Where a sandbox protects it, the project's own state has to do.
        shared = clone_state(store.root)
        self.states = [shared] if type(shared) is State else [shared, store.state]

    def records(self) -> list[Record]:
        records = []
        for state in self.states:
            for line in state.read(self.folder, "log").split(b"\n")[1:]:
                try:
                    record = load(line.decode())
                    records.append((record["time"], record))
                except (ValueError, TypeError, KeyError):  # torn by a kill or a full disk
                    continue
        return [record for _, record in sorted(records, key=lambda pair: pair[0])]

    def append(self, records: list[Record]) -> None:
        now = time.time()
        lines = [dump({"time": now, **record}, indent=None, ascii_only=True) for record in records]
        self._writable().append("\n".join(lines).encode(), self.folder, "log", limit=MAX_LOG)

    def stamps(self) -> list[tuple[str, Kind, str]]:
        """The checkout, file and stamp of everything that has been written to."""
        found = []
        for state in self.states:
            for name in state.names(self.folder):
                for kind in KINDS:
                    if name.endswith(kind.filename) and (data := state.read(self.folder, name)):
                        root, stamp = json.loads(data)
                        found.append((root, kind, stamp))
        return found

    def set_stamp(self, root: str, kind: Kind, stamp: str | None) -> None:
        name = f"{short_hash(root)}-{kind.filename}"
        for state in self.states:
            if stamp is None or state is not self._writable():
                disk.discard(state.path(self.folder, name))
            else:
                state.write(json.dumps([root, stamp]).encode(), self.folder, name, is_durable=False)

    def has_changed(self, root: str, kind: Kind, stamp: str) -> bool:
        """Another checkout looks after its own files for as long as it is there."""
        if root != self._store.root:
            return not os.path.isdir(root)
        return stamp != _stamp_of(self._store.path(kind))

    def _writable(self) -> State:
        try:
            is_writable = os.access(self.states[0].folder(self.folder), os.W_OK)
        except StoreError:
            is_writable = False
        return self.states[0] if is_writable else self.states[-1]


class Note:
    """Begun before a file is replaced, and kept once it has been. The write succeeds even if its note does not."""

    def __init__(self, store: Store, kind: Kind) -> None:
        self.kind = kind
        self._store = store
        self._net = Net(store)
        path = store.path(kind)
        own = [stamp for root, stamped, stamp in self._net.stamps() if (root, stamped) == (store.root, kind)]
        self._is_checked = not own or own[0] == _stamp_of(path)
        # After this write, nothing will show any more whether git or a hand changed the file before it.
        self._follows_git = bool(own) and own[0].rstrip(_UNCHECKED) != _stamp_of(path) and is_as_git_left_it(path)

    def keep(self, old: bytes, new: bytes) -> None:
        from goodvibes_memory.store.redact import redact_value

        common = {"root": self._store.root, "kind": self.kind.name}
        records: list[Record] = [{**common, "follows_git": True}] if self._follows_git else []
        for before, after in _changes(self.kind, values_in(old), values_in(new)):
            # A hand may have typed a secret into the entry.
            sides = {"old": redact_value(before), "new": redact_value(after)}
            records.append({**common, "key": os.urandom(6).hex(), **sides})
        stamp = _stamp_of(self._store.path(self.kind)) + ("" if self._is_checked else _UNCHECKED)
        try:
            if records:
                self._net.append(records)
                self._net.set_stamp(self._store.root, self.kind, stamp)
        except StoreError:
            return


def is_as_git_left_it(path: str) -> bool:
    """Whether a file is gone, or untouched since git last wrote or looked at it."""
    from goodvibes_memory.git import git

    folder, name = os.path.split(path)
    if not os.path.exists(path):
        return True
    # Unlike `git diff`, this goes by the file's time, so it also sees a hand edit that restored the old bytes.
    is_untouched = git(folder, "diff-files", "--quiet", "--", name, timeout=1) is not None
    return is_untouched and bool(git(folder, "ls-files", "--", name, timeout=1))


def _changes(kind: Kind, old: list[Any], new: list[Any]) -> list[tuple[Entry | None, Entry | None]]:
    """Each entry that differs, before and after. The repair of a damaged file counts as writing all of them."""
    old_texts, new_texts = ({repr(value): value for value in values} for values in (old, new))
    before = [read_entry(kind, value) for text, value in old_texts.items() if text not in new_texts]
    after = [read_entry(kind, value) for text, value in new_texts.items() if text not in old_texts]
    by_id = {entry["id"]: entry for entry in filter(None, before)}
    pairs: list[tuple[Entry | None, Entry | None]] = []
    for entry in filter(None, after):
        # Of two entries with one id, the changed one has that id written out with a suffix.
        earlier = by_id.pop(entry["id"], None) or by_id.pop(entry["id"].rpartition("-")[0], None)
        if earlier:
            earlier["id"] = entry["id"]
        pairs.append((earlier, entry))
    continued = {id(earlier) for earlier, _ in pairs}
    return pairs + [(entry, None) for entry in filter(None, before) if id(entry) not in continued]


def _stamp_of(path: str) -> str:
    status = disk.status_of(path)
    return f"{status.st_size} {status.st_mtime_ns}" if status else "gone"
