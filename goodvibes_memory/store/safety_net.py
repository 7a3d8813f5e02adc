"""A log of the text of each entry that we write, replace or remove, made before the file changes.

It only keeps. What the files lack is worked out when someone asks, in upkeep/restore.py.
"""

import json
import os
import re
import time

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import parsed
from goodvibes_memory.store.entries import label_of, read_entries
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import COMMENT, STRING, JsonText, dump, load
from goodvibes_memory.store.kinds import Kind, kind_named
from goodvibes_memory.store.location import top_level
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any

Record = dict[str, Any]

LOGS = ("log", "bulk.log", "changes.log")  # the first is only read: version 0.2 wrote it
MAX_LOG = 4 * 2**20
MAX_BULK_LOG = 8 * 2**20
BULK = 2**18  # a larger write has a log of its own, so that it pushes out no everyday one
UNCHECKED = "?"  # ends a stamp if the file had also changed behind our back


class Net:
    """The logs of one store, shared by a clone's worktrees."""

    def __init__(self, store: Store) -> None:
        self._store = store
        place = os.path.relpath(store.root, top_level(store.root) or store.root)
        self.folder = ("net-local-" if store.is_local else "net-") + short_hash(place, length=8)
        # The git folder outlives `git clean`. Where a sandbox protects it, the project's own state has to do.
        self._states = [clone_state(store.root), store.state]

    def keep(self, kind: Kind, old: bytes, new: bytes) -> list[bytes] | None:
        """Log how a file is about to change. Returns the lines, or None if the net cannot take them."""
        changes = _changes(kind, self._store.name(kind), old, new)
        return self.append(kind, [{"key": os.urandom(6).hex(), "old": old, "new": new} for old, new in changes])

    def append(self, kind: Kind, records: list[Record]) -> list[bytes] | None:
        common = {"kind": kind.name, "root": self._store.root, "time": time.time()}
        lines = [dump(common | record, indent=None).encode() for record in records]
        data = b"\n".join(lines)
        log, limit = (LOGS[1], MAX_BULK_LOG) if len(data) > BULK else (LOGS[2], MAX_LOG)
        is_kept = len(data) < limit and any(state.append(data, self.folder, log, limit=limit) for state in self._states)
        return lines if is_kept else None

    def retract(self, lines: list[bytes]) -> None:
        """For a write that did not happen after all."""
        for state in self._states:
            for log in set(LOGS[1:]).intersection(state.names(self.folder)):
                state.drop_lines(set(lines).__contains__, self.folder, log)

    def records(self, kind: Kind, states: list[State]) -> list[Record]:
        """In the order written. Within a log, that holds even if the clock was set back."""
        records = []
        for data in (state.read(self.folder, log) for state in states for log in LOGS):
            order = 0.0
            for line in data.split(b"\n"):
                try:
                    if line.startswith(f'{{"kind": "{kind.name}"'.encode()):
                        record = load(line.decode())
                        record["order"] = order = max(order, record["time"])
                        record.update(root=str(record["root"]), key=str(record.get("key")))
                        record["settled"] = list(record.get("settled", ()))
                        records.append(record)
                except (ValueError, TypeError, KeyError):  # torn by a kill or a full disk
                    continue
        return sorted(records, key=lambda record: record["order"])

    # Each checkout has a stamp for each file, from when we last wrote or looked at it.
    # While the stamps hold, a session's start knows that nothing has gone missing.

    def stamps(self) -> dict[tuple[str, Kind], str]:
        found = {}
        for state in self._states:
            for name in state.names(self.folder):
                try:
                    if name.endswith(".json"):
                        root, kind, stamp = json.loads(state.read(self.folder, name))
                        found[str(root), kind_named(kind)] = str(stamp)
                except (ValueError, TypeError):  # emptied by a crash
                    continue
        return found

    def set_stamp(self, root: str, kind: Kind, stamp: str | None) -> None:
        name = f"{short_hash(root)}-{kind.filename}"
        for state in self._states:
            if name in state.names(self.folder):
                disk.discard(state.path(self.folder, name))
        if stamp:
            data = json.dumps([root, kind.name, stamp]).encode()
            any(state.note(data, self.folder, name) for state in self._states)


def _changes(kind: Kind, name: str, old: bytes, new: bytes) -> list[tuple[str | None, str | None]]:
    """The text of each entry that differs, before and after."""
    try:
        old_texts, new_texts = parsed(old, name).texts(), parsed(new, name).texts()
    except DamagedFileError:  # a repair writes nothing new, and leaves a backup
        return []
    before, after = _only_in(kind, old_texts, new_texts), _only_in(kind, new_texts, old_texts)
    pairs: list[tuple[str | None, str | None]] = []
    for id, text in after.items():
        # Of two entries with one id, the changed one has that id written out with a suffix.
        pairs.append((before.pop(id, None) or before.pop(id.rpartition("-")[0], None), text))
    pairs += [(text, None) for text in before.values()]
    if old_texts.keys() <= new_texts.keys():  # what is only added has been redacted
        return pairs
    return [(_redacted(kind, old), _redacted(kind, new)) for old, new in pairs]


def _only_in(kind: Kind, texts: dict[str, Any], others: dict[str, Any]) -> dict[str, str]:
    """The texts that `others` lacks, by id."""
    own = [text for text in texts if text not in others]
    entries = read_entries(kind, map(texts.get, own))
    return {entry["id"]: text for entry, text in zip(entries, own, strict=True) if entry}


def _redacted(kind: Kind, text: str | None) -> str | None:
    """A hand may have typed a secret into an entry, or into a comment in it."""
    from goodvibes_memory.store.redact import redact, redact_value
    from goodvibes_memory.store.splice import splice

    if text is None:
        return None
    source = JsonText(text, "")
    clean = {name: redact_value(value, label_of(kind, source.value, name)) for name, value in source.value.items()}
    text = splice(source, clean)
    if source.is_loose:
        return re.sub(f"{STRING}|({COMMENT})", lambda token: redact(token[1]) if token[1] else token[0], text)
    return text
