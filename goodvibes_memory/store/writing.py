"""The one way to change the four files: lock, read again, validate, log for undo, and rename a synced file."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Json, disk, short_hash, undo
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import Document
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.location import MEMORY, home
from goodvibes_memory.store.merge import Merge
from goodvibes_memory.store.state import State, clone_state

_TRIES = 10
_SAVE_TIME = 1  # seconds for which an empty file is taken to be in the middle of an editor's save


@contextmanager
def editing(store: Store, *kinds: Kind, patience: int = 60) -> Iterator[dict[Kind, Draft]]:
    """Write what the block does to the drafts, in the order given. If it raises, or is invalid, nothing is written."""
    with locked(store, patience):
        drafts = {kind: Draft(store, kind, _read_again(store, kind)) for kind in kinds}
        yield drafts
        rendered = {draft: draft.render() for draft in drafts.values()}
        changed = [draft for draft in rendered if rendered[draft][0] != draft.document.data]
        for draft in changed:
            disk.refuse_read_only(store.path(draft.kind))
        for draft in changed:
            _save(draft, *rendered[draft])


@contextmanager
def locked(store: Store, patience: int = 60) -> Iterator[None]:
    """`patience` is how many seconds to wait for another writer."""
    from filelock import FileLock, Timeout  # only writers pay for loading it

    states = [store.state]
    if store.is_local:  # a clone's worktrees share its local entries, and so a second lock
        states.append(clone_state(store.root))
    with ExitStack() as held:
        for path in dict.fromkeys(map(_lock_path, states)):
            try:
                held.enter_context(FileLock(path, timeout=patience))
            except Timeout:
                raise StoreError("Another process holds the memory's lock. Try again when it is done.") from None
            except OSError as error:
                raise disk.unwritable(path, error) from None
        yield


def refuse_hidden_store(store: Store) -> None:
    """A sparse checkout can hide the files. They are not empty then, and a new one would replace the team's."""
    for line in git(store.root, "ls-files", "-z", "-t", "--full-name", "--", MEMORY).split("\0"):
        if line.startswith("S ") and not os.path.exists(os.path.join(store.root, MEMORY, os.path.basename(line))):
            raise StoreError(
                "A sparse checkout hides the memory. In the repository's top folder, run: "
                f"git sparse-checkout add {line[2:].rpartition('/memory/')[0]}"
            )


def _lock_path(state: State) -> str:
    path = state.path("lock")  # refuses a link out of the project
    try:
        os.close(os.open(state.prepare("lock"), os.O_RDWR | os.O_CREAT, 0o666))
    except (OSError, StoreError):  # the folder is root's, or behind a sandbox
        from tempfile import gettempdir

        return os.path.join(gettempdir(), f"gv-memory-{short_hash(state.base, home())}.lock")
    return path


def _read_again(store: Store, kind: Kind) -> Document:
    path = store.path(kind)
    if not os.path.exists(path):
        if store.is_shared:
            refuse_hidden_store(store)
    elif not os.path.getsize(path) and abs(time.time() - os.path.getmtime(path)) < _SAVE_TIME:
        time.sleep(_SAVE_TIME)
    return store.document(kind)


def _save(draft: Draft, data: bytes, changes: list[Json]) -> None:
    """Editors take no lock. If one has saved since the draft was read, the two changes are merged."""
    store, kind, base = draft.store, draft.kind, draft.document
    undo.log_changes(store, kind, changes)  # first, so that a kill loses nothing
    current, merged = base, data
    for _ in range(_TRIES):
        if store.replace(kind, current.data, merged):
            return
        current = _read_again(store, kind)
        merge = Merge(kind, base, current, Document(data))
        if merge.conflicts:
            break
        merged = current.encode(merge.ways[0])
    raise StoreError(f"{base.name} changed meanwhile. Nothing was written; try again.")
