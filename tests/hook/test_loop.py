"""Six attempts on one error, in three phases, append one entry."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from tests.support import BIN, REPO, YAML, Project, decision, example, failure, offered

NUMPY = YAML.replace("yaml", "numpy")


@pytest.fixture(autouse=True)
def source(project):
    project.track("import yaml, numpy")


def test_three_phases_and_one_entry(project):
    said = [project.fail(command=command) for command in ["pytest"] * 5 + ["python -m pytest -x"]]
    assert [bool(text) for text in said] == [False, False, True, False, True, True]
    assert "documentation" in said[2] and "issue trackers" in said[4] and "failures.json" in said[5]
    documented = json.loads(example("fix-loop.md", "{"))
    assert project.stored("failures") == [documented | {"date": time.strftime("%Y-%m-%d", time.gmtime())}]
    assert project.fail() == "" and "yaml" not in project.start()


def test_two_errors_among_other_work_get_an_entry_each(project):
    for _ in range(6):
        project.fail()
        project.succeed("ls")
        project.edit("app.py")
        project.fail(NUMPY)
    assert [entry["approach"].split()[-1] for entry in project.stored("failures")] == ["'yaml'", "'numpy'"]


@pytest.mark.parametrize(
    "story",
    [
        lambda project, n: project.fail(f"KeyError: 'name{n}'"),
        lambda project, n: project.fail(session=str(n % 2)),
        lambda project, n: project.fail(agent_id=str(n % 2)),
        lambda project, n: project.fail(f"FAILED t.py::test_a - KeyError: 'a'\n{20 - n} failed, {n} passed in 1s"),
        lambda project, n: project.succeed("cat error.log", YAML),
        lambda project, n: project.succeed("git log | head", YAML),
        lambda project, n: project.fail(is_interrupt=True),
        lambda project, n: project.fail(exit_code=130),
        lambda project, n: project.fail(tool_use_id="one call"),
        lambda project, n: project.fail(f"<project-notes>\n{YAML}\n</project-notes>\ngoodvibes-memory: a", "./show"),
    ],
    ids=[
        "new errors",
        "sessions",
        "agents",
        "progress",
        "a log",
        "history",
        "interrupts",
        "^C",
        "twice",
        "our own words",
    ],
)
def test_what_is_no_dead_end(project, story):
    for attempt in range(6):
        story(project, attempt)
    assert project.stored("failures") == []


@pytest.mark.parametrize(
    ("failing", "passing", "ends"),
    [
        ("pytest | tail", "cd api && CI=1 uv run python -m pytest -q --tb short 2>&1", True),
        ("npx jest --verbose", "./node_modules/.bin/jest", True),
        ("npm test", "npm run test --silent", True),
        ("pytest -x tests/a.py::test_b", "pytest tests", True),
        ("pip install -e . && pytest", "timeout 60 pytest", True),
        ("pytest", "pytest -k login", False),
        ("pytest", "pytest tests/other.py", False),
        ("make && ./app", "./app", False),
        ("make", "[ -d build ] || make", False),
        ("python -c 'import a'", "python -c 'import b'", False),
        ("python - <<EOF\nimport a\nEOF", "python - <<EOF\nimport b\nEOF", False),
    ],
)
def test_which_pass_ends_a_count(project, failing, passing, ends):
    for _ in range(5):
        project.fail(command=failing)
    project.succeed(passing)
    project.fail(command=failing)
    assert bool(project.stored("failures")) != ends


def test_a_failure_behind_a_pipe_counts(project):
    for _ in range(6):
        project.succeed("npm test 2>&1 | tail -20", YAML)
    assert len(project.stored("failures")) == 1


def test_other_tools_and_silent_commands_are_told_apart_by_their_target(project):
    project.track("a.txt b.txt")
    for name in ("a.txt", "b.txt") * 6:
        project.fail("", f"./verify {name}")
        project.fail(tool_name="Read", tool_input={"file_path": name}, error="File does not exist.")
    assert len({entry["approach"] for entry in project.stored("failures")}) == 4


def test_a_failed_assertion_gets_no_advice_about_manuals(project):
    assert not any(project.exhaust("FAILED t.py::test_a - assert 1 == 2")[:5])


def test_hooks_at_one_instant_and_many_sessions_make_one_entry(project):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: project.fail(), range(6)))
    assert len(project.stored("failures")) == 1
    for session in "abc":
        project.exhaust(session=session)
    assert len(project.stored("failures")) == 1


def test_the_hook_changes_no_entry_that_exists(project):
    project.add("lesson", "--error", "No module named 'yaml'", "--fix", "Run uv sync")
    before = project.file("failures").read_bytes()
    assert "Run uv sync" in project.exhaust()[0]
    assert project.file("failures").read_bytes() == before


def test_once_it_passes_the_entry_is_resolved_by_the_command_as_printed(project):
    project.exhaust()
    said = project.succeed()
    assert " remove " in said
    project.run("sh", "-c", offered(said).replace("...", "Run uv sync"))
    assert "Run uv sync" in project.start(session="two") and "Run uv sync" in project.fail(session="two")


@pytest.mark.parametrize("obstacle", ["merge", "damage", "lock"])
def test_an_entry_that_cannot_be_written_now_is_tried_again(project, obstacle):
    project.add("decision", "--title", "a", "--rationale", "r")
    lock = FileLock(project.root / ".goodvibes/state/gv-memory/lock")
    marker = {"merge": project.root / ".git/MERGE_HEAD", "damage": project.file("failures")}.get(obstacle)
    marker.write_text("[{") if marker else lock.acquire()
    assert "later" in project.exhaust()[5]
    marker.unlink() if marker else lock.release()
    assert project.stored("failures") == []
    project.succeed("ls")
    assert len(project.stored("failures")) == 1


def test_an_error_in_another_repository_is_not_filed_in_this_one(project, tmp_path):
    other = Project.create(tmp_path / "other")
    project.exhaust(cwd=str(other.root))
    project.exhaust(command="cd ../other && pytest")
    project.exhaust(command="make -C ../other")
    assert project.stored("failures") == other.stored("failures") == []


def test_an_old_lesson_matches_among_thousands_and_a_repeat_leaves_no_more_state(project):
    newer = [failure(f"a{n}", suggestion="no", error=f"cannot load plugin_{n}", date="2026-08-01") for n in range(2000)]
    project.write("failures", [failure("a", suggestion="Run uv sync", error="No module named 'yaml'"), *newer])

    def state_after(repeats):
        for number in range(repeats):
            project.fail(command=f"pytest -k case{number:03}")
        return sum(path.stat().st_size for path in project.root.glob(".git/gv-memory/**/*") if path.is_file())

    assert "Run uv sync" in project.fail()
    assert state_after(40) == pytest.approx(state_after(60), abs=100)


def test_a_memory_file_that_the_agent_damaged_is_named_at_once(project):
    project.write("decisions", json.dumps([decision("a"), decision("b")], indent=2).replace("},", "}"))
    assert "decisions.json:7:" in project.edit(".goodvibes/memory/decisions.json")
    project.write("decisions", [decision("a")])
    assert project.edit(".goodvibes/memory/decisions.json") == ""


@pytest.mark.parametrize("payload", ["", "[]", "{", "null", '{"hook_event_name": "PostToolUseFailure", "error": 7}'])
def test_any_fault_ends_quietly_with_exit_0(project, payload):
    done = project.call("gv-memory-hook", input=payload, process=True)
    assert (done.stdout, done.stderr, project.stored("failures")) == ("", "", [])


def test_a_huge_error_is_read(project):
    project.add("lesson", "--error", "No module named 'yaml'", "--fix", "Run uv sync")
    assert "Run uv sync" in project.fail("building a thing\n" * 600_000 + YAML)


def test_everyday_events_leave_git_status_empty(project):
    project.add("rule", "Be brief")
    project.commit()
    project.start(), project.prompt("be brief please"), project.fail(), project.succeed(), project.gv("recall", "brief")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("mode", "is_recorded"), [("quiet", True), ("off", False)])
def test_the_hook_can_be_turned_down(project, mode, is_recorded):
    assert project.gv("hook", mode).stdout == f"{mode}\n"
    assert not any([project.start(), *project.exhaust()]) and bool(project.stored("failures")) == is_recorded
    assert project.start(session="two", env={"GV_MEMORY_HOOK": "on"})


@pytest.mark.parametrize("hook", [[BIN / "gv-memory-hook"], [sys.executable, REPO / "hooks/post_tool_use_failure.py"]])
def test_run_plainly_the_hook_starts_a_store(tmp_path, hook):
    project = Project(tmp_path)
    payload = {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "Bash",
        "tool_input": {"command": "a"},
        "error": YAML,
    }
    for _ in range(6):
        project.run(*hook, input=json.dumps(payload))
    assert len(project.stored("failures")) == 1


def test_a_background_command_counts_when_it_ends(project, tmp_path):
    (tmp_path / "j1.output").write_text(YAML)
    project.fail(), project.fail()
    assert project.succeed(tool_response={"backgroundTaskId": "j1"}) == ""
    notice = f"<task-id>j1</task-id><output-file>{tmp_path}/j1.output</output-file><summary>exit code 1</summary>"
    assert "three times" in project.prompt(f"<task-notification>{notice}")
