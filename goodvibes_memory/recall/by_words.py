"""Rank entries by a query's words: BM25, with SQLite's FTS5 as tokenizer, stemmer and index."""

import _sqlite3 as sqlite3  # the wrapper would cost each prompt the import of `datetime`
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.sources import texts
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, kind_of, strings
from goodvibes_memory.words import compounds, query_words, spaced, tag_key, unaccented

_UNSEARCHED = frozenset({"id", "kind", "date", "status", "pinned", "superseded_by", "fingerprint", "store"})
_K1, _B = 1.2, 0.75  # BM25's usual constants
_USUAL_LENGTH = 130  # characters. It is no average, so that a store of long entries does not fit every prompt
_BODY = 0.6  # a word in the body, against one in the headline or the tags
_PREFIX = 0.5  # `config` for `configuration`, or the reverse
_ADJACENT = 0.3  # two of the query's words side by side, or a name such as `src/db.py` whole
_KINDRED = 0.2  # sharing the tags of one of the best three hits
_MIN_PREFIX = 4
_FULL_WORD = 5  # letters in a stem that counts in full
_CLEAR = 1.05  # the evidence that a prompt needs, in words that one entry alone has
_CHANCE = 0.15  # and how much more it needs for each such word that it has
_INSERT = "INSERT INTO entries(rowid, head, body) VALUES (?, ?, ?)"
_MAX_TEXT = 64 * 2**10  # only a hand writes a longer entry

Text = tuple[str, str]  # headline and tags, and all the rest
Places = dict[int, dict[tuple[str, int], float]]  # entry -> (column, offset) -> weight


def fields(entry: Entry) -> Text:
    headline = kind_of(entry).headline
    head, body = [entry[headline]], []
    for name, value in entry.items():
        if name in _UNSEARCHED or name == headline or value in (PLACEHOLDER, "Lesson"):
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
    words = query_words(query) or re.findall(r"\w+", query[:200])  # stop words, if it has no others
    search = _Search(entries, [words])
    (stems,) = search.sentences
    places = search.places
    if _is_chance(places):
        return {}
    totals: dict[int, float] = defaultdict(float)
    for stem in places:
        for number, score in search.evidence(stem):
            totals[number] += score
    for first, second in pairwise(stems):
        for number in _side_by_side(places[first], places[second]):
            totals[number] += _ADJACENT * min(search.rarity[first], search.rarity[second])
    for name in compounds(query):
        holders = [number for number in totals if name in " ".join(search.texts[number]).lower()]
        for number in holders:
            totals[number] += _ADJACENT * _rarity(len(holders), len(entries))
    return _with_kindred(totals, entries)


def clear_fits(entries: list[Entry], sentences: list[list[str]]) -> list[int]:
    """The indexes of the entries that clearly fit one of a prompt's sentences, the best first.

    Evidence is counted in words that no other entry has, so one bar serves a store of any size.
    """
    search = _Search(entries, sentences)
    unit = _rarity(1, len(entries))
    margins: dict[int, float] = {}
    for stems in map(set, search.sentences):
        totals: dict[int, float] = defaultdict(float)
        chances = math.log(len(sentences))  # each further sentence or word may match by accident
        for stem in stems:
            weight = _substance(stem) / unit
            chances += weight * search.rarity[stem]
            for number, score in search.evidence(stem):
                totals[number] += weight * score
        for number, total in totals.items():
            margin = total - _CLEAR - _CHANCE * chances
            if margin > margins.get(number, 0) and search.words_found(number, stems) > 1:
                margins[number] = margin
    return sorted(margins, key=lambda number: (-margins[number], number))


def _substance(stem: str) -> float:
    """In any language, the words that say least are short."""
    return min(len(stem) / _FULL_WORD, 1)


def _is_chance(places: dict[str, Places]) -> bool:
    """One word in common is chance, when the memory lacks most of the words asked, or has only the slightest."""
    hits = [number for found in places.values() for number in found]
    if len(hits) > len(set(hits)):
        return False
    present = [stem for stem in places if places[stem]]
    if 2 * len(present) < len(places):
        return True
    return 3 * sum(map(_substance, present)) <= sum(map(_substance, places))


def _side_by_side(first: Places, second: Places) -> Iterator[int]:
    for number in first.keys() & second.keys():
        if any((column, offset + 1) in second[number] for column, offset in first[number]):
            yield number


def _with_kindred(totals: dict[int, float], entries: list[Entry]) -> dict[int, float]:
    """The best hits show what the query is about, so other hits on the same topic move up."""
    tags = {
        number: set(map(tag_key, strings(entries[number], "tags"))) for number in totals if "tags" in entries[number]
    }
    leaders = [number for number in sorted(totals, key=totals.__getitem__)[-3:] if tags.get(number)]
    lifted = dict(totals)
    for number, own in tags.items():
        for leader in leaders:
            lifted[number] += _KINDRED * totals[leader] * len(own & tags[leader]) / len(own | tags[leader])
    return lifted


