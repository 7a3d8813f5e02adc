"""Local state: private to the user, ignored by git, bounded, and safe to delete."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.location import common_dir, git_dir, inside

# The GoodVibes plugin keeps files in .goodvibes/state too, so ours have a folder of their own.
STATE = os.path.join(".goodvibes", "state", "gv-memory")
FAULT_LOG = "faults.log"
WAITING = "waiting"  # entries that the hook could not write yet
BACKUPS = "backups"  # files as they were before a repair
MODE = "mode"  # in the clone's state: on, quiet or off
DAY = 24 * 60 * 60


class State:
    """State that cannot be read counts as empty. A write that fails raises StoreError."""

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, *parts: str) -> str:
        return inside(self.root, STATE, *parts)

    def folder(self, *parts: str) -> str:
        """The path of a state folder, which this creates."""
        path = self.path(*parts)
        try:
            self._hide_from_git()
            os.makedirs(path, 0o700, exist_ok=True)
        except OSError as error:
            raise disk.unwritable(path, error) from None
        return path

    def can_write(self, *parts: str) -> bool:
        """Whether a folder is usable. It may be read-only, or root's."""
        try:
            return os.access(self.folder(*parts), os.W_OK)
        except StoreError:
            return False

    def _hide_from_git(self) -> None:
        own = self.path()
        if disk.read_bytes(self.path(".gitignore")):
            return
        shared = os.path.dirname(own)
        folders = [own] if os.path.exists(shared) else [shared, own]
        os.makedirs(os.path.dirname(shared), exist_ok=True)
        for folder in folders:
            os.makedirs(folder, 0o700, exist_ok=True)
            with open(inside(self.root, folder, ".gitignore"), "ab") as file:
                file.write(b"*\n")

    def read(self, *parts: str) -> bytes:
        path = self.path(*parts)
        try:
            return disk.read_bytes(path)
        except StoreError:
            return b""

    def write(self, data: bytes, *parts: str, is_durable: bool = True) -> str:
        self.folder(*parts[:-1])
        path = self.path(*parts)
        disk.replace(path, data, scratch=self.folder("tmp"), is_durable=is_durable)
        return path

    def append(self, line: bytes, *parts: str, limit: int) -> None:
        """Add one line or several to a log. A log that outgrows `limit` loses its older half."""
        self.folder(*parts[:-1])
        path = self.path(*parts)

        def add() -> None:
            with disk.patiently(lambda: open(path, "ab")) as file:
                file.write(b"\n" + line)  # the break comes first, so that a torn line cannot spoil the next
                size = file.tell()
            if size > limit:
                data = disk.read_bytes(path)
                wanted = min(max(limit // 2, len(line) + 1), limit)  # a long batch is kept whole if it fits
                newer = b"\n" + data[-wanted:].partition(b"\n")[2]
                disk.replace(path, newer, expected=data, scratch=self.folder("tmp"), is_durable=False)

        self._in_turn(add)

    def drop_lines(self, is_unwanted: Callable[[bytes], bool], *parts: str) -> bool:
        """Take lines out of a log, and say whether it had any."""

        def drop() -> None:
            kept = [line for line in self.read(*parts).split(b"\n") if not is_unwanted(line)]
            self.write(b"\n".join(kept), *parts)

        has_any = any(map(is_unwanted, self.read(*parts).split(b"\n")))
        if has_any:
            self._in_turn(drop)
        return has_any

    def _in_turn(self, action: Callable[[], None]) -> None:
        """Keep a log's writers apart, without the cost of loading filelock. After a second, go ahead regardless."""
        try:
            with open(self.path("logs.lock"), "ab") as lock:
                deadline = time.monotonic() + 1
                while not _try_to_lock(lock.fileno()) and time.monotonic() < deadline:
                    time.sleep(0.002)
                action()
        except OSError as error:
            raise disk.unwritable(error.filename or self.path(), error) from None

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder)))
        except OSError:
            return []

    def prune(self, folder: str, *, keep: int, max_age: float = float("inf")) -> None:
        path = self.folder(folder)
        statuses = {name: disk.status_of(os.path.join(path, name)) for name in self.names(folder)}
        newest_first = sorted(((status.st_mtime, name) for name, status in statuses.items() if status), reverse=True)
        oldest = time.time() - max_age
        for rank, (changed, name) in enumerate(newest_first):
            if rank >= keep or changed < oldest:
                disk.discard(os.path.join(path, name))


class _InGitFolder(State):
    def path(self, *parts: str) -> str:
        return os.path.join(self.root, "gv-memory", *parts)

    def _hide_from_git(self) -> None:
        os.makedirs(self.path(), 0o700, exist_ok=True)


def clone_state(root: str) -> State:
    """The state that all worktrees of a clone share. It outlives `git clean`. Outside git, it is the project's."""
    folder = git_dir(root)
    if folder and os.path.isdir(folder):  # a worktree in a container may not have it
        return _InGitFolder(common_dir(folder))
    return State(root)


def _try_to_lock(descriptor: int) -> bool:
    """False while another process holds the lock. Closing the file lets go of it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # this file system has no locks. But Wine gives no error number for one that is held
        return not disk.IS_WINDOWS
    return True
