"""Before a command that an entry's `holds` names: that entry, in place of the command's result. It is a reminder."""

import time
from fnmatch import fnmatchcase
from itertools import pairwise

from goodvibes_memory.diagnosis.shell import Command, program_name, split
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook import index
from goodvibes_memory.hook.turn import Note, Turn, fitting, text_key
from goodvibes_memory.store import Entry, Json, short_hash

_SIDE_BY_SIDE = 2  # seconds within which another line is no retry, since the model has not read the note yet
_AGAIN = 30 * 60
_LOOKING = "echo printf which type whereis man cat head tail less ls stat wc grep rg test".split()
_TRIALS = {"--help", "--dry-run", "--dry-run=client", "--dry-run=server"}


def hold(turn: Turn) -> str:
    """The reason to stop the command; empty if it may run."""
    event, held = turn.event, turn.session.held
    if turn.is_quiet or not turn.session.file:  # a hold that is not remembered would stop every retry
        return ""
    line, now = short_hash(event.attempt), time.time()
    own, substituted = split(event.attempt, event.shell)

    def holds_the_line(holds: list[str], text: str) -> int:
        return sum(_holds(hold, event.attempt, own + substituted) for hold in holds)

    def is_due(entry: Entry) -> bool:
        since, *lines = held.get(text_key(entry), [0])
        return now - since > _AGAIN or (now - since < _SIDE_BY_SIDE and line not in lines)

    entries = list(filter(is_due, index.select(turn, "holds", holds_the_line)))
    notes = _notes(entries, event.attempt)
    for key in map(text_key, entries[: len(notes)]):
        since, *lines = held.get(key, [0])
        held[key] = [now, line, *lines] if now - since < _AGAIN else [now, line]
    return turn.send(notes)


def _notes(entries: list[Json], line: str) -> list[Note]:
    """As many as one message takes."""
    if not entries:
        return []
    from goodvibes_memory.recall.lines import whole

    heading = "this command did not run. This is a reminder and no refusal. Change the command if the note applies"
    notes = []
    for entry in entries:
        program = next(filter(line.__contains__, map(_first_word, entry["holds"])), "")
        notes.append(Note(f"{heading}. The same line will now run.", whole(entry), ["hold", entry["id"], program]))
    count = fitting(notes)
    if count < len(notes):
        for note in notes:
            note.heading = f"{heading}. The same line brings the other {len(notes) - count} notes."
    return notes[:count]


def _first_word(hold: object) -> str:
    return program_name(str(hold).strip().partition(" ")[0]).partition("*")[0]


def _holds(hold: str, line: str, commands: list[Command]) -> bool:
    first = _first_word(hold)
    if first.isidentifier() and first not in line:  # spares most holds the parsing
        return False
    wanted = split(hold, POSIX)[0][0].words
    return any(_matches(wanted, command.words) for command in commands if wanted and command.words)


def _is_harmless(wanted: list[str], typed: list[str]) -> bool:
    if _TRIALS.intersection(typed).difference(wanted):
        return True
    return typed[0] != wanted[0] and (program_name(typed[0]) in _LOOKING or typed[:2] == ["command", "-v"])


def _matches(wanted: list[str], typed: list[str]) -> bool:
    """The hold's words in order, with only options between them; its flags, and their values, anywhere."""
    if _is_harmless(wanted, typed):
        return False
    parts = [part for word in typed for part in word.split("=", 1)]
    in_order = []
    for before, word in pairwise(["", *wanted]):
        if not (word.startswith("-") or before.startswith("-")):
            in_order.append(word)
        elif not all(_has_anywhere(part, parts) for part in word.split("=", 1)):
            return False
    return not in_order or _has_in_order(in_order, typed)


def _has_anywhere(wanted: str, parts: list[str]) -> bool:
    """Short flags may be grouped in any way: `-rf` is in `-f -r`."""
    if _is_short_flags(wanted):
        return set(wanted) <= set("".join(filter(_is_short_flags, parts)))
    return any(_fits(part, wanted) for part in parts)


def _is_short_flags(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha()


def _has_in_order(wanted: list[str], typed: list[str]) -> bool:
    ends = {at + 1 for at, word in enumerate(typed) if _fits(program_name(word), program_name(wanted[0]))}
    for word in wanted[1:]:
        ends = {at + 1 for end in ends for at in _next_places(typed, end) if _fits(typed[at], word)}
    return bool(ends)


def _next_places(typed: list[str], start: int) -> range:
    """Where the next word may stand: up to the first that is neither an option nor an option's value."""
    for at in range(start, len(typed)):
        may_be_value = typed[at - 1].startswith("-") and "=" not in typed[at - 1]
        if not (may_be_value or typed[at].startswith(("-", "+")) or "=" in typed[at]):
            return range(start, at + 1)
    return range(start, len(typed))


def _fits(word: str, wanted: str) -> bool:
    word, wanted = word.removeprefix("./"), wanted.removeprefix("./")
    return fnmatchcase(word, wanted) if "*" in wanted else word == wanted
