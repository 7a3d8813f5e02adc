"""Before a command that an entry's `holds` names, give that entry in place of the command's result: once."""

from goodvibes_memory.event import BEFORE
from goodvibes_memory.telling.index import named_by_entries
from goodvibes_memory.telling.turn import Turn

_HEADING = (
    "nothing ran yet. This project has a note for this command, shown once. "
    "This is a reminder and no refusal: change the command, or run it again as it is, and it will run."
)
_MAX_ENTRIES = 10  # the newest, of those that hold one command line


def tell(turn: Turn) -> None:
    command = turn.event.attempt
    holds = [hold for _, hold in named_by_entries(turn, "holds") if _could_match(hold, command)]
    if not holds or turn.is_quiet:
        return
    from goodvibes_memory.recall.sources import gather, newest_first
    from goodvibes_memory.shell.parse import typed_steps
    from goodvibes_memory.store.entries import strings
    from goodvibes_memory.store.store import Store

    steps = typed_steps(command, turn.event.shell)
    starts = {hold: typed_steps(hold, turn.event.shell)[:1] for hold in holds}
    matched = {hold for hold in holds for start in starts[hold] for step in steps if step[: len(start)] == start}
    if not matched:
        return
    entries = newest_first(gather(Store(turn.root)))
    holding = [entry for entry in entries if matched.intersection(map(str.strip, strings(entry, "holds")))]
    turn.tell(BEFORE, _HEADING, holding[:_MAX_ENTRIES])


def _could_match(hold: str, command: str) -> bool:
    return all(word.strip("'\"") in command for word in hold.split())
