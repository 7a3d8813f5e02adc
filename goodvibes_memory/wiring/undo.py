"""Lets `uninstall` give a file back byte for byte. Settings can hold secrets, so we keep only which bytes we added."""

from itertools import compress

from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import State

_FOLDER = "undo"


def remember(state: State, old: bytes, new: bytes) -> None:
    """Does nothing unless `new` is `old` with more put in."""
    is_theirs, position = bytearray(len(new)), -1
    for byte in old:
        position = new.find(byte, position + 1)
        if position < 0:
            return
        is_theirs[position] = True
    state.note(bytes(is_theirs), _FOLDER, short_hash(repr(new)))
    state.prune(_FOLDER, keep=200)


def original(state: State, data: bytes) -> bytes:
    """What a file held before each `init`, as far back as nobody else has changed it."""
    is_theirs = state.read(_FOLDER, short_hash(repr(data)))
    if len(is_theirs) != len(data) or all(is_theirs):
        return data
    return original(state, bytes(compress(data, is_theirs)))
