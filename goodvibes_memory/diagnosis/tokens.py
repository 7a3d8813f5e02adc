"""Split an error's message into the words that identify it, and say which of them are names."""

import re
from functools import lru_cache

from goodvibes_memory.diagnosis.vocabulary import ABSENCE, FILLER

WORD, NUMBER, NAME, QUOTED = range(4)  # how surely a token names the thing that is wrong
ABSENT = "absent"  # stands for every way to say that something is not there

_TOKEN = r"""(?<!\w)['"`]([^'"`]{1,200})['"`](?!\w)|([\w@$~/][\w@$/.+#-]*)"""
_STRAIGHT = str.maketrans("‘’“”", "'" * 4)  # a pattern that holds these is slow to compile
_RANDOM = r"(?a)\d{9,}|(?=.*\d)(?=.*[a-f])[\da-f]{7,}"
_KIND = rf"[A-Z][^\W_]*\d|ERR_.*|.*(?:Error|Exception)|{ABSENT}"  # these say what kind of error, not which


def tokens(message: str, *, first_clause: bool = False) -> list[tuple[str, int]]:
    """With `first_clause`, stop once what is wrong is named: the rest says who wanted it, which varies."""
    found: list[tuple[str, int]] = []
    says_absent = is_named = False
    for match in re.finditer(_TOKEN, message.translate(_STRAIGHT)):
        before = message[max(0, match.start() - 6) : match.start()]
        is_new_clause = match[0] in ("and", "in", "at", "from") or before.endswith((", ", ". "))
        if first_clause and is_named and (before.endswith("; ") or (says_absent and is_new_clause)):
            break
        word = _word(match, before)
        says_absent |= word == ABSENT and match[0] != ABSENT
        # A request's id differs each time. A revision that is not found does not.
        is_sought = (says_absent or len(found) < 2) if match[1] else (says_absent and not is_named)
        if not word or (re.fullmatch(_RANDOM, word.replace("-", "")) and not is_sought):
            continue
        weight = _weight(match, word, before, not found)
        found.append((word, weight))
        is_named |= weight >= NAME
    return found


@lru_cache(maxsize=256)
def has_name(message: str) -> bool:
    return any(weight for _, weight in tokens(message))


def _word(match: re.Match[str], before: str) -> str:
    """A token without what depends on the machine, the working folder or a flag. Nothing if it does not count."""
    if before == "Errno " or match[1] == "…":
        return ""
    word = match[1] or match[2].rstrip(".-/")
    if word.startswith(("/", "~/")) and not before.endswith("."):
        word = "/".join(word.split("/")[1:][-2:])
    if "::" in word:
        word = re.sub(r"\b[a-z_]+::", "", word)
    word = word.rpartition("./")[2].lstrip("/")
    if match[1]:
        return word
    if word.lower() in ABSENCE:
        return ABSENT
    return "" if word.lower() in FILLER else word


def _weight(match: re.Match[str], word: str, before: str, is_first: bool) -> int:
    after = match.string[match.end() : match.end() + 2]
    if is_first and word.isdigit() and after.startswith(":"):
        return WORD  # an error's code, which only verbose output has
    if not any(map(str.isalpha, word)):
        return NUMBER if sum(map(str.isdigit, word)) >= 3 else WORD
    if match[1]:
        return QUOTED
    if re.fullmatch(_KIND, word):
        return WORD
    is_last = before.endswith((": ", "-- ")) and after in ("", " (")
    is_camel = word[0].islower() and not word.islower()
    return NAME if is_last or is_camel or not word.isalpha() else WORD
