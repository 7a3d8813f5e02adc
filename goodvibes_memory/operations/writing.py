"""add, edit, resolve and remove. What only some calls need is imported there."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from goodvibes_memory.errors import InvalidEntryError, StoreError, UnknownIdError
from goodvibes_memory.operations.given import as_lesson, prepared, refuse_placeholder, warn_of_weak_fields
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.adding import Added, add_all
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import Entry, fix_of, headline, is_live, kind_of
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import FAILURE, LESSON_NAMES, Kind, kind_named
from goodvibes_memory.store.location import home
from goodvibes_memory.store.store import Store, find, matching, safe_id
from goodvibes_memory.store.transaction import update, update_all

_MAX_TRIED = 10  # entries of a batch whose error is tried as the hook would; each try reads the file


class Done(NamedTuple):
    entry: Entry
    remarks: list[str]  # what else happened, in our words
    quoted: list[str]  # the stored text that they refer to


def add(store: Store, kind_name: str, batch: Sequence[Any], *, supersedes: str | None = None) -> list[Added]:
    """All of the batch in one write, or none. The store refuses an item that is no entry."""
    kind = kind_named(kind_name)
    entries = []
    for number, given in enumerate(batch, 1):
        try:
            entries.append(prepared(kind, given, store.root) if isinstance(given, Mapping) else given)
            if kind_name.lower() in LESSON_NAMES and isinstance(given, Mapping):
                entries[-1] = as_lesson(entries[-1])
        except InvalidEntryError as error:
            raise InvalidEntryError(f"Row {number}: {error}" if len(batch) > 1 else str(error)) from None
    results = add_all(store, kind, entries, supersedes=supersedes)
    for added, given in zip(results[:_MAX_TRIED], batch, strict=False):
        warn_of_weak_fields(store, added.entry, given)
    return results


def explained(store: Store, added: Added, *, compare: bool = True) -> Done:
    """What a person should know of an added entry. To compare it with all the others takes a while."""
    from goodvibes_memory.upkeep.advice import closest

    related = added.superseded[:5]
    remarks = [f"It supersedes {id_of(old)}." for old in related]
    others = (entry for entry in filter(is_live, added.file) if entry is not added.entry)
    if not added.is_new:
        remarks.append("That is already recorded, so nothing was added.")
    elif added.entry.get("superseded_by"):
        remarks.append(f"It is stored as superseded by {safe_id(str(added.entry['superseded_by']))}, which is newer.")
    elif compare and (close := closest(added.entry, list(others))):
        command = f"{store.program()} edit {id_of(added.entry)} --supersedes {id_of(close[0])}"
        remarks.append(f"It is close to {', '.join(map(id_of, close))}. All are kept. To replace one: {command}")
        related += close
    return Done(added.entry, remarks, [f"[{id_of(other)}] {one_line(headline(other), 80)}" for other in related])


def edit(
    store: Store, before: Entry, given: Mapping[str, Any], unset: tuple[str, ...] = (), supersedes: str | None = None
) -> Done:
    """Set and take out fields of an entry that `own_entry` found."""
    kind = kind_of(before)
    fields = prepared(kind, given, store.root)
    replaced = [own_entry(store, supersedes)] if supersedes else []

    def change(drafts: dict[Kind, Draft]) -> Entry:
        entry = find(drafts[kind].entries, before["id"])
        if fields.get("suggestion") != entry.get("suggestion"):
            refuse_placeholder(fields.get("suggestion"))
        outdated = {
            "fix_did_not_help": "suggestion" in fields,
            "superseded_by": fields.get("status") == "active",
            "fingerprint": "error" in unset,  # the hook would go on matching it by that
        }
        for name in [*unset, *filter(outdated.get, outdated)]:
            entry.pop(name, None)
        entry.update(fields)
        for target in replaced:
            _supersede(find(drafts[kind_of(target)].entries, target["id"]), entry)
            drafts[kind].referred_to.add(entry["id"])
        return entry

    after = update_all(store, [kind, *map(kind_of, replaced)], change)
    warn_of_weak_fields(store, after, given)
    changed = {name: value for name, value in before.items() if after.get(name) != value}
    quoted = [f"Before, {name}: {dump(value, indent=None)}" for name, value in changed.items()]
    return Done(after, [f"It supersedes {id_of(old)}." for old in replaced], quoted)


def _supersede(old: Entry, new: Entry) -> None:
    if old is new:
        raise StoreError("An entry cannot supersede itself. Name the one that it replaces.")
    if not is_live(new):  # or else the two could lead to each other, and neither be told
        raise StoreError(f"{id_of(new)} is itself superseded. To revive it, add --status active.")
    old.update(status="superseded", superseded_by=new["id"])


def resolve(
    store: Store, reference: str, fix: str, given: Mapping[str, Any], project: str | None = None, folder: str = ""
) -> Done:
    """Record a fix, and set other fields in the same write.

    An id may be one that the hook offered in `project`. `folder` is where the fix was found to work.
    """
    from goodvibes_memory.loop import recording

    project = store.root if store.is_local else project
    stored = matching(store.read_all(), reference)
    if stored and find(stored, reference)["kind"] != FAILURE.name:
        raise StoreError(f"{reference} is a {stored[0]['kind']}, and only a failure is resolved. Use `gv-memory edit`.")
    if stored:
        new = recording.for_another_package(stored[0], store.root, folder or store.root)
    else:
        with _naming_the_store(store, reference):
            new = recording.unwritten(Store(project) if project else store, reference)
    refuse_placeholder(fix)
    if new and store.root == home():  # its paths mean nothing in other projects
        new.pop("files", None)

    def change(draft: Draft) -> tuple[Entry, str | None]:
        entry = recording.entry_about(draft, new, store.root) if new else find(draft.entries, stored[0]["id"])
        replaced = fix_of(entry)
        entry.pop("fix_did_not_help", None)
        entry.pop("superseded_by", None)
        entry.update(prepared(FAILURE, given, store.root), suggestion=fix, status="resolved")
        return entry, replaced

    entry, replaced = update(store, FAILURE, change)
    if new and not project:
        recording.stop_waiting(store, new)
    warn_of_weak_fields(store, entry, given)
    quoted = [f"Its fix is now: {entry['suggestion']}"]  # a shell may have changed what was typed
    if replaced and replaced != fix:
        quoted.append(f"It replaces this fix: {replaced}")
    remarks = [f"{id_of(stored[0])} is another package's lesson, and keeps its fix."] if stored and new else []
    return Done(entry, remarks, quoted)


def remove(store: Store, reference: str) -> Done:
    target = own_entry(store, reference)

    def change(draft: Draft) -> Entry:
        entry = find(draft.entries, target["id"])
        draft.entries.remove(entry)
        return entry

    entry = update(store, kind_of(target), change)
    undo = [f"To undo this: {store.program()} restore {id_of(entry)}"] if store.has_undo else []
    return Done(entry, undo, [f"Removed: {dump(entry, indent=None)}"])


def own_entry(store: Store, reference: str) -> Entry:
    """The entry that a write is meant for."""
    with _naming_the_store(store, reference):
        return find(store.read_all(), reference)


@contextmanager
def _naming_the_store(store: Store, reference: str) -> Iterator[None]:
    """`recall` and the hook also show the entries of other stores, but a write goes to one store only."""
    try:
        yield
    except UnknownIdError:
        from goodvibes_memory.recall.sources import sources

        holder = next((source for source in sources(store) if matching(source.read(), reference)), None)
        if not holder or not holder.label:
            raise
        raise UnknownIdError(
            f"{reference} is in another store. To change it there: {holder.store.program()} ..."
        ) from None


def id_of(entry: Entry) -> str:
    """An id as it can be said outside the notes block. A hand may have put anything in that field."""
    return safe_id(entry["id"])
