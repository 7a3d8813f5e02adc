"""Decide whether two headlines are the same error.

Flags add words to an error or leave them out; a different problem has *other* words. So two errors are the
same if the words of one are all in the other. Everything follows from the headline, which is what an entry
stores, so a later release can work any of it out again.
"""

from __future__ import annotations

import re
from functools import cached_property

from goodvibes_memory.store.hashing import short_hash

_TOKEN = r"""(?<!\w)['"`‘“]([^'"`‘’“”]{1,200})['"`’”](?!\w)|([\w@$~/][\w@$/.+#-]*)"""
# Labels and filler, which one output format has and the next has not.
_FILLER = frozenset(
    "error errors err fatal failed failure fail exception uncaught unhandled parse runtime php warning stop a an "
    "the at in on near of to for is was by caused tmp errno 0x".split()
)
# Every tool has its own way to say that something is not there, and some have two.
_ABSENT = frozenset(
    "undefined undeclared unresolved unknown unbound missing defined declared found find locate such exist".split()
)
_COMMON = frozenset("command not no file directory cannot could can invalid absent".split())
_ASSERTING = ("assert", "expect", "want", " got ", "should", "!=", "mismatch")


class Signature:
    def __init__(self, headline: str) -> None:
        self.headline = headline
        message, self.test = _split(headline, " (test: ")
        message, self.place = _split(message, " (in ")
        message, self.target = _split(message, " (for ")
        self.message = message
        if message.endswith(("...", "…")):  # cut short, perhaps in the middle of a word
            message = message.rpartition(" ")[0] or message
        tokens = _tokens(message, first_claim=True)
        if _starts_with_program(message) and len(tokens) > 2 and any(weight for _, weight in tokens[1:]):
            del tokens[0]  # which program reports an error depends on how it was started
        self.sequence = [token for token, _ in tokens]
        self.words = frozenset(self.sequence)
        self.classes = frozenset(word for word in self.words if word.endswith(("Error", "Exception")))
        self.names = [token for token, weight in sorted(tokens, key=lambda pair: -pair[1]) if weight]
        self.is_assertion = any(word in message.lower().replace("unexpected", "") for word in _ASSERTING)
        # A name identifies an error wherever it happens. Without one, the test or file is part of what it is.
        self.stands_alone = bool(self.names) and not self.is_assertion
        rare = (
            [word for word in self.sequence if word.lower() not in _COMMON and word not in self.classes]
            or self.sequence
            or [""]
        )
        self.lead = self.names[0] if self.names else max(rare, key=len)

    @cached_property
    def fingerprint(self) -> str:
        subject = "" if self.stands_alone else self.test or self.place
        return "v1:" + short_hash(*sorted(self.words) or [self.message], subject, self.target)

    @cached_property
    def needle(self) -> str:
        """Text that any entry about this error holds, however its JSON is escaped."""
        key = self.test if self.test and not self.stands_alone else self.lead
        key = _leaf(key) if key is self.test else key.rpartition("/")[2]
        key = "" if key == "absent" else key
        runs = "".join(c if c.isascii() and (c.isalnum() or c in "_.-") else " " for c in key).split()
        return max(runs, key=len, default="")

    def is_worded_as(self, headline: str) -> bool:
        return bool(headline) and self.needle in headline and self.matches(Signature(headline))

    def matches(self, other: Signature) -> bool:
        if self.target != other.target:
            return False
        if self.test and other.test and not (self.stands_alone and other.stands_alone):
            if not _is_same_test(self.test, other.test):
                return False
            if not (self.classes or self.names or self.is_assertion) or not (
                other.classes or other.names or other.is_assertion
            ):
                return True  # a terse reporter gave only the test's name
            if self.is_assertion and other.is_assertion:  # each reporter words it its own way
                mine, theirs = self._values(), other._values()
                return mine <= theirs or theirs <= mine
        elif not (self.stands_alone and other.stands_alone):
            if (
                not (
                    f"{self.place}: ".startswith(f"{other.place}: ") or f"{other.place}: ".startswith(f"{self.place}: ")
                )
                and self.place
                and other.place
            ):
                return False
            if bool(self.test) != bool(other.test) and not self.names:
                return False
        if self.words == other.words:
            return bool(self.words) or self.message == other.message
        # The same message comes with its exception's class in a traceback, and without it in a log.
        optional = self.classes | other.classes if not (self.classes and other.classes) else frozenset()
        short, long = sorted((self, other), key=lambda signature: len(signature.words - optional))
        words = short.words - optional
        is_enough = len(words) >= (2 if short.names else 3)
        return is_enough and short._has(long.lead) and all(map(long._has, words))

    def is_quoted_in(self, text: str) -> bool:
        """Whether a note repeats this error's words, in order. Its class or code may be left out."""
        if self.target or (not self.stands_alone and _leaf(self.test) not in text):
            return False
        label, _, rest = self.message.partition(": ")
        core = [token for token, _ in _tokens(rest)] if " " not in label else []
        quote = core if len(core) >= 3 and self.lead in core else self.sequence
        if len(quote) < (2 if self.names else 3):
            return False
        # Read twice, since the note may put the whole error in quotes.
        readings = (text, text.replace("`", " ").replace('"', " "))
        return any(f" {' '.join(quote)} " in f" {' '.join(token for token, _ in _tokens(t))} " for t in readings)

    def _has(self, word: str) -> bool:
        """A path is longer or shorter with the folder that the command ran in."""
        return word in self.words or any(own.endswith(f"/{word}") or word.endswith(f"/{own}") for own in self.words)

    def _values(self) -> set[str]:
        return {word for word in self.words if word in self.names or word[0].isdigit()}


