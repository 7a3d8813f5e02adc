"""Rank entries by a query's words: BM25, with the stemmer of SQLite's FTS5."""

import _sqlite3 as sqlite3  # the wrapper would cost each prompt the import of `datetime`
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, pairwise

from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.sources import texts
from goodvibes_memory.store.entries import NO_REASON, PLACEHOLDER, Entry, kind_of, strings
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.words import folded, query_words, tag_key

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


def fields(entry: Entry) -> Text:
    headline = kind_of(entry).headline
    body = []
    for name, value in entry.items():
        if name not in _UNSEARCHED and name != headline and value not in (PLACEHOLDER, NO_REASON):
            body += [value] if type(value) is str else texts(value)
    return " ".join([entry[headline], *strings(entry, "tags")]), " ".join(body)


def scores(entries: list[Entry], query: str) -> dict[int, float]:
    """A score for the index of each entry that answers the query at all."""
    words = query_words(query) or folded(query[:200]).split()  # stop words, if it has no others
    if not words:
        return {}
    search = _Search(entries, [words])
    places = search.places
    if _is_chance(places):
        return {}
    totals: dict[int, float] = defaultdict(float)
    for stem in places:
        for number, score in search.evidence(stem):
            totals[number] += score
    for first, second in pairwise(search.sentences[0]):
        for number in places[first].keys() & places[second]:
            ends = {(is_body, end) for is_body, _, end in places[first][number]}
            if any(place[:2] in ends for place in places[second][number]):
                totals[number] += _ADJACENT * min(search.rarity[first], search.rarity[second])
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


def _with_kindred(totals: dict[int, float], entries: list[Entry]) -> dict[int, float]:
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


class _Search:
    """Where the words of some sentences stand in the entries."""

    def __init__(self, entries: list[Entry], sentences: list[list[str]]) -> None:
        self.texts = list(map(fields, entries))
        stem_of = _stems(list(chain(*sentences)))
        self.sentences = [[stem_of[word] for word in sentence] for sentence in sentences]
        self.places = _places(self.texts, list(stem_of.values()))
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
            for (is_body, _, _), weight in weights.items():
                length = len(head) + _BODY * len(body) * is_body  # a long body does not dilute the headline
                count += weight * _BODY**is_body / (1 - _B + _B * length / _USUAL_LENGTH)
            yield number, most * count / (count + _K1)


def _places(documents: list[Text], stems: list[str]) -> dict[str, Places]:
    """Where each stem occurs, and where words that begin with it or are its beginning do."""
    # Only words that start like a stem are looked at. Its last letter may be the stemmer's, as in `retri`.
    starts = {stem[:-1][:_MIN_PREFIX] or stem for stem in stems}
    pattern = re.compile(f" (?:{'|'.join(starts)})[^ ]*")
    spans: dict[str, list[Any]] = defaultdict(list)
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
