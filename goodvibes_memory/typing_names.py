"""Names from `typing`, for the modules that the hook loads. Importing `typing` would add a sixth to its time."""

__all__ = ["Any", "NoReturn"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn
else:
    Any = NoReturn = object
