"""list, show and recall."""

from collections.abc import Collection, Iterable, Sequence
from math import inf

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import block, one_line
from goodvibes_memory.recall import sources
from goodvibes_memory.recall.successors import searchable
from goodvibes_memory.store.entries import Entry, is_live, kind_of, strings
from goodvibes_memory.store.kinds import KINDS, Kind, kind_named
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
    wanted = set(map(kind_named, kinds)) or KINDS
    query = query.strip()
    if error is not None:
        from goodvibes_memory.recall.by_error import for_output

        pairs = [(entry, entry) for entry in for_output(store, error)]
    elif superseded:
        pairs = [(entry, entry) for entry in sources.newest_first(sources.gather(store, also=also, superseded=True))]
    elif any([query, file, kinds, tags, since]):
        pairs = searchable(store, also)
    else:
        from goodvibes_memory.loop.sightings import Sightings

        entries = sources.gather(store, also=also)
        return digest(
            entries, store.root, budget=budget or BUDGET, limit=limit, meetings=Sightings(store.root).meetings
        )
    tag_keys = set(map(tag_key, filter(None, tags)))
    in_use = {tag_key(tag): tag for _, live in pairs for tag in strings(live, "tags")}
    if in_use and tag_keys.difference(in_use) and error is None:
        return _unknown_tag(in_use.values())
    first_day = sources.first_day(since) if since else ""
    told_as = {id(entry): live for entry, live in pairs}
    hits = [entry for entry, live in pairs if _passes(live, wanted, tag_keys, first_day)]
    if file:
        hits = _about_file(hits, sources.project_path(file, store.root))
    if query:
        hits = _ranked(store, hits, query, semantic=semantic)
    once = {id(told_as[id(hit)]): told_as[id(hit)] for hit in hits}
    return _fitted(list(once.values()), limit, budget, is_query=bool(query))


def _passes(entry: Entry, kinds: Collection[Kind], tag_keys: set[str], first_day: str) -> bool:
    if kind_of(entry) not in kinds or sources.day(entry) < first_day:
        return False
    return tag_keys.issubset(map(tag_key, strings(entry, "tags")))


def _unknown_tag(in_use: Iterable[str]) -> lines.Selection:
    listed = one_line(", ".join(sorted(in_use)), BUDGET // 2)
    return lines.Selection([], f"No match. These tags are in use:\n{block([listed])}")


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
    places = {}
    leader = inf
    for number in sorted(scores, key=lambda number: (-scores[number], number)):
        score = scores[number]
        if entries[number]["kind"] in ("failure", "decision"):  # patterns and preferences do not fade
            if score < _ABOUT_EQUAL * leader:
                leader = score
            score = leader
        places[number] = (score, sources.day(entries[number]))
    return [entries[number] for number in sorted(places, key=places.__getitem__, reverse=True)]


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
    if not budget:  # the default budget is for text; a program gets all of the best
        selection.entries = in_order(best)
    return selection
