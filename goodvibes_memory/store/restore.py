"""What is in the safety net and no longer in the files: list it, put it back, or purge it."""

from __future__ import annotations

import json
import os
import time

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import values_in
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import (
    PLACEHOLDER,
    content,
    differing,
    headline,
    is_live,
    long_id,
    read_entry,
    strings,
)
from goodvibes_memory.store.jsontext import as_typed, same
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, kind_named
from goodvibes_memory.store.location import common_dir, git_dir
from goodvibes_memory.store.safety_net import Net, is_as_git_left_it
from goodvibes_memory.store.state import BACKUPS
from goodvibes_memory.store.store import Store, find, matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from goodvibes_memory.store.draft import Draft
    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.kinds import Kind
    from goodvibes_memory.store.safety_net import Record

LOST = "lost"  # as opposed to "replaced" or "removed" through us
_BOOKKEEPING = ("status", "superseded_by", "fix_did_not_help", "pinned", "date")
_MAX_SEARCHED = 8 * 2**20  # bytes of committed versions


class Gone:
    """One version of an entry. `fields` are those that an edit changed, or none if all of it is meant."""

    def __init__(self, record: Record, entry: Entry, why: str, fields: list[str]) -> None:
        self.record = record
        self.entry = entry
        self.why = why
        self.fields = fields
        self.reference: str = entry["id"]
        self.date = time.strftime("%Y-%m-%d", time.gmtime(record["time"]))

    def is_held_by(self, other: Entry) -> bool:
        """Whether `other` says all that this does. It may say more."""
        names = self.fields or list(content(self.entry))
        if self.why != LOST or not self.fields:
            names = [name for name in names if name not in _BOOKKEEPING]
        return all(name not in self.entry or _holds(other.get(name), self.entry[name]) for name in names)


class _Index:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries: dict[str, list[Entry]] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        for key in self._keys(entry):
            self._entries.setdefault(key, []).append(entry)

    def like(self, entry: Entry) -> list[Entry]:
        """The entries that may be versions of this one."""
        return [other for key in self._keys(entry) for other in self._entries.get(key, ())]

    def holds(self, version: Gone) -> bool:
        return any(map(version.is_held_by, self.like(version.entry)))

    def _keys(self, entry: Entry) -> list[str]:
        return [f"id {entry['id']}", f"headline {headline(entry)}"]


def gone(store: Store) -> list[Gone]:
    """Every version that the files no longer hold, newest first."""
    records = Net(store).records()
    found = []
    for kind in KINDS:
        versions = _versions(records, kind)
        roots = {version.record["root"] for version in versions} - {store.root}
        stores = [store, *(Store(root) for root in roots if _is_worktree_of(root, store.root))]
        try:
            held = {place.root: _Index(_entries(kind, place.document(kind).values)) for place in stores}
        except StoreError as error:
            store.warn(str(error))
            continue
        for version in reversed(versions):
            if not any(held[root].holds(version) for root in held.keys() & {store.root, version.record["root"]}):
                found.append(version)
                held[store.root].add(version.entry)  # an older version that adds nothing to it is not worth listing
    return _with_references(found)


def put_back(store: Store, references: list[str]) -> list[Entry]:
    """Put the named versions into the files, in one write. What they replace goes into the net in turn."""
    versions = gone(store)
    named = [_named(versions, reference) for reference in dict.fromkeys(references)]
    ids = {version.entry["id"] for version in named}
    # An entry that superseded another does so again.
    retired = [old for old in versions if old.why == LOST and old.entry.get("superseded_by") in ids]

    def change(drafts: dict[Kind, Draft]) -> list[Entry]:
        entries = [_put_back(drafts[kind_named(version.entry["kind"])], version) for version in named]
        for version in retired:
            for entry in matching(drafts[kind_named(version.entry["kind"])].entries, version.entry["id"])[:1]:
                entry.update(status="superseded", superseded_by=version.entry["superseded_by"])
        return entries

    return store.update_all([kind_named(version.entry["kind"]) for version in named + retired], change)


