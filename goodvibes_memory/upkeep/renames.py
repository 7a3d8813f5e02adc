"""Ask git where a file or a folder has gone."""

import os
from collections import Counter

from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.paths import plain_part, tidy


def new_path(path: str, root: str) -> str:
    """What a missing path is called now; the path itself if git does not know. A glob moves with its folder."""
    start = current = plain_part(tidy(path))
    for _ in range(10):  # it may have moved several times
        last = git_text(root, "log", "-1", "--format=%H", "--no-show-signature", "--", f":(literal){current}")
        current = _moved(current, root, "HEAD") or _moved(current, root, f"{last}^!")
        if not current:
            break
        if os.path.lexists(os.path.join(root, current)):
            return path.replace("\\", "/").replace(start, current, 1)
    return path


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
