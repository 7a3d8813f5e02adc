"""Find the entries that are about an error, in this store, those above it and the user's own."""

import json

from goodvibes_memory.diagnosis.output import readable
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL
from goodvibes_memory.recall.sources import sources
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, fix_of, is_automatic, is_live, read_entries
from goodvibes_memory.store.kinds import FAILURE
from goodvibes_memory.store.store import Store

_MAX_HINTS = 2
_MAX_CANDIDATES = 1000  # the latest entries that hold one clue
_MAX_TEXTS = 2000  # `error` texts that are looked for in one output
_MAX_TEXT = 2000  # bytes of each


def for_output(store: Store, output: str) -> list[Entry]:
    """The entries that the hook shows when a command fails with this output."""
    diagnosis = Diagnosis(output, store.root)
    return hints(entries_about(store, [signature(diagnosis.headline), *diagnosis.others()], output))


def is_too_general(text: str) -> bool:
    """Whether an `error` text would stand in the output of many different errors."""
    error = signature(text)
    is_code = "_" in text or any(map(str.isdigit, text))
    return not error.names_cause or not (error.names or is_code or len(error.words) >= 4)


def hints(entries: list[Entry]) -> list[Entry]:
    """Six red runs are often just debugging, so an automatic entry with no lesson is no hint."""
    return [entry for entry in entries if fix_of(entry) or not is_automatic(entry)][:_MAX_HINTS]


def entries_about(store: Store, errors: list[Signature], output: str) -> list[Entry]:
    """The live entries about these errors, or whose `error` stands in the output. The nearest store's come first."""
    is_silent = not output.strip()  # then the command is all there is to go by, and the fingerprint holds it
    errors = [error for error in errors if error.names_cause or is_silent]
    found: list[Entry] = []
    for source in sources(store):
        try:
            found += map(source.holding, _known_in(source.store, errors, output))
        except StoreError:  # one damaged file hides no other; the digest names it
            continue
    return found


def about(error: Signature, entries: list[Entry]) -> list[Entry]:
    """The live entries about an error, the most helpful first. A line that names no cause is about nothing."""
    return _about(error, entries) if error.names_cause else []


def _about(error: Signature, entries: list[Entry]) -> list[Entry]:
    found = [entry for entry in reversed(entries) if is_live(entry) and _tells_of(entry, error)]
    return sorted(found, key=lambda entry: (not fix_of(entry), entry.get("fingerprint") != error.fingerprint))


def _known_in(store: Store, errors: list[Signature], output: str) -> list[Entry]:
    name, data = store.name(FAILURE), store.data(FAILURE)
    searched = Decoded(data, name).text.encode() if b"\0" in data[:8] else data  # UTF-16 is full of NULs
    quoted = _quoted_errors(searched, output)
    # Most errors are new, and a search of the bytes settles that without parsing them.
    clues = {clue for error in errors for clue in _clues(error) if clue.encode() in searched or not clue.isascii()}
    if not clues and not quoted:
        return []
    entries = _holding(clues | quoted, Document(data, name))
    found = [entry for error in errors for entry in _about(error, entries)]
    found += [entry for entry in entries if str(entry.get("error")) in quoted and is_live(entry)]
    return list({entry["id"]: entry for entry in found}.values())


def _clues(error: Signature) -> tuple[str, ...]:
    """An entry about the error holds one of these. A file may have escaped one that is not ASCII."""
    return (error.needle or error.lead, *error.fingerprints)


def _quoted_errors(stored: bytes, output: str) -> set[str]:
    """The texts under the key "error" in a file that stand in the output."""
    pieces = stored.split(b'"error"')[1:][-_MAX_TEXTS:]
    if not pieces or not output:
        return set()
    output = " ".join(readable(output).split())
    decode = json.JSONDecoder(strict=False).raw_decode
    found = set()
    for piece in pieces:
        try:
            text = decode(piece[:_MAX_TEXT].decode("utf-8", "replace").lstrip(": \t\r\n"))[0]
        except ValueError:
            continue
        if isinstance(text, str) and _stands_in(" ".join(text.split()), output) and signature(text).names_cause:
            found.add(text)
    return found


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


def _holding(clues: set[str], document: Document) -> list[Entry]:
    """The entries that hold a clue. Reading all of ten thousand would take longer than the rest of the hook."""
    values = [value for value in document.values if isinstance(value, dict)]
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
    if "approach" in stored and "reason" in stored and "fingerprint" in stored and "context" not in stored:
        return f"{stored['approach']} {stored['reason']} {stored['fingerprint']} {stored.get('error')}"
    return " ".join(text for text in stored.values() if isinstance(text, str))


def _tells_of(entry: Entry, error: Signature) -> bool:
    if entry.get("fingerprint") in error.fingerprints:
        return True
    tool, failed, headline = entry["approach"].partition(" failed: ")
    is_recorded = bool(failed) and tool == entry.get("tool", SHELL)
    for wording in (headline if is_recorded else "", str(entry.get("error", ""))):
        if error.is_worded_as(wording) and signature(wording).names_cause:
            return True
    if is_recorded and is_automatic(entry) and "fingerprint" in entry:
        return False
    return _quotes(entry, error)


def _quotes(entry: Entry, error: Signature) -> bool:
    notes = [entry[name] for name in ("approach", "reason", "context") if isinstance(entry.get(name), str)]
    return any(error.needle in text and error.is_quoted_in(text[:20_000]) for text in notes)
