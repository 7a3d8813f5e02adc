"""Rank entries by a query's words: BM25, with the stemmer of SQLite's FTS5."""

import _sqlite3 as sqlite3  # the wrapper would cost each prompt the import of `datetime`
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from unicodedata import normalize

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry, Json
from goodvibes_memory.store.entries import NO_REASON, PLACEHOLDER, kind_of, strings

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be been before but by can could did do does for from get had has "
    "have how i if in into is it its me my no not of on or our s should so some t than that the their them then there "
    "these they this to us was we were what when where which while who why will with would you your".split()
)
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
_UNSEARCHED = frozenset("id kind date tags status pinned superseded_by fingerprint store".split())
_BOILERPLATE = (PLACEHOLDER, NO_REASON)
_K1, _B = 1.2, 0.75  # BM25's usual constants
_USUAL_LENGTH = 130  # characters. It is no average, so that a store of long entries does not fit every prompt
_BODY = 0.6  # a word in the body, against one in the headline or the tags
_PREFIX = 0.5  # `config` for `configuration`, or the reverse
_ADJACENT = 0.3  # two of the query's words side by side, as in `job queue` or `src/db.py`
_KINDRED = 0.2  # sharing the tags of one of the best three hits
_CLEAR = 1.05  # the evidence that a prompt needs, in words that one entry alone has
_SENTENCE_CHANCE = 0.12  # and how much more it needs for each such word in the sentence
_PROMPT_CHANCE = 0.04  # and in the whole prompt
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


class _Term:
    """A stem that is asked for: where it stands, and BM25's score for each entry that has it."""

    def __init__(self, stem: str, found: dict[str, list[Json]], texts: list[tuple[str, str]]) -> None:
        self.places: dict[int, list[Json]] = defaultdict(list)  # by entry: whether in the body, start and end
        counts: dict[int, float] = defaultdict(float)
        for word in found:
            if word == stem or _begins(word, stem) or _begins(stem, word):
                closeness = 1 if word == stem else _PREFIX
                for column, start, end in found[word]:
                    number, is_body = divmod(column, 2)
                    head, body = texts[number]
                    length = len(head) + _BODY * len(body) * is_body  # a long body does not dilute the headline
                    counts[number] += closeness * _BODY**is_body / (1 - _B + _B * length / _USUAL_LENGTH)
                    self.places[number].append((is_body, start, end))
        self.substance = min(len(stem) / 5, 1)  # in any language, the words that say least are short
        self.rarity = _rarity(len(counts) or 1, len(texts))
        # Entries repeat or tag their subjects, and not words such as `looks` or `right`. That counts up to twofold.
        weight = self.rarity * (1 + sum(len(places) > 1 for places in self.places.values()) / (len(counts) + 1))
        self.scores = {number: weight * (_K1 + 1) * count / (count + _K1) for number, count in counts.items()}


def fields(entry: Entry) -> tuple[str, str]:
    """Its headline and tags, and all the rest."""
    headline = kind_of(entry).headline
    body = []
    for name, value in entry.items():
        if name not in _UNSEARCHED and name != headline and value not in _BOILERPLATE:
            body.append(str(value))
    return " ".join([entry[headline], *strings(entry, "tags")]), " ".join(body)


def query_words(query: str) -> list[str]:
    """The words that carry a query's meaning. Inside a name such as `--no-verify`, every word does."""
    chunks = query[:2000].replace("’", "'").replace("'s ", " ").replace("n't", "").split()
    kept = [chunk for chunk in chunks if chunk.lower().strip('?.,!:;"()') not in STOP_WORDS]
    words = _folded(" ".join(kept)).split()
    # The last character of a run of pairs is there for one-character queries; in a longer query it is noise.
    return [word for before, word in pairwise(["", *words[:64]]) if word.isascii() or word != before[1:]]


def tag_key(tag: str) -> str:
    """The same for `CI_CD` and `ci-cd`, and for `packageManager` and `package_manager`."""
    return re.sub("[-_./ ]", "", tag).casefold()


def scores(entries: Sequence[Entry], query: str) -> dict[int, float]:
    """A score for the index of each entry that answers the query at all."""
    (terms,) = _search(entries, [query_words(query) or _folded(query[:200]).split()])  # stop words, if no others
    totals: dict[int, float] = defaultdict(float)
    for term in set(terms):
        for number, score in term.scores.items():
            totals[number] += score
    if _is_chance(set(terms), len(totals)):
        return {}
    for first, second in pairwise(terms):
        for number in first.places.keys() & second.places:
            if {place[::2] for place in first.places[number]} & {place[:2] for place in second.places[number]}:
                totals[number] += _ADJACENT * min(first.rarity, second.rarity)
    return _with_kindred(totals, entries)


