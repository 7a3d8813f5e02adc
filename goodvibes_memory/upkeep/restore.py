"""Compare the safety net with the files: what they lack, what git has just erased, and how it goes back."""

import os
import time

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store.disk import stamp_of
from goodvibes_memory.store.document import Document, values_in
from goodvibes_memory.store.entries import (
    PLACEHOLDER,
    Entry,
    content,
    derived_id,
    differing,
    is_live,
    kind_of,
    long_id,
    read_entry,
    read_fields,
    stored_key,
    with_fields,
)
from goodvibes_memory.store.jsontext import JsonText, Typed, as_typed, same
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.safety_net import UNCHECKED, Net, Record
from goodvibes_memory.store.state import State, clone_state
from goodvibes_memory.store.store import Store, matching, safe_id
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.worktrees import checkouts

LOST, REPLACED, REMOVED = "lost", "replaced", "removed"  # the last two were done through us
_MAX_SEARCHED = 8 * 2**20  # bytes of committed versions
_TELLING = 8  # characters from which a text is unlikely to be another entry's by chance


class Version:
    """One text of an entry, and what last happened to it."""

    def __init__(self, kind: Kind, record: Record, side: str) -> None:
        self.record = record
        self.text: str = record[side] if isinstance(record[side], str) else ""
        self.stored = JsonText(self.text, "").value if self.text else _as_stored(kind, record[side])
        self.entry: Entry = read_entry(kind, self.stored) or {}
        self.key = key_of(self.entry)
        self.why = LOST if side == "new" else REPLACED if record.get("new") else REMOVED  # if the files lack it
        self.fields: list[str] = []  # those that an edit changed
        self.history = [self]  # the versions that our edits link to it, oldest first
        self.is_in_successor = False
        self.reference = safe_id(self.entry["id"])

    @property
    def date(self) -> str:
        return time.strftime("%Y-%m-%d", time.gmtime(self.record["time"]))

    def is_in(self, other: Entry) -> bool:
        """Whether `other` says all that this does."""
        return all(_holds(other.get(name, other), value) for name, value in content(self.entry).items())


class Index:
    """The entries of one file."""

    def __init__(self, kind: Kind, values: list[Any]) -> None:
        self._kind = kind
        self.entries: dict[int, Entry] = {}  # by place in the file
        self._by_id: dict[str, dict[int, Entry]] = {}
        for place, value in enumerate(values):
            self.put(place, value)

    def put(self, place: int, value: Any) -> None:
        if entry := read_entry(self._kind, value):
            self.entries[place] = self._by_id.setdefault(_stem(entry), {})[place] = entry

    def namesakes(self, version: Version) -> dict[int, Entry]:
        return self._by_id.get(version.key[0], {})

    def holds(self, version: Version) -> bool:
        for entry in self.namesakes(version).values():
            # A preference's value is only had while it is live, and a removed entry only as it was.
            is_exact = version.why == REMOVED or (version.why == LOST and entry["kind"] == PREFERENCE.name)
            if version.is_in(entry) and not (is_exact and differing(entry, version.entry)):
                return True
        return False

    def continued(self, version: Version) -> tuple[int, list[str]] | None:
        """The place of the entry that a version is an edit of, and the fields that others have changed in it since.

        An id is not proof, as a teammate's entry may have the same title and day. So it must share its text
        with a version in the net, and the two changes must concern different fields.
        """
        kind = self._kind
        found = []
        for place, entry in self.namesakes(version).items():
            for base in version.history:
                ours, theirs = differing(base.entry, version.entry), differing(base.entry, entry)
                shares_text = any(name in entry and name not in theirs for name in (kind.body, "suggestion"))
                if ours and (shares_text or not theirs) and {*ours, kind.headline, "date"}.isdisjoint(theirs):
                    found.append((place, theirs))
        return min(found, key=lambda pair: len(pair[1]), default=None)


def versions(store: Store, kind: Kind) -> list[Version]:
    """Each text in the net once, oldest first."""
    return _versions(kind, _records(store, kind))


def gone(store: Store) -> list[Version]:
    """Every version that the files lack, newest first."""
    found = []
    for kind in KINDS:
        try:
            found += _gone_from(store, kind)
        except StoreError as error:
            store.warn(str(error))
    found.sort(key=lambda version: version.record["order"])
    found.reverse()
    # An id stands for the newest version that was lost or removed, or else the newest. The others get a suffix.
    taken = set()
    for version in sorted(found, key=lambda version: version.why == REPLACED):
        while version.reference in taken:
            version.reference = safe_id(long_id({**version.entry, "id": version.reference}))
        taken.add(version.reference)
    return found


