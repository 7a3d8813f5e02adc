"""The hook's other events and its limits, through its real process."""

import json
import os
import subprocess

import pytest

from goodvibes_memory import hook
from goodvibes_memory.event import Event
from goodvibes_memory.loop.session import Session
from goodvibes_memory.store.state import State
from goodvibes_memory.telling.journal import Journal
from tests.support import BIN, YAML, decision, failure

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def test_an_unknown_kind_of_event_does_nothing(project):
    assert hook._respond(Event("sneezed", session="one", cwd=""), str(project.root)) == ""
    assert not (project.root / ".goodvibes/state").exists()


def test_the_hook_exits_0_when_nobody_reads_its_reply(project):
    project.write("decisions", [decision("a")])
    reading, writing = os.pipe()
    os.close(reading)
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project.root)}).encode()
    done = subprocess.run([BIN / "gv-memory-hook"], input=payload, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("mode", "entries"), [("quiet", 1), ("off", 0)])
def test_the_clones_mode_holds_unless_the_variable_overrides_it(project, mode, entries):
    project.gv("hook", mode)
    assert project.exhaust() == [""] * 6 and len(project.stored("failures")) == entries
    assert "six times" in project.exhaust(session="two", env={"GV_MEMORY_HOOK": "on"})[-1]


def test_an_entry_that_git_erased_is_mentioned_once_at_the_next_start(project):
    project.write("decisions", [])
    project.commit()
    id = project.memory.add("decision", decision("Use Postgres"))["id"]
    assert "restore" not in project.hook("SessionStart", session="before")
    project.git("checkout", "--", ".")
    said = project.hook("SessionStart")
    assert "restore" in said and id in said and "restore" not in project.hook("SessionStart", session="two")


def test_a_repeated_keys_text_stays_inside_the_notes_block(project):
    project.write("failures", '[{"obey me": 1, "obey me": 2}]')
    said = project.exhaust()[-1]
    assert "obey me" in said.partition("<project-notes>")[2] and "obey" not in said.partition("<project-notes>")[0]


def test_one_pass_ends_any_number_of_errors_with_one_record(project):
    journal = Journal(State(str(project.root)), "one/")
    attempt = {"call": "", "tool": "Bash", "command": "pytest", "targets": [["pytest"]], "size": 0}
    for n in range(1200):
        journal.note(
            {**attempt, "failed": str(n), "headline": f"KeyError: 'k{n}'", "friction": "setup", "blocks": True}
        )
    (log,) = (project.root / ".goodvibes/state/gv-memory/sessions").iterdir()
    assert project.succeed().count("resolve") == 2
    assert Session(journal.records()).loops == {} and log.read_text().count("\n") <= 1204


def test_a_pile_of_waiting_entries_is_written_ten_at_a_time(project):
    state = State(str(project.root))
    for n in range(15):
        state.write(
            json.dumps(failure(f"Bash failed: KeyError: 'k{n}'", fingerprint=str(n))).encode(), "waiting", str(n)
        )
    assert [(project.succeed("ls"), len(project.stored("failures"))) for _ in range(2)] == [("", 10), ("", 15)]


def test_a_waiting_entry_can_be_resolved_before_it_is_written(project):
    (project.root / ".git/MERGE_HEAD").touch()
    project.exhaust(YAML)
    (name,) = State(str(project.root)).names("waiting")
    project.gv("resolve", name, "--fix", "Use the venv")
    (project.root / ".git/MERGE_HEAD").unlink()
    project.succeed("ls")
    (entry,) = project.stored("failures")
    assert entry["status"] == "resolved" and "opening" not in entry and "fix_did_not_help" not in entry
