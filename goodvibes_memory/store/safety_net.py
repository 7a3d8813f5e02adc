"""A local log of each entry that we write, replace or remove.

Beside the log, each checkout has a stamp for each file: its size and time when we last wrote or looked at it.
While the stamps hold, nothing can have gone missing.
"""

import json
import os
import time

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import Entry, read_entry
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import dump, load
from goodvibes_memory.store.kinds import Kind, kind_named
from goodvibes_memory.store.location import top_level
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any

Record = dict[str, Any]

MAX_LOG = 4 * 2**20
_UNCHECKED = "?"  # ends a stamp if the file had also changed behind our back


class Net:
    """The log of one store, shared by a clone's worktrees."""

    def __init__(self, store: Store) -> None:
        root = store.root
        self.folder = ("net-local-" if store.is_local else "net-") + short_hash(
            os.path.relpath(root, top_level(root) or root), length=8
        )
        # The git folder outlives `git clean`. Where a sandbox protects it, the project's own state has to do.
        shared = clone_state(root)
        self.states = [shared] if type(shared) is State else [shared, State(root)]

    def records(self, kind: Kind) -> list[Record]:
        records = []
        for state in self.states:
            for line in state.read(self.folder, "log").split(b"\n"):
                try:
                    if line.startswith(f'{{"kind": "{kind.name}"'.encode()):
                        records.append(load(line.decode()))
                except ValueError:  # torn by a kill or a full disk
                    continue
        return sorted(records, key=lambda record: record["time"])

    def append(self, root: str, kind: Kind, records: list[Record]) -> bool:
        common = {"kind": kind.name, "root": root, "time": time.time()}
        lines = [dump(common | record, indent=None, ascii_only=True) for record in records]
        return self._writable().append("\n".join(lines).encode(), self.folder, "log", limit=MAX_LOG)

    def stamps(self) -> list[tuple[str, Kind, str]]:
        """The checkout, file and stamp of everything that has been written to."""
        found = []
        for state in self.states:
            for name in state.names(self.folder):
                try:
                    if name.endswith(".json"):
                        root, kind, stamp = json.loads(state.read(self.folder, name))
                        found.append((root, kind_named(kind), stamp))
                except (ValueError, TypeError):  # emptied by a crash
                    continue
        return found

    def set_stamp(self, root: str, kind: Kind, stamp: str | None) -> None:
        name = f"{short_hash(root)}-{kind.filename}"
        for state in self.states:
            if stamp is not None and state is self._writable():
                state.note(json.dumps([root, kind.name, stamp]).encode(), self.folder, name)
            elif name in state.names(self.folder):
                disk.discard(state.path(self.folder, name))

    def _writable(self) -> State:
        return self.states[0] if self.states[0].can_write(self.folder) else self.states[-1]


class Note:
    """Begun before a file is replaced, and kept once it has been. The write succeeds even if its note does not."""

    def __init__(self, store: Store, kind: Kind) -> None:
        self._kind = kind
        self._root = store.root
        self._path = store.path(kind)
        self._net = Net(store)
        now = disk.stamp_of(self._path)
        last = next((stamp for *file, stamp in self._net.stamps() if file == [store.root, kind]), now)
        self._is_checked = last == now
        # After this write, nothing will show any more whether git or a hand changed the file before it.
        self._follows_git = last.rstrip(_UNCHECKED) != now and is_as_git_left_it(self._path)

    def keep(self, old: bytes, new: bytes) -> None:
        from goodvibes_memory.store.redact import redact_value

        records: list[Record] = [{"follows_git": True}] if self._follows_git else []
        for before, after in _changes(self._kind, old, new):
            if before:  # a hand may have typed a secret into it
                before, after = redact_value(before), redact_value(after)
            records.append({"key": os.urandom(6).hex(), "old": before, "new": after})
        if records and self._net.append(self._root, self._kind, records):
            stamp = disk.stamp_of(self._path) + ("" if self._is_checked else _UNCHECKED)
            self._net.set_stamp(self._root, self._kind, stamp)


def is_as_git_left_it(path: str) -> bool:
    """Whether a file is gone, or untouched since git last wrote or looked at it."""
    from goodvibes_memory.store.git import git

    folder, name = os.path.split(path)
    if not os.path.exists(path):
        return True
    # Unlike `git diff`, this goes by the file's time, so it also sees a hand edit that restored the old bytes.
    is_untouched = git(folder, "diff-files", "--quiet", "--", name, timeout=1) is not None
    return is_untouched and bool(git(folder, "ls-files", "--", name, timeout=1))


def _changes(kind: Kind, old: bytes, new: bytes) -> list[tuple[Entry | None, Entry | None]]:
    """Each entry that differs, before and after."""
    try:
        old_texts, new_texts = ({repr(value): value for value in Document(data, "").values} for data in (old, new))
    except DamagedFileError:  # a repair writes nothing new, and leaves a backup
        return []
    before, after = _only_in(kind, old_texts, new_texts), _only_in(kind, new_texts, old_texts)
    by_id = {entry["id"]: entry for entry in before}
    pairs: list[tuple[Entry | None, Entry | None]] = []
    for entry in after:
        # Of two entries with one id, the changed one has that id written out with a suffix.
        earlier = by_id.pop(entry["id"], None) or by_id.pop(entry["id"].rpartition("-")[0], None)
        if earlier:
            earlier["id"] = entry["id"]
        pairs.append((earlier, entry))
    continued = {id(earlier) for earlier, _ in pairs}
    return pairs + [(entry, None) for entry in before if id(entry) not in continued]


def _only_in(kind: Kind, values: dict[str, Any], others: dict[str, Any]) -> list[Entry]:
    return list(filter(None, (read_entry(kind, value) for text, value in values.items() if text not in others)))
