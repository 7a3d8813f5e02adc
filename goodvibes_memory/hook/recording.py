"""The one automatic write, and the one place where captured text is made fit for the four files."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from goodvibes_memory.diagnosis.allowlist import allowed, shape, words_in_doubt
from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL
from goodvibes_memory.hook.loop import EXHAUSTED, Loop
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.recall.by_error import is_recorded_as
from goodvibes_memory.store import Entry
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.entries import PLACEHOLDER, fix_of, is_live, safe_id
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git, run_git
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.location import git_dir
from goodvibes_memory.store.state import State, json_or_none
from goodvibes_memory.store.writing import editing

LEARNT = "learnt.json"  # what `learn` last listed, by id
_GIVE_UP = "Change approach, or tell the user if you are out of ideas."
_GIT_OPERATIONS = "MERGE_HEAD rebase-merge rebase-apply CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG".split()
_SEARCH_TIME = 2  # seconds. A large repository can take a minute
_MAX_SEARCHED = 60


def failure_entry(tool: str, headline: str, tried: list[str], reason: str, known: set[str]) -> Entry:
    """`tried` holds shapes, and `known` the words that the repository has. Any other that is in doubt becomes a gap."""
    error = allowed(headline, known.union(words_in_doubt(" ".join(tried))))
    entry = {"date": utc_day(), "approach": f"{tool} failed: {error}", "reason": reason, "suggestion": PLACEHOLDER}
    return entry | {"tool": tool} | ({"tried": tried} if tried else {}) | {"fingerprint": signature(error).fingerprint}


def listed_by_learn(root: str, id: str) -> Entry:
    """The failure for an id that `learn` has listed, if it has."""
    row = (json_or_none(State(root).read(LEARNT)) or {}).get(id)
    if not row:
        return {}
    known = tracked_words(root, row["error"])
    return failure_entry(SHELL, row["error"], [row["command"]], f"Failed {row['sessions']} times", known) | {"id": id}


def tracked_words(root: str, text: str) -> set[str]:
    """The words in doubt that git's index has: in a file's name, or in its text. The memory itself does not count."""
    deadline = time.monotonic() + _SEARCH_TIME
    doubtful = words_in_doubt(text)[:_MAX_SEARCHED]
    paths = git(root, "ls-files", "-z", "--full-name", ":/", timeout=_SEARCH_TIME / 2) if doubtful else ""
    found = set(paths.replace("/", "\0").split("\0")).intersection(doubtful)

    def look_up(word: str) -> None:
        search = [
            "grep",
            "--cached",
            "--no-recurse-submodules",
            "-qIwF",
            "-e",
            word,
            ":/",
            ":(top,exclude)*.goodvibes/*",
        ]
        if not run_git(root, *search, timeout=deadline - time.monotonic()).returncode:
            found.add(word)

    with ThreadPoolExecutor(8) as pool:
        pool.map(look_up, [word for word in doubtful if paths and word not in found])
    return found


def record(turn: Turn, failure: Failure, loop: Loop) -> None:
    error = signature(loop.headline) if loop.headline else failure.error
    known = tracked_words(turn.root, " ".join([error.headline, *(" ".join(step.arguments) for step in failure.steps)]))
    # The session keeps only bare shapes. This last command is at hand, so it can keep what the repository has too.
    tried = [shape(failure.steps, known)[:300] if bare == shape(failure.steps) else bare for bare in loop.tried]
    reason = f"Exhausted {EXHAUSTED} attempts across 3 phases"
    entry = failure_entry(turn.event.tool, error.headline, tried, reason, known)
    try:
        stored = append(turn.root, entry, error)
    except StoreError as fault:
        turn.session.unwritten.append(entry)
        turn.say(f"same error six times. {_GIVE_UP} It will be recorded later.", one_line(str(fault), 400))
        return
    where = f"recorded as {safe_id(stored)} in .goodvibes/memory/failures.json"
    turn.say(f"same error six times; {where if stored is entry else 'already ' + where}. {_GIVE_UP}")
    if not fix_of(stored):
        loop.entry_id = safe_id(stored)


def append(root: str, entry: Entry, error: Signature) -> Entry:
    """Returns the entry that the error has: this one, or one that was there. Raises StoreError if it must wait."""
    folder = git_dir(root)
    if folder and any(os.path.exists(os.path.join(folder, marker)) for marker in _GIT_OPERATIONS):
        raise StoreError("A git merge, rebase or bisect is under way.")
    store = Store(root)
    store.patience = 1
    with editing(store, FAILURE) as drafts:
        for stored in filter(is_live, drafts[FAILURE].entries):
            if stored["approach"] == entry["approach"] or is_recorded_as(stored, error):
                return stored
        drafts[FAILURE].entries.append(entry)
    return entry
