"""What may be kept of text that we captured: only the words that are known to be harmless. Any other becomes `…`.

Searching for secrets cannot work, since a password can look like any word.
"""

import errno
import os
import re
from collections.abc import Collection
from functools import cache
from itertools import pairwise

from goodvibes_memory.diagnosis.shell import program_name
from goodvibes_memory.diagnosis.steps import Step

GAP = "…"
# Dots, hyphens and the like do not end a word, so a host or an address is judged whole.
_WORD = r"[^\s'\"`‘’“”():,;\[\]{}<>=/\\|…-](?:[^\s'\"`‘’“”():,;\[\]{}<>=/\\|…]*[^\s'\"`‘’“”():,;\[\]{}<>=/\\|…?!.-])?"
# Narrow on purpose: a password of capitals or digits must not pass for one.
_CODE = r"(?:[CEFW]|TS|CS|SC|MD|GH|MSB|LNK)\d{3,4}|ERESOLVE|ELIFECYCLE|ENOTFOUND|ETARGET|[1-5]?\d?\d|."
_CLASS = r"(?:[A-Z][A-Za-z]*)?(?:Error|Exception|Warning)|ERR(?:_[A-Z]+)+"
_FLAG = r"--[a-z][a-z-]*(?==|$)|-[A-Za-z]|--?$"


@cache
def common_words() -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "common_words.txt"), encoding="utf-8") as file:
        return frozenset(file.read().split()).union(map(str.lower, errno.errorcode.values()))


def words_in_doubt(text: str) -> list[str]:
    """Those that may stay only if the repository already has them."""
    return [word for word in dict.fromkeys(re.findall(_WORD, text)) if _allowed_part(word) != word]


def allowed(text: str, known: Collection[str] = ()) -> str:
    text = re.sub(_WORD, lambda word: word[0] if word[0] in known else _allowed_part(word[0]), text)
    return re.sub(f"{GAP}(?:[^\\w\\s'\"`()]*{GAP})+", GAP, text)


def shape(steps: list[Step], known: Collection[str] = ()) -> str:
    """A command line's programs, flags and harmless words: `twine upload -p hunter2` becomes `twine upload -p …`."""
    parts = []
    for step in steps:
        programs = _programs(step)
        for before, word in pairwise(["", *step.command.words]):
            if word in programs:
                folder, slash, name = word.replace("\\", "/").rpartition("/")
                parts.append(allowed(folder, known) + slash + name)
            elif flag := re.match(_FLAG, word):
                parts.append(flag[0] + GAP * (flag[0] != word))
            elif before.startswith("-") or not re.fullmatch(r"[\w./:-]+", word):  # a value, or free text
                parts.append(GAP)
            else:
                parts.append(allowed(word, known))
        parts.append(step.command.then)
    return re.sub(f"{GAP}( {GAP})+", GAP, " ".join(parts)).replace(" ;", ";").strip()[:300]


def _programs(step: Step) -> list[str]:
    """A word after an option or after `NAME=` may be its value, and so may a word that looks like no program."""
    if step.command.is_glued:
        return []
    typed = pairwise(["", *step.launch, step.path])
    plain = [word for before, word in typed if not re.fullmatch("-(?!m$).*|.*=", before)]
    return [word for word in plain if "=" not in word and re.fullmatch(r"\d?[A-Za-z][\w.+-]*", program_name(word))]


def _allowed_part(word: str) -> str:
    if word.lower() in common_words() or re.fullmatch(_CODE, word):
        return word
    module, _, name = word.rpartition(".")
    if not re.fullmatch(_CLASS, name):
        return GAP
    # A class is made of words, and each is judged like any other.
    return GAP * bool(module) + re.sub("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", lambda part: _allowed_part(part[0]), name)
