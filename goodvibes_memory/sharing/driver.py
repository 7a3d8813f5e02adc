"""Git's side of the wiring: the merge driver, which each clone must define for itself."""

import os

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store.disk import read_bytes
from goodvibes_memory.store.location import common_dir, git_dir

SETTING = "merge.gv-memory.driver"
ATTRIBUTE = "merge=gv-memory"
ATTRIBUTES_LINE = f".goodvibes/memory/*.json {ATTRIBUTE}\n"


def is_missing(root: str) -> bool:
    """Whether .gitattributes names the driver, and this clone has not defined it."""
    folder = git_dir(root)
    try:
        if not folder or ATTRIBUTE.encode() not in read_bytes(os.path.join(root, ".gitattributes")):
            return False
        if b'[merge "gv-memory"]' in read_bytes(os.path.join(common_dir(folder), "config")):
            return False  # the usual case, settled without starting git
    except StoreError:
        return False
    from goodvibes_memory.store.git import git

    return git(root, "config", SETTING, timeout=1) is None
