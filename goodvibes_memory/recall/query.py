"""Answer a recall: filter, rank, and fit to the budget."""

from __future__ import annotations

from collections.abc import Sequence

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall import lines, sources
from goodvibes_memory.recall.digest import BUDGET, digest
from goodvibes_memory.store.entries import Entry, is_live, strings
from goodvibes_memory.store.kinds import KINDS, kind_named
from goodvibes_memory.store.store import Store

LIMIT = 10


def recall(
    store: Store,
    query: str = "",
    *,
    file: str | None = None,
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    since: str | None = None,
    limit: int | None = None,
    budget: int | None = None,
    superseded: bool = False,
    also: Sequence[str] = (),
    semantic: bool = False,
) -> lines.Selection:
    """With a query or a filter, the best matches. With neither, the digest."""
    if any(bound is not None and bound < 1 for bound in (limit, budget)):
        raise StoreError("A limit or a budget must be 1 or more.")
    wanted = [kind for kind in KINDS if not kinds or kind in map(kind_named, kinds)]
    entries = sources.gather(store, kinds=wanted, also=also, superseded=superseded)
    if not (query.strip() or file or kinds or tags or since or superseded):
        return digest(entries, store.root, budget=budget or BUDGET, limit=limit)
    hits = _filtered(sources.newest_first(entries), store.root, file, tags, since)
    if query.strip():
        hits = _ranked(store, hits, query, semantic=semantic)
        limit = limit or LIMIT
    # Whatever is borrowed stands below the project's own, but must not be pushed out by weaker matches.
    best = hits[:limit]

    def footer(shown: int) -> str:
        rest = len(hits) - shown
        return f"{rest} more left out. Narrow the search, or raise --limit and --budget." if rest else ""

    if budget or not limit:
        best = lines.within(budget or BUDGET, best, footer)
    best.sort(key=lambda entry: (sources.origin(entry) == sources.GLOBAL, not is_live(entry)))
    return lines.selection(best, footer(len(best)))


def _filtered(entries: list[Entry], root: str, file: str | None, tags: Sequence[str], since: str | None) -> list[Entry]:
    if since:
        first = sources.first_day(since)
        entries = [entry for entry in entries if sources.day(entry) >= first]
    for tag in tags:
        entries = [entry for entry in entries if tag.casefold() in map(str.casefold, strings(entry, "tags"))]
    if file:
        path = sources.project_path(file, root)
        scored = [(sources.closeness(entry, path) or 1.5 * sources.mentions(entry, path), entry) for entry in entries]
        entries = [entry for score, entry in sorted(scored, key=lambda pair: -pair[0]) if score]
    return entries


def _ranked(store: Store, entries: list[Entry], query: str, *, semantic: bool) -> list[Entry]:
    from goodvibes_memory.recall import keywords

    scores = keywords.scores(entries, query)
    if semantic:
        from goodvibes_memory.recall.semantic import fused

        scores = fused(store, entries, query, scores)
    return [entries[number] for number in sorted(scores, key=lambda number: (-scores[number], number))]
