"""Find what git has erased of our writes, for a session's start to mention once."""

import os
import re

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.safety_net import UNCHECKED, Net
from goodvibes_memory.store.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:  # most starts have no need to load it
    from goodvibes_memory.upkeep.versions import Version

_VALUE = r'"(?:[^"\\\n]|\\.)*"|\w+'  # or a key


def newly_missing(store: Store) -> list[Entry]:
    """What we wrote and git has erased since, unless it is safe in a commit or was returned before."""
    net = Net(store)
    noted, stamp = net.noted(), net.stamp()
    if noted == stamp:
        return []
    entries: dict[str, Entry] = {}
    for kind in KINDS:
        try:
            erased = _erased(store, kind, may_be_by_hand=noted != stamp + UNCHECKED)
        except StoreError:  # as in the middle of a merge. To mend the file changes the stamp
            continue
        entries |= {entry["id"]: entry for entry in erased}
    net.note()
    return list(entries.values())


def _erased(store: Store, kind: Kind, *, may_be_by_hand: bool) -> list[Entry]:
    from goodvibes_memory.upkeep.versions import LOST, Index, untitled, versions

    written = versions(store, kind)
    here = Index(kind, store.document(kind).values if written else [])
    missing = [version for version in written if version.why == LOST and not here.holds(version)]
    missing = _not_yet_looked_into(store, kind, missing)
    if not missing:
        return []
    if may_be_by_hand and not _is_as_git_left_it(store.path(kind)):
        missing = [version for version in missing if version.record["root"] != store.root]
    # Git takes an entry away, or takes it back to what it was. Anything else is somebody's own edit.
    ids = {version.entry["id"] for version in written}
    retitled = {untitled(kind, entry) for entry in here.entries.values() if entry["id"] not in ids}
    missing = [
        version
        for version in missing
        if (here.continued(version) if here.namesakes(version) else untitled(kind, version.entry) not in retitled)
    ]
    committed = _committed(store.path(kind), store.root) if missing else set()
    return [version.entry for version in missing if not committed.issuperset(re.findall(_VALUE, version.text))]


def _not_yet_looked_into(store: Store, kind: Kind, missing: "list[Version]") -> "list[Version]":
    """From now on they count as looked into. Where that cannot be noted, each start would mention them: so, none."""
    # Another checkout looks after its own writes for as long as it is there.
    missing = [one for one in missing if one.record["root"] == store.root or not os.path.isdir(one.record["root"])]
    settled = {key for record in Net(store).records(kind) for key in record["settled"]}
    missing = [version for version in missing if version.record["key"] not in settled]
    if missing and Net(store).append(kind, [{"settled": [version.record["key"] for version in missing]}]):
        return missing
    return []


def _committed(path: str, root: str) -> set[str]:
    """Each value in a file's latest changes on any branch, tag or the stash. That holds however it was laid out."""
    from goodvibes_memory.store.git import git_text

    options = ("--all", "--full-history", "-m", "-300", "-U0", "--text", "--no-textconv", "--no-color", "--format=")
    return set(re.findall(_VALUE, git_text(root, "log", *options, "--", path, timeout=1)))


def _is_as_git_left_it(path: str) -> bool:
    """Whether a file is gone, or untouched since git last wrote or looked at it."""
    from goodvibes_memory.store.git import git

    folder, name = os.path.split(path)
    # Unlike `git diff`, this goes by the file's time, so it also sees a hand edit that restored the old bytes.
    is_untouched = git(folder, "diff-files", "--quiet", "--", name, timeout=1) is not None
    return not os.path.exists(path) or (is_untouched and bool(git(folder, "ls-files", "--", name, timeout=1)))
