"""Rank entries by a query's words: BM25, with the stemmer of SQLite's FTS5."""

import _sqlite3 as sqlite3  # the wrapper would cost each prompt the import of `datetime`
import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, pairwise

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.words import folded, query_words, tag_key
from goodvibes_memory.store import Entry, Json
from goodvibes_memory.store.entries import NO_REASON, PLACEHOLDER, kind_of, strings

_UNSEARCHED = frozenset("id kind date tags status pinned superseded_by fingerprint store".split())
_K1, _B = 1.2, 0.75  # BM25's usual constants
_USUAL_LENGTH = 130  # characters. It is no average, so that a store of long entries does not fit every prompt
_BODY = 0.6  # a word in the body, against one in the headline or the tags
_PREFIX = 0.5  # `config` for `configuration`, or the reverse
_ADJACENT = 0.3  # two of the query's words side by side, as in `job queue` or `src/db.py`
_KINDRED = 0.2  # sharing the tags of one of the best three hits
_MIN_PREFIX = 4
_FULL_WORD = 5  # letters in a stem that counts in full
_CLEAR = 1.05  # the evidence that a prompt needs, in words that one entry alone has
_CHANCE = 0.15  # and how much more it needs for each such word that it has
_MAX_REPEATS = 20  # of a word in one text. More would add memory, and next to nothing to the score

Text = tuple[str, str]  # headline and tags, and all the rest
Places = dict[int, dict[tuple[int, int, int], float]]  # entry -> (1 in the body, start, end) -> weight


class _Term:
    """A stem that is asked for: where it stands, and BM25's score for each entry that has it."""

    def __init__(self, stem: str, places: Places, documents: list[Text]) -> None:
        self.places = places
        self.substance = min(len(stem) / _FULL_WORD, 1)  # in any language, the words that say least are short
        self.rarity = _rarity(len(places) or 1, len(documents))
        # Entries repeat or tag their subjects, and not words such as `looks` or `right`. That counts up to twofold.
        topicality = 1 + sum(len(weights) > 1 for weights in places.values()) / (len(places) + 1)
        self.scores = {}
        for number, weights in places.items():
            head, body = documents[number]
            count = 0.0
            for (is_body, _, _), weight in weights.items():
                length = len(head) + _BODY * len(body) * is_body  # a long body does not dilute the headline
                count += weight * _BODY**is_body / (1 - _B + _B * length / _USUAL_LENGTH)
            self.scores[number] = self.rarity * topicality * (_K1 + 1) * count / (count + _K1)


def fields(entry: Entry) -> Text:
    headline = kind_of(entry).headline
    body = []
    for name, value in entry.items():
        if name not in _UNSEARCHED and name != headline and value not in (PLACEHOLDER, NO_REASON):
            body += [value] if type(value) is str else _texts(value)
    return " ".join([entry[headline], *strings(entry, "tags")]), " ".join(body)


def scores(entries: Sequence[Entry], query: str) -> dict[int, float]:
    """A score for the index of each entry that answers the query at all."""
    asked = query_words(query) or folded(query[:200]).split()  # stop words, if it has no others
    (terms,) = _search(entries, [asked])
    distinct = list(dict.fromkeys(terms))
    if _is_chance(distinct):
        return {}
    totals: dict[int, float] = defaultdict(float)
    for term in distinct:
        for number, score in term.scores.items():
            totals[number] += score
    for first, second in pairwise(terms):
        for number in first.places.keys() & second.places:
            ends = {(is_body, end) for is_body, _, end in first.places[number]}
            if any(place[:2] in ends for place in second.places[number]):
                totals[number] += _ADJACENT * min(first.rarity, second.rarity)
    return _with_kindred(totals, entries)


def clear_fits(entries: Sequence[Entry], sentences: list[list[str]]) -> list[int]:
    """The indexes of the entries that clearly fit one of a prompt's sentences, the best first.

    Evidence is counted in words that no other entry has, so one bar serves a store of any size.
    """
    unit = _rarity(1, len(entries))
    margins: dict[int, float] = {}
    for terms in map(dict.fromkeys, _search(entries, sentences)):
        totals: dict[int, float] = defaultdict(float)
        chances = math.log(len(sentences))  # each further sentence or word may match by accident
        for term in terms:
            weight = term.substance / unit
            chances += weight * term.rarity
            for number, score in term.scores.items():
                totals[number] += weight * score
        for number, total in totals.items():
            margin = total - _CLEAR - _CHANCE * chances
            if margin > margins.get(number, 0):
                # `type` and `TypeError` may find the same word of the entry.
                words = {min(term.places[number]) for term in terms if number in term.places}
                if len(words) > 1:
                    margins[number] = margin
    return sorted(margins, key=lambda number: (-margins[number], number))


