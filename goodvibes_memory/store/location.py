"""Which folder is the project, and which paths belong to it."""

from __future__ import annotations

import os

from goodvibes_memory.errors import StoreError

MEMORY = os.path.join(".goodvibes", "memory")


def home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def find_root(start: str) -> str:
    """The nearest folder with a store, up to the git top level; else that top level; else `start`.

    The search stops short of the home folder, whose store is the user's own.
    """
    start = folder = os.path.realpath(start)
    own = home()
    while folder != own:
        if os.path.isdir(os.path.join(folder, MEMORY)) or os.path.exists(os.path.join(folder, ".git")):
            return folder
        if os.path.dirname(folder) == folder:
            break
        folder = os.path.dirname(folder)
    return start


def named_root(path: str) -> str:
    """A root that the user named: the project, or its memory folder."""
    path = os.path.realpath(os.path.expanduser(path)).removesuffix(os.sep + MEMORY)
    if not os.path.isdir(path):
        raise StoreError(f"{path} is not a folder. Name the project's top folder.")
    return path


def choose_root(named: str | None, start: str) -> str:
    named = named or os.environ.get("GV_MEMORY_ROOT")
    if named:
        return named_root(named)
    root = find_root(start)
    if root == home():
        raise StoreError("The home folder is not a project. Go to a project, or pass --global for your own store.")
    return root


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(os.path.join(folder, ""))


def inside(root: str, *parts: str) -> str:
    """The real path of a file in the project. A cloned repository can hold links that lead anywhere."""
    path = os.path.realpath(os.path.join(root, *parts))
    # The user's own store is often linked into their dotfiles, and no clone put it there.
    if not is_within(path, root) and root != home():
        raise StoreError(
            f"{os.path.join(*parts)} is a symlink that leads out of the project, so it is neither read nor written. "
            "Replace the link; or, if it leads to another project's store, name that project with --root."
        )
    return path


def git_dir(start: str) -> str | None:
    """The git directory of the work tree around `start`, found without starting git."""
    folder = start
    while not os.path.exists(marker := os.path.join(folder, ".git")):
        if os.path.dirname(folder) == folder or os.path.dirname(folder) == home():
            return None
        folder = os.path.dirname(folder)
    if os.path.isdir(marker):
        return marker
    with open(marker, "rb") as file:
        return os.path.realpath(os.path.join(folder, os.fsdecode(file.read()).removeprefix("gitdir:").strip()))


def common_dir(own: str) -> str:
    """The git directory that all worktrees of a repository share."""
    parent = os.path.dirname(own)
    return os.path.dirname(parent) if os.path.basename(parent) == "worktrees" else own