def purge(store: Store, reference: str) -> list[str]:
    """Take every version of an entry out of local state. Returns the files that held one."""
    net = Net(store)
    logged = [record[side] for record in net.records() for side in ("old", "new") if record.get(side)]
    target = find(logged, reference)
    versions = matching(logged, f"{target['kind']}:{target['id']}")
    quotes = _quotes(versions)
    mark = f'"id": {json.dumps(target["id"])}'.encode()
    cleaned = []
    for state in net.states:
        if state.drop_lines(lambda line: mark in line, net.folder, "log"):
            cleaned.append(state.path(net.folder, "log"))
        hook_logs = [name for name in state.names(".") if name.endswith(".log")]
        for name in hook_logs + [os.path.join("sessions", name) for name in state.names("sessions")]:
            if state.drop_lines(lambda line: any(quote.encode() in line for quote in quotes), name):
                cleaned.append(state.path(name))
    return cleaned + _purge_backups(store, quotes)


def removed_on(store: Store, kind: Kind) -> dict[str, str]:
    """The day on which each entry was removed on purpose in this checkout, by its id and its body."""
    days = {}
    for version in _versions(Net(store).records(), kind):
        key = as_typed([version.entry["id"], version.entry.get(kind.body)])
        days[key] = version.date if version.why == "removed" and version.record["root"] == store.root else ""
    return {key: day for key, day in days.items() if day}


def erased(store: Store, kind: Kind, root: str) -> list[Entry] | None:
    """What was written in the checkout at `root`, and git has erased. Each loss is looked into only once.

    None while the file is damaged, as in the middle of a merge.
    """
    try:
        present = _Index(_entries(kind, store.document(kind).values))
    except StoreError:
        return None
    net = Net(store)
    records = [record for record in net.records() if record.get("root") == root and record["kind"] == kind.name]
    settled = {key for record in records for key in record.get("settled", ())}
    watched = [version for version in _versions(records, kind) if version.record["key"] not in settled]
    missing = [version for version in watched if version.why == LOST and not present.holds(version)]
    if not missing:
        return []
    net.append([{"root": root, "kind": kind.name, "settled": [version.record["key"] for version in missing]}])
    missing = _not_by_hand(store, kind, missing, present, records)
    return list({version.entry["id"]: version.entry for version in _uncommitted(store, kind, missing)}.values())


def _versions(records: list[Record], kind: Kind) -> list[Gone]:
    """Each version once, oldest first, with what last happened to it."""
    versions: dict[str, Gone] = {}
    for record in records:
        old, new = record.get("old"), record.get("new")
        if record["kind"] != kind.name or (old and new and not differing(old, new)):
            continue
        fields = differing(old, new) if old and new else []
        if old:
            earlier = versions.pop(as_typed(old), None)
            versions[as_typed(old)] = Gone(record, old, "replaced" if new else "removed", fields)
            if earlier and earlier.why == LOST:  # one checkout erases a whole series of edits
                fields = list(dict.fromkeys(earlier.fields + fields))
        if new:
            versions.pop(as_typed(new), None)
            versions[as_typed(new)] = Gone(record, new, LOST, fields)
    return list(versions.values())


def _with_references(versions: list[Gone]) -> list[Gone]:
    """An id stands for the newest version that was lost, or else the newest. The others get a suffix."""
    versions.sort(key=lambda version: -version.record["time"])
    taken = set()
    for version in sorted(versions, key=lambda version: version.why != LOST):
        if version.reference in taken:
            version.reference = long_id(version.entry)
        taken.add(version.reference)
    return versions


def _named(versions: list[Gone], reference: str) -> Gone:
    found = [version for version in versions if version.reference == reference]
    if not found:
        plain = [version for version in versions if version.reference == version.entry["id"]]
        entries = matching([version.entry for version in plain], reference)
        found = [version for version in plain if version.entry in entries]
    if len(found) != 1:
        count = "Several entries have" if found else "Nothing that has gone from the files has"
        raise UnknownIdError(f"{count} the id {reference!r}. `gv-memory restore` lists the ids.")
    return found[0]


