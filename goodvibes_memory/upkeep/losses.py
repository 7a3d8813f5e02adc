"""What the safety net has seen and a file no longer says, and whether git erased it."""

import os
import time

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.disk import stamp_of
from goodvibes_memory.store.document import values_in
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, content, differing, read_entry
from goodvibes_memory.store.jsontext import as_typed, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.safety_net import Net, Record, is_as_git_left_it
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.typing_names import Any

LOST, REPLACED, REMOVED = "lost", "replaced", "removed"  # the last two were done through us
_BOOKKEEPING = ("status", "superseded_by", "fix_did_not_help", "pinned", "date")
_MAX_SEARCHED = 8 * 2**20  # bytes of committed versions


class Version:
    """`fields` are those that an edit changed, or none if the whole entry is meant."""

    def __init__(self, record: Record, entry: Entry, why: str, fields: list[str]) -> None:
        self.record = record
        self.entry = entry
        self.why = why  # it is not in the files, if it is not
        self.fields = fields
        self.reference: str = entry["id"]
        self.date = time.strftime("%Y-%m-%d", time.gmtime(record["time"]))

    def missing_from(self, other: Entry) -> list[str]:
        """The fields in which `other` does not say all that this does."""
        names = self.fields or list(content(self.entry))
        if self.why != LOST or not self.fields:
            names = [name for name in names if name not in _BOOKKEEPING]
        return [name for name in names if name in self.entry and not _holds(other.get(name), self.entry[name])]


class Index:
    """The entries of one file, found by what a hand edit may have left alone."""

    def __init__(self, kind: Kind, values: list[Any]) -> None:
        self._kind = kind
        self._entries: dict[tuple[str, str], list[Entry]] = {}
        for entry in filter(None, (read_entry(kind, value) for value in values)):
            self.add(entry)

    def add(self, entry: Entry) -> None:
        for name in ("id", self._kind.headline, self._kind.body):
            self._entries.setdefault((name, str(entry.get(name))), []).append(entry)

    def with_id(self, id: str) -> list[Entry]:
        return self._entries.get(("id", id), [])

    def holds(self, version: Version) -> bool:
        alike = self.with_id(version.entry["id"]) + self._sharing(self._kind.headline, version.entry)
        return any(not version.missing_from(entry) for entry in alike)

    def has_body_of(self, entry: Entry) -> bool:
        """Whether the entry is here under another headline or date."""
        others = self._sharing(self._kind.body, entry)
        return any(len(differing(entry, other)) == 1 for other in others if self._kind.body != "value")

    def _sharing(self, name: str, entry: Entry) -> list[Entry]:
        return self._entries.get((name, str(entry.get(name))), [])


def versions_in(records: list[Record]) -> list[Version]:
    """Each version once, oldest first, with what last happened to it."""
    versions: dict[str, Version] = {}

    def note(record: Record, side: str, why: str, fields: list[str]) -> Version | None:
        key = as_typed(record[side])
        earlier = versions.pop(key, None)
        versions[key] = Version(record, record[side], why, fields)
        return earlier

    for record in filter(lambda record: "key" in record, records):
        if not record["old"]:
            note(record, "new", LOST, [])
        elif not record["new"]:
            note(record, "old", REMOVED, [])
        elif fields := differing(record["old"], record["new"]):
            earlier = note(record, "old", REPLACED, fields)
            if earlier and earlier.why == LOST:  # one checkout erases a whole series of edits
                fields = list(dict.fromkeys(earlier.fields + fields))
            note(record, "new", LOST, fields)
    return list(versions.values())


def newly_missing(store: Store) -> list[Entry]:
    """What we wrote and git has erased since, unless it is safe in a commit or was returned before."""
    entries: dict[str, Entry] = {}
    net = Net(store)
    for root, kind, stamp in net.stamps():
        is_own = root == store.root
        try:
            now = stamp_of(store.path(kind))
            # Another checkout looks after its own files for as long as it is there.
            if (is_own and stamp == now) or (not is_own and os.path.isdir(root)):
                continue
            entries |= {version.entry["id"]: version.entry for version in _erased(store, net, kind, root)}
            net.set_stamp(root, kind, now if is_own else None)
        except StoreError:  # as in the middle of a merge; the next session looks again
            continue
    return list(entries.values())


def _erased(store: Store, net: Net, kind: Kind, root: str) -> list[Version]:
    """Of what was written in the checkout at `root`."""
    present = Index(kind, store.document(kind).values)
    records = [record for record in net.records(kind) if record["root"] == root]
    missing = [version for version in _watched(records) if not present.holds(version)]
    # Each loss is looked into only once. Where that cannot be noted, it would be mentioned at every start.
    if not missing or not net.append(root, kind, [{"settled": [version.record["key"] for version in missing]}]):
        return []
    if root == store.root and not is_as_git_left_it(store.path(kind)):
        git_came_at = max((record["time"] for record in records if "follows_git" in record), default=0)
        missing = [version for version in missing if version.record["time"] < git_came_at]
    earlier = Index(kind, [record.get("old") for record in records])
    return _uncommitted(store, kind, [version for version in missing if _is_taken_back(version, present, earlier)])


def _watched(records: list[Record]) -> list[Version]:
    settled = {key for record in records for key in record.get("settled", ())}
    return [version for version in versions_in(records) if version.why == LOST and version.record["key"] not in settled]


def _is_taken_back(version: Version, present: Index, earlier: Index) -> bool:
    """Git takes an entry away, or takes it back to what it was. Anything else is somebody's own edit."""
    current = present.with_id(version.entry["id"])
    if not current:
        return not present.has_body_of(version.entry)
    undone = set(version.missing_from(current[0])).intersection(version.fields).difference(_BOOKKEEPING)
    olds = earlier.with_id(version.entry["id"])
    return any(same(current[0].get(name), old.get(name)) for name in undone for old in olds)


def _uncommitted(store: Store, kind: Kind, missing: list[Version]) -> list[Version]:
    """Those that no branch, tag or stash holds, as far as the file's latest versions show."""
    if not missing:
        return []
    from goodvibes_memory.store.git import versions_of

    for data in versions_of(store.root, store.path(kind), limit=_MAX_SEARCHED):
        committed = Index(kind, values_in(data))
        missing = [version for version in missing if not committed.holds(version)]
        if not missing:
            break
    return missing


def _holds(whole: Any, part: Any) -> bool:
    if isinstance(whole, list) and isinstance(part, list):
        return all(item in whole for item in part)
    if isinstance(whole, str) and isinstance(part, str):
        return part in (whole, PLACEHOLDER, *whole.split("\nOr: "))  # a merge joins two fixes
    return same(whole, part)
