"""Paths that an entry names and the project no longer has: its `files`, and the scripts that its fix runs."""

import os
import re
from functools import cache

from goodvibes_memory.store.entries import Entry, fix_of, strings
from goodvibes_memory.store.paths import may_exist

# A shell script in a folder, `./x` or `bin/x` where a command starts, or a file that is given to an interpreter.
_SCRIPT = (
    r"(?a)(?<![\w./\\:~$}-])[\w.-]+/[\w./-]*\.(?:sh|ps1)\b"
    r"|(?:^|[`;&] ?|[Rr]un )(?=(?:\.|bin|scripts?)/)[\w./-]*\w"
    r"|\b(?:python3?|node|ruby|tsx|bash|sh|[Rr]un) [\w.][\w./-]*\.(?:py|m?js|ts|rb|sh)\b"
)


def missing_paths(entry: Entry, root: str) -> list[str]:
    named = strings(entry, "files")
    missing = [path for path in named if not may_exist(path, root)]
    fix = (fix_of(entry) or "")[:1000]
    if not may_name_a_path(fix):  # spares the hook the pattern
        return missing
    for command in re.findall(_SCRIPT, fix):
        script = command.split()[-1].lstrip("`;&")
        # It may be run in the entry's package, or in a folder that the fix names, as in `cd web && ./build.sh`.
        folders = ["", *named, *re.findall(r"\w[\w./-]*\w", fix)]
        is_there = any(may_exist(os.path.join(folder, script), root) for folder in folders)
        if not is_there and not _is_ignored(script, root):
            missing.append(script)
    return list(dict.fromkeys(missing))


def may_name_a_path(text: str) -> bool:
    return "." in text or "/" in text


@cache
def _is_ignored(path: str, root: str) -> bool:
    """What a build or an install makes, such as `./node_modules/.bin/tsc`, is often absent and has not gone."""
    from goodvibes_memory.store.git import git

    return git(root, "check-ignore", "--", path, timeout=1) is not None
