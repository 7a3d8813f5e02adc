"""Find the entries that are about an error, in this store, those above it and the user's own."""

import json
import os

from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL
from goodvibes_memory.recall.packages import is_from_another
from goodvibes_memory.recall.sources import newest_first, root_of, sources
from goodvibes_memory.store.entries import Entry, errors_of, fix_of, is_automatic, is_live, is_unexplained, read_entries
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.store import Store

_MAX_HINTS = 2
_MAX_CANDIDATES = 1000  # the latest entries that hold one clue
_MAX_TEXTS = 2000  # `error` texts that are looked for in one output
_RARER = frozenset({"context", "errors"})


def for_output(store: Store, output: str) -> list[Entry]:
    """The entries that the hook shows when a command fails with this output."""
    diagnosis = Diagnosis(output, store.root)
    errors = [signature(diagnosis.headline), *diagnosis.others()]
    return hints(entries_about(store, errors, output), os.path.realpath("."))


def is_too_general(text: str) -> bool:
    """Whether an `error` text would stand in the output of many different errors."""
    error = signature(text)
    is_code = "_" in text or any(map(str.isdigit, text))
    return not error.names_cause or not (error.names or is_code or len(error.words) >= 4)


def hints(entries: list[Entry], folder: str) -> list[Entry]:
    """Those worth telling to an agent in this folder. Another package's lesson is told only for want of its own."""
    entries = [entry for entry in entries if not is_unexplained(entry)]
    near = [entry for entry in entries if not is_from_another(entry, root_of(entry), folder)]
    return (near or entries)[:_MAX_HINTS]


def entries_about(store: Store, errors: list[Signature], output: str) -> list[Entry]:
    """The live entries about these errors, or whose `error` stands in the output. The nearest store's come first."""
    is_silent = not output.strip()  # then the command is all there is to go by, and the fingerprint holds it
    errors = [error for error in errors if error.names_cause or is_silent]
    clues = {clue for error in errors for clue in (error.needle or error.lead, *error.fingerprints)}
    found: dict[str, Entry] = {}
    for source in sources(store):
        try:
            stored = source.failures(lambda text: _could_know(text, clues, output))
            for entry in _known_in(stored, errors, clues, output):
                found.setdefault(entry["id"], source.holding(entry))
        except StoreError:  # one damaged file hides no other; the digest names it
            continue
    return list(found.values())


def about(error: Signature, entries: list[Entry]) -> list[Entry]:
    """The live entries about an error, the most helpful first. A line that names no cause is about nothing."""
    return _about(error, entries) if error.names_cause else []


def _about(error: Signature, entries: list[Entry]) -> list[Entry]:
    found = newest_first([entry for entry in entries if is_live(entry) and _tells_of(entry, error)])
    return sorted(found, key=lambda entry: (not fix_of(entry), entry.get("fingerprint") != error.fingerprint))


def _could_know(text: str, clues: set[str], output: str) -> bool:
    """Most errors are new, and a search of a file's text settles that. It may have escaped what is not ASCII."""
    if any(clue in text or not clue.isascii() for clue in clues):
        return True
    pieces = text.replace('"errors"', '"error"').split('"error"')[1:]
    decode = json.JSONDecoder().raw_decode
    try:
        values = [decode(piece.lstrip(": "))[0] for piece in pieces[-_MAX_TEXTS:]]
    except ValueError:  # an unusual layout
        return True
    return bool(_quoted_errors([{"error": value, "errors": value} for value in values], output))


def _known_in(stored: list[object], errors: list[Signature], clues: set[str], output: str) -> list[Entry]:
    values = [value for value in stored if isinstance(value, dict)]
    quoted = _quoted_errors(values, output)
    entries = _holding(clues | quoted, values)
    found = [entry for error in errors for entry in _about(error, entries)]
    found += [entry for entry in newest_first(entries) if quoted.intersection(errors_of(entry)) and is_live(entry)]
    return found


def _quoted_errors(values: list[Entry], output: str) -> set[str]:
    """The stored error texts that stand in the output."""
    texts = [text for value in values if "error" in value or "errors" in value for text in errors_of(value)]
    if not texts:
        return set()
    output = " ".join(readable(output).split())
    found = [text for text in texts[-_MAX_TEXTS:] if _stands_in(" ".join(text.split()), output)]
    return {text for text in found if signature(text).names_cause}


def _stands_in(text: str, output: str) -> bool:
    """As whole words: `port 80` does not stand in `port 8080`."""
    at = output.find(text) if text else -1
    while at >= 0:
        start = output[at - 1 : at] + text[0]
        end = text[-1] + output[at + len(text) : at + len(text) + 1]
        if not any(len(joint) == 2 and joint.replace("_", "a").isalnum() for joint in (start, end)):
            return True
        at = output.find(text, at + 1)
    return False


def _holding(clues: set[str], values: list[Entry]) -> list[Entry]:
    """The entries that hold a clue. Reading all of ten thousand would take longer than the rest of the hook."""
    texts = list(map(_searched, values))
    places: set[int] = set()
    for clue in clues:
        places.update([place for place, text in enumerate(texts) if clue in text][-_MAX_CANDIDATES:])
    # An entry's id depends on whether another has the same one.
    names = {_id_source(values[place]) for place in places}
    if names:
        places |= {place for place, value in enumerate(values) if _id_source(value) in names}
    return list(filter(None, read_entries(FAILURE, [values[place] for place in sorted(places)])))


def _id_source(stored: Entry) -> str:
    return str(stored.get("id") or stored.get("approach"))


def _searched(stored: Entry) -> str:
    """The text in which a clue could be. Today's shape gets a shortcut."""
    if "approach" in stored and "reason" in stored and "fingerprint" in stored and _RARER.isdisjoint(stored):
        return f"{stored['approach']} {stored['reason']} {stored['fingerprint']} {stored.get('error')}"
    return " ".join([*(text for text in stored.values() if isinstance(text, str)), *errors_of(stored)])


def _tells_of(entry: Entry, error: Signature) -> bool:
    if entry.get("fingerprint") in error.fingerprints:
        return True
    tool, failed, headline = entry["approach"].partition(" failed: ")
    is_recorded = bool(failed) and tool == entry.get("tool", SHELL)
    for wording in (headline if is_recorded else "", *errors_of(entry)):
        if error.is_worded_as(wording) and signature(wording).names_cause:
            return True
    if is_recorded and is_automatic(entry) and "fingerprint" in entry:
        return False
    return _quotes(entry, error)


def _quotes(entry: Entry, error: Signature) -> bool:
    notes = [entry[name] for name in ("approach", "reason", "context") if isinstance(entry.get(name), str)]
    return any(error.needle in text and error.is_quoted_in(text[:20_000]) for text in notes)
