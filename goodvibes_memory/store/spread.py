"""Where new entries go after `init --spread`.

Forges merge by lines, so two branches that both append always conflict. Each branch gets a place of its own instead.
"""

import os

from goodvibes_memory.store.disk import read_bytes
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.location import inside
from goodvibes_memory.store.typing_names import Any

ATTRIBUTES_FILE = os.path.join(".goodvibes", ".gitattributes")
LINE = "memory/*.json gv-memory-spread"

Items = list[tuple[int | None, Any]]  # each value with its place in the file as it was, or None if it is new


def is_on(root: str) -> bool:
    return LINE.encode() in map(bytes.strip, read_bytes(inside(root, ATTRIBUTES_FILE)).splitlines())


def placed(items: Items, root: str) -> Items:
    """The items, with the new ones moved to this branch's place if the project asks for that."""
    old = [item for item in items if item[0] is not None]
    new = [item for item in items if item[0] is None]
    if not (root and old and new and is_on(root)):
        return items
    from goodvibes_memory.store.git import git_text

    # A checkout with no branch, as some clients make for each task, goes by its folder.
    branch = git_text(root, "symbolic-ref", "HEAD") or root
    # The entry with the lowest hash stays the same as others arrive, so all of a branch's entries stand together.
    # They go before it: to append would also change the comma of the last entry.
    place = min(range(len(old)), key=lambda at: short_hash(branch, repr(old[at][1])))
    return [*old[:place], *new, *old[place:]]
