"""A log of the text of each entry that we write, replace or remove, made before the file changes.

It only keeps. What the files lack is worked out when someone asks, in upkeep/restore.py.
"""

import os
import re
import time
from collections.abc import Callable, Iterator

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.store.disk import stamp_of
from goodvibes_memory.store.document import parsed
from goodvibes_memory.store.entries import label_of, read_entries
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import COMMENT, STRING, JsonText, dump, load
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.location import top_level
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.worktrees import checkouts

Record = dict[str, Any]

MAX_LOG = 4 * 2**20
MAX_BULK_LOG = 8 * 2**20
BULK = 2**18  # a larger write has a log of its own, so that it pushes out no everyday one
UNCHECKED = b"?"  # ends a stamp if something had changed behind our back before we wrote


class Net:
    """The logs of one store, shared by a clone's worktrees."""

    def __init__(self, store: Store) -> None:
        self._store = store
        place = os.path.relpath(store.root, top_level(store.root) or store.root)
        self.folder = ("net-local-" if store.is_local else "net-") + short_hash(place, length=8)
        # The git folder outlives `git clean`. Where a sandbox protects it, each worktree logs to its own state.
        self._states = [clone_state(store.root), *map(State, checkouts(store.root))]
        self._write = os.urandom(6).hex()  # starts the key of each record that is made here

    def keep(self, kind: Kind, old: bytes, new: bytes) -> bool:
        """Log how a file is about to change, if the net can take it."""
        pairs = enumerate(_changes(kind, self._store.name(kind), old, new))
        return self.append(kind, [{"key": f"{self._write}{n}", "old": old, "new": new} for n, (old, new) in pairs])

    def append(self, kind: Kind, records: list[Record]) -> bool:
        common = {"kind": kind.name, "root": self._store.root, "time": time.time()}
        data = "\n".join(dump(common | record, indent=None) for record in records).encode()
        log, limit = ("bulk.log", MAX_BULK_LOG) if len(data) > BULK else ("changes.log", MAX_LOG)
        own = self._states[:2]
        return len(data) < limit and any(state.append(data, self.folder, log, limit=limit) for state in own)

    def retract(self) -> None:
        """For a write that did not happen after all."""
        self.drop(lambda line: self._write.encode() in line)

    def drop(self, is_unwanted: Callable[[bytes], bool]) -> None:
        for state, log in self._logs():
            state.drop_lines(is_unwanted, self.folder, log)

    def records(self, kind: Kind) -> list[Record]:
        """In the order written. Within a log, that holds even if the clock was set back."""
        from heapq import merge

        logs = [_records_in(state.read(self.folder, log), kind) for state, log in self._logs()]
        return list(merge(*logs, key=lambda record: record["time"]))

    def _logs(self) -> list[tuple[State, str]]:
        """Version 0.2 wrote one that is named just "log"."""
        return [(state, name) for state in self._states for name in state.names(self.folder) if name.endswith("log")]

    # While the stamp is the one last noted, a session's start knows that nothing has gone missing.

    def stamp(self) -> bytes:
        """Changes with the files, the logs and the set of worktrees. It is empty if there is no log."""
        logs = [stamp_of(state.path(self.folder, log)) for state, log in self._logs()]
        return repr([logs, len(self._states), self._store.stamps()]).encode() if logs else b""

    def noted(self) -> bytes:
        return self._store.state.read(f"{self.folder}.stamp")

    def note(self, mark: bytes = b"") -> None:
        self._store.state.note(self.stamp() + mark, f"{self.folder}.stamp")


def _records_in(log: bytes, kind: Kind) -> Iterator[Record]:
    for line in log.split(b"\n"):
        try:
            if line.startswith(f'{{"kind": "{kind.name}"'.encode()):
                record = load(line.decode())
                record.update(time=float(record["time"]), root=str(record["root"]), key=str(record.get("key")))
                yield record | {"settled": list(record.get("settled", ()))}
        except (ValueError, TypeError, KeyError):  # torn by a kill or a full disk
            continue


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