def _texts(value: Json) -> list[str]:
    """All the words in a JSON value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [str(value)]


def _is_chance(terms: list[_Term]) -> bool:
    """One word in common is chance, when the memory lacks most of the words asked, or has only the slightest."""
    hits = [number for term in terms for number in term.places]
    if len(hits) > len(set(hits)):
        return False
    present = [term.substance for term in terms if term.places]
    return 2 * len(present) < len(terms) or 3 * sum(present) <= sum(term.substance for term in terms)


def _with_kindred(totals: dict[int, float], entries: Sequence[Entry]) -> dict[int, float]:
    """The best hits show what the query is about, so other hits on the same topic move up."""
    tags = {at: set(map(tag_key, strings(entries[at], "tags"))) for at in totals if "tags" in entries[at]}
    leaders = filter(tags.get, sorted(totals, key=totals.__getitem__)[-3:])
    lifted = dict(totals)
    for leader in leaders:
        for number, own in tags.items():
            lifted[number] += _KINDRED * totals[leader] * len(own & tags[leader]) / len(own | tags[leader])
    return lifted


def _rarity(found: int, total: int) -> float:
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


def _search(entries: Sequence[Entry], sentences: list[list[str]]) -> list[list[_Term]]:
    documents = list(map(fields, entries))
    stem_of = _stems(list(chain(*sentences)))
    terms = {stem: _Term(stem, found, documents) for stem, found in _places(documents, stem_of.values()).items()}
    return [[terms[stem_of[word]] for word in sentence] for sentence in sentences]


def _places(documents: list[Text], stems: Collection[str]) -> dict[str, Places]:
    """Where each stem occurs, and where words that begin with it or are its beginning do."""
    # Only words that start like a stem are looked at. Its last letter may be the stemmer's, as in `retri`.
    starts = {stem[:-1][:_MIN_PREFIX] or stem for stem in stems}
    pattern = re.compile(f" (?:{'|'.join(starts) or '(?!)'})[^ ]*")
    spans: dict[str, list[Json]] = defaultdict(list)
    for column, text in enumerate(chain(*documents)):
        for match in pattern.finditer(f" {folded(text)}"):
            found = spans[match[0][1:]]
            if len(found) < _MAX_REPEATS or found[-_MAX_REPEATS][0] != column:
                found.append((column, match.span()))
    places: dict[str, Places] = {stem: defaultdict(dict) for stem in stems}
    by_letter = defaultdict(list)
    for stem in places:
        by_letter[stem[0]].append(stem)
    for word, own in _stems(spans).items():
        for stem in by_letter[own[0]]:
            if own == stem or _begins(own, stem) or _begins(stem, own):
                for column, (start, end) in spans[word]:
                    places[stem][column // 2][column % 2, start, end] = 1 if own == stem else _PREFIX
    return places


def _stems(words: Collection[str]) -> dict[str, str]:
    """SQLite lends its stemmer only to an index, so the words pass through one."""
    english = list(filter(str.isascii, words))
    db = sqlite3.connect(":memory:")
    try:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='porter ascii')")
    except sqlite3.OperationalError:
        raise StoreError("This Python's SQLite lacks FTS5, which search needs. Use another build of Python.") from None
    db.execute("CREATE VIRTUAL TABLE words USING fts5vocab(texts, instance)")
    db.execute("INSERT INTO texts VALUES (?)", [" ".join(english)])
    stems = {english[offset]: stem for offset, stem in db.execute("SELECT offset, term FROM words")}
    db.close()
    return {word: stems.get(word, word) for word in words}


def _begins(word: str, start: str) -> bool:
    return word.startswith(start) and start.isalpha() and (len(start) >= _MIN_PREFIX or not start.isascii())
