"""Rank entries by a query's words: BM25, with SQLite's FTS5 as tokenizer, stemmer and index."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.sources import texts
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, kind_of, strings
from goodvibes_memory.words import compounds, query_words, spaced, unaccented

_UNSEARCHED = frozenset({"id", "kind", "date", "status", "pinned", "superseded_by", "fingerprint", "store"})
_K1, _B = 1.2, 0.75  # BM25's usual constants
_BODY = 0.6  # a word in the body, against one in the headline or the tags
_PREFIX = 0.5  # `config` for `configuration`, or the reverse
_ADJACENT = 0.3  # two of the query's words side by side, or a name such as `src/db.py` whole
_KINDRED = 0.2  # sharing the tags of one of the best three hits
_MIN_PREFIX = 4
_MAX_TEXT = 64 * 2**10  # only a hand writes a longer entry

Text = tuple[str, str]  # headline and tags, and all the rest
Places = dict[int, dict[tuple[str, int], float]]  # entry -> (column, offset) -> weight


def fields(entry: Entry) -> Text:
    headline = kind_of(entry).headline
    head, body = [entry[headline]], []
    for name, value in entry.items():
        if name in _UNSEARCHED or name == headline or value == PLACEHOLDER:
            continue
        if name == "tags":
            head += texts(value)
        elif type(value) is str:
            body.append(value)
        else:
            body += texts(value)
    return " ".join(head), " ".join(body)


def scores(entries: list[Entry], query: str) -> dict[int, float]:
    """A score for the index of each entry that answers the query at all."""
    index = _Index()
    words = query_words(query)
    stems = index.stems(words)
    if not stems or not entries:
        return {}
    documents = [(_searched(head, words), _searched(body, words)) for head, body in map(fields, entries)]
    index.add(_candidates(documents, stems))
    places = {stem: index.places(stem) for stem in dict.fromkeys(stems)}
    if _is_chance(places):
        return {}
    rarity = {stem: _rarity(len(found), len(entries)) for stem, found in places.items()}
    totals = _bm25(documents, places, rarity)
    for first, second in pairwise(stems):
        for number in _side_by_side(places[first], places[second]):
            totals[number] += _ADJACENT * min(rarity[first], rarity[second])
    for name in compounds(query):
        holders = _holding(name, documents, totals)
        for number in holders:
            totals[number] += _ADJACENT * _rarity(len(holders), len(entries))
    return _with_kindred(totals, entries)


def clear_fits(entries: list[Entry], prompt: str) -> list[Entry]:
    """The entries that have two or more of a prompt's words, which carry much of its weight. The best come first."""
    index = _Index()
    stems = index.stems(query_words(prompt))
    documents = [(unaccented(head), unaccented(body)) for head, body in map(fields, entries)]
    index.add(_candidates(documents, stems))
    shared: dict[int, list[float]] = defaultdict(list)
    whole = 0.0
    for found in map(index.places, set(stems)):
        rarity = _rarity(len(found), len(entries))
        whole += rarity
        for number in found:
            shared[number].append(rarity)
    totals = {number: sum(weights) for number, weights in shared.items() if len(weights) > 1}
    return [entries[number] for number in sorted(totals, key=lambda at: -totals[at]) if totals[number] > 0.4 * whole]


def _searched(text: str, words: list[str]) -> str:
    """An index takes fifty times its text. So of a huge one, take the start and one later passage for each word."""
    if len(text) > _MAX_TEXT:
        lowered = text.lower()
        starts = [lowered.find(word.lower(), _MAX_TEXT - len(word)) for word in words]
        passages = [lowered[start - 100 : start + 100] for start in starts if start > 0]
        text = " ".join([text[:_MAX_TEXT], *passages])
    return unaccented(text)


def _candidates(documents: list[Text], stems: list[str]) -> Iterator[tuple[int, str, str]]:
    """Indexing is the cost, so only what could match is indexed."""
    clues = set()
    for stem in stems:
        as_written = stem.removesuffix("plusplu").removesuffix("sharp").rstrip("eil")  # stemming changes endings
        clues.add(as_written[:_MIN_PREFIX] or stem[0])
    for number, (head, body) in enumerate(documents):
        if any(map(f"{head} {body}".lower().__contains__, clues)):
            yield number, spaced(head), spaced(body)


