"""`recall`: the entries that fit a query, an error or a filter, or else those that a session starts with."""

import calendar
import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.errors import BadArgumentError
from goodvibes_memory.quoting import block
from goodvibes_memory.recall import by_words, lines
from goodvibes_memory.recall.by_error import Sought
from goodvibes_memory.recall.by_file import fits, is_glob, tidy
from goodvibes_memory.recall.digest import BUDGET, FRAME, digest, standing_rules
from goodvibes_memory.recall.sources import GLOBAL, Found, current, day, gather, live_entries, newest_first
from goodvibes_memory.recall.words import tag_key
from goodvibes_memory.store.dates import iso_date, utc_day
from goodvibes_memory.store.entries import is_live, strings
from goodvibes_memory.store.files import QUOTE, REMARK, Store
from goodvibes_memory.store.kinds import kind_named
from goodvibes_memory.store.location import relative
from goodvibes_memory.store.state import DAY

_LIMIT = 10
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_ABOUT_EQUAL = 0.9  # of the best score, within which the newer entry leads
Pair = tuple[Found, Found]  # an entry, and the live one that it stands for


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


def search(store: Store, query: Query, met: Counter[str]) -> tuple[list[Found], str]:
    """The entries for a program, and the text for a reader."""
    if any(bound < 1 for bound in (query.limit, query.budget) if bound is not None):
        raise BadArgumentError("A limit or a budget must be 1 or more.")
    budget = query.budget or BUDGET
    rules = []
    if query.error is None and not any(query[:7]):
        hits = live_entries(store, also=query.also)
        rules = standing_rules(hits)
        best = shown = (rules + digest(hits, rules, met, budget))[: query.limit]
    else:
        hits = _hits(store, query)
        best = hits[: query.limit or (_LIMIT if query.words else None)]
        # Whoever names only a number wants that many. The default budget is for text; a program gets all of the best.
        shown = best if query.limit and not query.budget else lines.within(budget - FRAME // 2, best)
        best, shown = (sorted(one, key=_stands_last) for one in (shown if query.budget else best, shown))
    texts = [lines.whole(entry) for entry in shown[: len(rules)]] + list(map(lines.brief, shown[len(rules) :]))
    parts = [block(texts)] if texts else []
    if len(shown) < len(hits):
        parts.append(f"{len(hits) - len(shown)} more left out. Narrow the search, or raise --limit and --budget.")
    return best, "\n".join(parts)


def first_day(since: str) -> str:
    """The date that `7d`, `2w`, `36h` or a date itself stands for. Like an entry's date, it is in UTC."""
    if span := re.fullmatch(r"(\d{1,5}) ?([hdwmy])", since.strip().lower()):
        return utc_day(max(0, time.time() - int(span[1]) * _DAYS[span[2]] * DAY))
    date = iso_date(since)
    try:
        midnight = time.strptime(date, "%Y-%m-%d")
    except ValueError:
        raise BadArgumentError(f"Cannot tell when {since!r} is. Write a span such as 7d, or YYYY-MM-DD.") from None
    if date == time.strftime("%Y-%m-%d"):  # east of UTC, this morning's entries bear yesterday's date
        return utc_day(time.mktime(midnight))
    return date


def first_second(since: str | None) -> float:
    return calendar.timegm(time.strptime(first_day(since), "%Y-%m-%d")) if since else 0


def _hits(store: Store, query: Query) -> list[Found]:
    entries = gather(store, also=query.also)
    pairs = [(entry, entry) for entry in newest_first(entries)] if query.superseded else current(entries, query.also)
    if query.error is not None:
        sought = Sought(Diagnosis(query.error, store.root))
        lessons = [entry for entry, live in pairs if entry is live and entry["kind"] == "failure"]
        pairs = [(entry, entry) for entry in lessons if not lines.is_unexplained(entry) and sought.concerns(entry)]
    pairs = _filtered(store, pairs, query)
    if query.file:
        pairs = _about_file(pairs, query.file, store.root)
    if query.words:
        pairs = [pairs[at] for at in _ranked(store, [entry for entry, _ in pairs], query)]
    return list({id(live): live for _, live in pairs}.values())


def _filtered(store: Store, pairs: list[Pair], query: Query) -> list[Pair]:
    if wanted := set(map(tag_key, query.tags)):
        in_use = {tag_key(tag): tag for _, live in pairs for tag in strings(live, "tags")}
        if not wanted <= in_use.keys():
            store.tell(REMARK, "No entry has that tag. These are in use:")
            store.tell(QUOTE, ", ".join(sorted(in_use.values()))[:2000])
        pairs = [pair for pair in pairs if wanted.issubset(map(tag_key, strings(pair[1], "tags")))]
    if kinds := {kind_named(name).name for name in query.kinds}:
        pairs = [pair for pair in pairs if pair[1]["kind"] in kinds]
    if query.since:
        first = first_day(query.since)
        pairs = [pair for pair in pairs if day(pair[1].get("date")) >= first]
    return pairs


def _about_file(pairs: list[Pair], file: str, root: str) -> list[Pair]:
    """Those that list the file, then those with a glob for it, a mention of it, or a folder around or below it."""
    starts_here = os.path.exists(file) or file.startswith("..")
    full = os.path.realpath(file if starts_here else os.path.join(root, file.replace("\\", "/")))

    def closeness(pair: Pair) -> int:
        entry = pair[0]
        path = relative(full, entry.base if entry.label != GLOBAL else root)
        fitting = [tidy(named) for named in strings(entry, "files") if fits(path, named) or fits(tidy(named), path)]
        mention = rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)"
        is_mentioned = re.search(mention, " ".join(by_words.fields(entry | {"files": []})))
        return max(4 * (path in fitting), 3 * any(map(is_glob, fitting)), 2 * bool(is_mentioned), bool(fitting))

    return sorted(filter(closeness, pairs), key=closeness, reverse=True)


def _ranked(store: Store, entries: list[Found], query: Query) -> list[int]:
    scores = by_words.scores(entries, query.words)
    if query.semantic:
        from goodvibes_memory.recall.semantic import fused

        scores = fused(store, entries, query.words, scores)
    order = sorted(scores, key=lambda number: (-scores[number], number))
    leader = float("inf")
    for number in order:
        if entries[number]["kind"] in ("failure", "decision"):  # patterns and preferences do not fade
            if scores[number] < _ABOUT_EQUAL * leader:
                leader = scores[number]
            scores[number] = leader
    return sorted(order, key=lambda number: (scores[number], day(entries[number].get("date"))), reverse=True)


def _stands_last(entry: Found) -> tuple[bool, bool]:
    """Applied once entries are chosen, so that no weaker match pushes the user's own out."""
    return entry.label == GLOBAL, not is_live(entry)
