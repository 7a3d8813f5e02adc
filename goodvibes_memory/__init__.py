"""Project memory for coding agents, as four plain JSON files that travel in git."""

from goodvibes_memory.errors import DamagedFileError, InvalidEntryError, StoreError, UnknownIdError

# Start-up is the hook's whole cost. So modules on its path do without `typing`, and the API loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.api import Entry, Memory

__version__ = "0.3.0"
__all__ = ["DamagedFileError", "Entry", "InvalidEntryError", "Memory", "StoreError", "UnknownIdError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from goodvibes_memory import api

    return getattr(api, name)
