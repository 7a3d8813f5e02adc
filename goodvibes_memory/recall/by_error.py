"""Find the entries that are about an error. In doubt, none is: a wrong hint is worse than none."""

import re

from goodvibes_memory.diagnosis import says
from goodvibes_memory.diagnosis.allowlist import GAP, common_words
from goodvibes_memory.diagnosis.root_error import Diagnosis
from goodvibes_memory.diagnosis.signature import ABSENT, Signature, signature
from goodvibes_memory.recall.sources import is_unexplained
from goodvibes_memory.store import Entry, short_hash
from goodvibes_memory.store.entries import errors_of, phrases_of, recorded_error

_FEWEST_WORDS = 4  # of an error that has only common words
_FEWEST_AROUND_A_GAP = 6


class Sought:
    """The errors in one output. `root_error` is the one that it was judged by."""

    def __init__(self, diagnosis: Diagnosis, root_error: Signature | None = None) -> None:
        self._output = " ".join(diagnosis.text.split())
        self._lines = {line.text for line in diagnosis.lines}
        self._root_error = root_error or signature(diagnosis.headline)
        errors = [self._root_error, *diagnosis.others()]
        # With no output, the command is all there is to go by, and the headline holds it.
        self._errors = [error for error in errors if error.names_cause or not self._output]
        self._clues = {clue for error in self._errors for clue in (error.needle or error.lead, *error.fingerprints)}

    @classmethod
    def for_headline(cls, headline: str) -> "Sought":
        return cls(Diagnosis(headline, ""), signature(headline))

    def could_concern(self, phrases: list[str], text: str) -> bool:
        """A quick look at an entry, given as JSON and with its `phrases_of`."""
        if phrases and any(map(self._has_phrase, phrases)):
            return True
        return says(text, self._clues)

    def concerns(self, entry: Entry) -> bool:
        """Whether the entry should be told for this output."""
        if entry["kind"] != "failure" or is_unexplained(entry):
            return False
        if any(map(self._has_phrase, phrases_of(entry))) or self._has_line(recorded_error(entry)):
            return True
        return any(_tells_of(entry, error) for error in self._errors)

    def _has_line(self, recorded: str) -> bool:
        """An earlier release may have taken another line about the same name for the root error."""
        error = self._root_error
        return recorded in self._lines and error.stands_alone and error.needle in recorded and is_specific(recorded)

    def _has_phrase(self, phrase: str) -> bool:
        """As whole words: `port 80` does not stand in `port 8080`. A gap stands for any part of the root error."""
        pieces = phrase.split(GAP)
        text = self._root_error.headline if GAP in phrase else self._output
        if not all(piece in text for piece in pieces):
            return False
        pattern = r"(?:(?<!\w)|(?!\w))" + r"\S*".join(map(re.escape, pieces)) + r"(?:(?!\w)|(?<!\w))"
        return bool(re.search(pattern, text)) and is_specific(phrase)


def is_specific(text: str) -> bool:
    """Whether an error's text tells one cause from others. "Permission denied" does not."""
    error = signature(text)
    if error.target:  # it names no cause, but its command may
        return error.message.endswith("with no message") and GAP not in error.target
    if error.test:
        return True
    if not error.names_cause or error.message.endswith(":"):
        return False
    if ABSENT in error.words and re.search(f"[/'\"`]{GAP}", text):  # a name or a path is absent, but which?
        return False
    return bool(error.names) or _has_telling_words(error)


def _has_telling_words(error: Signature) -> bool:
    if GAP in error.headline:  # where something is said to be absent, the gap was its name
        return ABSENT not in error.words and len(error.words) >= _FEWEST_AROUND_A_GAP
    if error.place and len(error.words) > 1:
        return True
    is_common = common_words().issuperset(map(str.lower, error.words - {ABSENT}))
    return not is_common or len(error.words) >= _FEWEST_WORDS + 2 * (ABSENT in error.words)


def is_recorded_as(entry: Entry, error: Signature) -> bool:
    """Whether an entry is for this very error, however general that is."""
    wordings = [recorded_error(entry), *errors_of(entry)]
    return entry.get("fingerprint") in error.fingerprints or any(map(error.is_worded_as, wordings))


def _tells_of(entry: Entry, error: Signature) -> bool:
    recorded = recorded_error(entry)
    own = list(filter(None, [recorded, *errors_of(entry)]))
    if error.target:  # 0.3.0 stored a hash in place of a command's values
        ending = f" #{short_hash(error.target, length=3)})"
        if recorded.startswith(f"{error.message} (for {error.target.split()[0]}") and recorded.endswith(ending):
            return True
    if entry.get("fingerprint") in error.fingerprints:
        return all(map(is_specific, own[:1]))
    if any(is_specific(wording) for wording in own if error.is_worded_as(wording)):
        return True
    return not (recorded and "fingerprint" in entry) and _is_quoted_by(entry, error, own)


def _is_quoted_by(entry: Entry, error: Signature, own: list[str]) -> bool:
    notes = [str(entry.get(name))[:20_000] for name in ("approach", "reason", "context")]
    is_quoted = any(error.is_quoted_in(note) for note in notes if error.needle in note and note not in own)
    return is_quoted and is_specific(error.headline)