def _is_chance(places: dict[str, Places]) -> bool:
    """One word in common is chance, when most of what was asked is nowhere in the memory."""
    absent = sum(not found for found in places.values())
    if absent < 2 or absent * 2 <= len(places):
        return False
    hits = [number for found in places.values() for number in found]
    return len(hits) == len(set(hits))


def _bm25(documents: list[Text], places: dict[str, Places], rarity: dict[str, float]) -> dict[int, float]:
    lengths = [len(head) + _BODY * len(body) for head, body in documents]
    average = sum(lengths) / len(lengths) or 1
    totals: dict[int, float] = defaultdict(float)
    for stem, found in places.items():
        for number, weights in found.items():
            count = sum(weights.values())
            damping = _K1 * (1 - _B + _B * lengths[number] / average)
            totals[number] += rarity[stem] * count * (_K1 + 1) / (count + damping)
    return totals


def _side_by_side(first: Places, second: Places) -> Iterator[int]:
    for number in first.keys() & second.keys():
        if any((column, offset + 1) in second[number] for column, offset in first[number]):
            yield number


def _holding(name: str, documents: list[Text], hits: Iterable[int]) -> list[int]:
    return [number for number in hits if any(name in text.lower() for text in documents[number])]


def _with_kindred(totals: dict[int, float], entries: list[Entry]) -> dict[int, float]:
    """The best hits show what the query is about, so other hits on the same topic move up."""
    tags = {number: set(strings(entries[number], "tags")) for number in totals if "tags" in entries[number]}
    leaders = [number for number in sorted(totals, key=totals.__getitem__)[-3:] if tags.get(number)]
    lifted = dict(totals)
    for number, own in tags.items():
        for leader in leaders:
            lifted[number] += _KINDRED * totals[leader] * len(own & tags[leader]) / len(own | tags[leader])
    return lifted


def _rarity(found: int, total: int) -> float:
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


class _Index:
    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:")
        try:
            self._db.execute(
                "CREATE VIRTUAL TABLE entries USING fts5(head, body, content='', columnsize=0, "
                "tokenize='porter unicode61 remove_diacritics 0')"
            )
            self._db.execute("CREATE VIRTUAL TABLE words USING fts5vocab(entries, instance)")
        except sqlite3.OperationalError:
            raise StoreError(
                "This Python's SQLite lacks FTS5, which search needs. Use another build of Python."
            ) from None

    def __del__(self) -> None:
        self._db.close()

    def stems(self, words: list[str]) -> list[str]:
        """SQLite lends its stemmer only to an index, so the query passes through the still empty one."""
        self.add([(0, " ".join(words), "")])
        stems = [stem for (stem,) in self._db.execute("SELECT term FROM words ORDER BY offset")]
        self._db.execute("INSERT INTO entries(entries) VALUES ('delete-all')")
        return stems

    def add(self, rows: Iterable[tuple[int, str, str]]) -> None:
        self._db.executemany("INSERT INTO entries(rowid, head, body) VALUES (?, ?, ?)", rows)

    def places(self, stem: str) -> Places:
        """Where a stem occurs, and where words that begin with it or are its beginning do."""
        select = "SELECT term, doc, col, offset FROM words WHERE term >= ? AND term <= ?"
        ranges = [(stem, stem)]
        if stem.isalpha() and (len(stem) >= _MIN_PREFIX or not stem.isascii()):
            beginnings = [stem[:end] for end in range(_MIN_PREFIX, min(len(stem), 20))]
            ranges = [(stem, stem + "\U0010ffff"), *zip(beginnings, beginnings, strict=True)]
        found: Places = defaultdict(dict)
        for bounds in ranges:
            for term, number, column, offset in self._db.execute(select, bounds):
                weight = 1 if column == "head" else _BODY
                found[number][column, offset] = weight if term == stem else weight * _PREFIX
        return found
