"""Split text and queries into words, also where they hold code or a script without spaces."""

import re
import unicodedata
from itertools import filterfalse, pairwise

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be been before being but by can could did do does doing for "
    "from get gets had has have how i if in into is it its me my no not of on or our s should so some t than that "
    "the their them then there these they this those to us was we were what when where whether which while who "
    "whom whose why will with would you your".split()
)
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]+"
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f\ud800-\udfff]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare)


def folded(text: str) -> str:
    """Only the words, apart and in lower case: `retryLimit` also as two, `C++` as one, CJK in pairs."""
    if "++" in text or "#" in text:
        text = re.sub(r"(?<=[A-Za-z])(?:\+\+|#(?!\w))", lambda match: "sharp" if match[0] == "#" else "plusplus", text)
    if not text.isascii():
        text = re.sub(r"\W", " ", unaccented(text))
    if not text.isascii():  # this pattern is slow to compile, and a dash or an accent does not need it
        text = re.sub(_UNSPACED, _pairs, text)
    if text != text.lower() and re.search(r"[A-Z](?<=[a-z].)", text):
        text = re.sub(r"\b(?=[A-Za-z]{0,30}[a-z][A-Z])[A-Za-z]+", _with_parts, text)
    return text.casefold().encode().translate(_SEPARATORS).decode()  # many times faster than a pattern


def query_words(query: str) -> list[str]:
    """The words that carry a query's meaning. Inside a name such as `--no-verify`, every word does."""
    kept = filterfalse(_is_stop_word, query[:2000].replace("’", "'").split())
    words = folded(re.sub(r"'s\b", "", " ".join(kept))).split()
    # The last character of a run of pairs is there for one-character queries; in a longer query it is noise.
    return [word for before, word in pairwise(["", *words[:64]]) if word.isascii() or word != before[1:]]


def _is_stop_word(chunk: str) -> bool:
    word = chunk.lower().strip('?.,!:;"()').replace("n't", "")
    return STOP_WORDS.issuperset(word.split("'"))


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[at : at + 2] for at in range(len(run)))} "


def _with_parts(match: re.Match[str]) -> str:
    return match[0] + " " + re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", match[0])


def tag_key(tag: str) -> str:
    """The same for `CI_CD` and `ci-cd`, and for `packageManager` and `package_manager`."""
    return re.sub(r"[-_./ ]", "", tag).casefold()
