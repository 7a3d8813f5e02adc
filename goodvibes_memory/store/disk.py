"""Read a file within limits, and replace one so that it is always either the old or the new."""

from __future__ import annotations

import os
import stat
import time

from goodvibes_memory.errors import StoreError

MAX_FILE = 64 * 2**20


def read_bytes(path: str) -> bytes:
    """A missing file is empty. An unreadable one is not."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise StoreError(f"{path} is not a regular file. Move it out of the way.")
        refuse_oversize(path, status.st_size)
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def refuse_oversize(path: str, size: int) -> None:
    if size > MAX_FILE:
        raise StoreError(f"{path} is over the limit of 64 MB a file. Move its older entries to another file.")


def replace(path: str, data: bytes, *, expected: bytes | None = None, scratch: str | None = None) -> bool:
    """Replace a file, unless it no longer holds `expected`.

    The temporary file goes in `scratch`, which git ignores, so that a killed writer leaves nothing in sight.
    """
    folder = os.path.dirname(os.path.abspath(path))
    temporary = None
    try:
        os.makedirs(folder, exist_ok=True)
        mode = _mode(path)
        if mode is not None and not mode & 0o222:
            raise StoreError(f"{path} is read-only. Make it writable and try again.")
        if scratch is None or os.stat(scratch).st_dev != os.stat(folder).st_dev:
            scratch = folder
        temporary = os.path.join(scratch, f".{os.urandom(8).hex()}.tmp")
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if expected is not None and read_bytes(path) != expected:
            return False
        _rename(temporary, path)
        _sync(folder)
        return True
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. It is unchanged; mend that and try again.") from None
    finally:
        if temporary:
            discard(temporary)


def discard(path: str) -> None:
    try:  # noqa: SIM105 (contextlib is not worth loading on the hook's path)
        os.unlink(path)
    except OSError:
        pass


def _mode(path: str) -> int | None:
    try:
        return stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        return None


def _rename(source: str, target: str) -> None:
    for _ in range(20 if os.name == "nt" else 0):  # Windows refuses while a reader has the target open
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.05)
    return os.replace(source, target)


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
