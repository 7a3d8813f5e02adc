"""Decide whether two headlines are the same error.

Flags add words to an error or leave them out; a different problem has *other* words. So two errors are the
same if the words of one are all in the other. Everything follows from the headline, which is what an entry
stores, so a later release can work any of it out again.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from goodvibes_memory.diagnosis import says
from goodvibes_memory.diagnosis.ranks import SUMMARY, Line
from goodvibes_memory.diagnosis.scrub import redact_captured, slashed
from goodvibes_memory.diagnosis.vocabulary import ABSENCE, ASSERTING, BARE, FILLER
from goodvibes_memory.store import short_hash

_PROGRAM = r"(?:[^:]*/)?([a-z][a-z\d-]*?)[\d.]*: "  # `/usr/bin/python3.12: `
_ADVICE = r"\. +(?:Either|Please|Try|Use|Run|See|Check|Make|Consider|Are|Did|You|Visit|Ensure)(?: |$)"
_UNKNOWN_COMMAND = r"'\1': command not found"
# A hint, a pattern and its replacement. Each takes out what differs between systems, versions or attempts.
_REWORDINGS = (
    (":/", r"\b[A-Za-z]:(?=/)", ""),  # a drive
    (".exe", r"\.exe\b", ""),
    ("not recognized as", r".*?'([^']+)' is not recognized as .*", _UNKNOWN_COMMAND),
    ("command not found: ", r".*command not found: (\S+)$", _UNKNOWN_COMMAND),
    ("not found", r"^(?:\S*sh: )?([^\s':]+): (?:command )?not found$", _UNKNOWN_COMMAND),
    (": No module", r"^\S*python[\d.]*: No module named ([\w.]+)", r"ModuleNotFoundError: No module named '\1'"),
    ("[WinError ", r"\[WinError [23]\] The system cannot find the \w+ specified", "No such file or directory"),
    ("[WinError ", r"\[WinError 10061\] No connection could be made.*", "Connection refused"),
    ("codec can't", r"(codec can't \w+) (?:characters?(?:-\d+| '[^']+')?|byte \w+)", r"\1"),
    (" endpoint ", r" endpoint \S+ \([0-9a-f]+\)", " endpoint"),  # Docker makes up a container's name
    ("..HEAD'", r"\.{2,3}HEAD'", "'"),
    ("ERROR [", r"^ERROR +\[[a-z_.]+\] ", ""),  # a logger's name
    ("_", r"\b[a-z]{2,8}_(?=[a-zA-Z]*\d+[a-zA-Z]+\d)[a-zA-Z\d]{12,}\b", ""),  # an id such as req_7f3kQ2…
)

WORD, NUMBER, NAME, QUOTED = range(4)  # how surely a token names the thing that is wrong
ABSENT = "absent"  # stands for every way to say that something is not there

_TOKEN = r"""(?<!\w)['"`]([^'"`]{1,200})['"`](?!\w)|([\w@$~/][\w@$/.+#-]*)"""
_STRAIGHT = str.maketrans("‘’“”", "'" * 4)  # a pattern that holds these is slow to compile
_RANDOM = r"(?a)\d{9,}|(?=.*\d)(?=.*[a-f])[\da-f]{7,}"
_KIND = rf"[A-Z][^\W_]*\d|ERR_.*|.*(?:Error|Exception)|{ABSENT}"  # these say what kind of error, not which


class Signature:
    def __init__(self, headline: str) -> None:
        self.headline = headline
        message, self.test = _split(headline, " (test: ")
        message, self.place = _split(message, " (in ")
        self.message, self.target = _split(message, " (for ")
        sequence, self.names = _identifying(_reworded(self.message))
        self.words = frozenset(sequence)
        self.classes = frozenset(word for word in self.words if word.endswith(("Error", "Exception")))
        self.is_assertion = says(self.message.lower().replace("unexpected", ""), ASSERTING)
        self.is_failed_assertion = "AssertionError" in self.classes or bool(self.test and self.is_assertion)
        # A name identifies an error wherever it happens. Without one, the test or file is part of what it is.
        self.stands_alone = bool(self.names) and not self.is_assertion
        # The word that best tells it from others. Every wording of it must have this one.
        plain = [word for word in sequence if word not in self.classes]
        self.lead = max(self.names[:1] or plain or sequence, key=len, default="")
        self._values = {word for word in self.words if word in self.names or word[0].isdigit()}

    @cached_property
    def names_cause(self) -> bool:
        """False if it says only that something failed, or is no error. Unrelated failures share such a headline."""
        if self.test:
            return True
        line = Line(self.message)
        is_bare_class = line.is_exception and " " not in self.message
        is_bare = line.words and BARE.issuperset(line.words) and not self.names
        is_empty = not self.message or line.is_routine or is_bare_class or is_bare
        return line.rank != SUMMARY and bool(self.place or not is_empty)

    @cached_property
    def fingerprint(self) -> str:
        subject = self.place or ("" if self.stands_alone else self.test)
        return self._hash(self.words, subject)

    @cached_property
    def fingerprints(self) -> tuple[str, ...]:
        """Its own, and those that the first release may have stored: not reworded, and often with no place."""
        words, names = _identifying(self.message)
        subjects = [self.place or self.test]
        if names:
            subjects.append("")
        return tuple(dict.fromkeys([self.fingerprint, *(self._hash(words, subject) for subject in subjects)]))

    def _hash(self, words: Iterable[str], subject: str) -> str:
        return "v1:" + short_hash(*sorted(set(words)) or [self.message], subject, self.target)

    @cached_property
    def needle(self) -> str:
        """Text that any entry about this error holds, however its JSON is escaped."""
        key = self.lead.rpartition("/")[2]
        if self.test and not self.stands_alone:
            key = _leaf(self.test)
        if key == ABSENT:
            return ""
        return max(re.split(r"(?a)[^\w.-]", key), key=len)

    def is_worded_as(self, headline: str) -> bool:
        return bool(headline) and self.needle in headline and self.matches(signature(headline))

    def matches(self, other: "Signature") -> bool:
        if self.target != other.target or not _is_same_place(self.place, other.place):
            return False
        if self.test and other.test and not (self.stands_alone and other.stands_alone):
            return _is_same_test(self.test, other.test) and self._fails_alike(other)
        needs_its_test = self.test != other.test and not self.names
        return not needs_its_test and self._shares_words(other)

    def has_names_of(self, other: "Signature") -> bool:
        """A fragment such as `code: 'EADDRINUSE'` fits many errors, and proves none."""
        return all(self._has(name) for name in other.names if "-" not in name or name == other.lead)

    def is_quoted_in(self, text: str) -> bool:
        """Whether a note repeats this error's message. Its class or code may be left out."""
        label, _, rest = self.message.partition(": ")
        quote = self.message
        if " " not in label and self.lead in rest and rest.count(" ") > 1:
            quote = rest
        return self.stands_alone and _unquoted(quote) in _unquoted(text)

    def _fails_alike(self, other: "Signature") -> bool:
        """For one test. Each reporter words an assertion its own way, and a terse one gives only the name."""
        if self.is_assertion and other.is_assertion:
            return self._values <= other._values or other._values <= self._values
        return any(len(side.words) < 2 and not side.classes for side in (self, other)) or self._shares_words(other)

    def _shares_words(self, other: "Signature") -> bool:
        if self.words == other.words:
            return bool(self.words) or self.message == other.message
        # The same message comes with its exception's class in a traceback, and without it in a log.
        optional = frozenset() if self.classes and other.classes else self.classes | other.classes
        short, long = sorted((self, other), key=lambda side: len(side.words - optional))
        words = short.words - optional
        if len(words) < 3 and ABSENT in words and not words <= long.words:
            return False  # `undefined: api` is not `no such folder: src/api`
        is_telling = len(words) >= (2 if short.names else 3)  # fewer fit too many errors
        return is_telling and short._has(long.lead) and all(map(long._has, words))

    def _has(self, word: str) -> bool:
        """A path is longer or shorter with the folder that the command ran in."""
        return word in self.words or any(own.endswith(f"/{word}") or word.endswith(f"/{own}") for own in self.words)


@lru_cache(maxsize=2048)
def signature(headline: str) -> Signature:
    """One headline is compared many times, and splitting it into words is the cost."""
    return Signature(headline)


def _reworded(message: str) -> str:
    """A message as every system gives it, without the advice that follows it."""
    message = slashed(redact_captured(message))  # a stored one may hold what is now dropped
    for hint, pattern, replacement in _REWORDINGS:
        if hint in message:
            message = re.sub(pattern, replacement, message)
    return re.split(_ADVICE, message)[0]


def _identifying(message: str) -> tuple[list[str], list[str]]:
    """The words that say what is wrong, and the names among them, the surest first."""
    if message.endswith(("...", "…")):  # cut short, perhaps in the middle of a word
        message = message.rpartition(" ")[0] or message
    found = tokens(message, first_clause=True)
    program = re.match(_PROGRAM, message)
    if program and program[1] not in FILLER | ABSENCE and len(found) > 2 and any(weight for _, weight in found[1:]):
        del found[0]  # which program reports an error depends on how it was started
    names = [word for word, weight in sorted(found, key=lambda pair: -pair[1]) if weight]
    return [word for word, _ in found], names


def _split(headline: str, opener: str) -> tuple[str, str]:
    message, found, subject = headline.rpartition(opener)
    if found and subject.endswith(")"):
        return message, subject[:-1]
    return headline, ""


def _unquoted(text: str) -> str:
    return re.sub(r"\W+", " ", f" {text} ")


def _leaf(test: str) -> str:
    return test.rpartition(" > ")[2]


def _is_same_test(a: str, b: str) -> bool:
    """Reporters differ in how much of the suite's name they put in front."""
    short, long = sorted((f" {name} ".replace(" > ", " ") for name in (a, b)), key=len)
    return long.endswith(short)


def _is_same_place(a: str, b: str) -> bool:
    """A short format gives the file without the underlined name, or no place at all."""
    short, long = sorted((a, b), key=len)
    return not short or f"{long}: ".startswith(f"{short}: ")


def tokens(message: str, *, first_clause: bool = False) -> list[tuple[str, int]]:
    """With `first_clause`, stop once what is wrong is named: the rest says who wanted it, which varies."""
    found: list[tuple[str, int]] = []
    says_absent = is_named = False
    for match in re.finditer(_TOKEN, message.translate(_STRAIGHT)):
        before = message[max(0, match.start() - 6) : match.start()]
        if first_clause and is_named and _starts_clause(match[0], before, says_absent):
            break
        word = _word(match, before)
        says_absent |= word == ABSENT and match[0] != ABSENT
        # A request's id differs each time. A revision that is not found does not.
        is_sought = says_absent and not is_named
        if match[1]:  # it is quoted
            is_sought = says_absent or len(found) < 2
        if not word or (re.fullmatch(_RANDOM, word.replace("-", "")) and not is_sought):
            continue
        weight = _weight(match, word, before, not found)
        found.append((word, weight))
        is_named |= weight >= NAME
    return found


def _starts_clause(word: str, before: str, says_absent: bool) -> bool:
    if not says_absent:
        return before.endswith("; ")
    return word in ("and", "in", "at", "from") or before.endswith(("; ", ", ", ". "))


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
    return NAME if is_last or _is_identifier(word) else WORD


def _is_identifier(word: str) -> bool:
    is_camel = word[0].islower() and not word.islower()
    return is_camel or not word.isalpha()
