"""Entries that have gone stale or say the same thing. These are pointed out; a person decides."""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import chain
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.sharing.merge import RIVAL_FIX
from goodvibes_memory.store.dates import is_iso, today
from goodvibes_memory.store.entries import Entry, content, headline, is_live, read_entries, strings
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import glob_forms, is_glob, tidy
from goodvibes_memory.store.store import Store, safe_id
from goodvibes_memory.upkeep.findings import Finding
from goodvibes_memory.upkeep.missing import missing_paths
from goodvibes_memory.upkeep.versions import REMOVED, versions
from goodvibes_memory.words import STOP_WORDS, folded, tag_key, unaccented

_ALIKE = 0.7  # the share of two headlines' words that near-duplicates have in common
_CLOSE = 2 / 9  # one subject and another choice. "Use tabs in YAML" and "Use Redis for caching" fall just short
_MAX_COMPARED = 20
_ONE_KEY = "are one key. Remove or supersede the wrong one."

Notes = Iterator[tuple[Entry, str | None, str]]  # an entry, a field, and what to say


def closest(entry: Entry, others: list[Entry]) -> list[Entry]:
    """The few whose headlines are most like this one's. Whether they say the same or the opposite is for a reader."""
    words = _words(entry)
    fewest = _CLOSE * len(words)
    if entry["kind"] != "preference":  # a quick look spares most of a large store
        others = [other for other in others if sum(map(_plain(other).__contains__, words)) >= fewest]
    scored = [(_likeness(entry, words, other, _words(other)), place) for place, other in enumerate(others)]
    return [others[place] for likeness, place in nlargest(3, scored) if likeness >= _CLOSE]


def advice(store: Store) -> Iterator[Finding]:
    """What a person may want to do about the entries."""
    store.warn = lambda text: None  # `check_file` says the same
    ids = {entry["id"] for entry in store.read_all()}
    for kind in KINDS:
        with suppress(StoreError):
            document = store.document(kind)
            read = read_entries(kind, document.values)
            lines = dict(zip(map(id, read), document.lines(), strict=True))
            entries = list(filter(None, read))
            live = list(filter(is_live, entries))
            repeats = _second_values(live) if kind is PREFERENCE else _near_duplicates(live)
            for entry, field, text in chain(repeats, _stale(store, live), _left_over(store, kind, entries, ids)):
                level = "warning" if text.endswith(_ONE_KEY) else "note"
                yield Finding(level, document.name, lines[id(entry)][0], field, f"{entry['id']}: {text}")


def _command(store: Store, verb: str, entry: Entry) -> str:
    return f"{store.program()} {verb} {safe_id(entry['id'])}"


def _stale(store: Store, live: list[Entry]) -> Notes:
    for entry in live:
        for path in _gone(entry, store.root):
            yield entry, "files", f"{path} is gone. `check --fix` follows a rename. Else edit the entry."
        if RIVAL_FIX in str(entry.get("suggestion")):
            choose = _command(store, "resolve", entry)
            yield entry, "suggestion", f"two branches gave different fixes. Choose one: {choose} --fix TEXT"
        if is_iso(date := str(entry.get("date"))) and date > today():
            yield entry, "date", f"its date, {date}, is in the future."


def _left_over(store: Store, kind: Kind, entries: list[Entry], ids: set[str]) -> Notes:
    latest = {version.entry["id"]: version for version in versions(store, kind)}
    for entry in entries:
        last = latest.get(entry["id"])
        if last and last.why == REMOVED and last.record["root"] == store.root and last.is_in(entry):
            remove = _command(store, "remove", entry)
            yield entry, None, f"it was removed here on {last.date}. If git brought it back by mistake: {remove}"
        if "superseded_by" in entry and str(entry["superseded_by"]) not in ids:
            edit = _command(store, "edit", entry)
            yield entry, "superseded_by", f"its successor is gone. To revive it: {edit} --status active"


def _gone(entry: Entry, root: str) -> list[str]:
    """Unlike the hook, `check` has the time to try each glob."""
    if root == home():  # the user's own entries name files of any project
        return []
    gone = set(missing_paths(entry, root))
    for path in filter(is_glob, strings(entry, "files")):
        forms = glob_forms(tidy(path) if "/" in path else f"**/{path}")
        if not any(any(glob.iglob(form, root_dir=root, recursive=True)) for form in forms):
            gone.add(path)
    return sorted(gone)


def _second_values(preferences: list[Entry]) -> Notes:
    first: dict[str, Entry] = {}
    for entry in preferences:
        other = first.setdefault(tag_key(entry["key"]), entry)
        if not same(other.get("value"), entry.get("value")):
            step = "Add the right one again to settle it."
            if other["key"] != entry["key"]:  # adding either again would leave the other live
                step = f"{entry['key']} and {other['key']} {_ONE_KEY}"
            yield entry, "key", f"a second live value, beside {other['id']}. {step}"


def _plain(entry: Entry) -> str:
    return unaccented(headline(entry)[:1000]).casefold()


def _words(entry: Entry) -> set[str]:
    if entry["kind"] == "preference":
        return {tag_key(entry["key"])}
    words = folded(_plain(entry)).split()
    return {word.removesuffix("s") for word in words if word not in STOP_WORDS}


def _likeness(entry: Entry, words: set[str], other: Entry, other_words: set[str]) -> float:
    if "fingerprint" in entry and other.get("fingerprint") not in (None, entry["fingerprint"]):
        return 0  # two errors, however alike their words
    return len(words & other_words) / max(len(words | other_words), 1)


def _near_duplicates(entries: list[Entry]) -> Notes:
    """Each headline is compared with the earlier ones that share one of its rarest words."""
    headlines = list(map(_words, entries))
    frequency = Counter(chain(*headlines))
    earlier: dict[str, list[Any]] = defaultdict(list)
    for entry, words in zip(entries, headlines, strict=True):
        enough = len(words) // 3 + 1  # a near-duplicate has one of any so many
        rarest = sorted(sorted(words), key=frequency.__getitem__)[:enough]
        for twin, its_words in chain(*(earlier[word][-_MAX_COMPARED:] for word in rarest)):
            if _likeness(entry, words, twin, its_words) >= _ALIKE and not _may_repeat(entry, twin):
                yield entry, None, f"a near-duplicate of {twin['id']}. If it says the same, remove or supersede one."
                break
        for word in rarest:
            earlier[word].append((entry, words))


def _may_repeat(entry: Entry, twin: Entry) -> bool:
    """An exact one has its own finding. In a monorepo, each package may have its own lesson for one error."""
    return content(twin) == content(entry) or ("fingerprint" in entry and entry.get("files") != twin.get("files"))
