"""Tell an agent at once if the memory file that its command or edit names is damaged."""

from goodvibes_memory.event import SHELL
from goodvibes_memory.quoting import NAME, block, one_line
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling.turn import Turn
from goodvibes_memory.upkeep.findings import check_file

_MAX_SHOWN = 3


def report(turn: Turn) -> None:
    kinds = [kind for kind in KINDS if kind.filename in turn.event.attempt]
    findings = [finding for kind in kinds for finding in check_file(Store(turn.root), kind)]
    errors = [one_line(str(finding), 400) for finding in reversed(findings) if finding.level == "error"]  # newest first
    quiet_for = 600 if turn.event.tool == SHELL else 10  # seconds; a command may only be looking at the file
    if not errors or not turn.journal.is_first_to_say("\n".join(errors), within=quiet_for):
        return
    if len(errors) > _MAX_SHOWN:
        errors[_MAX_SHOWN:] = [f"and {len(errors) - _MAX_SHOWN} more"]
    turn.say(f"{NAME}: a memory file is damaged or invalid. Mend it now, and keep every entry.\n{block(errors)}")
