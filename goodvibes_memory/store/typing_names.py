"""Names from `typing`, for the modules that the hook loads. Importing `typing` would add a sixth to its time."""

__all__ = ["Any", "NoReturn", "T"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    T = TypeVar("T")
else:
    Any = NoReturn = T = object