def named(found: list[Version], reference: str) -> Version:
    """The version that `restore` lists under an id."""
    for version in found:
        if version.reference == reference:
            return version
    plain = [version for version in found if version.reference == safe_id(version.entry["id"])]
    meant = {id(entry) for entry in matching([version.entry for version in plain], reference)}
    fitting = [version for version in found if id(version.entry) in meant]
    fitting = fitting or [version for version in found if reference == safe_id(long_id(version.entry))]
    if len(fitting) != 1:
        count = "Several entries have" if fitting else "Nothing that has gone from the files has"
        raise UnknownIdError(f"{count} the id {reference!r}. `gv-memory restore` lists the ids.")
    return fitting[0]


def put_back(store: Store, references: list[str]) -> list[Entry]:
    """Put the named versions into the files, in one write. What they replace goes into the net in turn."""
    from goodvibes_memory.store.transaction import rewrite_all

    found = gone(store)
    wanted = dict.fromkeys((named(found, reference) for reference in references), Entry())

    def change(old: dict[Kind, bytes]) -> dict[Kind, bytes]:
        new = {}
        for kind, data in old.items():
            document = Document(data, store.name(kind))
            items: list[tuple[int | None, Any]] = list(enumerate(document.values))
            here = Index(kind, document.values)
            wanted.update({one: _put_back(one, here, items) for one in wanted if kind_of(one.entry) is kind})
            new[kind] = document.with_values(items)
        return new

    rewrite_all(store, [kind_of(version.entry) for version in wanted], change)
    ids = [entry["id"] for entry in wanted.values() if entry["kind"] != PREFERENCE.name]
    for old in found:
        if old.why == LOST and old not in wanted and old.entry.get("superseded_by") in ids:
            store.warn(f"It had superseded another entry. To do so again: {store.program()} restore {old.reference}")
    return list(wanted.values())


def newly_missing(store: Store) -> list[Entry]:
    """What we wrote and git has erased since, unless it is safe in a commit or was returned before."""
    entries: dict[str, Entry] = {}
    net = Net(store)
    for (root, kind), stamp in net.stamps().items():
        is_own = root == store.root
        try:
            now = stamp_of(store.path(kind))
            # Another checkout looks after its own files for as long as it is there.
            if (is_own and stamp == now) or (not is_own and os.path.isdir(root)):
                continue
            erased = _erased(store, kind, root, may_be_by_hand=is_own and not stamp.endswith(UNCHECKED))
            entries |= {version.entry["id"]: version.entry for version in erased}
            net.set_stamp(root, kind, now if is_own else None)
        except StoreError:  # as in the middle of a merge; the next session looks again
            continue
    return list(entries.values())


def key_of(entry: Entry) -> tuple[str, str]:
    return _stem(entry), as_typed(content(entry))


def untitled(entry: Entry) -> str:
    """What is left of an entry when a hand changes its headline or date, and so its id."""
    kind = kind_of(entry)
    headline = kind.headline if len(str(entry.get(kind.body))) >= _TELLING else "date"
    return as_typed({**content(entry), headline: None, "date": None})


def _stem(entry: Entry) -> str:
    """Its id without the suffix that a clash of ids gives."""
    stem: str = entry["id"].rpartition("-")[0]
    is_derived = stem == derived_id(kind_of(entry), entry)
    return stem if stem and (is_derived or long_id({**entry, "id": stem}) == entry["id"]) else entry["id"]


def _records(store: Store, kind: Kind) -> list[Record]:
    """Behind a sandbox, each worktree logs to its own state."""
    return Net(store).records(kind, [clone_state(store.root), *map(State, checkouts(store.root))])


def _versions(kind: Kind, records: list[Record]) -> list[Version]:
    found: dict[tuple[str, str], Version] = {}
    for record in records:
        try:
            sides = [Version(kind, record, side) for side in ("old", "new") if record.get(side)]
        except (StoreError, TypeError, KeyError):  # state that is not as we wrote it
            continue
        if len(sides) == 2:
            old, new = sides
            old.fields = new.fields = differing(old.entry, new.entry)
            old.is_in_successor = old.is_in(new.entry)
            if old.key in found and found[old.key].why == LOST:  # one checkout erases a whole series of edits
                new.fields = list(dict.fromkeys(found[old.key].fields + new.fields))
        for version in sides:
            _link(found.pop(version.key, version), version)
            _link(sides[0], version)
            found[version.key] = version
    return list(found.values())


