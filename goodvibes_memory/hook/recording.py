"""The one automatic write, and the one place where captured text is made fit for the four files."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from goodvibes_memory.diagnosis.allowlist import allowed, shape, words_in_doubt
from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL
from goodvibes_memory.hook.loop import Loop
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall.by_error import is_recorded_as
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.entries import PLACEHOLDER, fix_of, is_live, recorded_error, safe_id
from goodvibes_memory.store.files import LocalStore, Store
from goodvibes_memory.store.git import git, run_git
from goodvibes_memory.store.kinds import FAILURE, KINDS
from goodvibes_memory.store.location import git_dir
from goodvibes_memory.store.state import LOCAL, State, json_or_none
from goodvibes_memory.store.writing import editing, locked

LEARNT = "learnt.json"  # what `learn` last listed, by id
_GIT_OPERATIONS = {"MERGE_HEAD", "rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG"}
_SEARCH = "grep --cached --no-recurse-submodules -qIwF -e".split()
_SEARCH_TIME = 2  # seconds. A large repository can take a minute


def record(turn: Turn, failure: Failure, loop: Loop) -> None:
    headline = loop.headline or failure.error.headline
    known = tracked_words(turn.root, f"{headline} {turn.event.attempt}")
    # The session keeps only bare shapes. This last command is at hand, so it can keep what the repository has too.
    tried = [shape(failure.steps, known) if bare == shape(failure.steps) else bare for bare in loop.tried]
    entry = _entry(turn.event.tool, headline, tried, "Exhausted 6 attempts across 3 phases", known)
    advice = "same error six times. Change approach, or tell the user if you are out of ideas."
    try:
        stored = _append(turn.root, entry, headline)
    except StoreError as fault:
        turn.session.unwritten.append(entry)
        turn.say(f"{advice} It will be recorded later.", one_line(str(fault), 400))
        return
    turn.say(f"{advice} It is recorded as {safe_id(stored)} in .goodvibes/memory/failures.json.")
    if not fix_of(stored):
        loop.entry_id = safe_id(stored)


def catch_up(turn: Turn) -> None:
    """Write what has had to wait: automatic entries, and local ones that a sandbox kept out of the git folder."""
    unwritten, local = turn.session.unwritten, LocalStore(turn.root)
    with suppress(StoreError, OSError):  # the next event tries again
        while unwritten:
            _append(turn.root, unwritten[0], recorded_error(unwritten[0]))
            del unwritten[0]
        with locked(local, patience=1):
            for kind in filter(local.waiting, KINDS):
                data = local.data(kind)
                local.replace(kind, data, data)
            os.rmdir(local.state.path(LOCAL))


def listed_by_learn(root: str, id: str) -> Entry:
    """The failure for an id that `learn` has listed, if it has."""
    row = (json_or_none(State(root).read(LEARNT)) or {}).get(id)
    if not row:
        return {}
    known = tracked_words(root, row["error"])
    return _entry(SHELL, row["error"], [row["command"]], f"Failed {row['sessions']} times", known) | {"id": id}


def tracked_words(root: str, text: str) -> set[str]:
    """The words in doubt that git's index has: in a file's name, or in its text. The memory itself does not count."""
    deadline = time.monotonic() + _SEARCH_TIME
    names = set(git(root, "ls-files", "-z", "--full-name", ":/", timeout=1).replace("/", "\0").split("\0"))

    def is_tracked(word: str) -> bool:
        time_left = deadline - time.monotonic()
        if word in names or time_left < 0:
            return word in names
        return not run_git(root, *_SEARCH, word, ":/", ":(top,exclude)*.goodvibes/*", timeout=time_left).returncode

    doubtful = words_in_doubt(text)
    with ThreadPoolExecutor(8) as pool:
        return {word for word, is_known in zip(doubtful, pool.map(is_tracked, doubtful), strict=True) if is_known}


def _entry(tool: str, headline: str, tried: list[str], reason: str, known: set[str]) -> Entry:
    """`tried` holds shapes, and `known` the words that the repository has. Any other that is in doubt becomes a gap."""
    error = allowed(headline, known.union(words_in_doubt(" ".join(tried))))
    entry: Entry = {"kind": "failure", "date": utc_day(), "approach": f"{tool} failed: {error}", "reason": reason}
    entry.update(suggestion=PLACEHOLDER, tool=tool, fingerprint=signature(error).fingerprint)
    return entry | {"tried": tried} if tried else entry


def _append(root: str, entry: Entry, headline: str) -> Entry:
    """Returns the entry that the error has: this one, or one that was there. Raises StoreError if it must wait."""
    if _GIT_OPERATIONS.intersection(os.listdir(git_dir(root) or root)):
        raise StoreError("A git merge, rebase or bisect is under way.")
    with editing(Store(root), FAILURE, patience=1) as drafts:
        for stored in filter(is_live, drafts[FAILURE].entries):
            if stored["approach"] == entry["approach"] or is_recorded_as(stored, signature(headline)):
                return stored
        drafts[FAILURE].append(entry)
    return entry
