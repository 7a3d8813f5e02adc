"""Fuzz one of our parsers, outside the test suite: pip install atheris; python tests/fuzz.py TARGET -max_total_time=60

Targets: json, repair, conflict, command, output, redact.
"""

import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["goodvibes_memory"]):
    from goodvibes_memory import DamagedFileError, StoreError
    from goodvibes_memory.diagnosis.outcome import Failure, judge
    from goodvibes_memory.diagnosis.signature import Signature
    from goodvibes_memory.event import FAILED, SUCCEEDED, Event
    from goodvibes_memory.store.document import Document
    from goodvibes_memory.store.draft import Draft
    from goodvibes_memory.store.kinds import DECISION
    from goodvibes_memory.store.redact import redact
    from goodvibes_memory.upkeep.conflicts import from_text
    from goodvibes_memory.upkeep.salvage import Salvage

NEW = {"title": "new", "date": "2026-07-02", "rationale": "é"}


def fuzz_json(data):
    """Whatever reads can be added to and removed from, and loses nothing else."""
    try:
        document = Document(data, "f")
    except DamagedFileError:
        return
    draft = Draft(DECISION, document)
    removed = len(draft.entries[:1])
    draft.entries[:] = [*draft.entries[1:], dict(NEW)]
    assert len(Document(draft.render(), "f").values) == len(document.values) + 1 - removed


def fuzz_repair(data):
    """An entry that stands whole before the damage is saved, or else the file is refused."""
    with suppress(StoreError):
        assert Salvage(DECISION, f"[{json.dumps(NEW)},{data.decode('latin-1')}", "f").values[0] == NEW


def fuzz_conflict(data):
    with suppress(StoreError):
        from_text(DECISION, data.decode("latin-1"), "f", None)


def run(what, command, output):
    found = judge(Event(what, session="", cwd="/p", attempt=command, output=output, exit_code=1), "/p")
    if isinstance(found, Failure):
        assert len(found.headline) <= 280 and Signature(found.headline).is_worded_as(found.headline)
        found.diagnosis.others()


def fuzz_command(data):
    for what in (FAILED, SUCCEEDED):
        run(what, data.decode("utf-8", "replace"), "Error: 1")


def fuzz_output(data):
    for what in (FAILED, SUCCEEDED):
        run(what, "a | tail", data.decode("utf-8", "replace"))


def fuzz_redact(data):
    assert "hunter2" not in redact(f"PASSWORD=hunter2 {data.decode('utf-8', 'replace').replace('hunter2', '')}")


atheris.Setup([sys.argv[0], *sys.argv[2:]], globals()[f"fuzz_{sys.argv[1]}"])
atheris.Fuzz()
