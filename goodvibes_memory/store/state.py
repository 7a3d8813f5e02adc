"""Local state: private to the user, ignored by git, and bounded."""

import json
import os

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Json, disk
from goodvibes_memory.store.location import clone_dir, inside

# The GoodVibes plugin keeps files in .goodvibes/state too, so ours have a folder of their own.
STATE = os.path.join(".goodvibes", "state", "gv-memory")
LOCAL = "local"  # the folder of the entries behind --local
DAY = 24 * 60 * 60
_OLDER = ".old.log"  # a full log moves aside under this ending, over the one that did so before


class State:
    """A folder of state. What cannot be read there counts as empty."""

    def __init__(self, base: str, folder: str = STATE) -> None:
        self.base = base
        self.folder = folder

    def path(self, *parts: str) -> str:
        return inside(self.base, self.folder, *parts)

    def prepare(self, *parts: str) -> str:
        """The path of a file, whose folder now exists. Raises StoreError where it cannot be written."""
        path, ignore = self.path(*parts), self.path(".gitignore")
        try:
            if not os.path.exists(ignore):
                os.makedirs(self.path(), 0o700, exist_ok=True)
                with open(ignore, "ab") as file:
                    file.write(b"*\n")
            os.makedirs(os.path.dirname(path), exist_ok=True)
        except OSError as error:
            raise disk.unwritable(path, error) from None
        return path

    def read(self, *parts: str) -> bytes:
        try:
            return disk.read_bytes(self.path(*parts))
        except StoreError:
            return b""

    def write(self, data: bytes, *parts: str) -> None:
        disk.replace(self.prepare(*parts), data)

    def names(self, *parts: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(*parts)))
        except (OSError, StoreError):
            return []

    def append(self, log: str, lines: str, limit: int) -> bool:
        """Add to a log, and say whether that worked. At most twice `limit` bytes are kept."""
        try:
            path = self.prepare(log)
            with open(path, "ab") as file:
                file.write(f"\n{lines}".encode())  # the break comes first, so that a torn line cannot spoil the next
                is_full = file.tell() > limit
            if is_full:
                os.replace(path, self.path(log + _OLDER))
        except (OSError, StoreError):
            return False
        return True

    def lines(self, log: str) -> list[bytes]:
        return (self.read(log + _OLDER) + self.read(log)).split(b"\n")


def clone_state(root: str) -> State:
    """The state that all worktrees of a clone share. It outlives `git clean`. Outside git, it is the project's."""
    folder = clone_dir(root)
    return State(folder, "gv-memory") if folder else State(root)


def json_or_none(data: bytes) -> Json:
    """State can be torn by a kill or a full disk."""
    try:
        return json.loads(data)
    except ValueError:
        return None
