"""Entries that have gone stale or say the same thing. These are pointed out; a person decides."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from goodvibes_memory.recall.sources import is_glob
from goodvibes_memory.recall.words import STOP_WORDS, unaccented
from goodvibes_memory.store.entries import Entry, content, headline, is_live, strings
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import PREFERENCE, Kind

_ALIKE = 0.7  # the share of two headlines' words that they must have in common
_MAX_COMPARED = 20


def near_duplicate(entry: Entry, others: list[Entry]) -> Entry | None:
    words = _words(entry)
    return next((other for other in reversed(others) if _are_alike(entry, words, other, _words(other))), None)


def notes(kind: Kind, entries: list[Entry], root: str, ids: set[str]) -> Iterator[tuple[Entry, str | None, str]]:
    """Advice on one file's entries: which entry, which field, and what to do."""
    live = list(filter(is_live, entries))
    if kind is PREFERENCE:
        current: dict[str, Entry] = {}
        for entry in live:
            other = current.setdefault(entry["key"], entry)
            if not same(other.get("value"), entry.get("value")):
                yield (
                    entry,
                    "key",
                    f"a second live value, beside {other['id']}. Add the right one again to settle it.",
                )
    else:
        for entry, other in _near_duplicates(live):
            yield (
                entry,
                None,
                f"a near-duplicate of {other['id']}. If it says the same, remove one or supersede it.",
            )
    for entry in live:
        for path in strings(entry, "files"):
            if not _exists(root, path):
                yield entry, "files", f"{path} is gone. Edit the entry, or supersede it."
    for entry in entries:
        if "superseded_by" in entry and str(entry["superseded_by"]) not in ids:
            yield (
                entry,
                "superseded_by",
                f"its successor is gone. To revive it: gv-memory edit {entry['id']} --status active",
            )


def _exists(root: str, path: str) -> bool:
    path = path.replace("\\", "/")
    if os.path.lexists(os.path.join(root, path)):
        return True
    pattern = path if "/" in path else f"**/{path}"
    return is_glob(path) and next(glob.iglob(pattern, root_dir=root, recursive=True), None) is not None


def _words(entry: Entry) -> frozenset[str]:
    words = re.findall(r"\w+", unaccented(headline(entry)[:1000]).lower())
    return frozenset(word.removesuffix("s") for word in words if word not in STOP_WORDS)


def _are_alike(entry: Entry, words: frozenset[str], other: Entry, other_words: frozenset[str]) -> bool:
    if not words or len(words & other_words) < _ALIKE * len(words | other_words):
        return False
    return entry.get("fingerprint") == other.get("fingerprint") or not (
        "fingerprint" in entry and "fingerprint" in other
    )


def _near_duplicates(entries: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Alike headlines must share one of their rarest words, so only those that do are compared."""
    words = [_words(entry) for entry in entries]
    frequency = Counter(word for own in words for word in own)
    earlier: dict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(words):
        rarest = sorted(own, key=lambda word: (frequency[word], word))[: int(len(own) * (1 - _ALIKE)) + 1]
        for other in sorted({other for word in rarest for other in earlier[word][-_MAX_COMPARED:]}):
            if _are_alike(entries[number], own, entries[other], words[other]):
                if content(entries[number]) != content(entries[other]):  # an exact one has its own finding
                    yield entries[number], entries[other]
                break
        for word in rarest:
            earlier[word].append(number)
