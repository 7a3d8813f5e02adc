"""Whether an entry's `files` name a path. Each is a file, a folder or a glob, whose `*` crosses folders."""

import os
from fnmatch import fnmatchcase
from functools import lru_cache

_MAX_BRACES = 6  # each multiplies the work


def tidy(named: str) -> str:
    return named.strip().replace("\\", "/").removeprefix("./").strip("/")


def is_glob(named: str) -> bool:
    return not set(named).isdisjoint("*?{[")


def plain_part(named: str) -> str:
    """The path itself, or the folder that a glob starts in."""
    path = tidy(named)
    while is_glob(path):
        path = path.rpartition("/")[0]
    return path


def is_gone(named: str, base: str) -> bool:
    """Trying a glob could walk the whole project, so its folder must do."""
    return not os.path.lexists(os.path.join(base, plain_part(named)))


@lru_cache(4096)
def fits(path: str, named: str) -> bool:
    """Whether `named` is this path, a folder around it, or a glob for either."""
    start = plain_part(named)
    if start not in ("", ".") and not f"{path}/".startswith(f"{start}/"):
        return False
    return not is_glob(named) or any(_fits_glob(path, glob) for glob in without_braces(tidy(named)))


def _fits_glob(path: str, glob: str) -> bool:
    ending = glob.replace("?", "*").replace("]", "*").rpartition("*")[2].strip("/")
    if ending not in path:  # spares compiling most patterns
        return False
    # `**/` may stand for no folder, and `[id]` may be a folder's name or a set of letters.
    forms = {glob, glob.replace("**/", ""), glob.replace("**/", "", 1)}
    forms |= {form.replace("[", "[[]") for form in forms}
    return any(fnmatchcase(f"{path}/", f"{form}/*") for form in forms)


def without_braces(glob: str) -> list[str]:
    before, _, rest = glob.rpartition("{")
    options, closed, after = rest.partition("}")
    if "," not in options or not closed or glob.count("{") > _MAX_BRACES:
        return [glob]
    return [form for option in options.split(",") for form in without_braces(before + option + after)]
