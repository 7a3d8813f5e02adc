"""The undo log: the text of each entry that we write, replace or remove, noted before the file changes.

A line is a JSON object with `kind`, `root`, `time`, `key`, and the texts `old` and `new`, either of which may be null.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import Entry, Json, short_hash
from goodvibes_memory.store.entries import PLACEHOLDER, content, differing, long_id, matching, read_entry, safe_id
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.jsontext import COMMENT, STRING, as_typed, dump, parse
from goodvibes_memory.store.kinds import KINDS, Kind, kind_named
from goodvibes_memory.store.location import other_worktrees, top_level
from goodvibes_memory.store.redact import redact, redact_field
from goodvibes_memory.store.state import State, clone_state, json_or_none

_MAX_LOG = 2 * 2**20
_BULK = 2**18  # a larger write has a log of its own, so that an import pushes out no everyday change


class Version:
    """One text of an entry, and the write that last concerned it."""

    def __init__(self, record: Json, side: str) -> None:
        self.kind = kind_named(record["kind"])
        self.text: str = record[side]
        self.entry = read_entry(self.kind, parse(self.text))
        self.reference = safe_id(self.entry)  # what `restore` calls it
        self.root: str = record["root"]
        self.time = float(record["time"])
        self.other: Entry = {}  # the entry on the other side of that write
        self.why = "lost"  # if the files lack it
        if side == "old":
            self.why = "replaced" if record["new"] else "removed"

    def is_in(self, entries: dict[str, list[Entry]]) -> bool:
        """Whether one of these entries, which `by_stem` has sorted, says all that this version does."""
        own = {name: value for name, value in self.entry.items() if value != PLACEHOLDER}
        return any(own.keys().isdisjoint(differing(own, entry)) for entry in entries.get(stem(self.entry), ()))


def log_changes(store: Store, kind: Kind, changes: list[tuple[str | None, str | None]]) -> None:
    lines = []
    for old, new in changes:
        texts = {"old": _without_secrets(old), "new": _without_secrets(new)}
        record = {"kind": kind.name, "root": store.root, "time": time.time(), "key": os.urandom(6).hex()}
        lines.append(json.dumps(record | texts))
    text = "\n".join(lines)
    log = os.path.join(_folder(store), "bulk.log" if len(text) > _BULK else "changes.log")
    # The git folder outlives `git clean`. Where a sandbox protects it, the project's state must do.
    if not any(state.append(log, text, _MAX_LOG) for state in (clone_state(store.root), store.state)):
        store.warn("No copy was kept for `restore`: local state cannot be written.")


def logged(store: Store, since: float = 0) -> list[Version]:
    """Every version that the logs have, oldest first."""
    found: list[Version] = []
    for state, log in _logs(store):
        for line in reversed(state.read(log).split(b"\n")):
            versions = _versions_in(line)
            if versions and versions[0].time < since:
                break
            found += reversed(versions)
    return sorted(reversed(found), key=lambda version: version.time)


def missing(store: Store) -> list[Version]:
    """Each version that this store's files lack, newest first."""
    entries = by_stem([entry for kind in KINDS for entry in store.read(kind)])
    distinct = {(stem(one.entry), as_typed(content(one.entry))): one for one in logged(store)}
    found = [version for version in distinct.values() if not version.is_in(entries)]
    found.sort(key=lambda version: (version.time, version.why == "lost"), reverse=True)
    # An id stands for the newest version that was lost or removed, or else the newest. The others get a suffix.
    taken = set()
    for version in sorted(found, key=lambda version: version.why == "replaced"):
        if version.reference in taken:
            version.reference = safe_id({"id": long_id(version.entry)})
        taken.add(version.reference)
    return found


def named(versions: list[Version], reference: str) -> Version:
    names: list[Entry] = [{"id": one.reference, "kind": one.kind.name, "version": one} for one in versions]
    found = matching(names, reference) or [name for name in names if long_id(name["version"].entry) == reference]
    if len({stem(one) for one in found}) != 1:
        raise UnknownIdError(f"{reference!r} names no single version that has gone. `gv-memory restore` lists the ids.")
    version: Version = min(found, key=lambda one: len(one["id"]))["version"]
    return version


def drop(store: Store, is_unwanted: Callable[[Version], bool]) -> None:
    """Rewrite the logs without these versions' lines, and without torn lines, which may hold any text."""
    for state, log in _logs(store):
        lines = [(line, _versions_in(line)) for line in state.read(log).split(b"\n")]
        kept = [b"\n" + line for line, versions in lines if versions and not any(map(is_unwanted, versions))]
        state.write(b"".join(kept), log)


def stem(entry: Entry) -> str:
    """Its id without the suffix that a clash of ids gives."""
    return re.sub("(-[0-9a-f]{6})+$", "", entry["id"])


def by_stem(entries: list[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in filter(None, entries):
        found.setdefault(stem(entry), []).append(entry)
    return found


def _folder(store: Store) -> str:
    place = os.path.relpath(store.root, top_level(store.root) or store.root)
    return ("net-local-" if store.is_local else "net-") + short_hash(place, length=8)


def _logs(store: Store) -> Iterator[tuple[State, str]]:
    folder = _folder(store)
    states = [clone_state(store.root), store.state, *map(State, other_worktrees(store.root))]
    for state in {state.base: state for state in states}.values():
        for name in state.names(folder):
            yield state, os.path.join(folder, name)


def _versions_in(line: bytes) -> list[Version]:
    record = json_or_none(line)
    try:
        versions = [Version(record, side) for side in ("old", "new") if record[side]]
    except (StoreError, TypeError, KeyError, ValueError):  # a torn line, or one that holds no text
        return []
    if len(versions) == 2:
        versions[0].other, versions[1].other = versions[1].entry, versions[0].entry
    return versions


def _without_secrets(text: str | None) -> str | None:
    """A hand may have typed a secret into an entry, or into a comment in it."""
    if text is None:
        return None
    stored = parse(text)
    clean = {name: redact_field(stored, name) for name in stored}
    if clean != stored:
        return dump(clean)
    return re.sub(f"({STRING})|{COMMENT}", lambda token: token[1] or redact(token[0]), text)
