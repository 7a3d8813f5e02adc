"""add, edit, resolve, remove and purge.

What only some calls need is imported there, so that a plain `Memory.add` loads little beyond the store.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from goodvibes_memory.errors import UnknownIdError
from goodvibes_memory.operations.given import prepared, warn_of_weak_error
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store import changes
from goodvibes_memory.store.entries import Entry, headline
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import FAILURE, Kind, kind_named
from goodvibes_memory.store.store import Store, find, matching

_MAX_TRIED = 10  # entries of a batch whose error is tried as the hook would; each try reads the file


class Done(NamedTuple):
    entry: Entry
    remarks: list[str]  # what else happened, in our words
    quoted: list[str]  # the stored text that they refer to


def add(store: Store, kind: Kind, batch: Sequence[Any], *, supersedes: str | None = None) -> list[changes.Added]:
    """All of the batch in one write, or none. The store refuses an item that is no entry."""
    entries = [prepared(kind, given, store.root) if isinstance(given, Mapping) else given for given in batch]
    results = changes.add_all(store, kind, entries, supersedes=supersedes)
    for added, given in zip(results[:_MAX_TRIED], batch, strict=False):
        warn_of_weak_error(store, added.entry, given)
    return results


def explained(added: changes.Added, *, compare: bool = True) -> Done:
    """What a person should know of an added entry. To compare it with all the others takes a while."""
    from goodvibes_memory.recall.upkeep import near_duplicate

    done = Done(added.entry, [], [])
    related = [("It supersedes {}.", old) for old in added.superseded[:5]]
    if not added.is_new:
        done.remarks.append("That is already recorded, so nothing was added.")
    elif compare and (twin := near_duplicate(added.entry, added.others)):
        related.append(("It is a near-duplicate of {}. Both are kept.", twin))
    for remark, other in related:
        done.remarks.append(remark.format(id_of(other)))
        done.quoted.append(f"[{id_of(other)}] {one_line(headline(other), 80)}")
    return done


def edit(store: Store, before: Entry, given: Mapping[str, Any], unset: tuple[str, ...] = ()) -> Done:
    """Set and take out fields of an entry that `own_entry` found."""
    kind = kind_named(before["kind"])
    fields = prepared(kind, given, store.root)
    after = changes.edit(store, f"{kind.name}:{before['id']}", fields, unset)
    warn_of_weak_error(store, after, given)
    replaced = {name: value for name, value in before.items() if after.get(name) != value}
    return Done(after, [], [f"Its {name} was: {dump(value, indent=None)}" for name, value in replaced.items()])


def resolve(store: Store, reference: str, fix: str, given: Mapping[str, Any], project: str | None = None) -> Done:
    """Record a fix, and set other fields in the same write. An id may be one that the hook offered in `project`."""
    from goodvibes_memory.loop import recording

    fields = prepared(FAILURE, given, store.root)
    try:
        entry, replaced = recording.resolve(store, reference, fix, fields=fields, project=project)
    except UnknownIdError:
        _refuse_if_elsewhere(store, reference)
        raise
    warn_of_weak_error(store, entry, given)
    quoted = [f"Its fix is now: {entry['suggestion']}"]  # a shell may have changed what was typed
    if replaced:
        quoted.append(f"It replaces this fix: {replaced}")
    return Done(entry, [], quoted)


def remove(store: Store, reference: str) -> Done:
    own_entry(store, reference)
    entry = changes.remove(store, reference)
    return Done(entry, [f"To undo this: gv-memory restore {id_of(entry)}"], [f"Removed: {dump(entry, indent=None)}"])


def purge(store: Store, reference: str) -> None:
    """Remove an entry, unless it has gone already, and every copy that local state has of it."""
    from goodvibes_memory.store import restore

    if not matching(store.read_all(), reference):
        restore.purge(store, reference)
        return
    entry = changes.remove(store, reference)
    with suppress(UnknownIdError):  # where the safety net cannot be written, it holds nothing
        restore.purge(store, f"{entry['kind']}:{entry['id']}")


def own_entry(store: Store, reference: str) -> Entry:
    """The entry that a write is meant for."""
    try:
        return find(store.read_all(), reference)
    except UnknownIdError:
        _refuse_if_elsewhere(store, reference)
        raise


def _refuse_if_elsewhere(store: Store, reference: str) -> None:
    """`recall` and the hook also show the entries of other stores, but a write goes to one store only."""
    from goodvibes_memory.recall.sources import GLOBAL, sources

    holder = next((source for source in sources(store) if matching(source.store.read_all(), reference)), None)
    if holder and holder.label:
        option = "--global" if holder.label == GLOBAL else f'--root "{holder.store.root}"'
        raise UnknownIdError(f"{reference} is in another store. To change it there: gv-memory {option} ...")


def id_of(entry: Entry) -> str:
    """An id as it can be said outside the notes block. A hand may have put anything in that field."""
    return one_line(entry["id"], 64)
