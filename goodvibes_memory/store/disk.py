"""Read a file within limits, and replace one so that it is always either the old or the new."""

import os
import time
from collections.abc import Callable
from os.path import dirname, exists, getsize, join

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Json

MAX_FILE = 64 * 2**20
_RETRIES = 500 if os.name == "nt" else 0


def read_bytes(path: str) -> bytes:
    """A missing file is empty. An unreadable one is not."""
    try:
        with _retried(open, path, "rb") as file:
            refuse_oversize(path, getsize(path))
            return bytes(file.read())
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from None


def refuse_oversize(name: str, size: int) -> None:
    if size > MAX_FILE:
        raise StoreError(f"{name} is over the limit of 64 MB. Move its older entries to another file.")


def refuse_read_only(path: str) -> None:
    if exists(path) and not os.stat(path).st_mode & 0o222:
        raise StoreError(f"{path} is read-only. Make it writable.")


def replace(path: str, data: bytes, expected: bytes | None = None, scratch: str = "") -> bool:
    """Replace a file, unless it no longer holds `expected`. It keeps its mode and, where it can, its owner.

    The temporary file goes in `scratch` if it can, so that a killed writer leaves nothing in sight.
    """
    refuse_oversize(path, len(data))
    refuse_read_only(path)
    folder, temporary = dirname(path), ""
    try:
        if expected == b"" and exists(path) and not getsize(path):
            with open(path, "ab") as file:  # a slow script may have it open, and a rename would lose all that it saves
                return bool(file.write(data))
        os.makedirs(folder, exist_ok=True)
        if os.access(scratch, os.W_OK) and os.stat(scratch).st_dev == os.stat(folder).st_dev:
            folder = scratch
        temporary = join(folder, f".{os.urandom(8).hex()}.tmp")
        _write_like(path, temporary, data)
        if expected is not None and read_bytes(path) != expected:
            return False
        _retried(os.replace, temporary, path)
        return True
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        if exists(temporary):
            os.unlink(temporary)


def unwritable(path: str, error: OSError) -> StoreError:
    return StoreError(
        f"Cannot write {path}: {error.strerror}. It is unchanged. In a sandbox, ask the user to approve this command "
        "outside it, or to start you in the project's top folder."
    )


def _write_like(model: str, path: str, data: bytes) -> None:
    with open(path, "xb") as file:
        try:
            old = os.stat(model)
            os.chmod(path, old.st_mode)
            os.chown(path, old.st_uid, old.st_gid)
        except (OSError, AttributeError):  # the file is new; only root can give one away; Windows has no such call
            pass
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _retried(action: Callable[..., Json], *arguments: str) -> Json:
    """Windows denies access to a file for as long as another process reads or replaces it."""
    for _ in range(_RETRIES):
        try:
            return action(*arguments)
        except PermissionError:
            time.sleep(os.urandom(1)[0] / 40_000)  # uneven, so as not to fall in step with a reader that polls
    return action(*arguments)
