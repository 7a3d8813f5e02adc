"""Which folder is the project, and which paths belong to it."""

import os
import re
from functools import lru_cache

from goodvibes_memory.errors import StoreError

MEMORY = os.path.join(".goodvibes", "memory")
# Without this, git would take settings, and so commands to run, from any folder that is laid out like a repository.
ONLY_CLONES = "safe.bareRepository=explicit"


def real(path: str) -> str:
    """A path without links. Windows can give it a long-path prefix while the file is being created or deleted."""
    path = os.path.realpath(path)
    if path.startswith("\\\\?\\UNC\\"):
        return "\\" + path[7:]
    return path.removeprefix("\\\\?\\")


_real_once = lru_cache(real)  # one hook call asks for the home folder dozens of times


def home() -> str:
    return _real_once(os.path.expanduser("~"))


def find_root(start: str) -> str:
    """The nearest folder with a store, up to the git top level; else that top level; else `start`.

    A submodule with no store of its own uses its parent's.
    """
    start = real(start)
    for folder in _upward(start):
        if has_store(folder) or (_is_top_level(folder) and not _is_submodule(folder)):
            return folder
    return start


def stores_above(root: str) -> list[str]:
    """The roots of the stores above this one, nearest first: a monorepo's root, a submodule's parent."""
    found = []
    for folder in _upward(root):
        if folder != root and has_store(folder):
            found.append(folder)
        if _is_top_level(folder) and not _is_submodule(folder):
            return found
    return []  # outside git, nothing says that the folders above belong to this project


def has_store(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, MEMORY))


def named_root(path: str) -> str:
    """A root that the user named: the project, or its memory folder."""
    path = real(os.path.expanduser(path)).removesuffix(os.sep + MEMORY)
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
    folder, name = os.path.split(os.path.normpath(os.path.join(root, *parts)))
    path = os.path.join(real(folder), name)
    if os.path.islink(path):  # on Windows, resolving a file would race with whoever replaces it
        path = real(path)
    # The user's own store is often linked into their dotfiles, and no clone put it there.
    if not is_within(path, root) and root != home():
        raise StoreError(
            f"{os.path.join(*parts)} is a symlink that leads out of the project, so it is neither read nor written. "
            "Replace the link, or name the project that it leads to with --root."
        )
    return path


def top_level(start: str) -> str | None:
    return next(filter(_is_top_level, _upward(start)), None)


def git_dir(start: str) -> str | None:
    """The git directory of the work tree around `start`, found without starting git."""
    top = top_level(start)
    if top is None:
        return None
    marker = os.path.join(top, ".git")
    if os.path.isdir(marker):
        return marker
    with open(marker, "rb") as file:
        return real(os.path.join(top, os.fsdecode(file.read()).removeprefix("gitdir:").strip()))


def common_dir(own: str) -> str:
    """The git directory that all worktrees of a repository share."""
    parent = os.path.dirname(own)
    return os.path.dirname(parent) if os.path.basename(parent) == "worktrees" else own


def _upward(folder: str) -> list[str]:
    """A folder and those above it. They stop short of the home folder, whose store is the user's own."""
    folders: list[str] = []
    own = home()
    while folder != own and folder not in folders[-1:]:
        folders.append(folder)
        folder = os.path.dirname(folder)
    return folders


def _is_top_level(folder: str) -> bool:
    """A sandbox can put an empty .git in a folder, to keep the agent from making one. Git passes over that too."""
    marker = os.path.join(folder, ".git")
    if os.path.isfile(marker):
        return os.path.getsize(marker) > 0
    return os.path.exists(os.path.join(marker, "HEAD"))


def _is_submodule(top: str) -> bool:
    """Whether the repository around this one lists it. A worktree, or a clone that merely lies there, is not."""
    parent = top_level(os.path.dirname(top))
    if parent is None:
        return False
    try:
        with open(os.path.join(parent, ".gitmodules"), "rb") as file:
            paths = re.findall(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$', os.fsdecode(file.read()))
    except OSError:
        return False
    return os.path.relpath(top, parent).replace(os.sep, "/") in paths
