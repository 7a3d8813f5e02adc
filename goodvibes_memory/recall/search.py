"""`recall`: the entries that fit a query, an error or a filter, or else those that a session starts with."""

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.errors import BadArgumentError
from goodvibes_memory.recall import by_words, lines
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.by_file import fits, tidy
from goodvibes_memory.recall.by_words import tag_key
from goodvibes_memory.recall.digest import BUDGET, FRAME, digest, standing_rules
from goodvibes_memory.recall.sources import GLOBAL, Found, Pair, current, day, gather, live_entries
from goodvibes_memory.store.dates import iso_date, utc_day
from goodvibes_memory.store.entries import is_live, kind_of, strings
from goodvibes_memory.store.files import QUOTE, REMARK, Store
from goodvibes_memory.store.kinds import kind_named
from goodvibes_memory.store.location import real, relative
from goodvibes_memory.store.state import DAY

_LIMIT = 10
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


class Query(NamedTuple):
    words: str = ""
    error: str | None = None
    file: str | None = None
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    since: str | None = None
    superseded: bool = False
    limit: int | None = None
    budget: int | None = None
    also: Sequence[str] = ()
    semantic: bool = False

    def is_empty(self) -> bool:
        asked = (self.words, self.file, self.kinds, self.tags, self.since, self.superseded)
        return self.error is None and not any(asked)


def search(store: Store, query: Query, met: Counter[str]) -> tuple[list[Found], list[str], str]:
    """The entries for a program; and for a reader their lines, and a word on what is left out."""
    if any(bound is not None and bound < 1 for bound in (query.limit, query.budget)):
        raise BadArgumentError("A limit or a budget must be 1 or more.")
    rules = []
    if query.is_empty():
        hits = live_entries(store, query.also)
        rules = standing_rules(hits)
        best = shown = (rules + digest(hits, rules, met, query.budget or BUDGET))[: query.limit]
    else:
        hits = _hits(store, query)
        best, shown = _best(hits, query)
    texts = [*map(lines.whole, shown[: len(rules)]), *map(lines.brief, shown[len(rules) :])]
    rest = f"{len(hits) - len(shown)} more left out. Narrow the search, or raise --limit and --budget."
    return best, texts, rest if len(shown) < len(hits) else ""


def _best(hits: list[Found], query: Query) -> tuple[list[Found], list[Found]]:
    """For a program and for a reader. The default budget is for text, and whoever names a number wants that many."""
    limit = query.limit
    if query.words and not limit:
        limit = _LIMIT
    best = sorted(hits[:limit], key=_stands_last)
    if query.budget:
        best = lines.within(query.budget - FRAME // 2, best)
    elif not query.limit:
        return best, lines.within(BUDGET - FRAME // 2, best)
    return best, best


def first_day(since: str | None) -> str:
    """The date that `7d`, `2w`, `36h` or a date itself stands for. Like an entry's date, it is in UTC."""
    if not since:
        return ""
    if span := re.fullmatch(r"(\d{1,4}) ?([hdwmy])", since.lower()):
        return utc_day(max(0, time.time() - int(span[1]) * _DAYS[span[2]] * DAY))
    try:
        first = date.fromisoformat(iso_date(since))
    except ValueError:
        raise BadArgumentError(f"Cannot tell when {since!r} is. Write a span such as 7d, or YYYY-MM-DD.") from None
    if first == date.today():  # east of UTC, this morning's entries bear yesterday's date
        return utc_day(time.mktime(first.timetuple()))
    return str(first)


def _hits(store: Store, query: Query) -> list[Found]:
    pairs = _candidates(store, query)
    if query.error is not None:
        sought = Sought(Diagnosis(query.error, store.root))
        pairs = [(one, live) for one, live in pairs if one is live and sought.concerns(one)]
    if query.tags:
        pairs = _tagged(store, pairs, set(map(tag_key, query.tags)))
    pairs = _filtered(pairs, query)
    if query.file:
        pairs = _about_file(pairs, query.file, store.root)
    if query.words:
        pairs = [pairs[at] for at in _ranked(store, [entry for entry, _ in pairs], query)]
    return list({id(live): live for _, live in pairs}.values())


def _candidates(store: Store, query: Query) -> list[Pair]:
    entries = gather(store, query.also)
    if query.superseded:
        return [(entry, entry) for entry in reversed(entries)]
    return current(entries, query.also)


def _ranked(store: Store, entries: list[Found], query: Query) -> list[int]:
    scores = by_words.scores(entries, query.words)
    if query.semantic:
        from goodvibes_memory.recall.semantic import fused

        scores = fused(store, entries, query.words, scores)
    return sorted(scores, key=lambda at: (-scores[at], at))


def _filtered(pairs: list[Pair], query: Query) -> list[Pair]:
    if query.kinds:
        kinds = set(map(kind_named, query.kinds))
        pairs = [pair for pair in pairs if kind_of(pair[1]) in kinds]
    first = first_day(query.since)
    return [pair for pair in pairs if day(pair[1]) >= first]


def _tagged(store: Store, pairs: list[Pair], tags: set[str]) -> list[Pair]:
    in_use = {tag_key(tag): tag for _, live in pairs for tag in strings(live, "tags")}
    if tags.difference(in_use):
        store.tell(REMARK, "No entry has that tag. These are in use:")
        store.tell(QUOTE, ", ".join(sorted(in_use.values()))[:2000])
    return [pair for pair in pairs if tags.issubset(map(tag_key, strings(pair[1], "tags")))]


def _about_file(pairs: list[Pair], file: str, root: str) -> list[Pair]:
    """Those whose `files` fit the file or lie below it, the closest first, and then those that mention it."""
    if not os.path.exists(file):
        file = os.path.join(root, file.replace("\\", "/"))
    full = real(file)

    def closeness(pair: Pair) -> int:
        entry = pair[0]
        path = relative(full, entry.base)
        fitting = [named for named in map(tidy, strings(entry, "files")) if fits(path, named) or fits(named, path)]
        mentions = re.findall(rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)", " ".join(by_words.fields(entry)))
        return 1000 * (path in fitting) + max(map(len, fitting), default=bool(mentions))

    return sorted(filter(closeness, pairs), key=closeness, reverse=True)


def _stands_last(entry: Found) -> tuple[bool, bool]:
    """Applied once entries are chosen, so that no weaker match pushes the user's own out."""
    return entry.label == GLOBAL, not is_live(entry)
