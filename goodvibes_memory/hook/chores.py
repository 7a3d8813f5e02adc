"""What the hook sees to after a tool call: entries that wait to be written, and a memory file that was damaged."""

import os
from contextlib import suppress

from goodvibes_memory.diagnosis.signature import signature
from goodvibes_memory.errors import StoreError
from goodvibes_memory.hook.recording import append
from goodvibes_memory.hook.turn import Turn
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.files import LocalStore, Store
from goodvibes_memory.store.findings import check_file
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.state import LOCAL
from goodvibes_memory.store.writing import locked


def do(turn: Turn) -> None:
    with suppress(StoreError, OSError):  # the next event tries again
        while turn.session.unwritten:
            entry = turn.session.unwritten[0]
            append(turn.root, entry, signature(entry["approach"].partition(" failed: ")[2]))
            del turn.session.unwritten[0]
    with suppress(StoreError, OSError):
        _move_local_entries(LocalStore(turn.root))
    kinds = [kind for kind in KINDS if kind.filename in turn.event.attempt]
    findings = [finding for kind in kinds for finding in check_file(Store(turn.root), kind)]
    errors = [one_line(str(finding), 400) for finding in findings if finding.level == "error"][-3:]
    if errors and not turn.had({"errors": errors}):
        for error in errors:
            turn.tell(
                "", "a memory file is damaged or invalid. Mend it now, and keep every entry.", {"errors": errors}, error
            )


def _move_local_entries(store: LocalStore) -> None:
    """The hook runs outside the sandbox that kept them out of the git folder."""
    store.patience = 1
    if any(map(store.waiting, KINDS)):
        with locked(store):
            for kind in filter(store.waiting, KINDS):
                store.replace(kind, store.data(kind), store.data(kind))
            os.rmdir(store.state.path(LOCAL))
