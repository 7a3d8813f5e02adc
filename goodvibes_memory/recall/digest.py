"""What an agent should know before it has asked anything."""

from __future__ import annotations

import os
from itertools import chain, zip_longest

from goodvibes_memory.recall import lines
from goodvibes_memory.recall.sources import closeness, is_glob, newest_first, origin
from goodvibes_memory.store.entries import fix_of, is_automatic, strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from goodvibes_memory.store.entries import Entry

BUDGET = 4000
_SECTIONS = ("pinned", "preference", "failure", "decision", "pattern")
_MAX_CHANGED = 200


def digest(
    entries: list[Entry],
    root: str,
    *,
    budget: int = BUDGET,
    limit: int | None = None,
    program: str = "gv-memory",
) -> lines.Selection:
    sections: dict[str, list[Entry]] = {name: [] for name in _SECTIONS}
    unexplained = 0
    for entry in sorted(newest_first(entries), key=lambda entry: bool(origin(entry))):
        if entry.get("pinned") is True:
            sections["pinned"].append(entry)
        elif entry["kind"] != "failure":
            sections[entry["kind"]].append(entry)
        elif entry.get("status") != "resolved":  # a resolved one is no dead end; its error brings it up
            if fix_of(entry) or not is_automatic(entry):
                sections["failure"].append(entry)
            else:
                unexplained += 1

    def footer(shown: int) -> str:
        if shown == len(entries):
            return ""
        counted = f" (errors with no lesson yet: {unexplained})" if unexplained else ""
        return f"Memory entries left out: {len(entries) - shown}{counted}. Search with `{program} recall QUERY`."

    pinned, *rest = sections.values()
    changed = _about_changed_files([entry for section in rest for entry in section], root)
    # Taking turns keeps one large kind from crowding out the others.
    turns = (entry for row in zip_longest(*rest) for entry in row if entry)
    first = {id(entry): entry for entry in chain(pinned, changed[:5])}
    later = (entry for entry in _alternating(changed[5:], turns) if id(entry) not in first)
    chosen = lines.within(budget, chain(first.values(), later), footer)[:limit]
    chosen.sort(key=lambda entry: (bool(origin(entry)), id(entry) not in first, _section(entry)))
    return lines.selection(chosen, footer(len(chosen)))


def _section(entry: Entry) -> int:
    return 0 if entry.get("pinned") is True else _SECTIONS.index(entry["kind"])


def _alternating(changed: list[Entry], others: Iterator[Entry]) -> Iterator[Entry]:
    seen = {id(entry) for entry in changed}
    for pair in zip_longest(changed, (entry for entry in others if id(entry) not in seen)):
        yield from filter(None, pair)


def _about_changed_files(entries: list[Entry], root: str) -> list[Entry]:
    entries = [entry for entry in entries if "files" in entry and not origin(entry)]
    if not entries:
        return []
    from goodvibes_memory.git import git_text

    # `git status` names paths from the top of the repository, which may be above the project.
    status = git_text(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ".", timeout=1)
    paths = [record[3:] for record in status.split("\0") if record and ".goodvibes/" not in record][:_MAX_CHANGED]
    if paths and not os.path.exists(os.path.join(root, ".git")):
        prefix = git_text(root, "rev-parse", "--show-prefix", timeout=1)
        paths = [path.removeprefix(prefix) for path in paths]
    parts = {part for path in paths for part in path.split("/")}
    likely = [
        entry
        for entry in entries
        if any(is_glob(named) or named.rstrip("/").rpartition("/")[2] in parts for named in strings(entry, "files"))
    ]
    scores = [
        (max((closeness(entry, path) for path in paths), default=0), entry)
        for entry in newest_first(likely[::-1])[:200]
    ]
    return [entry for score, entry in sorted(scores, key=lambda pair: -pair[0]) if score]
