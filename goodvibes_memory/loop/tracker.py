"""Count an error's repeats, and decide what the model hears.

Modules that only a failure needs are imported where they are used: most calls are commands that pass.
"""

from __future__ import annotations

from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop.event import SHELL, SUCCEEDED, Event
from goodvibes_memory.loop.journal import Journal, Loop, open_loops
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.loop.outcome import Failure, Pass
    from goodvibes_memory.store.store import Store

PHASE_TWO = 3
EXHAUSTED = 6
_LOCK_PATIENCE = 1.0


class Tracker:
    def __init__(self, event: Event, root: str) -> None:
        self.event = event
        self.root = root
        self.state = State(root)
        self.journal = Journal(self.state, event.session)

    @property
    def store(self) -> Store:
        from goodvibes_memory.store.store import Store

        return Store(self.root, patience=_LOCK_PATIENCE)

    def after_tool(self) -> list[str]:
        event = self.event
        loops = open_loops(self.journal.records())
        may_hide_failure = any(mark in event.attempt for mark in "|;\n")
        if not (loops or may_hide_failure or event.what != SUCCEEDED):
            return []
        from goodvibes_memory.loop.outcome import Failure, judge

        outcome = judge(event, self.root)
        if isinstance(outcome, Failure):
            return self._failed(outcome, loops)
        return self._passed(outcome, loops) if outcome else []

    def after_edit(self) -> list[str]:
        """Check the memory files that a command or an edit names."""
        attempt = self.event.attempt
        if ".json" not in attempt or not (".goodvibes" in attempt or ".goodvibes" in self.event.cwd):
            return []
        from goodvibes_memory.loop import advice
        from goodvibes_memory.store.check import check_file
        from goodvibes_memory.store.kinds import KINDS

        findings = [finding for kind in KINDS if kind.filename in attempt for finding in check_file(self.store, kind)]
        errors = [str(finding) for finding in reversed(findings) if finding.level == "error"]  # newest first
        is_news = errors and self.journal.is_first_to_say(
            "\n".join(errors), within=10 if self.event.tool != SHELL else 600
        )
        return [advice.damaged(errors)] if is_news else []

    def write_waiting(self) -> None:
        if names := self.state.names("waiting"):
            from goodvibes_memory.loop.recording import write_waiting

            try:
                for name in names:
                    write_waiting(self.store, name)
            except StoreError:
                return  # the agent was told why when the entry began to wait

    def _failed(self, failure: Failure, loops: dict[str, Loop]) -> list[str]:
        from goodvibes_memory.loop import advice
        from goodvibes_memory.loop.scrub import clipped, impersonal

        event = self.event
        key = _loop_key(failure.headline, loops)
        command = impersonal(event.attempt, self.root).removeprefix("cd . && ") if event.tool == SHELL else ""
        attempt = {
            "failed": key,
            "call": event.call and short_hash(event.call, failure.headline),
            "tool": event.tool,
            "headline": failure.headline,
            "command": clipped(command, 300),
            "targets": failure.targets,
            "size": failure.size,
        }
        before = self.journal.append(**attempt)
        if attempt["call"] and any(record.get("call") == attempt["call"] for record in before):
            return []
        loop = open_loops([*before, attempt])[key]
        if loop.is_first and len(loop.attempts) == 1:
            return self._show_known(failure, loop)
        is_new_peak = loop.count > open_loops(before).get(key, Loop(key, is_first=False)).peak
        if loop.count == EXHAUSTED and is_new_peak:
            return [self._exhaust(loop)]
        return [advice.PHASES[loop.count]] if loop.count in advice.PHASES and is_new_peak else []

    def _show_known(self, failure: Failure, loop: Loop) -> list[str]:
        from goodvibes_memory.loop import advice
        from goodvibes_memory.loop.known import known
        from goodvibes_memory.loop.signature import Signature

        others = map(Signature, failure.diagnosis.others() if failure.diagnosis else ())
        errors = [Signature(failure.headline), *(error for error in others if error.stands_alone)]
        found = known(self.store, errors)
        if found[0] and found[0][0].get("status") != "resolved":
            self.journal.append(shown_for=loop.key)
        entries = [entry for entries in found for entry in entries][:2]
        entries = [entry for entry in entries if self.journal.is_first_to_say(f"entry {entry['id']}")]
        return [advice.seen_before(entries)] if entries else []

    def _exhaust(self, loop: Loop) -> str:
        from goodvibes_memory.loop import advice, recording

        entry = recording.entry_for(loop, f"Exhausted {EXHAUSTED} attempts across 3 phases")
        name = recording.hold(self.store, recording.WAITING, entry)  # first, so that a kill loses nothing
        try:
            written = recording.write_waiting(self.store, name)
        except StoreError as error:
            return advice.postponed(str(error))
        return advice.exhausted(written["id"] if written else name)

    def _passed(self, run: Pass, loops: dict[str, Loop]) -> list[str]:
        said = []
        for key, loop in loops.items():
            if any(run.mends(attempt["targets"]) for attempt in loop.attempts):
                is_ours_to_end = key in open_loops(self.journal.append(passed=key))
                if is_ours_to_end and (loop.peak >= PHASE_TWO or loop.was_shown):
                    said += self._ask_for_fix(loop, is_one_of_many=len(loops) > 1)
        return said[-2:]

    def _ask_for_fix(self, loop: Loop, *, is_one_of_many: bool) -> list[str]:
        from goodvibes_memory.loop import advice, recording
        from goodvibes_memory.loop.known import known
        from goodvibes_memory.loop.signature import Signature
        from goodvibes_memory.quoting import block, one_line
        from goodvibes_memory.store.entries import fix_of, is_automatic

        store, headline = self.store, loop.attempts[0]["headline"]
        entry = next(iter(known(store, [Signature(headline)])[0]), None)
        is_settled = entry and entry.get("status") == "resolved"
        if is_settled or not store.exists() or not self.journal.is_first_to_say(f"solved {loop.key}"):
            return []
        draft = recording.entry_for(loop, f"Failed {len(loop.attempts)} times")
        entry_id = entry["id"] if entry else recording.hold(store, recording.OFFERED, draft)
        is_removable = bool(entry and is_automatic(entry) and not fix_of(entry))
        request = advice.solved(entry_id, advice.program(self.root, self.event.cwd), is_removable=is_removable)
        return [f"{request}\n{block([one_line(headline, 300)])}" if is_one_of_many else request]


def _loop_key(headline: str, loops: dict[str, Loop]) -> str:
    """The loop that this error continues, or else its own fingerprint."""
    from goodvibes_memory.loop.signature import Signature

    error = Signature(headline)
    if error.fingerprint in loops:
        return error.fingerprint
    needle = error.needle
    for key, loop in reversed(loops.items()):
        wordings = {attempt["headline"] for attempt in loop.attempts}
        if any(needle in wording and error.matches(Signature(wording)) for wording in wordings):
            return key
    return error.fingerprint
