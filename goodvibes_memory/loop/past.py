"""Whether a command line shows that the agent has got past an error, so that the remedy is in view."""

from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.loop import commands
from goodvibes_memory.loop.session import Loop
from goodvibes_memory.shell.steps import Step
from goodvibes_memory.telling.journal import Record


class Run:
    def __init__(self, record: Record, steps: list[Step], output: str) -> None:
        self._record = record
        self._steps = steps
        self._keys = commands.veiled([step.key() for step in steps])
        self._said = record.get("headline") or output
        # To reach the task's own errors is as good as to pass.
        self._is_through = not record["blocks"] if "failed" in record else "ended" in record

    def is_past(self, loop: Loop) -> bool:
        if loop.key == self._record.get("failed"):
            return False
        last = loop.attempts[-1]
        is_rerun = commands.mends(self._keys, loop.attempts)
        is_changed = not is_rerun or self._record["launch"] != last.get("launch")
        if self._may_be_by_an_edit(loop, is_rerun):
            # Only the failed command, started in another way, shows that the edit was not the remedy.
            return self._is_through and is_rerun and is_changed
        if {step.program for step in self._steps}.isdisjoint(target[0] for target in last["targets"]):
            return self._is_through and any(map(commands.does_work, self._steps))
        return self._is_through or (is_changed and not self._names_again(loop))

    def _may_be_by_an_edit(self, loop: Loop, is_rerun: bool) -> bool:
        """An error that names no file, such as a missing tool's, is put down to an edit only for want of other work."""
        is_edited = loop.is_edited or self._record.get("edited", False)
        return is_edited and (is_rerun or loop.attempts[-1].get("files") is not None)

    def _names_again(self, loop: Loop) -> bool:
        """`No module named pytest` is no advance on `pytest: not found`."""
        error = signature(loop.headline)
        return (error.lead or error.needle) in self._said
