"""The files, folders and globs that an entry names in `files`."""

import os

from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.location import is_within, real
from goodvibes_memory.store.typing_names import Any


def with_portable_paths(fields: Entry, root: str) -> Entry:
    """Relative to the project and with forward slashes, so that they mean the same in every clone."""
    if not isinstance(fields.get("files"), list):
        return fields
    return {**fields, "files": [_portable(path, root) for path in fields["files"]]}


def _portable(path: Any, root: str) -> Any:
    if not isinstance(path, str):
        return path  # the schema refuses it
    if os.path.isabs(path) and path.isprintable() and is_within(real(path), root):
        path = os.path.relpath(real(path), root)
    return path.replace("\\", "/")


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path


def tidy(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./").rstrip("/")


def is_inside(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(folder + "/")


def glob_forms(glob: str) -> set[str]:
    """`[id]` may be a set of letters, or a folder's name."""
    return {glob, glob.replace("[", "[[]")}


def fits(path: str, glob: str) -> bool:
    """Whether the glob names this path, or a folder around it."""
    from fnmatch import fnmatchcase

    return any(fnmatchcase(f"{path}/", f"{form}/*") for form in glob_forms(glob) | glob_forms(glob.replace("**/", "")))


def plain_part(path: str) -> str:
    """The path itself, or the folder that a glob starts in."""
    while is_glob(path):
        path = path.rpartition("/")[0]
    return path


def may_exist(path: str, root: str) -> bool:
    path = tidy(path)
    if path.startswith("/"):  # another machine's path, or a network share that is slow to ask
        return True
    # Trying a glob could walk the whole project, so its folder must do.
    return os.path.lexists(os.path.join(root, plain_part(path)))
