"""What is in the safety net and no longer in the files: list it, put it back, or purge it."""

import glob
import json
import os

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store import disk
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, headline, is_live, kind_of, long_id, strings
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.location import common_dir, git_dir
from goodvibes_memory.store.safety_net import Net
from goodvibes_memory.store.state import BACKUPS
from goodvibes_memory.store.store import Store, find, matching
from goodvibes_memory.store.transaction import update_all
from goodvibes_memory.upkeep.losses import LOST, Index, Version, versions_in


def gone(store: Store) -> list[Version]:
    """Every version that the files no longer hold, newest first."""
    found = []
    for kind in KINDS:
        try:
            found += _gone_from(store, kind)
        except StoreError as error:
            store.warn(str(error))
    found.sort(key=lambda version: -version.record["time"])
    # An id stands for the newest version that was lost, or else the newest. The others get a suffix.
    taken = set()
    for version in sorted(found, key=lambda version: version.why != LOST):
        if version.reference in taken:
            version.reference = long_id(version.entry)
        taken.add(version.reference)
    return found


def put_back(store: Store, references: list[str]) -> list[Entry]:
    """Put the named versions into the files, in one write. What they replace goes into the net in turn."""
    versions = gone(store)
    named = [_named(versions, reference) for reference in dict.fromkeys(references)]
    ids = {version.entry["id"] for version in named}
    # An entry that superseded another does so again.
    retired = [old for old in versions if old.why == LOST and old.entry.get("superseded_by") in ids]

    def change(drafts: dict[Kind, Draft]) -> list[Entry]:
        entries = [_put_back(drafts[kind_of(version.entry)], version) for version in named]
        for version in retired:
            for entry in matching(drafts[kind_of(version.entry)].entries, version.entry["id"])[:1]:
                entry.update(status="superseded", superseded_by=version.entry["superseded_by"])
        return entries

    return update_all(store, [kind_of(version.entry) for version in named + retired], change)


def purge(store: Store, reference: str) -> None:
    """Take every version of an entry out of local state."""
    net = Net(store)
    logged = [version.entry for kind in KINDS for version in versions_in(net.records(kind))]
    target = find(logged, reference)
    quotes = _quotes(matching(logged, f"{target['kind']}:{target['id']}"))

    def says(text: str) -> bool:
        return any(quote in text for quote in quotes)

    mark = f'"id": {json.dumps(target["id"])}'.encode()
    for state in net.states:
        state.drop_lines(lambda line: mark in line, net.folder, "log")
        for folder in (".", "sessions"):  # the hook's own logs
            for log in [name for name in state.names(folder) if name.endswith((".log", ".jsonl"))]:
                state.drop_lines(lambda line: says(line.decode(errors="replace")), folder, log)
    for name in glob.glob("*", root_dir=store.state.path(BACKUPS)):
        path = store.state.path(BACKUPS, name)
        data = disk.read_bytes(path)
        if says(Decoded(data + b" " * (-len(data) % 4), name).text):
            os.unlink(path)


def _gone_from(store: Store, kind: Kind) -> list[Version]:
    versions = versions_in(Net(store).records(kind))
    here = Index(kind, store.document(kind).values)
    roots = {version.record["root"] for version in versions} - {store.root}
    worktrees = {
        root: Index(kind, type(store)(root).document(kind).values) for root in roots if _is_beside(root, store.root)
    }
    found = []
    for version in reversed(versions):
        if not here.holds(version) and not worktrees.get(version.record["root"], here).holds(version):
            found.append(version)
            here.add(version.entry)  # an older version that adds nothing to this one is not worth listing
    return found


def _named(versions: list[Version], reference: str) -> Version:
    found = [version for version in versions if version.reference == reference]
    if not found:
        plain = [version for version in versions if version.reference == version.entry["id"]]
        entries = matching([version.entry for version in plain], reference)
        found = [version for version in plain if version.entry in entries]
    if len(found) != 1:
        count = "Several entries have" if found else "Nothing that has gone from the files has"
        raise UnknownIdError(f"{count} the id {reference!r}. `gv-memory restore` lists the ids.")
    return found[0]


def _put_back(draft: Draft, version: Version) -> Entry:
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
    if draft.kind is PREFERENCE and is_live(entry):  # a key has one live value
        for other in filter(is_live, draft.entries):
            if other["key"] == entry["key"]:
                other.update(status="superseded", superseded_by=entry["id"])
    draft.put_back(entry)
    return entry


def _quotes(versions: list[Entry]) -> set[str]:
    """The texts by which another file can be seen to hold an entry, as JSON spells them."""
    texts = set()
    for entry in versions:
        error = headline(entry).split(" failed: ", 1)[-1]
        texts.update([headline(entry), error, *strings(entry, "tried")])
    return {json.dumps(text, ensure_ascii=is_escaped) for text in texts for is_escaped in (True, False)}


def _is_beside(root: str, own: str) -> bool:
    """Whether both are in worktrees of one clone."""
    folders = [git_dir(folder) for folder in (root, own) if os.path.isdir(folder)]
    return len(folders) == 2 and len({common_dir(folder or "") for folder in folders}) == 1
