"""The Python API. Each verb that the commands and the MCP server share is written here, once."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from goodvibes_memory import given
from goodvibes_memory.errors import InvalidEntryError, StoreError, UnknownIdError
from goodvibes_memory.hook import sightings
from goodvibes_memory.recall.search import Query, search
from goodvibes_memory.recall.sources import WORKTREE, Found, gather
from goodvibes_memory.store import Entry, location, undo
from goodvibes_memory.store.adding import Adder, inherited, put_back, supersede
from goodvibes_memory.store.entries import (
    content,
    differing,
    find,
    fix_of,
    is_live,
    is_rule,
    kind_of,
    matching,
    safe_id,
)
from goodvibes_memory.store.files import QUOTE, REMARK, LocalStore, Store
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import FAILURE, kind_named, singular
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.writing import editing

UNSET = object()  # as a field's value in `update`, it takes the field out
_Path = str | os.PathLike[str]


class Memory:
    """A project's memory. Kinds are named in singular or plural, and an id may be a unique prefix.

    Expected faults raise `StoreError`. Warnings, such as for a skipped entry, go to the `goodvibes_memory` logger.
    """

    def __init__(self, root: _Path | Store, *, local: bool = False) -> None:
        """The store in exactly this folder. For the user's own store, pass the home folder.

        With `local`, it is the one for what is true of this project on this machine, which is never committed.
        """
        if not isinstance(root, Store):
            logger = logging.getLogger("goodvibes_memory")
            root = (LocalStore if local else Store)(location.named_root(os.fspath(root)), logger.log)
        self._store = root

    @classmethod
    def open(cls, path: _Path | None = None, *, local: bool = False) -> "Memory":
        """The store of the project that `path` is in. Without a path, the one that the command line would use."""
        if path is None:
            return cls(location.choose_root(), local=local)
        return cls(location.find_root(location.named_root(os.fspath(path))), local=local)

    @property
    def root(self) -> str:
        """The project's top folder."""
        return self._store.root

    def read(self, kind: str, *, superseded: bool = True) -> list[Entry]:
        """All entries of a kind, in file order."""
        return [entry for entry in self._store.read(kind_named(kind)) if superseded or is_live(entry)]

    def get(self, id: str) -> Entry:
        """One entry, of any kind, from any store that `recall` reads."""
        return dict(look_up(self._store, id))

    def recall(
        self,
        query: str = "",
        *,
        file: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] = (),
        since: str | None = None,
        limit: int | None = None,
        budget: int | None = None,
        superseded: bool = False,
        also: Sequence[_Path] = (),
        semantic: bool = False,
        error: str | None = None,
    ) -> list[Entry]:
        """The best matches, as `gv-memory recall --json` gives them. With no query or filter, a session's first."""
        filters = (error, file, _several(kind), _several(tags), since, superseded)
        found, *_ = recall(self._store, Query(query.strip(), *filters, limit, budget, _several(also), semantic))
        return list(map(dict, found))

    def add(self, kind: str, entry: Mapping[str, Any], *, supersedes: str | None = None) -> Entry:
        """Add an entry, dated today unless it has a date, and return it. An identical one is added only once.

        A "lesson" is a failure that needs only a `fix`. A "rule" is a preference that needs only a `text`.
        """
        return add_all(self._store, kind, [entry], supersedes)[0]

    def update(self, id: str, fields: Mapping[str, Any], *, supersedes: str | None = None) -> Entry:
        """Set some of an entry's fields. Its id stays."""
        store = self._store
        before = _own_entry(store, id)
        kind = kind_of(before)
        new = {name: value for name, value in fields.items() if value is not UNSET}
        is_reworded = is_rule(before) and "value" in new  # its key has its first words
        new = given.prepared("rule" if is_reworded else kind.name, new, store.root)
        replaced = _to_supersede(store, supersedes)
        with editing(store, kind, *map(kind_of, replaced)) as drafts:
            entry = find(drafts[kind].entries, before["id"])
            _set_fields(entry, new, [name for name in fields if fields[name] is UNSET])
            for old in replaced:
                supersede(drafts[kind], entry, find(drafts[kind_of(old)].entries, old["id"]))
        for name in before.keys() & differing(before, entry):
            store.tell(QUOTE, f"Before, {name}: {dump(before[name])}")
        given.advise(store, [entry])
        return entry

    def resolve(self, id: str, fix: str) -> Entry:
        """Record what ended a failure: one in the files, or one that `gv-memory learn` lists."""
        fields = {"suggestion": fix, "status": "resolved"}
        if copy := _failure_from_elsewhere(self._store, id):
            entry = self.add("failure", copy | fields)
        elif _own_entry(self._store, id)["kind"] == FAILURE.name:
            entry = self.update(id, fields)
        else:
            raise StoreError(f"{id} is no failure, and only a failure is resolved. Use `gv-memory edit`.")
        self._store.tell(QUOTE, f"Its fix is now: {entry['suggestion']}")  # a shell may have changed what was typed
        return entry

    def remove(self, id: str) -> Entry:
        """Delete an entry, and return it."""
        entry = _own_entry(self._store, id)
        with self.edit(entry["kind"]) as entries:
            entries.remove(find(entries, entry["id"]))
        self._store.tell(REMARK, f"To undo this: {self._store.command('restore', safe_id(entry))}")
        self._store.tell(QUOTE, f"Removed: {dump(entry)}")
        return entry

    def restore(self, id: str) -> Entry:
        """Put back a version of an entry that has gone from the files, and return it."""
        version = undo.named(self._store, id)
        with editing(self._store, version.kind) as drafts:
            return put_back(drafts[version.kind], version)

    @contextmanager
    def edit(self, kind: str) -> Iterator[list[Entry]]:
        """Hold the lock, and write what the block did to the list. If the block raises, nothing is written."""
        with editing(self._store, kind_named(kind)) as drafts:
            yield drafts[kind_named(kind)].entries