def _link(earlier: Version, later: Version) -> None:
    if earlier.history is not later.history:
        for version in later.history:
            earlier.history.append(version)
            version.history = earlier.history


def _as_stored(kind: Kind, entry: Entry) -> Entry:
    """Version 0.2 logged an entry as it was read, and not its text."""
    fields = content(entry) if entry["id"] == derived_id(kind, entry) else {**content(entry), "id": entry["id"]}
    return {stored_key(name): fields[name] for name in fields}


def _holds(whole: Any, part: Any) -> bool:
    if isinstance(whole, list) and isinstance(part, list):
        return all(item in whole for item in part)
    return part == PLACEHOLDER or same(whole, part)


def _gone_from(store: Store, kind: Kind) -> list[Version]:
    here = Index(kind, store.document(kind).values)
    missing = [version for version in versions(store, kind) if not version.is_in_successor and not here.holds(version)]
    for root in {version.record["root"] for version in missing}.intersection(checkouts(store.root)):
        there = Index(kind, type(store)(root).values(kind))
        missing = [version for version in missing if version.record["root"] != root or not there.holds(version)]
    return missing


def _put_back(version: Version, here: Index, items: list[tuple[int | None, Any]]) -> Entry:
    """An edit goes back in place. Anything else goes at the end, beside any entry that has its id by now."""
    kind = kind_of(version.entry)
    place, theirs = here.continued(version) or (len(items), [])
    fields = read_fields(kind, version.stored)
    for name in theirs:
        current = read_fields(kind, items[place][1])
        if name in current:
            fields[name] = current[name]
        else:
            del fields[name]
    if place == len(items) and version.entry["id"] in [entry["id"] for entry in here.namesakes(version).values()]:
        fields["id"] = long_id(version.entry)
    value = with_fields(kind, version.stored, fields)
    origin = items[place][0] if place < len(items) else None
    items[place : place + 1] = [(origin, value if theirs or not version.text else Typed(value, version.text))]
    here.put(place, value)
    entry = here.entries[place]
    if kind is PREFERENCE and is_live(entry):  # a key has one live value
        for at, other in here.entries.items():
            if at != place and other["key"] == entry["key"] and is_live(other):
                origin, stored = items[at]
                retired = {**read_fields(kind, stored), "status": "superseded", "superseded_by": entry["id"]}
                items[at] = origin, with_fields(kind, stored, retired)
                here.put(at, items[at][1])
    return entry


def _erased(store: Store, kind: Kind, root: str, *, may_be_by_hand: bool) -> list[Version]:
    """Of what was written in the checkout at `root`."""
    here = Index(kind, store.document(kind).values)
    records = _records(store, kind)
    settled = {key for record in records for key in record["settled"]}
    written = _versions(kind, [record for record in records if record["root"] == root])
    missing = [
        version
        for version in written
        if version.why == LOST and version.record["key"] not in settled and not here.holds(version)
    ]
    # Each loss is looked into only once. Where that cannot be noted, it would be mentioned at every start.
    if not missing or not Net(store).append(kind, [{"settled": [version.record["key"] for version in missing]}]):
        return []
    if may_be_by_hand and not _is_as_git_left_it(store.path(kind)):
        return []
    # Git takes an entry away, or takes it back to what it was. Anything else is somebody's own edit.
    ids = {version.entry["id"] for version in written}
    retitled = {untitled(entry) for entry in here.entries.values() if entry["id"] not in ids}
    missing = [
        version
        for version in missing
        if (here.continued(version) if here.namesakes(version) else untitled(version.entry) not in retitled)
    ]
    return _uncommitted(store, kind, missing)


def _is_as_git_left_it(path: str) -> bool:
    """Whether a file is gone, or untouched since git last wrote or looked at it."""
    from goodvibes_memory.store.git import git

    folder, name = os.path.split(path)
    if not os.path.exists(path):
        return True
    # Unlike `git diff`, this goes by the file's time, so it also sees a hand edit that restored the old bytes.
    is_untouched = git(folder, "diff-files", "--quiet", "--", name, timeout=1) is not None
    return is_untouched and bool(git(folder, "ls-files", "--", name, timeout=1))


def _uncommitted(store: Store, kind: Kind, missing: list[Version]) -> list[Version]:
    """Those that no branch, tag or stash holds, as far as the file's latest versions show."""
    from goodvibes_memory.store.git import versions_of

    for data in versions_of(store.root, store.path(kind), limit=_MAX_SEARCHED) if missing else ():
        committed = Index(kind, values_in(data))
        missing = [version for version in missing if not committed.holds(version)]
        if not missing:
            break
    return missing
