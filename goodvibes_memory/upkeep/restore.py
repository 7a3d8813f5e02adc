"""List what the safety net has and the files lack, and put it back."""

from heapq import merge

from goodvibes_memory.errors import StoreError, UnknownIdError
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import Entry, is_live, long_id, read_fields, with_fields
from goodvibes_memory.store.jsontext import Typed
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.store import Store, matching, safe_id
from goodvibes_memory.store.transaction import Contents, rewrite_all
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.worktrees import checkouts
from goodvibes_memory.upkeep.versions import LOST, REPLACED, Index, Version, versions


def gone(store: Store) -> list[Version]:
    """Every version that the files lack, newest first."""
    found = list(merge(*(_gone_from(store, kind) for kind in KINDS), key=lambda version: version.record["time"]))
    found.reverse()
    # An id stands for the newest version that was lost or removed, or else the newest. The others get a suffix.
    taken = set()
    for version in sorted(found, key=_is_replaced):
        while version.reference in taken:
            version.reference = safe_id(long_id({**version.entry, "id": version.reference}))
        taken.add(version.reference)
    return found


def named(found: list[Version], reference: str) -> Version:
    """The version that `restore` lists under an id."""
    fitting = [version for version in found if version.reference == reference]
    fitting = fitting or [version for version in found if matching([version.entry], reference)]
    if len({version.entry["id"] for version in fitting}) != 1:
        count = "Several entries have" if fitting else "Nothing that has gone from the files has"
        raise UnknownIdError(f"{count} the id {reference!r}. `gv-memory restore` lists the ids.")
    return min(fitting, key=_is_replaced)


def put_back(store: Store, references: list[str]) -> list[Entry]:
    """Put the named versions into the files, in one write. What they replace goes into the net in turn."""
    found = gone(store)
    wanted = dict.fromkeys((named(found, reference) for reference in references), Entry())

    def change(old: Contents) -> Contents:
        new = {}
        for kind, data in old.items():
            document = Document(data, store.name(kind))
            items: list[tuple[int | None, Any]] = list(enumerate(document.values))
            here = Index(kind, document.values)
            wanted.update({one: _put_back(one, here, items) for one in wanted if one.kind is kind})
            new[kind] = document.with_values(items)
        return new

    rewrite_all(store, [version.kind for version in wanted], change)
    ids = [version.entry["id"] for version in wanted if version.kind is not PREFERENCE]
    for old in found:
        if old.why == LOST and old not in wanted and old.entry.get("superseded_by") in ids:
            store.warn(f"It had superseded another entry. To do so again: {store.program()} restore {old.reference}")
    return list(wanted.values())


def _is_replaced(version: Version) -> bool:
    return version.why == REPLACED


def _gone_from(store: Store, kind: Kind) -> list[Version]:
    """What was written in another worktree has not gone while that one has it."""
    missing = versions(store, kind)
    for root in {store.root, *(version.record["root"] for version in missing)}.intersection(checkouts(store.root)):
        try:
            there = Index(kind, type(store)(root).document(kind).values)
        except StoreError as error:
            if root == store.root:
                store.warn(str(error))
                return []
            continue
        missing = [one for one in missing if root not in (store.root, one.record["root"]) or not there.holds(one)]
    return missing


def _put_back(version: Version, here: Index, items: list[tuple[int | None, Any]]) -> Entry:
    """An edit goes back in place. Anything else goes at the end, beside any entry that has its id by now."""
    kind = version.kind
    fields = read_fields(kind, version.stored)
    place, theirs = here.continued(version) or (len(items), [])
    if place == len(items):
        items.append((None, None))
        if any(entry["id"] == version.entry["id"] for entry in here.namesakes(version).values()):
            fields["id"] = long_id(version.entry)
    for name in theirs:
        if name in here.entries[place]:
            fields[name] = here.entries[place][name]
        else:
            del fields[name]
    value = with_fields(kind, version.stored, fields)
    items[place] = items[place][0], value if theirs else Typed(value, version.text)
    here.put(place, value)
    entry = here.entries[place]
    if kind is PREFERENCE and is_live(entry):  # a key has one live value
        for at, other in here.entries.items():
            if at != place and other["key"] == entry["key"] and is_live(other):
                other.update(status="superseded", superseded_by=entry["id"])
                origin, stored = items[at]
                retired = {**read_fields(kind, stored), "status": "superseded", "superseded_by": entry["id"]}
                items[at] = origin, with_fields(kind, stored, retired)
    return entry
