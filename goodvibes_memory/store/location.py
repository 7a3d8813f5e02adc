"""Which folder is the project, and which paths belong to it. Git's folders are found without starting git."""

import os

from goodvibes_memory.errors import StoreError

MEMORY = os.path.join(".goodvibes", "memory")
PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def real(path: str) -> str:
    """A path without links. Windows can give it a long-path prefix while the file is being created or deleted."""
    return os.path.realpath(path).replace("\\\\?\\UNC", "\\").removeprefix("\\\\?\\")


def home() -> str:
    return real(os.path.expanduser("~"))


def has_store(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, MEMORY))


def find_root(start: str) -> str:
    """The nearest folder with a store, up to the top of the repository; else that top; else `start`."""
    start = real(start)
    for folder in _upward(start):
        if has_store(folder) or _is_outermost(folder):
            return folder
    return start


def stores_above(root: str) -> list[str]:
    """The projects around this one that have a store, nearest first: a monorepo's top, a submodule's parent."""
    folders = _upward(root)
    for depth, folder in enumerate(folders, 1):
        if _is_outermost(folder):
            return list(filter(has_store, folders[1:depth]))
    return []  # outside git, nothing says that the folders above belong to this project


def named_root(path: str) -> str:
    """A root that the user named: the project, or its memory folder."""
    path = real(os.path.expanduser(path)).removesuffix(os.sep + MEMORY)
    if not os.path.isdir(path):
        raise StoreError(f"{path} is not a folder. Name the project's top folder.")
    return path


def choose_root(named: str | None = None, start: str = ".") -> str:
    named = named or os.environ.get("GV_MEMORY_ROOT")
    if named:
        return named_root(named)
    root = find_root(start)
    if root == home():
        raise StoreError("The home folder is not a project. Go to a project, or pass --global for your own store.")
    return root


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def relative(path: str, folder: str) -> str:
    """As entries write a path: with forward slashes."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def inside(root: str, *parts: str) -> str:
    """The real path of a file in the project. A cloned repository can hold links that lead anywhere."""
    folder, name = os.path.split(os.path.normpath(os.path.join(root, *parts)))
    path = os.path.join(real(folder), name)
    if os.path.islink(path):  # on Windows, resolving a plain file would race with whoever replaces it
        path = real(path)
    # The user's own store is often linked into their dotfiles, and no clone put it there.
    if is_within(path, root) or root == home():
        return path
    raise StoreError(
        f"{os.path.join(*parts)} is a symlink that leads out of the project, so it is neither read nor written. "
        "Replace the link."
    )


def top_level(start: str) -> str:
    """The top of the work tree around a folder; empty outside git."""
    return next(filter(_own_git_dir, _upward(start)), "")


def git_dir(start: str) -> str:
    """The git folder of the work tree around a folder; empty outside git."""
    return next(filter(None, map(_own_git_dir, _upward(start))), "")


def clone_dir(start: str) -> str:
    """The git folder that all worktrees of a clone share; empty outside git."""
    own = git_dir(start)
    shared, name = os.path.split(os.path.dirname(own))
    return shared if name == "worktrees" else own


def other_worktrees(root: str) -> list[str]:
    """The project's folder in each of the clone's other worktrees."""
    shared = clone_dir(root)
    listed = os.path.join(shared, "worktrees")
    if not (shared and os.path.isdir(listed)):
        return []
    markers = [shared, *(_path_in(os.path.join(listed, name, "gitdir")) for name in sorted(os.listdir(listed)))]
    place = os.path.relpath(root, top_level(root))
    roots = [real(os.path.join(marker, "..", place)) for marker in markers if marker.endswith(os.sep + ".git")]
    return [other for other in filter(os.path.isdir, roots) if other != root]


def resource(*parts: str) -> str:
    """Where a schema, skill or hook file is: inside the wheel, or beside the package in a checkout."""
    bundled = os.path.join(PACKAGE, "bundled")
    return os.path.join(bundled if os.path.isdir(bundled) else os.path.dirname(PACKAGE), *parts)


def _upward(folder: str) -> list[str]:
    """A folder and those above it. They stop short of the home folder, whose store is the user's own."""
    folders: list[str] = []
    own = home()
    while folder not in (own, *folders[-1:]):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return folders


def _own_git_dir(folder: str) -> str:
    marker = os.path.join(folder, ".git")
    if os.path.isfile(marker):  # a linked worktree or a submodule
        marker = _path_in(marker)
    # Codex's sandbox puts an empty .git in the session's folder. Git passes over that too.
    return marker if os.path.exists(os.path.join(marker, "HEAD")) else ""


def _path_in(file: str) -> str:
    """The path that one of git's pointer files holds."""
    try:
        with open(file, "rb") as pointer:
            target = os.fsdecode(pointer.read()).removeprefix("gitdir:").strip()
    except OSError:  # git is adding or removing the worktree
        return ""
    return real(os.path.join(os.path.dirname(file), target))


def _is_outermost(folder: str) -> bool:
    """Whether it is the top of a repository, and no submodule. A submodule with no store uses its parent's."""
    own = _own_git_dir(folder)
    if not own:
        return False
    parent = git_dir(os.path.dirname(folder))
    return not (parent and is_within(own, os.path.join(parent, "modules")))