def _rarity(found: int, total: int) -> float:
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


class _Search:
    """Where the words of some sentences stand in the entries."""

    def __init__(self, entries: list[Entry], sentences: list[list[str]]) -> None:
        words = list(chain(*sentences))
        self.texts = [(_searched(head, words), _searched(body, words)) for head, body in map(fields, entries)]
        db = _new_index()
        # SQLite lends its stemmer only to an index, so the sentences pass through the still empty one.
        db.executemany(_INSERT, [(number, " ".join(sentence), "") for number, sentence in enumerate(sentences)])
        self.sentences: list[list[str]] = [[] for _ in sentences]
        for number, stem in db.execute("SELECT doc, term FROM words ORDER BY offset"):
            self.sentences[number].append(stem)
        db.execute("INSERT INTO entries(entries) VALUES ('delete-all')")
        stems = dict.fromkeys(chain(*self.sentences))
        db.executemany(_INSERT, _candidates(self.texts, stems))
        self.places = {stem: _places(db, stem) for stem in stems}
        db.close()
        self.rarity = {stem: _rarity(len(found) or 1, len(entries)) for stem, found in self.places.items()}

    def words_found(self, number: int, stems: set[str]) -> int:
        """How many of an entry's words the stems find. `type` and `TypeError` may find the same one."""
        return len({min(self.places[stem][number]) for stem in stems if number in self.places[stem]})

    def evidence(self, stem: str) -> Iterator[tuple[int, float]]:
        """BM25's score for each entry that has the word, raised up to twofold for a word that is a subject."""
        found = self.places[stem]
        # Entries repeat or tag their subjects, and not words such as `looks` or `right`.
        topicality = 1 + sum(len(places) > 1 for places in found.values()) / (len(found) + 1)
        most = self.rarity[stem] * topicality * (_K1 + 1)
        for number, weights in found.items():
            head, body = self.texts[number]
            count = 0.0
            for (column, _), weight in weights.items():
                length = len(head) + _BODY * len(body) * (column == "body")  # a long body does not dilute the headline
                count += weight / (1 - _B + _B * length / _USUAL_LENGTH)
            yield number, most * count / (count + _K1)


def _new_index() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    try:
        db.executescript(
            "CREATE VIRTUAL TABLE entries USING fts5(head, body, content='', columnsize=0, "
            "tokenize='porter unicode61 remove_diacritics 0'); "
            "CREATE VIRTUAL TABLE words USING fts5vocab(entries, instance)"
        )
    except sqlite3.OperationalError:
        raise StoreError("This Python's SQLite lacks FTS5, which search needs. Use another build of Python.") from None
    return db


def _searched(text: str, words: list[str]) -> str:
    """An index takes fifty times its text. So of a huge one, take the start and one later passage for each word."""
    if len(text) > _MAX_TEXT:
        lowered = text.lower()
        starts = [lowered.find(word.lower(), _MAX_TEXT - len(word)) for word in words]
        passages = [lowered[start - 100 : start + 100] for start in starts if start > 0]
        text = " ".join([text[:_MAX_TEXT], *passages])
    return unaccented(text)


def _candidates(documents: list[Text], stems: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Indexing is the cost, so only what could match is indexed."""
    # Of a stem, take what is sure to stand in the text: `C++` is indexed as `cplusplu`, and `retry` as `retri`.
    clues = {re.sub("(?<=.)(plusplu|sharp|(?<=..)[eil])$", "", stem)[:_MIN_PREFIX] for stem in stems}
    for number, (head, body) in enumerate(documents):
        if any(map(f"{head} {body}".lower().__contains__, clues)):
            yield number, spaced(head), spaced(body)


def _places(db: sqlite3.Connection, stem: str) -> Places:
    """Where a stem occurs, and where words that begin with it or are its beginning do."""
    ranges = [(stem, stem)]
    if stem.isalpha() and (len(stem) >= _MIN_PREFIX or not stem.isascii()):
        beginnings = [stem[:end] for end in range(_MIN_PREFIX, min(len(stem), 20))]
        ranges = [(stem, stem + "\U0010ffff"), *zip(beginnings, beginnings, strict=True)]
    found: Places = defaultdict(dict)
    for bounds in ranges:
        for term, number, column, offset in db.execute("SELECT * FROM words WHERE term BETWEEN ? AND ?", bounds):
            weight = 1 if column == "head" else _BODY
            found[number][column, offset] = weight if term == stem else weight * _PREFIX
    return found
