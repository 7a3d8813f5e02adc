"""Before a command that an entry's `holds` names: that entry, in place of the command's result. It is a reminder."""

import time
from fnmatch import fnmatchcase

from goodvibes_memory.diagnosis.shell import program_name, split
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook import index
from goodvibes_memory.hook.turn import Note, Turn, fitting, text_key
from goodvibes_memory.store import short_hash

_HEADING = "this command did not run. The project has a note for it. This is a reminder and no refusal: "
_SIDE_BY_SIDE = 2  # seconds within which another line is no retry, since the model has not read the note yet
_AGAIN = 30 * 60
_LOOKING = frozenset("echo printf which type whereis man cat head tail less ls stat wc grep rg test [".split())


def hold(turn: Turn) -> str:
    """The reason to stop the command; empty if it may run."""
    event = turn.event
    if turn.is_quiet or not turn.session.is_kept():  # a hold that is not remembered would stop every retry
        return ""
    programs: list[str] = []

    def holds_the_line(holds: list[str], text: str) -> bool:
        matched = [
            hold for hold in holds if _could_match(hold, event.attempt) and matches(hold, event.attempt, event.shell)
        ]
        programs.extend(hold.split()[0] for hold in matched)
        return bool(matched)

    line, now = short_hash(event.attempt), time.time()
    entries = [
        entry for entry in index.select(turn, "holds", holds_the_line) if _is_due(turn, text_key(entry), line, now)
    ]
    if not entries:
        return ""
    from goodvibes_memory.recall.lines import whole

    heading = _HEADING + "change the command, or run the same line again, and it will run."
    notes = [Note(heading, whole(entry), "hold", entry["id"], programs[0]) for entry in entries]
    count = fitting(notes)
    if count < len(notes):
        heading = f"{_HEADING}run the same line again for the other {len(notes) - count} notes."
    for entry in entries[:count]:
        since, lines = turn.session.held.get(text_key(entry), (0, []))
        turn.session.held[text_key(entry)] = (now, [*lines, line] if now - since < _AGAIN else [line])
    return turn.send([note._replace(heading=heading) for note in notes[:count]])


def matches(hold: str, line: str, shell: str) -> bool:
    wanted = split(hold, POSIX)[0][0].words
    commands, substituted = split(line, shell)
    return bool(wanted) and any(_matches_step(wanted, command.words) for command in commands + substituted)


def _is_due(turn: Turn, key: str, line: str, now: float) -> bool:
    since, lines = turn.session.held.get(key, (0, []))
    return now - since > _AGAIN or (now - since < _SIDE_BY_SIDE and line not in lines)


def _could_match(hold: str, line: str) -> bool:
    """Spares most commands the parsing."""
    program = program_name(hold.split()[0].strip("'\""))
    return program.partition("*")[0].partition("=")[0] in line or program.startswith("-")


def _matches_step(wanted: list[str], typed: list[str]) -> bool:
    """The hold's words in order, with only options between them; its flags, and their values, anywhere."""
    program = program_name("".join(typed[:1]))
    only_looks = program in _LOOKING or typed[:2] == ["command", "-v"]
    is_trial = {"--help", "--dry-run", "--dry-run=client", "--dry-run=server"}.intersection(typed).difference(wanted)
    if is_trial or (only_looks and program != program_name(wanted[0])):
        return False
    in_order, anywhere = [], []
    for before, word in zip(["", *wanted], wanted, strict=False):
        if word.startswith("-") or (before.startswith("-") and "=" not in before):
            anywhere += word.split("=", 1)
        else:
            in_order.append(word)
    parts = [part for word in typed for part in word.split("=", 1)]
    return all(_has_anywhere(word, parts) for word in anywhere) and _has_in_order(in_order, typed)


def _has_anywhere(wanted: str, parts: list[str]) -> bool:
    """Short flags may be grouped in any way: `-rf` is in `-f -r`."""
    if _is_short_flags(wanted):
        return set(wanted) <= set("".join(filter(_is_short_flags, parts)))
    return any(_fits(part, wanted) for part in parts)


def _is_short_flags(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 5


def _has_in_order(wanted: list[str], typed: list[str]) -> bool:
    if not wanted:
        return True
    ends = [at + 1 for at, word in enumerate(typed) if _fits(program_name(word), program_name(wanted[0]))]
    for word in wanted[1:]:
        ends = [at + 1 for at in {at for end in ends for at in _next_places(typed, end)} if _fits(typed[at], word)]
    return bool(ends)


def _next_places(typed: list[str], start: int) -> list[int]:
    """Where the next word may stand: up to the first that is neither an option nor an option's value."""
    places = []
    for at in range(start, len(typed)):
        places.append(at)
        may_be_value = at > start and typed[at - 1].startswith("-") and "=" not in typed[at - 1]
        if not (may_be_value or typed[at].startswith(("-", "+"))):
            break
    return places


def _fits(word: str, wanted: str) -> bool:
    word, wanted = word.removeprefix("./"), wanted.removeprefix("./")
    return word == wanted or ("*" in wanted and fnmatchcase(word, wanted))
