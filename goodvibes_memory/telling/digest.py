"""What an agent should know before it has asked anything."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from goodvibes_memory.quoting import NAME
from goodvibes_memory.recall.sources import closeness, is_distant, newest_first
from goodvibes_memory.store.entries import Entry, is_lesson, is_unexplained, strings
from goodvibes_memory.store.paths import is_glob
from goodvibes_memory.telling import lessons, lines

BUDGET = 4000
_LESSONS_SHARE = 0.4  # of the budget, which lessons keep against pins and all other kinds
_SECTIONS = ("pinned", "lesson", "preference", "failure", "decision", "pattern")
_UNEXPLAINED = "unexplained"  # errors with no lesson, which are only counted
_MAX_CHANGED = 200
_MAX_NEAR = 5  # entries about the files at hand that go before all turns


def digest(
    entries: list[Entry],
    root: str,
    *,
    budget: int = BUDGET,
    limit: int | None = None,
    program: str = "gv-memory",
    meetings: lessons.Meetings = lambda keys: {},
    package: str = "",
) -> lines.Selection:
    """`package` is the folder in the project that the session starts in, unless that is the top.

    Git is asked which files have changed in `root`, unless that is empty.
    """
    sections = _sections(entries, meetings)
    unexplained = len(sections[_UNEXPLAINED])

    def footer(shown: int) -> str:
        if shown == len(entries):
            return ""
        counted = f" (errors with no lesson yet: {unexplained})" if unexplained else ""
        advice = f"Search for your task first: `{program} recall WORDS`."
        return f"{NAME}: entries left out: {len(entries) - shown}{counted}. {advice}"

    share = int(budget * _LESSONS_SHARE)
    is_crowded = len(lines.within(share, sections["lesson"])) < len(sections["lesson"])
    sections["lesson"] = lines.within(budget, lessons.distinct(sections["lesson"], is_crowded=is_crowded))
    pinned, *rest = (sections[name] for name in _SECTIONS)
    near = _at_hand(list(chain(*rest)), root, package)
    first = [*lines.within(share, sections["lesson"]), *pinned, *near[:_MAX_NEAR]]
    # Taking turns keeps one large kind from crowding out the others.
    order = _once(chain(first, _in_turns(near[_MAX_NEAR:], _in_turns(*rest))))
    if package:
        order = iter(sorted(order, key=lambda entry: _is_about_a_sibling(entry, package)))
    chosen = lines.within(budget, order, footer)
    chosen.sort(key=lambda entry: entry.get("pinned") is not True)  # a limit keeps the pins
    chosen = sorted(chosen[:limit], key=lambda entry: (is_distant(entry), _SECTIONS.index(_section(entry))))
    return lines.selection(chosen, footer(len(chosen)))


def _sections(entries: list[Entry], meetings: lessons.Meetings) -> dict[str, list[Entry]]:
    """The entries by section, each with the most useful first."""
    sections: dict[str, list[Entry]] = {name: [] for name in (*_SECTIONS, _UNEXPLAINED, "")}
    for entry in sorted(newest_first(entries), key=is_distant):
        sections[_section(entry)].append(entry)
    if sections["lesson"]:
        sections["lesson"] = lessons.ranked(sections["lesson"], meetings)
    return sections


def _section(entry: Entry) -> str:
    if entry.get("pinned") is True:
        return "pinned"
    if entry["kind"] != "failure":
        return str(entry["kind"])
    if is_lesson(entry):
        return "lesson"
    if entry.get("status") == "resolved":  # over, with nothing to teach
        return ""
    return _UNEXPLAINED if is_unexplained(entry) else "failure"


def _is_about_a_sibling(entry: Entry, package: str) -> bool:
    named = strings(entry, "files")
    if not named or entry.get("pinned") is True or closeness(entry, package):
        return False
    return not any(path.startswith("*") for path in named)  # such a glob fits files in any package


def _in_turns(*sources: Iterable[Entry]) -> Iterator[Entry]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def _once(entries: Iterable[Entry]) -> Iterator[Entry]:
    seen = set()
    for entry in entries:
        if id(entry) not in seen:
            seen.add(id(entry))
            yield entry


def _at_hand(entries: list[Entry], root: str, package: str) -> list[Entry]:
    """The entries about the files that git shows as changed, then those about the session's package."""
    entries = [entry for entry in entries if "files" in entry]
    if not package:
        return _about_changes(entries, root)
    entries = [entry for entry in entries if closeness(entry, package)]
    return list(_once(chain(_about_changes(entries, root), entries)))


def _about_changes(entries: list[Entry], root: str) -> list[Entry]:
    paths = _changed_paths(root) if entries and root else []
    if not paths:
        return []
    parts = {part for path in paths for part in path.split("/")}
    likely = [entry for entry in entries if _could_name(entry, parts)][:_MAX_CHANGED]
    scores = {id(entry): max(closeness(entry, path) for path in paths) for entry in likely}
    return sorted((entry for entry in likely if scores[id(entry)]), key=lambda entry: -scores[id(entry)])


def _could_name(entry: Entry, parts: set[str]) -> bool:
    return any(is_glob(named) or named.rstrip("/").rpartition("/")[2] in parts for named in strings(entry, "files"))


def _changed_paths(root: str) -> list[str]:
    from goodvibes_memory.store.git import git_text

    # `git status` names paths from the top of the repository, which may be above the project.
    status = git_text(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ".", timeout=1)
    paths = [record[3:] for record in status.split("\0") if record and ".goodvibes/" not in record][:_MAX_CHANGED]
    if paths and not os.path.exists(os.path.join(root, ".git")):
        prefix = git_text(root, "rev-parse", "--show-prefix", timeout=1)
        paths = [path.removeprefix(prefix) for path in paths]
    return paths
