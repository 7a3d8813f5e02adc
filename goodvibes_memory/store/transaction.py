"""Every write to the four files goes through `rewrite_all`: lock, read, change, log in the safety net, replace."""

import os
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import parsed
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.location import MEMORY, git_dir, home
from goodvibes_memory.store.safety_net import UNCHECKED, Net
from goodvibes_memory.store.state import State
from goodvibes_memory.store.store import PATIENCE, Store
from goodvibes_memory.store.typing_names import T

Contents = dict[Kind, bytes]

_TRIES = 10
_POLL = 0.1 if disk.IS_WINDOWS else 0.03  # there, asking often slows the holder
_SAVE_TIME = 1  # seconds for which an empty file is taken to be in the middle of a save
# A thread that holds a lock can take it again. A forked process must not use its parent's.
_LOCKS: dict[tuple[int, str], Any] = {}


def update(store: Store, kind: Kind, change: Callable[[Draft], T]) -> T:
    """Change a file's entries. New text is validated and redacted on the way."""
    return update_all(store, [kind], lambda drafts: change(drafts[kind]))


def update_all(store: Store, kinds: Iterable[Kind], change: Callable[[dict[Kind, Draft]], T]) -> T:
    """Change the entries of several files: all of them, or none. They are written in the order given."""
    tries = []

    def render(old: Contents) -> Contents:
        drafts = {kind: Draft(kind, parsed(data, store.name(kind))) for kind, data in old.items()}
        tries.append((change(drafts), drafts))
        return {kind: draft.render(store.root) for kind, draft in drafts.items()}

    rewrite_all(store, list(kinds), render)
    result, drafts = tries[-1]
    report_redaction(store, drafts.values())
    return result


def rewrite(store: Store, kind: Kind, change: Callable[[bytes], bytes]) -> None:
    """Change a file's bytes."""
    rewrite_all(store, [kind], lambda old: {kind: change(old[kind])})


def report_redaction(store: Store, drafts: Iterable[Draft]) -> None:
    if any(draft.has_redacted for draft in drafts):
        store.warn("Redacted what looked like a secret.")


@contextmanager
def locked(store: Store) -> Iterator[None]:
    with ExitStack() as held:
        for state in store.locks:
            held.enter_context(_lock_in(state, store))
        yield


def _lock_in(state: State, store: Store) -> AbstractContextManager[object]:
    path = state.path("lock")  # refuses a link out of the project
    with suppress(OSError):  # it may be root's, or behind a sandbox
        if state.can_write():
            return _acquire(path, store)
    import tempfile

    path = os.path.join(tempfile.gettempdir(), f"gv-memory-{short_hash(state.root, home())}.lock")
    try:
        return _acquire(path, store)
    except OSError as error:
        raise disk.unwritable(path, error) from None


def _acquire(path: str, store: Store) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout

    lock: FileLock = _LOCKS.setdefault((os.getpid(), path), FileLock(path))
    while True:
        before = store.stamps()
        try:
            return lock.acquire(timeout=store.patience, poll_interval=_POLL)
        except Timeout:
            # A long queue that moves is worth waiting in, unless the caller is in a hurry.
            if store.patience < PATIENCE or store.stamps() == before:
                raise StoreError("Another process holds the memory's lock. Try again when it is done.") from None


def rewrite_all(store: Store, kinds: list[Kind], change: Callable[[Contents], Contents]) -> None:
    with locked(store):
        for _ in range(_TRIES):  # editors take no lock, so a file may change meanwhile
            old = {kind: _settled_data(store, kind) for kind in kinds}
            new = {kind: data for kind, data in change(old).items() if data != old[kind]}
            if not new or _replace_all(store, old, new):
                return
    raise StoreError(f"{store.name(kinds[0])} keeps changing under us. Nothing was written; try again.")


def _settled_data(store: Store, kind: Kind) -> bytes:
    """A file's bytes. If there are none, first make sure that its entries are not just out of sight."""
    deadline = time.monotonic() + _SAVE_TIME
    while not (data := store.data(kind)):
        status = disk.status_of(store.path(kind))
        if status is None:
            _refuse_sparse_checkout(store)
            break
        if time.time() - status.st_mtime > _SAVE_TIME or time.monotonic() > deadline:
            break
        time.sleep(0.02)
    return data


def _refuse_sparse_checkout(store: Store) -> None:
    from goodvibes_memory.store.git import git_text

    root = store.root
    if store.is_local or git_dir(root) is None:
        return
    for line in git_text(root, "ls-files", "-z", "-t", "--full-name", "--", MEMORY).split("\0"):
        if line.startswith("S ") and not os.path.exists(os.path.join(root, MEMORY, os.path.basename(line))):
            folder = line[2:].rpartition("/memory/")[0]
            raise StoreError(
                "A sparse checkout hides the memory, so a new file would replace the team's. Nothing was written. "
                f"In the repository's top folder, run: git sparse-checkout add {shlex.quote(folder)}"
            )


def _replace_all(store: Store, old: Contents, new: Contents) -> bool:
    net = Net(store)
    mark = b"" if net.noted() == net.stamp() else UNCHECKED
    kept = [net.keep(kind, old[kind], new[kind]) for kind in new]  # first, so that a kill loses nothing
    parsed.cache_clear()
    replaced = []
    is_interrupted = False
    try:
        for kind, data in new.items():
            if not store.replace(kind, old[kind], data):
                return False
            replaced.append(kind)
    except KeyboardInterrupt:  # it may have come just after a rename
        is_interrupted = True
        raise
    finally:
        if len(replaced) < len(new):
            for kind in replaced:
                store.replace(kind, new[kind], old[kind] or b"[]\n")
            if not is_interrupted:
                net.retract()
    net.note(mark)
    store.has_undo = all(kept)
    if not store.has_undo:
        store.warn("No copy was kept for `restore`: the change is over 8 MB, or local state cannot be written.")
    return True