def recall(store: Store, query: Query) -> tuple[list[Found], list[str], str]:
    return search(store, query, sightings.count_by_key(clone_state(store.root)))


def look_up(store: Store, id: str) -> Found:
    """The nearest store in which the id fits has the entry."""
    found = matching(gather(store), id)
    return find([entry for entry in found if entry.label == found[0].label], id)


def add_all(
    store: Store, name: str, rows: Sequence[Any], supersedes: str | None, is_from_file: bool = False
) -> list[Entry]:
    """All of the rows in one write, or none."""
    kind = kind_named(name)
    replaced = _to_supersede(store, supersedes)
    if replaced and len(rows) != 1:
        raise StoreError("Only one entry can supersede another. Add them one at a time.")
    # In this order, a crash between two files leaves two live entries rather than none.
    with editing(store, kind, *map(kind_of, replaced)) as drafts:
        adder = Adder(drafts[kind], is_from_file and not replaced)
        added = []
        for number, row in enumerate(rows, 1):
            try:
                added.append(adder.add(_new_fields(store, name, row, replaced)))
            except InvalidEntryError as error:
                if not is_from_file:
                    raise
                raise InvalidEntryError(f"Row {number}: {error}") from None
        for old in replaced:
            supersede(drafts[kind], added[0], find(drafts[kind_of(old)].entries, old["id"]))
    given.advise(store, added)
    if len(added) == 1:
        given.name_the_closest(store, added[0], drafts[kind].entries)
    return added


def _new_fields(store: Store, name: str, row: Any, superseded: list[Entry]) -> Entry:
    if not isinstance(row, Mapping):
        raise InvalidEntryError("An entry must be an object with fields. Nothing was written.")
    fields = given.prepared(singular(name), dict(row), store.root)
    for old in superseded:
        fields = inherited(fields, old, "files tags holds pinned")
        if kind_named(name) is FAILURE and "error" not in fields:
            fields = inherited(fields, old, "error errors fingerprint")
    return fields


def _set_fields(entry: Entry, new: Entry, unset: list[str]) -> None:
    if "suggestion" in new:
        unset.append("fix_did_not_help")
        if entry.get("approach") == fix_of(entry):  # a lesson with no error is named after its fix
            entry["approach"] = new["suggestion"]
    if "status" in unset or new.get("status") in ("active", "resolved"):
        unset.append("superseded_by")
    if "error" in unset:  # the hook would go on matching it by these
        unset += ["errors", "fingerprint"]
    for name in unset:
        entry.pop(name, None)
    entry.update(new)


def _to_supersede(store: Store, id: str | None) -> list[Entry]:
    return [_own_entry(store, id)] if id else []


def _own_entry(store: Store, id: str) -> Entry:
    """`recall` and the hook also show the entries of other stores, but a write goes to one store only."""
    if found := matching(store.read_all(), id):
        return find(found, id)
    raise UnknownIdError(f"{id} is in another store. To change it there: {look_up(store, id).store().command()} ...")


def _failure_from_elsewhere(store: Store, id: str) -> Entry:
    """What `resolve` adds for an id that this store lacks: an error that `learn` listed, or a copy of a failure."""
    if matching(store.read_all(), id):
        return {}
    project = Store(store.root)
    if store.root == location.home():
        project = Store(location.find_root("."))
    with suppress(UnknownIdError):
        entry = look_up(project, id)
        # A lesson of another worktree keeps its id, so that the correction hides it here.
        if entry.label.startswith(WORKTREE) and store.is_shared:
            return {name: value for name, value in entry.items() if name != "store"}
        if entry["kind"] == FAILURE.name and not entry.label:
            return content(entry) | {"id": os.urandom(4).hex()}
    from goodvibes_memory.hook.recording import listed_by_learn  # it loads the whole fix loop

    return listed_by_learn(project.root, id)


def _several(value: Any) -> list[str]:
    if isinstance(value, str | os.PathLike):
        return [str(value)]
    return list(map(str, value or ()))
