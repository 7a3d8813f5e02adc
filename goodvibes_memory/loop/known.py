"""Find the entries that are about an error."""

from __future__ import annotations

from goodvibes_memory.event import SHELL
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import fix_of, is_automatic, is_live, read_entries
from goodvibes_memory.store.kinds import FAILURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.diagnosis.signature import Signature
    from goodvibes_memory.store.entries import Entry
    from goodvibes_memory.store.store import Store


def known(store: Store, errors: list[Signature]) -> list[list[Entry]]:
    """For each error, the live entries about it, the most helpful first."""
    data = store.data(FAILURE)
    clues = {clue for error in errors for clue in (error.needle, error.fingerprint)}
    # Most errors are new, and a search of the bytes settles that without parsing. (UTF-16 is full of NULs.)
    clues = {clue for clue in clues if clue.encode() in data or b"\0" in data[:8]}
    if not clues:
        return [[] for _ in errors]
    values = [value for value in Document(data, store.name(FAILURE)).values if isinstance(value, dict)]
    texts = list(map(_searched, values))
    places = {place for clue in clues for place, text in enumerate(texts) if clue in text}
    candidates = [values[place] for place in sorted(places)]
    entries = list(filter(None, read_entries(FAILURE, candidates)))
    return [about(error, entries) for error in errors]


def about(error: Signature, entries: list[Entry]) -> list[Entry]:
    fingerprint = error.fingerprint
    found = [
        entry
        for entry in entries
        if is_live(entry) and (entry.get("fingerprint") == fingerprint or _tells_of(entry, error))
    ]
    return sorted(reversed(found), key=lambda entry: (not fix_of(entry), entry.get("fingerprint") != fingerprint))


def _searched(stored: Entry) -> str:
    """The text in which a clue could be. Today's shape gets a shortcut, as there may be ten thousand of them."""
    if "approach" in stored and "reason" in stored and "fingerprint" in stored and "context" not in stored:
        return f"{stored['approach']} {stored['reason']} {stored['fingerprint']} {stored.get('error')}"
    return " ".join(text for text in stored.values() if isinstance(text, str))


def _tells_of(entry: Entry, error: Signature) -> bool:
    tool, failed, headline = entry["approach"].partition(" failed: ")
    is_recorded = bool(failed) and tool == entry.get("tool", SHELL)
    headlines = [headline] * is_recorded + [str(entry.get("error", ""))]
    if any(map(error.is_worded_as, headlines)):
        return True
    if is_recorded and is_automatic(entry) and "fingerprint" in entry:
        return False
    notes = (entry["approach"], entry.get("reason"), entry.get("context"))
    return any(isinstance(text, str) and error.needle in text and error.is_quoted_in(text[:20_000]) for text in notes)