def clear_fits(entries: Sequence[Entry], sentences: list[list[str]]) -> list[int]:
    """The indexes of the entries that clearly fit one of a prompt's sentences, the best first.

    Evidence is counted in words that no other entry has, so one bar serves a store of any size.
    """
    asked = list(map(set, _search(entries, sentences)))

    def chances(terms: Iterable[_Term]) -> float:
        """Each further word may match by accident."""
        return sum(term.substance * term.rarity for term in terms)

    bar = _CLEAR * _rarity(1, len(entries)) + _PROMPT_CHANCE * chances(set(chain(*asked)))
    margins: dict[int, float] = {}
    for terms in asked:
        own_bar = bar + _SENTENCE_CHANCE * chances(terms)
        for number in _with_two_of(terms):
            shared = [term for term in terms if number in term.places]
            margin = sum(term.substance * term.scores[number] for term in shared) - own_bar
            # `type` and `TypeError` may find the same word of the entry.
            if margin > margins.get(number, 0) and len({min(term.places[number]) for term in shared}) > 1:
                margins[number] = margin
    return sorted(margins, key=lambda number: (-margins[number], number))


def _with_two_of(terms: set[_Term]) -> list[int]:
    counts = Counter(chain(*(term.places for term in terms)))
    return [number for number, count in counts.items() if count > 1]


def _is_chance(terms: set[_Term], hits: int) -> bool:
    """One word in common is chance, when the memory lacks most of the words asked, or has only the slightest."""
    present = [term.substance for term in terms if term.places]
    is_slight = 2 * len(present) < len(terms) or 3 * sum(present) <= sum(term.substance for term in terms)
    return is_slight and sum(len(term.places) for term in terms) == hits


def _with_kindred(totals: dict[int, float], entries: Sequence[Entry]) -> dict[int, float]:
    """The best hits show what the query is about, so other hits on the same topic move up."""
    tags = {number: set(strings(entries[number], "tags")) for number in totals}
    lifted = dict(totals)
    for leader in filter(tags.get, sorted(totals, key=totals.__getitem__)[-3:]):
        for number, own in tags.items():
            lifted[number] += _KINDRED * totals[leader] * len(own & tags[leader]) / len(own | tags[leader])
    return lifted


def _rarity(found: int, total: int) -> float:
    return math.log(1 + (total - found + 0.5) / (found + 0.5))


def _search(entries: Sequence[Entry], sentences: list[list[str]]) -> list[list[_Term]]:
    texts = list(map(fields, entries))
    asked = _stems(list(chain(*sentences)))
    # Only words that start like a stem are looked at. Its last letter may be the stemmer's, as in `retri`.
    starts = "|".join(stem[:-1][:4] or stem for stem in asked.values())
    candidates = re.compile(f" (?:{starts or '!'})[^ ]*")
    by_word = defaultdict(list)
    for column, text in enumerate(map(_folded, chain(*texts))):
        for match in candidates.finditer(text):
            by_word[match[0][1:]].append((column, *match.span()))
    by_stem: dict[str, list[Json]] = defaultdict(list)
    for word, stem in _stems(list(by_word)).items():
        by_stem[stem] += by_word[word]
    terms = {stem: _Term(stem, by_stem, texts) for stem in set(asked.values())}
    return [[terms[asked[word]] for word in sentence] for sentence in sentences]


def _stems(words: list[str]) -> dict[str, str]:
    """SQLite lends its stemmer only to an index, so the words pass through one."""
    english = list(filter(str.isascii, words))
    index = sqlite3.connect(":memory:")
    try:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='porter ascii')")
    except sqlite3.OperationalError:
        raise StoreError("This Python's SQLite lacks FTS5, which search needs. Use another Python.") from None
    index.execute("CREATE VIRTUAL TABLE words USING fts5vocab(texts, instance)")
    index.execute("INSERT INTO texts VALUES (?)", [" ".join(english)])
    stems = {english[offset]: stem for offset, stem in index.execute("SELECT offset, term FROM words")}
    index.close()
    return {word: stems.get(word, word) for word in words}


def _begins(word: str, start: str) -> bool:
    return word.startswith(start) and start.isalpha() and (len(start) > 3 or not start.isascii())


def _folded(text: str) -> str:
    """Only the words, in lower case and each after a space: `retryLimit` also as two, `C++` as one, CJK in pairs."""
    text = f" {text} "
    if "+" in text or "#" in text:  # far quicker than looking for two characters
        text = text.replace("++", "plusplus").replace("# ", "sharp ")
    if not text.isascii():
        unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFKD", text))
        text = re.sub(r"\W", " ", normalize("NFC", unaccented))
    if not text.isascii():  # this pattern is slow to compile, and a dash or an accent does not need it
        text = re.sub(_UNSPACED, _pairs, text)
    if text != text.lower() and re.search("[A-Z](?<=[a-z].)", text):
        text += re.sub("(?<=[a-z])(?=[A-Z])", " ", " ".join(re.findall(r"\b\w{0,30}[a-z][A-Z]\w*", text)))
    return text.casefold().encode().translate(_SEPARATORS).decode()  # many times faster than a pattern


def _pairs(run: re.Match[str]) -> str:
    return "".join(f" {run[0][at : at + 2]} " for at in range(len(run[0])))
