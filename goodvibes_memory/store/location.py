"""Which folder is the project, and which paths belong to it. Git's folders are found without starting git."""

import os
from functools import cache
from os.path import dirname, exists, expanduser, isdir, isfile, islink, join, normcase, normpath, realpath, relpath

from goodvibes_memory.errors import StoreError

MEMORY = join(".goodvibes", "memory")
PACKAGE = dirname(dirname(__file__))


def real(path: str) -> str:
    """A path without links. Windows can give it a long-path prefix while the file is being created or deleted."""
    return realpath(path).replace("\\\\?\\UNC", "\\").removeprefix("\\\\?\\")


_real_once = cache(real)


def home() -> str:
    return _real_once(expanduser("~"))


def has_store(folder: str) -> bool:
    return isdir(join(folder, MEMORY))


def find_root(start: str) -> str:
    """The nearest folder with a store, up to the top of the repository; else that top; else `start`."""
    for folder in _upward(real(start)):
        if has_store(folder) or _is_outermost(folder):
            return folder
    return real(start)


def stores_above(root: str) -> list[str]:
    """The projects around this one that have a store, nearest first: a monorepo's top, a submodule's parent."""
    folders = _upward(root)
    for depth, folder in enumerate(folders, 1):
        if _is_outermost(folder):
            return list(filter(has_store, folders[1:depth]))
    return []  # outside git, nothing says that the folders above belong to this project


def named_root(path: str) -> str:
    """A root that the user named: the project, or its memory folder."""
    path = real(expanduser(path)).removesuffix(os.sep + MEMORY)
    if not isdir(path):
        raise StoreError(f"{path} is not a folder. Name the project's top folder.")
    return path


def choose_root(named: str | None = None, start: str = ".") -> str:
    named = named or os.getenv("GV_MEMORY_ROOT")
    if named:
        return named_root(named)
    if find_root(start) == home():
        raise StoreError("The home folder is not a project. Go to one, or pass --global for your own store.")
    return find_root(start)


def root_flags(root: str, cwd: str) -> list[str]:
    """The options with which gv-memory, run in that folder, reaches this project."""
    if root == home():
        return ["--global"]
    if "GV_MEMORY_ROOT" in os.environ or find_root(cwd) != root:
        return ["--root", root]
    return []


def is_within(path: str, folder: str) -> bool:
    return normcase(join(path, "")).startswith(normcase(join(folder, "")))


def relative(path: str, folder: str) -> str:
    """As entries write a path: with forward slashes."""
    return relpath(path, folder).replace(os.sep, "/")


def inside(root: str, *parts: str) -> str:
    """The real path of a file in the project. A cloned repository can hold links that lead anywhere."""
    folder, name = os.path.split(normpath(join(root, *parts)))
    path = join(real(folder), name)
    if islink(path):  # on Windows, resolving a plain file would race with whoever replaces it
        path = real(path)
    # The user's own store is often linked into their dotfiles, and no clone put it there.
    if is_within(path, root) or root == home():
        return path
    raise StoreError(f"{join(*parts)} is a symlink out of the project, so it is not used. Replace the link.")


def top_level(root: str) -> str:
    """The top of the work tree around a folder; outside git, the folder itself."""
    return next(filter(_own_git_dir, _upward(root)), root)


def place_in_clone(root: str) -> str:
    return relpath(root, top_level(root))


def git_dir(root: str) -> str:
    """The git folder of the work tree around a folder; empty outside git."""
    return next(filter(None, map(_own_git_dir, _upward(root))), "")


def clone_dir(root: str) -> str:
    """The git folder that all worktrees of a clone share; empty outside git."""
    own = git_dir(root)
    shared, name = os.path.split(dirname(own))
    return shared if name == "worktrees" else own


def other_worktrees(root: str) -> list[str]:
    """The project's folder in each of the clone's other worktrees."""
    shared = clone_dir(root)
    listed = join(shared, "worktrees")
    if not (shared and isdir(listed)):
        return []
    markers = [shared, *(_path_in(join(listed, name, "gitdir")) for name in sorted(os.listdir(listed)))]
    place = place_in_clone(root)
    roots = [real(join(marker, "..", place)) for marker in markers if marker.endswith(os.sep + ".git")]
    return [other for other in filter(isdir, roots) if other != root]


def resource(*parts: str) -> str:
    """Where a schema, skill or hook file is: inside the wheel, or beside the package in a checkout."""
    bundled = join(PACKAGE, "bundled")
    return join(bundled if isdir(bundled) else dirname(PACKAGE), *parts)


def _upward(folder: str) -> list[str]:
    """A folder and those above it. They stop short of the home folder, whose store is the user's own."""
    folders = [home()]
    while folder not in folders:
        folders.append(folder)
        folder = dirname(folder)
    return folders[1:]


def _own_git_dir(folder: str) -> str:
    marker = join(folder, ".git")
    if isfile(marker):  # a linked worktree or a submodule
        marker = _path_in(marker)
    # Codex's sandbox puts an empty .git in the session's folder. Git passes over that too.
    return marker if exists(join(marker, "HEAD")) else ""


def _path_in(file: str) -> str:
    """The path that one of git's pointer files holds."""
    try:
        with open(file, "rb") as pointer:
            return real(join(dirname(file), os.fsdecode(pointer.read()).removeprefix("gitdir:").strip()))
    except OSError:  # git is adding or removing the worktree
        return ""


def _is_outermost(folder: str) -> bool:
    """Whether it is the top of a repository, and no submodule. A submodule with no store uses its parent's."""
    own = _own_git_dir(folder)
    return bool(own) and not is_within(own, join(git_dir(dirname(folder)), "modules"))
