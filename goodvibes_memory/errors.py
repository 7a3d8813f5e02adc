"""The faults that a user can mend. Each message names the cause and the next step."""


class StoreError(Exception):
    """Any expected fault. Nothing was lost."""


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
        return f"{self.path}:{self.line}:{self.column}: {self.cause}. Mend it there, or run `gv-memory check --fix`."
