"""Notice, at the start of a session, that git has erased something which we wrote."""

from __future__ import annotations

import os

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.store.document import values_in
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.safety_net import Net, Record, is_as_git_left_it, stamp_of
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.versions import BOOKKEEPING, LOST, Index, Version, versions_in

_MAX_SEARCHED = 8 * 2**20  # bytes of committed versions


def newly_missing(store: Store) -> list[Entry]:
    """What we wrote and git has erased since, unless it is safe in a commit or was returned before."""
    entries: dict[str, Entry] = {}
    try:
        net = Net(store.root)
        for root, kind, stamp in net.stamps():
            is_own = root == store.root
            now = stamp_of(store.path(kind))
            # Another checkout looks after its own files for as long as it is there.
            if (is_own and stamp == now) or (not is_own and os.path.isdir(root)):
                continue
            try:
                entries |= {version.entry["id"]: version.entry for version in _erased(store, net, kind, root)}
            except DamagedFileError:  # as in the middle of a merge; the next session looks again
                continue
            net.set_stamp(root, kind, now if is_own else None)
    except (StoreError, OSError):  # without usable state there is no way to say it only once
        pass
    return list(entries.values())


def _erased(store: Store, net: Net, kind: Kind, root: str) -> list[Version]:
    """Of what was written in the checkout at `root`. Each loss is looked into only once."""
    present = Index(kind, store.document(kind).values)
    records = [record for record in net.records(kind) if record["root"] == root]
    missing = [version for version in _watched(records) if not present.holds(version)]
    if not missing:
        return []
    net.append(root, kind, [{"settled": [version.record["key"] for version in missing]}])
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
    undone = set(version.missing_from(current[0])).intersection(version.fields).difference(BOOKKEEPING)
    olds = earlier.with_id(version.entry["id"])
    return any(same(current[0].get(name), old.get(name)) for name in undone for old in olds)


def _uncommitted(store: Store, kind: Kind, missing: list[Version]) -> list[Version]:
    """Those that no branch, tag or stash holds, as far as the file's latest versions show."""
    if not missing:
        return []
    from goodvibes_memory.git import versions_of

    for data in versions_of(store.root, store.path(kind), limit=_MAX_SEARCHED):
        committed = Index(kind, values_in(data))
        missing = [version for version in missing if not committed.holds(version)]
        if not missing:
            break
    return missing
