"""Split an error's message into the words that identify it, and say which of them are names."""

from __future__ import annotations

import re

from goodvibes_memory.diagnosis import vocabulary

WORD, NUMBER, NAME, QUOTED = range(4)  # how surely a token names the thing that is wrong
ABSENT = "absent"  # stands for every way to say that something is not there

_TOKEN = r"""(?<!\w)['"`‘“]([^'"`‘’“”]{1,200})['"`’”](?!\w)|([\w@$~/][\w@$/.+#-]*)"""


def tokens(message: str, *, first_claim: bool = False) -> list[tuple[str, int]]:
    """With `first_claim`, stop after the clause that names what is wrong: the rest says who wanted it, which varies."""
    found: list[tuple[str, int]] = []
    says_absent = is_named = False
    for match in re.finditer(_TOKEN, message):
        before, after = message[max(0, match.start() - 6) : match.start()], message[match.end() : match.end() + 2]
        is_new_clause = match[0] in ("and", "in", "at", "from") or before.endswith((", ", ". "))
        if first_claim and is_named and (before.endswith("; ") or (says_absent and is_new_clause)):
            break
        word = _steady(match[1] or match[2].rstrip(".-/"), before)
        if not match[1] and word.lower() in vocabulary.ABSENCE:
            word, says_absent = ABSENT, True
        if not word or before == "Errno " or (not match[1] and word.lower() in vocabulary.FILLER):
            continue
        if _is_random(word):
            # A request's id differs each time. A revision that is not found does not.
            is_sought = says_absent and (match[1] or not is_named)
            if not (is_sought or (match[1] and len(found) < 2)):
                continue
            weight = NAME
        elif not found and word.isdigit() and after.startswith(":"):
            weight = WORD  # an error's code, which only verbose output has
        else:
            is_last = before.endswith((": ", "-- ")) and after in ("", " (")
            weight = _weight(word, is_quoted=bool(match[1]), is_last=is_last)
        found.append((word, weight))
        is_named |= weight >= NAME
    return found


def has_name(message: str) -> bool:
    return any(weight for _, weight in tokens(message))


def _steady(word: str, before: str) -> str:
    """A word without the part that depends on the machine, the working folder or a flag."""
    if word.startswith(("/", "~/")) and not before.endswith("."):
        word = "/".join(word.split("/")[1:][-2:])
    if "::" in word:
        word = re.sub(r"\b[a-z_]+::", "", word)
    return word.rpartition("./")[2].lstrip("/")


def _is_random(word: str) -> bool:
    digits = word.replace("-", "")
    is_hex = len(digits) >= 7 and not digits.strip("0123456789abcdef") and not digits.isalpha()
    return is_hex and (len(digits) >= 9 or not digits.isdigit())


def _weight(word: str, *, is_quoted: bool, is_last: bool) -> int:
    if not any(map(str.isalpha, word)):
        return NUMBER if sum(map(str.isdigit, word)) >= 3 else WORD
    if is_quoted:
        return QUOTED
    # E0425, ERR_NO_SCRIPT and KeyError say what kind of error, not which.
    is_code = (word[0].isupper() and word[-1].isdigit() and word.isalnum()) or word.startswith("ERR_")
    if is_code or word == ABSENT or word.endswith(("Error", "Exception")):
        return WORD
    is_camel = word[0].islower() and not word.islower()
    return NAME if is_last or is_camel or not word.isalpha() else WORD
