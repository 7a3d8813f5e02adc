"""The undo log: the text of each entry that we write, replace or remove, noted before the file changes.

A line is a JSON object with `kind`, `root`, `time`, `key`, and the texts `old` and `new`, either of which may be null.
"""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.entries import PLACEHOLDER, differing, find, long_id, read_entry, safe_id
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.jsontext import COMMENT, STRING, as_typed, dump, parse
from goodvibes_memory.store.kinds import KINDS, Kind, kind_named
from goodvibes_memory.store.location import other_worktrees, place_in_clone
from goodvibes_memory.store.redact import redact, redact_field
from goodvibes_memory.store.state import State, clone_state

_MAX_LOG = 2 * 2**20
_BULK = 2**18  # a larger write has a log of its own, so that an import pushes out no everyday change


class Version:
    """One text of an entry, and the write that last concerned it."""

    def __init__(self, record: Json, side: str, other_side: str) -> None:
        self.kind = kind_named(record["kind"])
        self.text: str = record[side]
        self.entry = read_entry(self.kind, parse(self.text))
        self.other = read_entry(self.kind, parse(record[other_side] or "0"))  # what it replaced, or was replaced by
        self.reference = safe_id(self.entry)  # what `restore` calls it
        self.root = record["root"]
        self.time = float(record["time"])
        self.why = "lost"  # if the files lack it
        if side == "old":
            self.why = "replaced" if self.other else "removed"


def log_changes(store: Store, kind: Kind, changes: list[Json]) -> None:
    lines = []
    for old, new in changes:
        record = {"kind": kind.name, "root": store.root, "time": time.time(), "key": os.urandom(6).hex()}
        lines.append(json.dumps(record | {"old": _without_secrets(old), "new": _without_secrets(new)}))
    text = "\n".join(lines)
    log = f"{_folder(store)}/{'bulk' if len(text) > _BULK else 'changes'}.log"
    # The git folder outlives `git clean`. Where a sandbox protects it, the project's state must do.
    if not any(state.append(log, text, _MAX_LOG) for state in (clone_state(store.root), store.state)):
        store.warn("Local state cannot be written, so `restore` cannot undo this.")


def logged(store: Store, since: float = 0) -> list[Version]:
    """Every version that the logs have, oldest first."""
    found: list[Version] = []
    for state, log in _logs(store):
        for line in reversed(state.read(log).split(b"\n")):
            versions = _versions_in(line)
            if versions and versions[0].time < since:
                break
            found += versions
    return sorted(reversed(found), key=lambda version: version.time)


def missing(store: Store) -> list[Version]:
    """Each version that this store's files lack, newest first."""
    distinct = {as_typed(version.entry): version for version in logged(store)}
    found = not_in([entry for kind in KINDS for entry in store.read(kind)], list(distinct.values()))
    found.sort(key=lambda version: (version.time, version.why == "lost"), reverse=True)
    # An id stands for the newest version that was lost or removed, or else the newest. The others get a suffix.
    taken = set()
    for version in sorted(found, key=lambda version: version.why == "replaced"):
        if version.reference in taken:
            version.reference = safe_id({"id": long_id(version.entry)})
        taken.add(version.reference)
    return found


def not_in(entries: list[Entry], versions: list[Version]) -> list[Version]:
    """The versions that say something which no entry with their id does."""
    by_stem = defaultdict(list)
    for entry in entries:
        by_stem[stem(entry)].append(entry)

    def is_lacking(version: Version) -> bool:
        said = {name for name, value in version.entry.items() if value != PLACEHOLDER}
        return all(said.intersection(differing(version.entry, entry)) for entry in by_stem[stem(version.entry)])

    return list(filter(is_lacking, versions))


def named(store: Store, reference: str) -> Version:
    """A suffix that an earlier list showed still names its version."""
    versions = missing(store)
    names: list[Entry] = [{"id": one.reference, "kind": one.kind.name, "version": one} for one in versions]
    exact = [version for version in versions if long_id(version.entry) == reference]
    return exact[0] if exact else find(names, reference, "restore")["version"]


def drop(store: Store, entry: Entry) -> None:
    """Rewrite the logs without an entry's versions, and without torn lines, which may hold any text."""
    for state, log in _logs(store):
        kept = []
        for line in state.read(log).split(b"\n"):
            stems = {stem(version.entry) for version in _versions_in(line)}
            if stems and stem(entry) not in stems:
                kept.append(line)
        state.write(b"\n".join(kept), log)


def stem(entry: Entry) -> str:
    """Its id without the suffix that a clash of ids gives."""
    return re.sub("(-[0-9a-f]{6})+$", "", entry["id"])


def _folder(store: Store) -> str:
    return ("net-local-" if store.is_local else "net-") + short_hash(place_in_clone(store.root), length=8)


def _logs(store: Store) -> Iterator[tuple[State, str]]:
    folder = _folder(store)
    for state in [clone_state(store.root), store.state, *map(State, other_worktrees(store.root))]:
        for name in state.names(folder):
            yield state, f"{folder}/{name}"


def _versions_in(line: bytes) -> list[Version]:
    """The new one first."""
    try:
        record = json.loads(line)
        return [Version(record, *sides) for sides in [("new", "old"), ("old", "new")] if record[sides[0]]]
    except (StoreError, TypeError, KeyError, ValueError):  # a torn line, or one that holds no text
        return []


def _without_secrets(text: str | None) -> str | None:
    """A hand may have typed a secret into an entry, or into a comment in it."""
    if not text:
        return None
    stored = parse(text)
    clean = {name: redact_field(stored, name) for name in stored}
    if clean != stored:
        return dump(clean)
    return re.sub(f"({STRING})|{COMMENT}", lambda token: token[1] or redact(token[0]), text)
