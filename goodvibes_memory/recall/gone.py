"""What agents and writers are told of paths that the project does not have."""

import os

from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import may_exist, tidy
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep.missing import may_name_a_path, missing_paths

_MENTIONED = "gone.log"


def mark(entry: Entry, root: str) -> str:
    paths = missing_paths(entry, root)
    return f"gone: {', '.join(paths)}" if paths else ""


def notice(entries: list[Entry], root: str, program: str) -> str:
    """What a session's start says, once for each path."""
    state = clone_state(root)
    named = [entry for entry in entries if "files" in entry or may_name_a_path(str(entry.get("suggestion")))]
    missing = {one_line(path, 200) for entry in named for path in missing_paths(entry, root)}
    news = sorted(missing.difference(state.read(_MENTIONED).decode(errors="replace").split("\n")))
    if not news or not state.append("\n".join(news).encode(), _MENTIONED, limit=2**20):
        return ""
    advice = f"`{program} check --fix` follows git's renames"
    return f"{NAME}: entries name paths that have gone ({len(news)}). {advice}.\n{block(news[:3])}"


def warn_of_missing_files(store: Store, fields: Entry) -> None:
    """An entry is never found by a path that was mistyped, or typed from a subfolder."""
    if store.root == home():  # the user's own entries name files of any project
        return
    for path in missing_paths({"files": fields.get("files")}, store.root):
        advice = "Paths start from the project's top folder."
        if may_exist(path, "."):
            advice += f" You may mean {tidy(os.path.relpath(path, store.root))}"
        store.warn(f"The project has no {path}. {advice}")
