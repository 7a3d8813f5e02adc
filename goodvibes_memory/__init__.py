"""Project memory for coding agents, as four plain JSON files that travel in git."""

from goodvibes_memory.errors import DamagedFileError, InvalidEntryError, StoreError, UnknownIdError
from goodvibes_memory.store import TYPE_CHECKING, Entry

if TYPE_CHECKING:
    from goodvibes_memory.api import Memory

__version__ = "0.4.0"
__all__ = ["DamagedFileError", "Entry", "InvalidEntryError", "Memory", "StoreError", "UnknownIdError"]


def __getattr__(name: str) -> object:
    """The hook starts through this package too, so the API loads on first use."""
    if name != "Memory":
        raise AttributeError(name)
    from goodvibes_memory.api import Memory

    return Memory
