"""Local state: private to the user, ignored by git, bounded, and safe to delete."""

from __future__ import annotations

import os
import time

from goodvibes_memory.store.disk import discard, read_bytes, replace
from goodvibes_memory.store.location import common_dir, git_dir, inside

# The GoodVibes plugin keeps files in .goodvibes/state too, so ours have a folder of their own.
STATE = os.path.join(".goodvibes", "state", "gv-memory")
FAULT_LOG = "faults.log"
WAITING = "waiting"  # entries that the hook could not write yet
MODE = "mode"  # in the clone's state: on, quiet or off
DAY = 24 * 60 * 60


class State:
    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, *parts: str) -> str:
        return inside(self.root, STATE, *parts)

    def folder(self, *parts: str) -> str:
        """The path of a state folder, which this creates."""
        self._hide_from_git()
        path = self.path(*parts)
        os.makedirs(path, 0o700, exist_ok=True)
        return path

    def _hide_from_git(self) -> None:
        own = self.path()
        ignore = self.path(".gitignore")
        if not read_bytes(ignore):
            is_first = not os.path.exists(os.path.dirname(own))
            os.makedirs(os.path.dirname(os.path.dirname(own)), exist_ok=True)
            for folder in (os.path.dirname(own), own):
                os.makedirs(folder, 0o700, exist_ok=True)
            for path in [inside(self.root, os.path.dirname(STATE), ".gitignore")] * is_first + [ignore]:
                with open(path, "ab") as file:
                    file.write(b"*\n")

    def read(self, *parts: str) -> bytes:
        return read_bytes(self.path(*parts))

    def write(self, data: bytes, *parts: str) -> str:
        self.folder(*parts[:-1])
        path = self.path(*parts)
        replace(path, data, scratch=self.folder("tmp"))
        return path

    def append(self, line: bytes, *parts: str, limit: int) -> None:
        """Add a line in one write, which needs no lock. A log that outgrows `limit` loses its older half."""
        self.folder(*parts[:-1])
        with open(self.path(*parts), "ab", buffering=0) as file:
            file.write(b"\n" + line)  # the break comes first, so that a torn line cannot spoil the next
            size = file.tell()
        if size > limit:
            self.write(self.read(*parts)[-limit // 2 :].partition(b"\n")[2], *parts)

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def prune(self, folder: str, *, keep: int, max_age: float = float("inf")) -> None:
        path = self.folder(folder)
        files = []
        for name in os.listdir(path):
            try:
                files.append((os.lstat(os.path.join(path, name)).st_mtime, name))
            except FileNotFoundError:  # another process is pruning too
                continue
        oldest = time.time() - max_age
        for rank, (changed, name) in enumerate(sorted(files, reverse=True)):
            if rank >= keep or changed < oldest:
                discard(os.path.join(path, name))


class _InGitFolder(State):
    def path(self, *parts: str) -> str:
        return os.path.join(self.root, "gv-memory", *parts)

    def _hide_from_git(self) -> None:
        os.makedirs(self.path(), 0o700, exist_ok=True)


def clone_state(root: str) -> State:
    """The state that all worktrees of a clone share. It outlives `git clean`. Outside git, it is the project's."""
    folder = git_dir(root)
    return _InGitFolder(common_dir(folder)) if folder else State(root)
