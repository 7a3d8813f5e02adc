"""Lessons as the digest gives them: which come first, and which only repeat another."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from goodvibes_memory.store.entries import Entry, fix_of
from goodvibes_memory.store.state import DAY
from goodvibes_memory.words import query_words

# For some ids and fingerprints: how many sessions met that error, and when the last did.
Meetings = Callable[[Collection[str]], dict[str, tuple[int, float]]]

_HALF_WEIGHT = 30 * DAY  # an error that was last met this long ago counts half
_ALIKE = 0.5  # the share of their words that two wordings of one fix have in common
_FEWEST_WORDS = 3  # "Install it" says something else under each error


def ranked(lessons: list[Entry], meetings: Meetings) -> list[Entry]:
    """By how many sessions met the error, and how lately. Those that none here has met keep their order."""
    # An error is noted under its fingerprint until it has a lesson, and then under that lesson's id.
    keys = [(str(entry.get("fingerprint")), entry["id"]) for entry in lessons]
    met = meetings(list(chain(*keys)))
    now = time.time()
    weights = {key: count / (1 + max(0, now - last) / _HALF_WEIGHT) for key, (count, last) in met.items()}
    totals = [weights.get(before, 0) + weights.get(after, 0) for before, after in keys]
    return [lessons[at] for at in sorted(range(len(lessons)), key=totals.__getitem__, reverse=True)]


def distinct(lessons: Iterable[Entry], *, is_crowded: bool) -> Iterator[Entry]:
    """Without those whose fix adds no word to an earlier one's. Where room is short, a similar fix goes too."""
    given: list[set[str]] = []
    for lesson in lessons:
        words = set(query_words(str(fix_of(lesson)).lower()))
        is_repeat = len(words) >= _FEWEST_WORDS and any(words <= other for other in given)
        if not is_repeat and not (is_crowded and any(_are_alike(words, other) for other in given)):
            given.append(words)
            yield lesson


def _are_alike(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) >= _ALIKE * (len(one) + len(other)) and not _differ_in_names(one - other, other - one)


def _differ_in_names(*differences: set[str]) -> bool:
    """Whether each fix has a name such as `py311` that the other lacks."""
    return all(any(not word.isalpha() and not word.isdigit() for word in words) for words in differences)
