"""Count an error's repeats, and decide what the model hears.

Modules that only a failure needs are imported where they are used: most calls are commands that pass.
"""

from __future__ import annotations

from goodvibes_memory.errors import StoreError
from goodvibes_memory.loop.event import SHELL, SUCCEEDED, Event
from goodvibes_memory.loop.journal import Journal, Loop, open_loops
from goodvibes_memory.loop.suspicion import is_suspicious
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goodvibes_memory.loop.outcome import Failure, Pass
    from goodvibes_memory.loop.signature import Signature
    from goodvibes_memory.store.store import Store

PHASE_TWO = 3
EXHAUSTED = 6
_LOCK_PATIENCE = 1.0
_RECENT = 10  # loops whose error is looked for among the rest of an output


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
        if event.what == SUCCEEDED and not self._could_matter(loops):
            return []
        from goodvibes_memory.loop.outcome import Failure, judge

        outcome = judge(event, self.root)
        if isinstance(outcome, Failure):
            return self._failed(outcome, loops)
        return self._passed(outcome, loops) if outcome else []

    def _could_matter(self, loops: dict[str, Loop]) -> bool:
        """A quick look at a reported success: could it hide a failure, or end a count?"""
        command = self.event.attempt
        if any(mark in command for mark in "|;\n") and ("$?" in command or is_suspicious(self.event.output)):
            return True
        programs = {target[0] for loop in loops.values() for attempt in loop.attempts for target in attempt["targets"]}
        return any(program in command for program in programs)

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
        from goodvibes_memory.loop.signature import Signature

        event = self.event
        error = Signature(failure.headline)
        own_key = _continued(error, loops)
        # Flags and targets change which of several errors comes first.
        earlier = (loop for loop in list(loops.values())[: -_RECENT - 1 : -1] if not own_key)
        still_there = next(
            (loop.key for loop in earlier if failure.also_says(Signature(loop.attempts[0]["headline"]))), None
        )
        key = own_key or still_there or error.fingerprint
        command = impersonal(event.attempt, self.root).removeprefix("cd . && ") if event.tool == SHELL else ""
        attempt = {
            "failed": key,
            "call": event.call and short_hash(event.call, failure.headline),
            "tool": event.tool,
            "headline": failure.headline,
            "is_own": bool(own_key) or key == error.fingerprint,
            "command": clipped(command, 300),
            "targets": failure.targets,
            "size": failure.size,
        }
        before = self.journal.append(**attempt)
        if attempt["call"] and any(record.get("call") == attempt["call"] for record in before):
            return []
        loop = open_loops([*before, attempt])[key]
        others = (other for other in map(Signature, [] if own_key else failure.others()) if other.stands_alone)
        said = [] if own_key else self._show_known([error, *others], loop)
        if loop.count > open_loops(before).get(key, Loop(key)).peak:
            said += [self._exhaust(loop)] if loop.count == EXHAUSTED else []
            said += [advice.PHASES[loop.count]] if loop.count in advice.PHASES else []
        return said

    def _show_known(self, errors: list[Signature], loop: Loop) -> list[str]:
        from goodvibes_memory.loop import advice
        from goodvibes_memory.loop.known import known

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


def _continued(error: Signature, loops: dict[str, Loop]) -> str | None:
    """The key of the loop that this error belongs to."""
    if error.fingerprint in loops:
        return error.fingerprint
    for key, loop in reversed(loops.items()):
        if any(map(error.is_worded_as, {attempt["headline"] for attempt in loop.attempts if attempt["is_own"]})):
            return key
    return None
