"""When an agent is asked for a lesson, and when a lesson is told."""

import pytest

from tests.support import YAML, offered, quoted

MISSING = "bash: pytest: command not found"


def stumble(project, session, error=MISSING):
    """What the agent hears at the failure, and once it is past."""
    return project.fail(error, session=session), project.succeed("./check", "3 passed", session=session)


def test_one_request_after_the_pass_lists_the_errors_and_its_command_records_the_lesson(project):
    tries = {
        "pytest": MISSING,
        "python -m pytest": "bash: python: command not found",
        "python3 -m pytest": "/usr/bin/python3: No module named pytest",
        "uvx pytest": "importlib.metadata.PackageNotFoundError: No package metadata was found for shop",
    }
    assert not any(project.fail(error, command) for command, error in tries.items())
    request = project.succeed("uv run pytest", "3 passed")
    assert len(quoted(request)) == 3 and quoted(request)[-1] == f"`pytest`: {tries['uvx pytest']}"
    assert project.succeed("uv run pytest") == "" and project.stored("failures") == []
    answer = offered(request).replace("...", "pytest: command not found", 1).replace("...", "Run uv run pytest")
    project.run("sh", "-c", answer)
    assert "Run uv run pytest" in project.start(session="two")
    told, after = stumble(project, "two")
    assert "Run uv run pytest" in told and after == "" and project.fail(MISSING, session="two") == ""


@pytest.mark.parametrize(
    ("command", "output", "is_asked"),
    [
        ("grep -rn x --include=*.py .", "(eval):1: no matches found: --include=*.py", True),
        ("make lint", "/bin/sh: 1: ruff: not found\nmake: *** [lint] Error 127", True),
        ("cd docs && ls", "bash: cd: docs: No such file or directory", True),
        ("cat SKILL.md; cat absent.md", f"Try this\n{MISSING}\ncat: absent.md: No such file or directory", False),
        ("pytest", "FAILED t.py::test_a - assert 1 == 2", False),
        ("ls docs", "ls: cannot access 'docs': No such file or directory", False),
        ("cat docs.md", "cat: docs.md: No such file or directory", False),
        ("mise run lint", "ERROR task failed", False),
    ],
)
def test_a_routine_error_earns_no_request(project, command, output, is_asked):
    project.fail(output, command)
    assert bool(project.succeed("./check")) == is_asked


def test_what_an_edit_mended_is_routine_unless_it_was_hard(project):
    for session, attempts in {"easy": 1, "hard": 3}.items():
        for _ in range(attempts):
            project.fail(session=session)
        project.edit("app.py", session=session)
        assert bool(project.succeed(session=session)) == (session == "hard")


@pytest.mark.parametrize("command", ["git commit --no-verify -m a", "HUSKY=0 git commit -m a", "git status", "cat log"])
def test_neither_skipping_a_safeguard_nor_looking_is_getting_past(project, command):
    project.fail("husky - pre-commit: eslint: command not found", "git commit -m a")
    assert project.succeed(command) == ""


def test_an_error_that_others_met_is_asked_about_at_the_failure_too_in_any_worktree(project):
    assert [bool(text) for text in stumble(project, "one")] == [False, True]
    assert "2 sessions" in stumble(project.worktree(), "two")[0]


def test_an_agent_gets_three_requests_about_new_errors(project):
    asked = [stumble(project, "one", f"bash: tool{number}: command not found")[1] for number in range(5)]
    assert list(map(bool, asked)) == [True] * 3 + [False] * 2


def test_a_request_that_is_ignored_comes_less_often(project):
    asked = [number for number in range(20) if stumble(project, str(number))[1]]
    assert asked == [0, 1, 2, 4, 8, 16]


def test_a_lesson_comes_with_the_command_that_corrects_it(project):
    project.add("lesson", "--local", "--error", "No module named 'yaml'", "--fix", "Run pip install")
    project.run("sh", "-c", offered(project.fail()).replace("...", "Run uv sync"))
    said = project.fail()
    assert "Run uv sync" in said and "pip install" not in said


def test_a_corrected_lesson_with_no_error_keeps_nothing_of_its_old_fix(project):
    project.gv("resolve", project.add("lesson", "--fix", "Run pip install"), "--fix", "Run uv sync")
    assert "pip install" not in project.start()


def test_an_error_that_is_too_general_is_stored_and_triggers_nothing(project):
    said = project.gv("add", "lesson", "--error", "Permission denied", "--fix", "Join the docker group")
    assert "too general" in said.stderr and project.stored("failures")[0]["error"] == "Permission denied"
    assert project.fail("git@example.com: Permission denied (publickey).", "ssh") == ""
    assert project.fail("Permission denied", "ssh") == ""


@pytest.mark.parametrize(
    ("output", "other"),
    [
        ("thread 'main' panicked at build.rs:3:1:\n\n%s", "protoc is not on the path"),
        ("Error: Permission denied\n\n\n%s", "see above"),
        (YAML.replace("yaml", "%s"), "numpy"),
        ("error 404 Not Found - GET https://a.example/%s", "b"),
    ],
)
def test_a_resolved_entry_that_names_no_cause_is_not_told_for_another(project, output, other):
    project.exhaust(output % "openssl", session="earlier")
    resolved = project.gv("resolve", project.gv_json("list")[0]["id"], "--fix", "Install OpenSSL")
    assert "--error" in resolved.stderr
    assert "Install OpenSSL" not in project.fail(output % other)


def test_stats_count_what_happened(project):
    stumble(project, "one")
    id = project.add("lesson", "--error", "pytest: command not found", "--fix", "Run ./check")
    unused = project.add("lesson", "--error", "cannot load plugin_a", "--fix", "Install it")
    for session in ("two", "three"):
        stumble(project, session)
    stats = project.gv_json("stats")
    counts = {"sessions": 3, "errors": 1, "recurring_errors": 1, "requests": 1, "answered": 1}
    assert stats.items() >= (counts | {"never_shown": [unused], "still_recurring": [id]}).items()
    assert stats["lessons"][id] == {"fix": "Run ./check", "shown": 2, "sessions_before": 1, "sessions_after": 2}
    assert stats["told"]["error"] == 2 and "Run ./check" in project.gv("stats", "--since", "1d").stdout


def test_after_an_edit_another_commands_pass_proves_nothing(project):
    project.fail()
    project.edit("app.py")
    assert project.succeed("ruff check") == ""
