"""A project's folder in each worktree of its clone, found without starting git."""

import os

from goodvibes_memory.store.location import common_dir, git_dir, real, top_level


def checkouts(root: str) -> list[str]:
    """`root` comes first."""
    own = git_dir(root)
    if own is None:
        return [root]
    shared = common_dir(own)
    markers = [shared] if os.path.basename(shared) == ".git" else []
    listed = os.path.join(shared, "worktrees")
    for name in sorted(os.listdir(listed)) if os.path.isdir(listed) else ():
        try:
            with open(os.path.join(listed, name, "gitdir"), "rb") as file:
                markers.append(os.path.join(listed, name, os.fsdecode(file.read()).strip()))
        except OSError:  # git is adding or removing it
            continue
    place = os.path.relpath(root, top_level(root))
    roots = (real(os.path.join(os.path.dirname(marker), place)) for marker in markers)
    return list(dict.fromkeys([root, *filter(os.path.isdir, roots)]))
