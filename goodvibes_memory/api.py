"""The Python API. `open`, `read`, `add` and `edit` need only `store/`; each other call imports its verb."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import location, transaction
from goodvibes_memory.store.adding import add_all
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import is_live
from goodvibes_memory.store.kinds import LESSON_NAMES, kind_named
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.store import Store

Entry = dict[str, Any]
"""An entry's fields under today's names, plus `id` and `kind`."""

_Path = str | os.PathLike[str]
_warn = logging.getLogger("goodvibes_memory").warning


class Memory:
    """A project's memory. Kinds are named in singular or plural, and an id may be a unique prefix.

    Expected faults raise `StoreError`. Warnings, such as for a skipped entry, go to the `goodvibes_memory` logger.
    """

    def __init__(self, root: _Path, *, local: bool = False) -> None:
        """The store in exactly this folder. For the user's own store, pass the home folder.

        With `local`, it is the one for what is true of this project on this machine, which is never committed.
        """
        self._store = (LocalStore if local else Store)(location.named_root(os.fspath(root)), warn=_warn)

    @classmethod
    def open(cls, path: _Path | None = None, *, local: bool = False) -> "Memory":
        """The store of the project that `path` is in. Without a path, the one that the command line would use."""
        if path is None:
            return cls(location.choose_root(None, os.getcwd()), local=local)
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
        from goodvibes_memory.operations import reading

        return dict(reading.show(self._store, id))

    def add(self, kind: str, entry: Mapping[str, Any], *, supersedes: str | None = None) -> Entry:
        """Add an entry, dated today unless it has a date, and return it. An identical one is added only once.

        A "lesson" is a failure that needs only a `fix`.
        """
        is_entry = isinstance(entry, Mapping)  # the store refuses what is none
        if kind.lower() in LESSON_NAMES or (is_entry and entry.keys() & {"error", "errors", "fix"}):
            from goodvibes_memory.operations import writing

            return writing.add(self._store, kind, [entry], supersedes=supersedes)[0].entry
        fields: Any = dict(entry) if is_entry else entry
        return add_all(self._store, kind_named(kind), [fields], supersedes=supersedes)[0].entry

    def update(self, id: str, fields: Mapping[str, Any], *, supersedes: str | None = None) -> Entry:
        """Set some of an entry's fields. Its id stays."""
        from goodvibes_memory.operations import writing

        return writing.edit(self._store, writing.own_entry(self._store, id), fields, (), supersedes).entry

    def resolve(self, id: str, fix: str) -> Entry:
        """Record what ended a failure."""
        from goodvibes_memory.operations import writing

        return writing.resolve(self._store, id, fix, {}).entry

    def remove(self, id: str) -> Entry:
        """Delete an entry, and return it."""
        from goodvibes_memory.operations import writing

        return writing.remove(self._store, id).entry

    def restore(self, id: str) -> Entry:
        """Put back an entry that has gone from the files, and return it."""
        from goodvibes_memory.upkeep.restore import put_back

        return put_back(self._store, [id])[0]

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
        """The best matches, as `gv-memory recall --json` gives them. With no query or filter, the digest's entries."""
        from goodvibes_memory.operations import reading

        found = reading.recall(
            self._store,
            query,
            error=error,
            file=file,
            kind=kind,
            tags=tags,
            since=since,
            limit=limit,
            budget=budget,
            superseded=superseded,
            also=also,
            semantic=semantic,
        )
        return list(map(dict, found.entries))

    @contextmanager
    def edit(self, kind: str) -> Iterator[list[Entry]]:
        """Hold the lock, and write what the block did to the list. If the block raises, nothing is written."""
        chosen = kind_named(kind)
        with transaction.locked(self._store):
            base = self._store.document(chosen)
            draft = Draft(chosen, base)
            yield draft.entries
            edited = draft.render(self._store.root)

            def change(current: bytes) -> bytes:
                if current == base.data:
                    return edited
                from goodvibes_memory.sharing.merge_files import merge_documents

                # An editor saved meanwhile. The block cannot be run again, so the two changes are merged.
                merged, _, conflicts = merge_documents(
                    chosen, base, Document(current, base.name), Document(edited, base.name)
                )
                if conflicts:
                    raise StoreError(f"{base.name} changed meanwhile: {conflicts[0]}. Nothing was written; try again.")
                return merged

            transaction.rewrite(self._store, chosen, change)
        transaction.report_redaction(self._store, [draft])
