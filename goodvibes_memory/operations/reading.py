"""list, show and recall."""

from collections.abc import Sequence

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall import sources
from goodvibes_memory.store.entries import Entry, is_live, kind_of, strings
from goodvibes_memory.store.kinds import KINDS, Kind, kind_named
from goodvibes_memory.store.store import Store, find, matching
from goodvibes_memory.telling import lines
from goodvibes_memory.telling.digest import BUDGET, digest

LIMIT = 10
_MENTIONED = 1.5  # closer than an entry about the whole folder, less close than a glob


def listing(store: Store, kind: Kind | None, *, superseded: bool) -> list[Entry]:
    """The store's own entries, in file order."""
    entries = store.read(kind) if kind else store.read_all()
    own = sources.Source(store)
    return [own.holding(entry) for entry in entries if superseded or is_live(entry)]


def show(store: Store, reference: str) -> Entry:
    """An entry of any store that `recall` reads. The nearest store in which the id fits has it."""
    for source in sources.sources(store):
        if found := matching(source.store.read_all(), reference):
            return source.holding(find(found, reference))
    return find([], reference)


def recall(
    store: Store,
    query: str = "",
    *,
    error: str | None = None,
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
    """With a query, an error or a filter, the best matches. With none, the digest."""
    if any(bound is not None and bound < 1 for bound in (limit, budget)):
        raise StoreError("A limit or a budget must be 1 or more.")
    wanted = _kinds_named(kinds)
    query = query.strip()
    if error is None:
        entries = sources.gather(store, kinds=wanted, also=also, superseded=superseded)
        if not any([query, file, kinds, tags, since, superseded]):
            return _digest(store, entries, budget or BUDGET, limit)
        entries = sources.newest_first(entries)
    else:
        entries = _known_errors(store, error, wanted)
    hits = _filtered(entries, tags, since)
    if file:
        hits = _about_file(hits, sources.project_path(file, store.root))
    if query:
        hits = _ranked(store, hits, query, semantic=semantic)
    return _fitted(hits, limit, budget, is_query=bool(query))


def _kinds_named(names: Sequence[str]) -> list[Kind]:
    named = list(map(kind_named, names))
    return [kind for kind in KINDS if kind in named or not named]


def _digest(store: Store, entries: list[Entry], budget: int, limit: int | None) -> lines.Selection:
    from goodvibes_memory.loop.sightings import Sightings

    return digest(entries, store.root, budget=budget, limit=limit, meetings=Sightings(store.root).meetings)


def _known_errors(store: Store, output: str, kinds: list[Kind]) -> list[Entry]:
    from goodvibes_memory.recall.by_error import for_output

    return [entry for entry in for_output(store, output) if kind_of(entry) in kinds]


def _filtered(entries: list[Entry], tags: Sequence[str], since: str | None) -> list[Entry]:
    if since:
        first = sources.first_day(since)
        entries = [entry for entry in entries if sources.day(entry) >= first]
    for tag in filter(None, tags):
        entries = [entry for entry in entries if tag.casefold() in map(str.casefold, strings(entry, "tags"))]
    return entries


def _about_file(entries: list[Entry], path: str) -> list[Entry]:
    scored = [
        (sources.closeness(entry, path) or _MENTIONED * sources.mentions(entry, path), entry) for entry in entries
    ]
    return [entry for score, entry in sorted(scored, key=lambda pair: -pair[0]) if score]


def _ranked(store: Store, entries: list[Entry], query: str, *, semantic: bool) -> list[Entry]:
    from goodvibes_memory.recall import by_words

    scores = by_words.scores(entries, query)
    if semantic:
        from goodvibes_memory.recall.semantic import fused

        scores = fused(store, entries, query, scores)
    return [entries[number] for number in sorted(scores, key=lambda number: (-scores[number], number))]


def _fitted(hits: list[Entry], limit: int | None, budget: int | None, *, is_query: bool) -> lines.Selection:
    def footer(shown: int) -> str:
        rest = len(hits) - shown
        return f"{rest} more left out. Narrow the search, or raise --limit and --budget." if rest else ""

    def in_order(chosen: list[Entry]) -> list[Entry]:
        """Sorted once chosen, so that the user's own entries stand last but no weaker match pushes them out."""
        return sorted(chosen, key=lambda entry: (sources.origin(entry) == sources.GLOBAL, not is_live(entry)))

    shown = best = hits[: limit or LIMIT] if is_query else hits[:limit]
    if budget or not limit:  # whoever names only a number wants that many
        shown = lines.within(budget or BUDGET, best, footer)
    selection = lines.selection(in_order(shown), footer(len(shown)))
    if is_query and not budget:  # the default budget is for text; a program gets all of the best
        selection.entries = in_order(best)
    return selection
