"""Read a file within limits, and replace one so that it is always either the old or the new."""

import os
import time

from goodvibes_memory.errors import StoreError

MAX_FILE = 64 * 2**20
# Windows denies access to a file for as long as another process reads or replaces it.
_TRIES = 500 if os.name == "nt" else 1


def read_bytes(path: str) -> bytes:
    """A missing file is empty. An unreadable one is not."""
    for tries_left in reversed(range(_TRIES)):
        try:
            refuse_oversize(path, os.path.getsize(path))
            if not os.path.isfile(path):  # reading a pipe would wait for ever
                raise StoreError(f"{path} is not a regular file. Move it out of the way.")
            with open(path, "rb") as file:
                return file.read()
        except FileNotFoundError:
            break
        except OSError as error:
            if not tries_left:
                raise StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
            _pause()
    return b""


def refuse_oversize(name: str, size: int) -> None:
    if size > MAX_FILE:
        raise StoreError(f"{name} is over the limit of 64 MB a file. Move its older entries to another file.")


def refuse_read_only(path: str) -> None:
    if os.path.exists(path) and not os.stat(path).st_mode & 0o222:
        raise StoreError(f"{path} is read-only. Make it writable and try again.")


def replace(path: str, data: bytes, *, expected: bytes | None = None, scratch: str = "") -> bool:
    """Replace a file, unless it no longer holds `expected`. It keeps its mode and, where it can, its owner.

    The temporary file goes in `scratch` if that is on the same disk, so that a killed writer leaves nothing in sight.
    """
    refuse_oversize(path, len(data))
    refuse_read_only(path)
    folder = os.path.dirname(os.path.abspath(path))
    temporary = ""
    try:
        if expected == b"" and os.path.exists(path) and not read_bytes(path):
            with open(path, "ab") as file:  # a slow script may have it open, and a rename would lose all that it saves
                return bool(file.write(data))
        os.makedirs(folder, exist_ok=True)
        if not scratch or os.stat(scratch).st_dev != os.stat(folder).st_dev:
            scratch = folder
        temporary = os.path.join(scratch, f".{os.urandom(8).hex()}.tmp")
        with open(temporary, "xb") as file:
            _copy_access(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return _rename(temporary, path, expected)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


def unwritable(path: str, error: OSError) -> StoreError:
    return StoreError(
        f"Cannot write {path}: {error.strerror}. It is unchanged. Check its permissions and the disk. In a sandbox, "
        "ask the user to approve this command outside it, or to start you in the project's top folder."
    )


def _copy_access(path: str, temporary: str) -> None:
    if not os.path.exists(path):
        return
    old = os.stat(path)
    os.chmod(temporary, old.st_mode)
    if hasattr(os, "chown"):
        try:
            os.chown(temporary, old.st_uid, old.st_gid)
        except OSError:  # only root can give a file away
            return


def _rename(temporary: str, path: str, expected: bytes | None) -> bool:
    for tries_left in reversed(range(_TRIES)):
        if expected is not None and read_bytes(path) != expected:
            return False
        try:
            os.replace(temporary, path)
            break
        except PermissionError:
            if not tries_left:
                raise
            _pause()
    return True


def _pause() -> None:
    """Uneven, so as not to fall in step with a reader that polls."""
    time.sleep(0.001 + os.urandom(1)[0] / 50_000)