def has_name(message: str) -> bool:
    return any(weight for _, weight in _tokens(message))


def _starts_with_program(message: str) -> bool:
    program, colon, _ = message.partition(": ")
    name = program.rpartition("/")[2].rstrip("0123456789.")
    return bool(colon) and name.islower() and name.replace("-", "").isalnum() and name not in _FILLER | _ABSENT


def _split(headline: str, opener: str) -> tuple[str, str]:
    message, found, subject = headline.rpartition(opener)
    return (message, subject[:-1]) if found and subject.endswith(")") else (headline, "")


def _tokens(message: str, *, first_claim: bool = False) -> list[tuple[str, int]]:
    """Each word, weighted: 3 if quoted, 2 if it looks like a name, 1 for a long number, else 0.

    With `first_claim`, stop after a clause that names what is absent: the rest says who wanted it, which varies.
    """
    tokens: list[tuple[str, int]] = []
    for match in re.finditer(_TOKEN, message):
        is_new_clause = match[0] in ("and", "in", "at", "from") or message.endswith(
            (", ", "; ", ". "), 0, match.start()
        )
        is_complete = ("absent", 0) in tokens or message.endswith("; ", 0, match.start())
        if first_claim and is_new_clause and is_complete and any(weight > 1 for _, weight in tokens):
            break
        word = match[1] or match[2].rstrip(".-/")
        if (
            word.startswith(("/", "~/")) and message[match.start() - 1 : match.start()] != "."
        ):  # where things are installed differs between machines
            word = "/".join(word.split("/")[1:][-2:]) or word
        word = re.sub(r"\b[a-z_]+::", "", word) if "::" in word else word  # namespaces come and go
        word = word.rpartition("./")[2].lstrip("/")
        if not match[1] and word.lower() in _ABSENT:
            word = "absent"
        if not word or (not match[1] and word.lower() in _FILLER):
            continue
        before = message[max(0, match.start() - 8) : match.start()]
        if before.endswith("Errno "):
            continue
        if _is_random(word):  # a request's id differs each time; a revision that is not found does not
            is_sought = ("absent", 0) in tokens and not any(weight for _, weight in tokens)
            tokens += [(word, 2)] * (is_sought or (len(tokens) < 2 and bool(match[1])))
            continue
        if not tokens and word.isdigit() and message.startswith(":", match.end()):
            tokens.append((word, 0))  # an error's code, which only verbose output has
            continue
        is_last = before.endswith((": ", "-- ")) and message[match.end() :][:2] in ("", " (")
        tokens.append((word, _weight(word, is_quoted=bool(match[1]), is_last=is_last)))
    return tokens


def _is_random(word: str) -> bool:
    digits = word.replace("-", "")
    is_hex = len(digits) >= 7 and not digits.strip("0123456789abcdef") and not digits.isalpha()
    return is_hex and (len(digits) >= 9 or not digits.isdigit())


def _weight(word: str, *, is_quoted: bool, is_last: bool) -> int:
    if not any(map(str.isalpha, word)):
        return int(sum(map(str.isdigit, word)) >= 3)
    if is_quoted or word == "absent":
        return 3 * is_quoted
    # E0425 and ERR_NO_SCRIPT say what kind, not which.
    is_code = (word[0].isupper() and word[-1].isdigit() and word.isalnum()) or word.startswith("ERR_")
    if is_code or word.endswith(("Error", "Exception")):
        return 0
    is_camel = word[0].islower() and not word.islower()
    return 2 if is_last or is_camel or not word.isalpha() else 0


def _leaf(test: str) -> str:
    return test.rpartition(" > ")[2]


def _is_same_test(a: str, b: str) -> bool:
    """Reporters differ in how much of the suite's name they put in front."""
    short, long = sorted((f" {name} ".replace(" > ", " ") for name in (a, b)), key=len)
    return long.endswith(short)
