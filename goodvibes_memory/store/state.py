"""Local state: private to the user, ignored by git, bounded, and safe to delete."""

import io
import json
import os
import sys
import time
from collections.abc import Callable

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.location import common_dir, git_dir, inside
from goodvibes_memory.store.typing_names import Any, T

# The GoodVibes plugin keeps files in .goodvibes/state too, so ours have a folder of their own.
STATE = os.path.join(".goodvibes", "state", "gv-memory")
FAULT_LOG = "faults.log"
WAITING = "waiting"  # entries that the hook could not write yet
BACKUPS = "backups"  # files as they were before a repair
MODE = "mode"  # in the clone's state: on, quiet or off
_MODES = {"on": "on", "quiet": "quiet", "off": "off", "0": "off", "false": "off", "no": "off"}
DAY = 24 * 60 * 60


class State:
    """State that cannot be read counts as empty. `write` raises StoreError; `note` and `append` say if they failed."""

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
        try:
            return disk.read_bytes(self.path(*parts))
        except StoreError:
            return b""

    def rows(self, convert: Callable[[Any], T], *parts: str) -> list[T]:
        """The values in a log of JSON lines, as `convert` makes them."""
        rows = []
        for line in filter(None, self.read(*parts).split(b"\n")):
            try:
                rows.append(convert(json.loads(line)))
            except (ValueError, TypeError, LookupError, AttributeError):  # torn by a kill, or of the wrong shape
                continue
        return rows

    def write(self, data: bytes, *parts: str, is_durable: bool = True) -> None:
        self.folder(*parts[:-1])
        disk.replace(self.path(*parts), data, scratch=self.folder("tmp"), is_durable=is_durable)

    def note(self, data: bytes, *parts: str) -> bool:
        """Write what we can do without."""
        try:
            self.write(data, *parts, is_durable=False)
        except StoreError:
            return False
        return True

    def append(self, line: bytes, *parts: str, limit: int) -> bool:
        """Add one line or several to a log. A log that outgrows `limit` loses its older half."""
        try:
            self.folder(*parts[:-1])
            path = self.path(*parts)
            with self._turn():
                with disk.patiently(lambda: open(path, "ab")) as file:
                    file.write(b"\n" + line)  # the break comes first, so that a torn line cannot spoil the next
                    size = file.tell()
                if size > limit:
                    data = disk.read_bytes(path)
                    wanted = min(max(limit // 2, len(line) + 1), limit)  # a long batch is kept whole if it fits
                    newer = b"\n" + data[-wanted:].partition(b"\n")[2]
                    disk.replace(path, newer, expected=data, scratch=self.folder("tmp"), is_durable=False)
        except (OSError, StoreError):
            return False
        return True

    def drop_lines(self, is_unwanted: Callable[[bytes], bool], *parts: str) -> None:
        """Raises StoreError unless they are sure to be gone."""
        path = self.path(*parts)
        if not any(map(is_unwanted, disk.read_bytes(path).split(b"\n"))):
            return
        try:
            with self._turn():
                kept = [line for line in disk.read_bytes(path).split(b"\n") if not is_unwanted(line)]
                self.write(b"\n".join(kept), *parts)
        except OSError as error:
            raise disk.unwritable(path, error) from None

    def _turn(self) -> io.FileIO:
        """Keep a log's writers apart, without the cost of loading filelock. After a second, go ahead regardless."""
        lock = io.FileIO(self.path("logs.lock"), "a")
        deadline = time.monotonic() + 1
        while not _try_to_lock(lock.fileno()) and time.monotonic() < deadline:
            time.sleep(0.002)
        return lock

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder)))
        except (OSError, StoreError):
            return []

    def prune(self, folder: str, *, keep: int, max_age: float = float("inf")) -> None:
        names = self.names(folder)
        place = self.path(folder) if names else ""
        paths = [os.path.join(place, name) for name in names]
        dated = [(status.st_mtime, path) for path in paths if (status := disk.status_of(path))]
        for rank, (changed, path) in enumerate(sorted(dated, reverse=True)):
            if rank >= keep or changed < time.time() - max_age:
                disk.discard(path)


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


def forced_mode() -> str | None:
    return _MODES.get(os.environ.get("GV_MEMORY_HOOK", "").strip().lower())


def hook_mode(root: str) -> str:
    saved = clone_state(root).read(MODE).decode(errors="replace")
    return forced_mode() or _MODES.get(saved.strip(), "on")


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
