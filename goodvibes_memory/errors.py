"""The faults that a user can mend. Each message names the cause and the next step."""

import sys

from goodvibes_memory.quoting import command_line


class StoreError(Exception):
    """Any expected fault. Nothing was lost."""


class BadArgumentError(StoreError):
    """A kind or a date is not one. On the command line that is bad usage."""


class InvalidEntryError(StoreError):
    """An entry breaks its schema or a limit."""


class UnknownIdError(StoreError):
    """An id names no entry, or more than one."""


class DamagedFileError(StoreError):
    """A file cannot be read whole, so it is not written to."""

    def __init__(self, path: str, line: int, column: int, cause: str) -> None:
        super().__init__(path, line, column, cause)
        self.path = path
        self.line = line
        self.column = column
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.cause}. Mend it there; nothing is written until then."


def missing_extra(feature: str, packages: str) -> StoreError:
    """It names the extra's own packages, since this one is in no index."""
    return StoreError(
        f"{feature} needs more packages. Run: {command_line([sys.executable])} -m pip install {packages}\n"
        f"Or, if you installed with pipx: pipx inject goodvibes-memory {packages}"
    )
