"""`check --fix`: give entries the names that their files and folders have now, as git knows them."""

import os
import re
from collections import Counter

from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import Entry, strings
from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.paths import plain_part, tidy
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import update
from goodvibes_memory.upkeep.missing import may_name_a_path, missing_paths


def follow(store: Store, kind: Kind) -> list[str]:
    """Returns what was done."""
    missing = {path for entry in store.read(kind) for path in missing_paths(entry, store.root)}
    moves = {path: new for path in sorted(missing) if (new := _new_path(path, store.root))}

    def change(draft: Draft) -> None:
        for entry in draft.entries:
            for old in moves.keys() & missing_paths(entry, store.root):
                _rewrite(entry, old, moves[old])

    if moves:
        update(store, kind, change)
    return [f"{old} is now {new}" for old, new in moves.items()]


def _rewrite(entry: Entry, old: str, new: str) -> None:
    if old in strings(entry, "files"):
        entry["files"] = [new if path == old else path for path in entry["files"]]
    if not may_name_a_path(old):  # in a sentence, `docs` need not mean the folder
        return
    split = re.compile(rf"(?a)(?<![\w./-]){re.escape(old)}\b").split
    if isinstance(entry.get("suggestion"), str):
        entry["suggestion"] = new.join(split(entry["suggestion"]))
    if holds := strings(entry, "holds"):
        entry["holds"] = [new.join(split(hold)) for hold in holds]


def _new_path(path: str, root: str) -> str:
    """What a missing path is called now; empty if git does not know. A glob moves with its folder."""
    start = current = plain_part(tidy(path))
    for _ in range(10):  # it may have moved several times
        last = git_text(root, "log", "-1", "--format=%H", "--no-show-signature", "--", f":(literal){current}")
        current = _moved(current, root, "HEAD") or _moved(current, root, f"{last}^!")
        if not current:
            break
        if os.path.lexists(os.path.join(root, current)):
            return path.replace("\\", "/").replace(start, current, 1)
    return ""


def _moved(path: str, root: str, change: str) -> str:
    """Where one change took a file, or most of the files that it took from a folder."""
    diff = git_text(root, "diff", "-z", "--name-status", "--relative", "-M", "--diff-filter=DR", change, "--")
    places: Counter[str] = Counter()
    words = iter(diff.split("\0"))
    for status, old in zip(words, words, strict=False):
        new = next(words) if status.startswith("R") else ""
        if f"{old}/".startswith(f"{path}/"):
            rest = old.removeprefix(path)
            places[new.removesuffix(rest) if new.endswith(rest) else ""] += 1
    return next((place for place, count in places.items() if 2 * count > places.total()), "")
