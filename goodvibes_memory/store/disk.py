"""Read a file within limits, and replace one so that it is always either the old or the new."""

import os
import stat
import time
from collections.abc import Callable

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.typing_names import T

MAX_FILE = 64 * 2**20
IS_WINDOWS = os.name == "nt"


def read_bytes(path: str) -> bytes:
    """A missing file is empty. An unreadable one is not."""

    def read() -> bytes:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise StoreError(f"{path} is not a regular file. Move it out of the way.")
        refuse_oversize(path, status.st_size)
        with open(path, "rb") as file:
            return file.read()

    try:
        return patiently(read)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def refuse_oversize(path: str, size: int) -> None:
    if size > MAX_FILE:
        raise StoreError(f"{path} is over the limit of 64 MB a file. Move its older entries to another file.")


def status_of(path: str) -> os.stat_result | None:
    try:
        return patiently(lambda: os.stat(path))
    except OSError:
        return None


def stamp_of(path: str) -> str:
    """A text that changes when the file does."""
    status = status_of(path)
    return f"{status.st_size} {status.st_mtime_ns}" if status else "gone"


def replace(
    path: str, data: bytes, *, expected: bytes | None = None, scratch: str | None = None, is_durable: bool = True
) -> bool:
    """Replace a file, unless it no longer holds `expected`.

    The temporary file goes in `scratch`, which git ignores, so that a killed writer leaves nothing in sight.
    """
    folder = os.path.dirname(os.path.abspath(path))
    old = status_of(path)
    if old and not old.st_mode & 0o222:
        raise StoreError(f"{path} is read-only. Make it writable and try again.")
    temporary = ""

    def swap() -> bool:
        if expected is not None and read_bytes(path) != expected:
            return False
        os.replace(temporary, path)
        return True

    try:
        os.makedirs(folder, exist_ok=True)
        if scratch is None or os.stat(scratch).st_dev != os.stat(folder).st_dev:
            scratch = folder
        temporary = os.path.join(scratch, f".{os.urandom(8).hex()}.tmp")
        with open(temporary, "xb") as file:
            _keep_access(temporary, old, folder)
            file.write(data)
            file.flush()
            if is_durable:
                os.fsync(file.fileno())
        is_replaced = patiently(swap)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        discard(temporary)
    if is_durable:
        _sync(folder)
    return is_replaced


def fill(path: str, data: bytes) -> bool:
    """Write into a file that is still empty. Whoever emptied it may have it open, and a rename would cut them off."""
    try:
        with open(path, "r+b", buffering=0) as file:
            if file.read(1):
                return False
            if file.write(data) < len(data):
                file.truncate(0)
                raise StoreError(f"Cannot write {path}: the disk is full. It is unchanged; mend that and try again.")
            os.fsync(file.fileno())
    except OSError as error:
        raise unwritable(path, error) from None
    return True


def unwritable(path: str, error: OSError) -> StoreError:
    import errno

    advice = "Mend that and try again."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        advice = (
            "A sandbox is a likely cause: ask the user to approve this command outside it, or to start you in the "
            "project's top folder. Otherwise, check permissions."
        )
    return StoreError(f"Cannot write {path}: {error.strerror}. It is unchanged. {advice}")


def discard(path: str) -> None:
    try:  # noqa: SIM105 (contextlib is not worth loading on the hook's path)
        os.unlink(path)
    except OSError:
        pass


def _keep_access(path: str, old: os.stat_result | None, folder: str) -> None:
    """Keep the old file's owner and mode. A new file is its folder's owner's, also when root writes it."""
    owner = old or os.stat(folder)
    for user in () if IS_WINDOWS else (owner.st_uid, -1):  # only root can give a file away; others can keep its group
        try:
            os.chown(path, user, owner.st_gid)
            break
        except OSError:
            continue
    if old:
        os.chmod(path, stat.S_IMODE(old.st_mode))


def patiently(action: Callable[[], T]) -> T:
    """Windows denies access to a file for as long as another process reads or replaces it."""
    for _ in range(500 if IS_WINDOWS else 0):
        try:
            return action()
        except PermissionError:
            time.sleep(0.001 + os.urandom(1)[0] / 50_000)  # uneven, so as not to fall in step with a polling reader
    return action()


def _sync(folder: str) -> None:
    """Make the rename durable where the system can. The new file is in place either way."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        pass
