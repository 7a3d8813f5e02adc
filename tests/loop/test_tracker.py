"""The fix loop, through the hook's real process."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from goodvibes_memory.store.dates import today
from goodvibes_memory.store.state import State
from goodvibes_memory.telling.journal import Journal
from tests.support import BIN, YAML, Project, decision, failure, offered

NUMPY = YAML.replace("yaml", "numpy")

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def test_three_phases_and_one_entry(project):
    said = [project.fail(command=command) for command in ["pytest"] * 5 + ["python -m pytest -x", "pytest"]]
    assert [bool(text) for text in said] == [False, False, True, False, True, True, False]
    assert "documentation" in said[2] and "reports" in said[4]
    assert project.memory.read("failures")[0]["id"] in said[5]
    assert project.stored("failures") == [
        {
            "date": today(),
            "approach": "Bash failed: ModuleNotFoundError: No module named 'yaml'",
            "reason": "Exhausted 6 attempts across 3 phases",
            "suggestion": "Manual intervention required",
            "tool": "Bash",
            "tried": ["pytest", "python -m pytest -x"],
            "fingerprint": project.stored("failures")[0]["fingerprint"],
        }
    ]


@pytest.mark.parametrize("stdin", ["", "not json", "[]", "{}", '{"hook_event_name": 7}', "x" * (17 * 2**20)], ids=len)
def test_a_faulty_payload_is_dropped_quietly(project, stdin):
    done = project.run(BIN / "gv-memory-hook", input=stdin)
    assert done.stdout == done.stderr == ""
    assert bool(project.faults()) == (stdin[:1] not in ("", "{"))


@pytest.mark.parametrize(
    "fields",
    [
        {"error": None},
        {"is_interrupt": True},
        {"exit_code": 130},
        {"error": "The user doesn't want to proceed with this tool use."},
        {"output": "", "command": "which pnpm"},
        {"output": "< ValueError: old", "command": "diff a b"},
    ],
    ids=str,
)
def test_what_is_no_failure(project, fields):
    assert project.exhaust(**fields) == [""] * 6 and project.stored("failures") == []


@pytest.mark.slow
def test_the_root_error_is_found_in_the_middle_of_10_mb(project):
    noise = "2026-07-02 10:00:00 INFO batch done errors=0\n" * 115_000
    project.exhaust(f"{noise}{YAML}\n{noise}")
    assert [entry["approach"][-6:] for entry in project.stored("failures")] == ["'yaml'"]


def test_an_entry_waits_for_a_held_lock(project):
    project.fail()
    with FileLock(project.root / ".goodvibes/state/gv-memory/lock"):
        said = [project.fail() for _ in range(5)]
    assert "lock" in said[-1] and project.stored("failures") == []
    project.succeed("ls")
    assert len(project.stored("failures")) == 1


@pytest.mark.parametrize(
    ("obstacle", "why"), [(".git/MERGE_HEAD", "merge"), (".goodvibes/memory/failures.json", "cut off")]
)
def test_an_entry_waits_for_a_merge_or_a_damaged_file(project, obstacle, why):
    (project.root / obstacle).write_text("[{")
    assert why in project.exhaust()[-1]
    project.succeed("ls")
    assert (project.root / obstacle).read_text() == "[{"
    (project.root / obstacle).unlink()
    project.hook("SessionStart", session="two")
    assert len(project.stored("failures")) == 1


def test_a_read_only_folder_is_no_fault_of_the_agents(project):
    project.write("decisions", [decision("still told")])
    if os.name != "nt" and os.geteuid():
        (project.root / ".goodvibes").chmod(0o555)
    else:  # root and Windows ignore modes
        (project.root / ".goodvibes/state").touch()
    assert project.exhaust() == [""] * 6
    assert "still told" in project.hook("SessionStart")


def test_six_different_errors_are_progress(project):
    errors = [
        "KeyError: 'a'",
        "KeyError: 'b'",
        "KeyError: 'c'",
        *(f"FAILED t.py::test_a - assert {n} == 90" for n in (100, 95, 91)),
    ]
    assert [project.fail(error) + project.edit("app.py") for error in errors] == [""] * 6


def test_shrinking_failures_are_progress_until_they_stop_shrinking(project):
    def run(failed):
        return "".join(f"FAILED t.py::test_{n} - assert 1 == 2\n" for n in range(failed)) + f"{failed} failed in 1s"

    assert [project.fail(run(failed)) for failed in (20, 17, 14, 11, 8, 5, 2)] == [""] * 7
    for _ in range(5):
        project.fail(run(2))
    assert len(project.stored("failures")) == 1


def test_a_pass_ends_the_count_and_sessions_count_apart(project):
    for _ in range(5):
        project.fail()
    project.succeed()
    project.fail()
    for who in ({"session": "two"}, {"session": "three"}, {"session": "three", "agent_id": "helper"}):
        assert ["three times" in project.fail(**who) for _ in range(3)] == [False, False, True]
    assert project.stored("failures") == []


@pytest.mark.parametrize(("passing", "entries"), [("python -m pytest -q", 0), ("pytest tests/other.py", 1)])
def test_only_the_same_target_ends_the_count(project, passing, entries):
    for _ in range(5):
        project.succeed("pytest 2>&1 | tail", YAML)
    project.succeed(passing, "3 passed")
    project.fail()
    assert len(project.stored("failures")) == entries


def test_two_errors_alternating_among_other_work(project):
    for _ in range(6):
        project.fail(YAML)
        project.succeed("ls")
        project.fail(NUMPY)
        project.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": "app.py"})
    assert [entry["approach"].split()[-1] for entry in project.stored("failures")] == ["'yaml'", "'numpy'"]


def test_a_fragment_that_two_errors_share_does_not_join_them(project):
    crash = (
        "Error: listen EADDRINUSE: address already in use 127.0.0.1:%d\n  address: '127.0.0.1',\n  code: 'EADDRINUSE'"
    )
    assert [bool(project.fail(crash % port)) for port in (3000, 4000) * 2] == [False] * 4


def test_six_hooks_at_one_instant(project):
    with ThreadPoolExecutor(6) as pool:
        said = list(pool.map(lambda _: project.fail(), range(6)))
    assert sum("recorded as" in text for text in said) == len(project.stored("failures")) == 1


@pytest.mark.slow
def test_twenty_sessions_make_one_entry(project):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: project.exhaust(session=str(n)), range(20)))
    project.succeed("ls")
    assert len(project.stored("failures")) == 1


@pytest.mark.parametrize("command", ["npm test 2>&1 | tail -20", "npm test || true", "npm test; echo done"])
def test_a_hidden_failure_counts(project, command):
    for _ in range(6):
        project.succeed(command, "Error: Cannot find module 'express'\n    at load (a.js:1:1)")
    assert len(project.stored("failures")) == 1


@pytest.mark.parametrize("command", ["cat error.log", "grep -r Traceback . | head", "git log | head -50"])
def test_reading_a_log_is_no_failure(project, command):
    assert [project.succeed(command, YAML) for _ in range(6)] == [""] * 6


def test_a_solved_loop_is_resolved_with_the_command_as_printed(project):
    for _ in range(3):
        project.fail()
    assert project.succeed("cat log", YAML) == project.succeed("git status") == ""
    command = offered(project.succeed(cwd="/"))
    assert project.stored("failures") == [] and project.succeed() == ""

    project.run("sh", "-c", command.replace("...", "pip install pyyaml"), cwd="/")
    (entry,) = project.stored("failures")
    assert (entry["suggestion"], entry["status"], entry["tried"]) == ("pip install pyyaml", "resolved", ["pytest"])
    assert "pip install pyyaml" in project.fail(session="two")
    assert project.succeed(session="two") == ""


def test_a_service_that_recovers_is_no_longer_a_dead_end(project, on_path):
    outage = ("curl: (22) The requested URL returned error: 503", "curl -f localhost:8080")
    project.exhaust(*outage, exit_code=22)
    asked = project.succeed(outage[1], env=on_path)
    assert offered(asked).startswith("gv-memory resolve") and "gv-memory remove" in asked
    digest = project.hook("SessionStart")
    assert "no lesson yet" in digest and "503" not in digest
    project.run("sh", "-c", re.findall("`(.*?)`", asked)[1], env=on_path)
    assert "no lesson yet" not in project.hook("SessionStart", session="two")


def test_a_fix_that_did_not_help_reopens_its_entry(project):
    project.exhaust()
    id = project.memory.read("failures")[0]["id"]
    project.gv("resolve", id, "--fix", "reinstall")
    project.exhaust(session="two")
    (entry,) = project.stored("failures")
    assert (entry["status"], entry["suggestion"], entry["fix_did_not_help"]) == ("active", "reinstall", today())
    assert "Did not help: reinstall" in project.fail(session="three")
    assert "reinstall" in project.gv("resolve", id, "--fix", "pin it").stderr
    assert "fix_did_not_help" not in project.stored("failures")[0]


@pytest.mark.parametrize(
    "flags",
    [
        ("--reason", "r", "--error", YAML),
        ("--reason", "r", "--error", "No module named 'yaml'"),
        ("--reason", "It stops with `ModuleNotFoundError: No module named 'yaml'` in CI"),
        ("--reason", "Gives \"No module named 'yaml'\"."),
    ],
    ids=lambda flags: flags[-1][:20],
)
def test_a_deliberate_entry_is_shown_once_at_its_own_error(project, flags):
    id = project.gv(
        "add", "failure", "--approach", "System Python", "--suggestion", "Use the venv", *flags
    ).stdout.strip()
    assert project.fail(NUMPY, session="other") == ""
    assert "Use the venv" in project.fail() and project.fail() == ""
    project.memory.update(id, {"status": "superseded"})
    assert "Use the venv" not in project.fail(session="two")


def test_output_that_quotes_our_hint_is_no_new_error(project):
    said = project.exhaust()[-1] + "\n" + project.fail(session="two")
    assert project.exhaust(said, "./replay.sh", session="three") == [""] * 6
    assert len(project.stored("failures")) == 1


def test_other_tools_and_silent_commands_are_told_apart_by_what_was_attempted(project):
    for name in ("a.txt", "b.txt"):
        (project.root / name).touch()
    for _ in range(6):
        for name in ("a.txt", "b.txt"):
            target = {"file_path": str(project.root / name)}
            project.hook("PostToolUseFailure", tool_name="Read", tool_input=target, error="File does not exist.")
            project.fail("", f"./verify {name}")
    assert [entry["approach"] for entry in project.stored("failures")] == [
        "Read failed: File does not exist. (for a.txt)",
        "Bash failed: exit code 1 with no message (for verify a.txt)",
        "Read failed: File does not exist. (for b.txt)",
        "Bash failed: exit code 1 with no message (for verify b.txt)",
    ]


def test_everyday_use_leaves_git_clean(project):
    project.write("failures", [failure("a")])
    project.commit()
    for n in range(17):
        project.gv("recall", "a")
        project.hook("SessionStart", session=str(n))
        project.fail(session=str(n))
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("mode", "entries"), [("quiet", 1), ("off", 0)])
def test_modes(project, mode, entries):
    assert project.exhaust(env={"GV_MEMORY_HOOK": mode}) == [""] * 6
    assert len(project.stored("failures")) == entries


def test_with_no_store_only_exhaustion_makes_one(project):
    (project.root / ".goodvibes/memory").rmdir()
    (project.root / ".goodvibes").rmdir()
    assert project.hook("SessionStart") == project.succeed() == ""
    assert not (project.root / ".goodvibes").exists()
    project.exhaust(cwd="/")
    assert len(project.stored("failures")) == 1


def test_the_home_folder_is_no_project(home):
    assert Project(home).exhaust() == [""] * 6
    assert not (home / ".goodvibes").exists()


def test_no_personal_path_is_stored(project, home):
    (project.root / "copy").touch()
    project.exhaust(
        f"OSError: cannot copy '{project.root}/a.txt' to '{home}/b'", f"cd {project.root} && ./copy {home}/b"
    )
    (entry,) = project.stored("failures")
    assert (entry["approach"], entry["tried"]) == ("Bash failed: OSError: cannot copy 'a.txt' to '~/b'", ["./copy …"])


def test_counts_expire_and_state_stays_bounded(project, monkeypatch):
    state = State(str(project.root))
    journal = Journal(state, "one")
    for _ in range(30):
        journal.note({"shown": ["x" * 100_000]})
    assert len(state.read("sessions", *state.names("sessions"))) <= 2**20
    assert journal.records()
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not journal.records()
    state.prune("sessions", keep=500, max_age=24 * 3600)
    assert state.names("sessions") == []


@pytest.mark.parametrize(
    ("text", "told"),
    [("[\n{\n", "decisions.json:3:"), ('[\n{"title": "a"}]', 'decisions.json:2: error: "rationale"'), ("[]", None)],
)
def test_a_direct_edit_is_checked_at_once(project, text, told):
    project.write("decisions", text)
    by_tool = project.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(project.file("decisions"))})
    by_shell = project.succeed("sed -i s/a/b/ .goodvibes/memory/decisions.json", session="two")
    assert (told in by_tool and told in by_shell) if told else by_tool == by_shell == ""


def test_a_hostile_id_never_reaches_a_command(project):
    project.exhaust()
    project.write("failures", json.dumps([{**project.stored("failures")[0], "id": "x`; rm -rf ~`"}]))
    assert "rm -rf" not in project.succeed()
