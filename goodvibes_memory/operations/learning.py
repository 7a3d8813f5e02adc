"""learn and stats."""

import calendar
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from goodvibes_memory.loop import stats as counting
from goodvibes_memory.loop.recurring import Learner
from goodvibes_memory.operations import transcripts
from goodvibes_memory.recall.sources import first_day
from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.location import git_dir
from goodvibes_memory.store.store import Store


def find_transcripts(store: Store, paths: Sequence[str], since: str | None) -> transcripts.Archive:
    if paths:
        return transcripts.named(paths, _start_of(since))
    return transcripts.of_project(_checkouts(store.root), _start_of(since))


def learn(
    store: Store,
    archive: transcripts.Archive,
    *,
    since: str | None,
    limit: int,
    is_own: bool,
    progress: Callable[[int], object],
) -> list[dict[str, Any]]:
    """`is_own` says that the transcripts are this project's. `progress` gets the size of each as it is done."""
    learner = Learner(store, _start_of(since))
    checkouts = _checkouts(store.root)
    for transcript in archive.transcripts:
        # The hook gives paths from the project's top, also for a session that works further down.
        around = [root for root in checkouts if transcript.folder.startswith(root + os.sep)]
        is_top = transcript.folder in checkouts
        learner.replay(archive.calls(transcript), transcript.folder if is_top or not around else max(around))
        progress(transcript.size)
    return learner.rows(limit, remember=is_own)


def stats(store: Store, since: str | None) -> dict[str, Any]:
    return counting.stats(store, _start_of(since))


def _checkouts(root: str) -> list[str]:
    """The project's folder in each of the clone's worktrees."""
    if not git_dir(root):
        return [root]
    within = git_text(root, "rev-parse", "--show-prefix")
    lines = git_text(root, "worktree", "list", "--porcelain").split("\n")
    tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [root, *(os.path.realpath(os.path.join(top, within)) for top in tops)]


def _start_of(since: str | None) -> float:
    return calendar.timegm(time.strptime(first_day(since), "%Y-%m-%d")) if since else 0
