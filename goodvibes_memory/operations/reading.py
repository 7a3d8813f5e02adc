"""list, show and recall."""

import os
from math import inf
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import block, one_line
from goodvibes_memory.recall import sources
from goodvibes_memory.recall.successors import Pair, searchable
from goodvibes_memory.store.entries import Entry, is_live, strings
from goodvibes_memory.store.kinds import Kind, kind_named
from goodvibes_memory.store.store import Store, find, matching
from goodvibes_memory.telling import lines
from goodvibes_memory.telling.digest import BUDGET, digest
from goodvibes_memory.words import tag_key

LIMIT = 10
_ABOUT_EQUAL = 0.9  # of the best score, within which the newer entry leads
_MENTIONED = 1.5  # closer than an entry about the whole folder, less close than a glob


def listing(store: Store, kind: Kind | None, *, superseded: bool) -> list[Entry]:
    """The store's own entries, in file order."""
    entries = store.read(kind) if kind else store.read_all()
    own = sources.Source(store)
    return [own.holding(entry) for entry in entries if superseded or is_live(entry)]


def show(store: Store, reference: str) -> Entry:
    """An entry of any store that `recall` reads. The nearest store in which the id fits has it."""
    for source in sources.sources(store):
        if found := matching(source.read(), reference):
            return source.holding(find(found, reference))
    return find([], reference)


def missing_note(entry: Entry) -> list[str]:
    """The line that stands under an entry in full, if a path of its has gone."""
    missing = lines.gone_mark(entry)
    return [f"[{one_line(missing, 400)}]"] if missing else []


def recall(
    store: Store,
    query: str = "",
    *,
    error: str | None = None,
    file: str | None = None,
    kind: Any = None,
    tags: Any = None,
    since: str | None = None,
    limit: int | None = None,
    budget: int | None = None,
    superseded: bool = False,
    also: Any = None,
    semantic: bool = False,
) -> lines.Selection:
    """With a query, an error or a filter, the best matches. With none, the digest.

    `kind`, `tags` and `also` each take one value or several.
    """
    if any(bound is not None and bound < 1 for bound in (limit, budget)):
        raise StoreError("A limit or a budget must be 1 or more.")
    query = query.strip()
    kinds, tags, also = map(_several, (kind, tags, also))
    if error is None and not any([query, file, kinds, tags, since, superseded]):
        return _digest(store, also, limit, budget)
    pairs = _candidates(store, error, also, superseded=superseded)
    if in_use := _tags_instead(pairs, tags):
        return lines.Selection([], f"No match. These tags are in use:\n{block([in_use])}")
    pairs = _filtered(pairs, kinds, tags, since)
    if file:
        pairs = _about_file(pairs, sources.project_path(file, store.root))
    if query:
        pairs = [pairs[at] for at in _ranked(store, [entry for entry, _ in pairs], query, semantic)]
    once = {id(live): live for _, live in pairs}
    return _fitted(list(once.values()), limit, budget, LIMIT if query else None)


def _digest(store: Store, also: list[str], limit: int | None, budget: int | None) -> lines.Selection:
    from goodvibes_memory.loop.sightings import Sightings

    entries = sources.gather(store, also=also)
    return digest(entries, store.root, budget=budget or BUDGET, limit=limit, meetings=Sightings(store.root).meetings)


def _candidates(store: Store, error: str | None, also: list[str], *, superseded: bool) -> list[Pair]:
    if error is not None:
        from goodvibes_memory.recall.by_error import for_output

        entries = for_output(store, error)
    elif superseded:
        entries = sources.newest_first(sources.gather(store, also=also, superseded=True, overridden=True))
    else:
        return searchable(store, also)
    return [(entry, entry) for entry in entries]


def _tags_instead(pairs: list[Pair], tags: list[str]) -> str:
    """The tags in use, if one of these is not among them."""
    in_use = {tag_key(tag): tag for _, live in pairs if tags for tag in strings(live, "tags")}
    if in_use.keys() >= set(map(tag_key, tags)):
        return ""
    return one_line(", ".join(sorted(in_use.values())), BUDGET // 2)


def _filtered(pairs: list[Pair], kinds: list[str], tags: list[str], since: str | None) -> list[Pair]:
    if keys := set(map(tag_key, tags)):
        pairs = [pair for pair in pairs if keys.issubset(map(tag_key, strings(pair[1], "tags")))]
    if names := {kind_named(name).name for name in kinds}:
        pairs = [pair for pair in pairs if pair[1]["kind"] in names]
    if first_day := since and sources.first_day(since):
        pairs = [pair for pair in pairs if sources.day(pair[1]) >= first_day]
    return pairs


def _several(given: Any) -> list[str]:
    items = [given] if isinstance(given, str | os.PathLike) else given or []
    return list(map(str, filter(None, items)))


def _about_file(pairs: list[Pair], path: str) -> list[Pair]:
    def score(pair: Pair) -> float:
        return sources.closeness(pair[0], path) or _MENTIONED * sources.mentions(pair[0], path)

    return sorted(filter(score, pairs), key=score, reverse=True)


def _ranked(store: Store, entries: list[Entry], query: str, semantic: bool) -> list[int]:
    from goodvibes_memory.recall import by_words

    scores = by_words.scores(entries, query)
    if semantic:
        from goodvibes_memory.recall.semantic import fused

        scores = fused(store, entries, query, scores)
    order = sorted(scores, key=lambda number: (-scores[number], number))
    leader = inf
    for number in order:
        if entries[number]["kind"] in ("failure", "decision"):  # patterns and preferences do not fade
            if scores[number] < _ABOUT_EQUAL * leader:
                leader = scores[number]
            scores[number] = leader
    return sorted(order, key=lambda number: (scores[number], sources.day(entries[number])), reverse=True)


def _fitted(hits: list[Entry], limit: int | None, budget: int | None, default_limit: int | None) -> lines.Selection:
    def footer(shown: int) -> str:
        rest = len(hits) - shown
        return f"{rest} more left out. Narrow the search, or raise --limit and --budget." if rest else ""

    best = hits[: limit or default_limit]
    # Whoever names only a number wants that many. The default budget is for text; a program gets all of the best.
    shown = best if limit and not budget else lines.within(budget or BUDGET, best, footer)
    text = lines.selection(sorted(shown, key=_rank), footer(len(shown))).text
    return lines.Selection(sorted(shown if budget else best, key=_rank), text)


def _rank(entry: Entry) -> tuple[bool, bool]:
    """Applied once entries are chosen, so that the user's own stand last but no weaker match pushes them out."""
    return sources.origin(entry) == sources.GLOBAL, not is_live(entry)