def _put_back(draft: Draft, version: Gone) -> Entry:
    """An edit is made again. A whole entry returns beside any other that has its id by now."""
    current = next((entry for entry in draft.entries if entry["id"] == version.entry["id"]), None)
    if current and version.fields:
        for name in version.fields:
            if name in version.entry:
                current[name] = version.entry[name]
            else:
                current.pop(name, None)
        return current
    entry = {**version.entry, "id": long_id(version.entry)} if current else dict(version.entry)
    if draft.kind is PREFERENCE and is_live(entry):
        for other in filter(is_live, draft.entries):
            if other["key"] == entry["key"]:
                other.update(status="superseded", superseded_by=entry["id"])
    draft.put_back(entry)
    return entry


def _not_by_hand(store: Store, kind: Kind, missing: list[Gone], present: _Index, records: list[Record]) -> list[Gone]:
    """Git takes an entry away, or takes it back to what it was. Anything else is somebody's own edit."""
    bodies = {
        str(entry.get(kind.body)) + str(entry.get("date")) for entry in _entries(kind, values_in(store.data(kind)))
    }
    earlier = _Index(record["old"] for record in records if record.get("old"))
    git_came_at = max((record["time"] for record in records if "follows_git" in record), default=0)
    if missing[0].record["root"] != store.root or is_as_git_left_it(store.path(kind)):
        git_came_at = float("inf")

    def is_taken_back(version: Gone) -> bool:
        namesakes = [entry for entry in present.like(version.entry) if entry["id"] == version.entry["id"]]
        if not namesakes:
            is_retitled = str(version.entry.get(kind.body)) + str(version.entry.get("date")) in bodies
            return not is_retitled
        undone = [name for name in version.fields if not _holds(namesakes[0].get(name), version.entry.get(name))]
        texts = [name for name in undone if name not in _BOOKKEEPING]
        return any(same(namesakes[0].get(name), old.get(name)) for name in texts for old in earlier.like(version.entry))

    return [version for version in missing if version.record["time"] < git_came_at and is_taken_back(version)]


def _uncommitted(store: Store, kind: Kind, missing: list[Gone]) -> list[Gone]:
    """Those that no branch, tag or stash holds, as far as the file's latest versions show."""
    from goodvibes_memory.git import versions_of

    if not missing:
        return []
    for data in versions_of(store.root, store.path(kind), limit=_MAX_SEARCHED):
        committed = _Index(_entries(kind, values_in(data)))
        missing = [version for version in missing if not committed.holds(version)]
        if not missing:
            break
    return missing


def _quotes(versions: list[Entry]) -> set[str]:
    """The texts by which another file can be seen to hold an entry, as JSON spells them."""
    texts = {
        text for entry in versions for text in (headline(entry).split(" failed: ", 1)[-1], *strings(entry, "tried"))
    }
    return {json.dumps(text, ensure_ascii=is_escaped)[1:] for text in texts for is_escaped in (True, text.isascii())}


def _purge_backups(store: Store, quotes: set[str]) -> list[str]:
    purged = []
    for name in store.state.names(BACKUPS):
        data = store.state.read(BACKUPS, name)
        text = Decoded(data + b" " * (-len(data) % 4), name).text
        if any(quote in text for quote in quotes):
            purged.append(store.state.path(BACKUPS, name))
            disk.discard(purged[-1])
    return purged


def _entries(kind: Kind, values: list[Any]) -> list[Entry]:
    return list(filter(None, (read_entry(kind, value) for value in values)))


def _holds(whole: Any, part: Any) -> bool:
    if isinstance(whole, list) and isinstance(part, list):
        return all(item in whole for item in part)
    if isinstance(whole, str) and isinstance(part, str):
        return part in (whole, PLACEHOLDER, *whole.split("\nOr: "))  # a merge joins two fixes
    return same(whole, part)


def _is_worktree_of(root: str, own: str) -> bool:
    folders = [git_dir(folder) for folder in (root, own) if os.path.isdir(folder)]
    return len(folders) == 2 and len({common_dir(folder or "") for folder in folders}) == 1
