"""Route a tool's event to whatever has something to say about it.

Most events are commands that pass, so all else is imported only once it is needed.
"""

from __future__ import annotations

from goodvibes_memory.diagnosis.vocabulary import is_suspicious
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import SHELL, SUCCEEDED, Event
from goodvibes_memory.loop.journal import Journal, Loop, open_loops
from goodvibes_memory.store.state import WAITING, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.store.store import Store

_LOCK_PATIENCE = 1.0


class Tracker:
    def __init__(self, event: Event, root: str) -> None:
        self.event = event
        self.root = root
        self.state = State(root)
        self.journal = Journal(self.state, event.session)

    def after_tool(self) -> list[str]:
        loops = open_loops(self.journal.records())
        if self.event.what == SUCCEEDED and not self._could_matter(loops):
            return []
        from goodvibes_memory.diagnosis import outcome
        from goodvibes_memory.loop import counting

        found = outcome.judge(self.event, self.root)
        if isinstance(found, outcome.Failure):
            return counting.failed(self._store(), self.journal, self.event, found, loops)
        return counting.passed(self._store(), self.journal, self.event, found, loops) if found else []

    def after_edit(self) -> list[str]:
        """Check the memory files that a command or an edit names."""
        attempt = self.event.attempt
        if ".json" not in attempt or not (".goodvibes" in attempt or ".goodvibes" in self.event.cwd):
            return []
        from goodvibes_memory.loop import advice
        from goodvibes_memory.store.check import check_file
        from goodvibes_memory.store.kinds import KINDS

        findings = [found for kind in KINDS if kind.filename in attempt for found in check_file(self._store(), kind)]
        errors = [str(finding) for finding in reversed(findings) if finding.level == "error"]  # newest first
        quiet_for = 600 if self.event.tool == SHELL else 10  # seconds; a command may only be looking at the file
        is_news = errors and self.journal.is_first_to_say("\n".join(errors), within=quiet_for)
        return [advice.damaged(errors)] if is_news else []

    def write_waiting(self) -> None:
        for name in self.state.names(WAITING):
            from goodvibes_memory.loop.recording import write_waiting

            try:
                write_waiting(self._store(), name)
            except StoreError:
                return  # the agent was told why when the entry began to wait

    def _could_matter(self, loops: dict[str, Loop]) -> bool:
        """A quick look at a reported success: could it hide a failure, or end a count?"""
        command = self.event.attempt
        if any(mark in command for mark in "|;\n") and ("$?" in command or is_suspicious(self.event.output)):
            return True
        programs = {target[0] for loop in loops.values() for attempt in loop.attempts for target in attempt["targets"]}
        return any(program in command for program in programs)

    def _store(self) -> Store:
        from goodvibes_memory.store.store import Store

        return Store(self.root, patience=_LOCK_PATIENCE)
