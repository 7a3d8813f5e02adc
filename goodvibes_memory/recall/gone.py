"""Paths that an entry names and the project no longer has: its `files`, and the scripts that its fix runs."""

import os
import re
from functools import cache

from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.entries import Entry, fix_of, strings
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import may_exist, tidy
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.store import Store

# A shell script in a folder, `./program` where a command starts, or a file that is given to an interpreter.
_SCRIPT = (
    r"(?a)(?<![\w./\\:~$}-])([\w.-]+/[\w./-]*\.(?:sh|ps1))\b"
    r"|(?:^|[`;&] ?|[Rr]un )(\./[\w./-]*\w)"
    r"|\b(?:python3?|node|ruby|tsx|bash|sh|[Rr]un) ([\w.][\w./-]*\.(?:py|m?js|ts|rb|sh))\b"
)
_MENTIONED = "gone.log"


def mark(entry: Entry, root: str) -> str:
    paths = [*files(entry, root), *scripts(entry, root)]
    return f"gone: {', '.join(paths)}" if paths else ""


def files(entry: Entry, root: str) -> list[str]:
    return [path for path in strings(entry, "files") if not may_exist(tidy(path), root)]


def scripts(entry: Entry, root: str) -> list[str]:
    fix = fix_of(entry) or ""
    missing = []
    for path in dict.fromkeys(map("".join, re.findall(_SCRIPT, fix[:1000]))):
        # It may be run in the entry's package, or in a folder that the fix names, as in `cd web && ./build.sh`.
        folders = ["", *strings(entry, "files"), *re.findall(r"\w[\w./-]*\w", fix[:1000])]
        if not any(may_exist(os.path.join(folder, path), root) for folder in folders) and not _is_ignored(path, root):
            missing.append(path)
    return missing


@cache
def _is_ignored(path: str, root: str) -> bool:
    """What a build or an install makes, such as `./node_modules/.bin/tsc`, is often absent and has not gone."""
    from goodvibes_memory.store.git import git

    return git(root, "check-ignore", "--", path, timeout=1) is not None


def notice(entries: list[Entry], root: str, program: str) -> str:
    """What a session's start says, once for each path."""
    state = clone_state(root)
    missing = {one_line(path, 200) for entry in entries for path in [*files(entry, root), *scripts(entry, root)]}
    news = sorted(missing.difference(state.read(_MENTIONED).decode(errors="replace").split("\n")))
    if not news or not state.append("\n".join(news).encode(), _MENTIONED, limit=2**20):
        return ""
    advice = f"`{program} check --fix` follows git's renames, and lists the rest"
    return f"{NAME}: entries name paths that have gone ({len(news)}). {advice}.\n{block(news[:3])}"


def warn_of_missing_files(store: Store, fields: Entry) -> None:
    """An entry is never found by a path that was mistyped, or typed from a subfolder."""
    if store.root == home():  # the user's own entries name files of any project
        return
    for path in files(fields, store.root):
        advice = "Paths start from the project's top folder."
        if may_exist(tidy(path), os.getcwd()):
            advice += f" You may mean {tidy(os.path.relpath(path, store.root))}"
        store.warn(f"The project has no {path}. {advice}")
