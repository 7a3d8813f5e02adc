"""Entries that have gone stale or say the same thing. These are pointed out; a person decides."""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from goodvibes_memory.sharing.merge import RIVAL_FIX
from goodvibes_memory.store.dates import is_iso, today
from goodvibes_memory.store.entries import Entry, content, headline, is_live, strings
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import PREFERENCE, Kind
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import glob_forms, is_glob, tidy
from goodvibes_memory.store.store import Store, safe_id
from goodvibes_memory.upkeep.missing import missing_paths
from goodvibes_memory.upkeep.versions import REMOVED, versions
from goodvibes_memory.words import STOP_WORDS, folded, tag_key, unaccented

_ALIKE = 0.7  # the share of two headlines' words that near-duplicates have in common
_CLOSE = 1 / 3  # as with "Use npm" and "Use pnpm"
_MAX_COMPARED = 20


class Advice(NamedTuple):
    entry: Entry
    field: str | None
    text: str
    level: str = "note"


def closest(entry: Entry, others: list[Entry]) -> list[Entry]:
    """The few whose headlines are most like this one's. Whether they say the same or the opposite is for a reader."""
    words = _words(entry)
    if entry["kind"] != PREFERENCE.name:  # a quick look spares most of a large store
        others = [other for other in others if 3 * sum(map(_plain(other).__contains__, words)) >= len(words)]
    scored = [(_likeness(entry, words, other, _words(other)), place) for place, other in enumerate(others)]
    return [others[place] for likeness, place in nlargest(3, scored) if likeness >= _CLOSE]


def advice(store: Store, kind: Kind, entries: list[Entry], ids: set[str]) -> Iterator[Advice]:
    """What a person may want to do about one file's entries. `ids` are those of all four files."""
    live = list(filter(is_live, entries))
    yield from _second_values(live) if kind is PREFERENCE else _near_duplicates(live)
    yield from _stale(store, live)
    yield from _left_over(store, kind, entries, ids)


def _stale(store: Store, live: list[Entry]) -> Iterator[Advice]:
    for entry in live:
        for path in _gone(entry, store.root):
            what_to_do = f"`{store.program()} check --fix` follows a rename. Else edit or supersede the entry."
            yield Advice(entry, "files", f"{path} is gone. {what_to_do}")
        if RIVAL_FIX in str(entry.get("suggestion")):
            choose = f"{store.program()} resolve {safe_id(entry['id'])} --fix TEXT"
            yield Advice(entry, "suggestion", f"two branches gave this error different fixes. Choose one: {choose}")
        if is_iso(date := str(entry.get("date"))) and date > today():
            yield Advice(entry, "date", f"its date, {date}, is in the future.")


def _left_over(store: Store, kind: Kind, entries: list[Entry], ids: set[str]) -> Iterator[Advice]:
    latest = {version.entry["id"]: version for version in versions(store, kind)}
    for entry in entries:
        last = latest.get(entry["id"])
        if last and last.why == REMOVED and last.record["root"] == store.root and last.is_in(entry):
            remove = f"{store.program()} remove {safe_id(entry['id'])}"
            yield Advice(
                entry, None, f"it was removed here on {last.date}. If git brought it back by mistake: {remove}"
            )
        if "superseded_by" in entry and str(entry["superseded_by"]) not in ids:
            revive = f"{store.program()} edit {safe_id(entry['id'])} --status active"
            yield Advice(entry, "superseded_by", f"its successor is gone. To revive it: {revive}")


def _gone(entry: Entry, root: str) -> list[str]:
    """Unlike the hook, `check` has the time to try each glob."""
    if root == home():  # the user's own entries name files of any project
        return []
    idle_globs = [path for path in strings(entry, "files") if is_glob(path) and not _fits_a_file(path, root)]
    return sorted({*missing_paths(entry, root), *idle_globs})


def _second_values(preferences: list[Entry]) -> Iterator[Advice]:
    first: dict[str, Entry] = {}
    for entry in preferences:
        other = first.setdefault(tag_key(entry["key"]), entry)
        if same(other.get("value"), entry.get("value")):
            continue
        beside = f"a second live value, beside {other['id']}"
        if other["key"] == entry["key"]:
            yield Advice(entry, "key", f"{beside}. Add the right one again to settle it.")
        else:  # adding either again would leave the other live
            spellings = f"{entry['key']} and {other['key']} are one key"
            yield Advice(entry, "key", f"{beside}: {spellings}. Remove or supersede the wrong one.", "warning")


def _fits_a_file(path: str, root: str) -> bool:
    pattern = tidy(path) if "/" in path else f"**/{path}"
    return any(any(glob.iglob(form, root_dir=root, recursive=True)) for form in glob_forms(pattern))


def _plain(entry: Entry) -> str:
    return unaccented(headline(entry)[:1000]).casefold()


def _words(entry: Entry) -> frozenset[str]:
    if entry["kind"] == PREFERENCE.name:
        return frozenset([tag_key(entry["key"])])
    words = folded(_plain(entry)).split()
    return frozenset(word.removesuffix("s") for word in words if word not in STOP_WORDS)


def _likeness(entry: Entry, words: frozenset[str], other: Entry, other_words: frozenset[str]) -> float:
    if "fingerprint" in entry and other.get("fingerprint") not in (None, entry["fingerprint"]):
        return 0  # two errors, however alike their words
    return len(words & other_words) / max(len(words | other_words), 1)


def _near_duplicates(entries: list[Entry]) -> Iterator[Advice]:
    words = list(map(_words, entries))
    for number, candidates in enumerate(_worth_comparing(words)):
        entry = entries[number]
        alike = (entries[at] for at in candidates if _likeness(entry, words[number], entries[at], words[at]) >= _ALIKE)
        twin = next(alike, None)
        # An exact one has its own finding. In a monorepo, each package may have its own lesson for one error.
        if twin and content(twin) != content(entry) and not _are_for_two_packages(entry, twin):
            what_to_do = "If it says the same, remove one or supersede it."
            yield Advice(entry, None, f"a near-duplicate of {twin['id']}. {what_to_do}")


def _are_for_two_packages(entry: Entry, other: Entry) -> bool:
    return "fingerprint" in entry and entry.get("files") != other.get("files")


def _worth_comparing(headlines: list[frozenset[str]]) -> Iterator[list[int]]:
    """For each headline, the earlier ones that share one of its rarest words."""
    frequency = Counter(word for words in headlines for word in words)
    earlier: dict[str, list[int]] = defaultdict(list)
    for number, words in enumerate(headlines):
        enough = int(len(words) * (1 - _ALIKE)) + 1  # a near-duplicate has one of any so many
        rarest = sorted(words, key=lambda word: (frequency[word], word))[:enough]
        yield sorted({other for word in rarest for other in earlier[word][-_MAX_COMPARED:]})
        for word in rarest:
            earlier[word].append(number)
