"""`add lesson`, `--fix` and `--local`, as people and agents type them."""

import pytest

from tests.support import Project

ERRORS = ("--error", "pytest: command not found", "--error", "No module named pytest")
OUTPUTS = ("bash: line 1: pytest: command not found", "/usr/bin/python3: No module named pytest")


@pytest.mark.parametrize(
    "kind", [("lesson",), ("failure", "--approach", "Plain pytest", "--reason", "Failed 3 times")], ids=str
)
def test_one_fix_answers_several_errors(project, kind):
    project.gv("add", *kind, *ERRORS, "--fix", "Run uv run pytest")
    assert all("Run uv run pytest" in project.fail(output, session=output) for output in OUTPUTS)
    assert "Run uv run pytest" in project.gv("list").stdout
    project.gv("check", "--strict")


def test_a_lesson_needs_only_its_fix_and_its_stock_reason_is_never_told(project):
    project.gv("add", "lesson", "--fix", "Start the database first")
    (entry,) = project.stored("failures")
    assert entry["approach"] == entry["suggestion"] == "Start the database first"
    said = project.hook("SessionStart")
    assert said.count("Start the database first") == 1 and entry["reason"] not in said.partition("</project")[0]


@pytest.mark.parametrize(("flags", "code"), [(ERRORS, 2), (("--fix", "..."), 1)])
def test_a_lesson_with_no_real_fix_is_refused(project, flags, code):
    project.gv("add", "lesson", *flags, code=code)
    assert project.stored("failures") == []
    assert project.stored("failures") == []


def test_a_local_entry_works_with_every_command_and_never_reaches_git(project):
    project.commit()
    id = project.gv("add", "lesson", *ERRORS, "--fix", "Use ~/venv", "--local").stdout.strip()
    project.gv("--local", "edit", id, "--fix", "Use the old venv", "--tag", "venv")
    project.gv("resolve", id, "--fix", "Use the new venv", "--local")
    for command in (("list", "--local"), ("show", id), ("recall", "venv"), ("export", "--local")):
        assert "new venv" in project.gv(*command).stdout
    project.gv("check", "--local")
    assert project.gv("list").stdout == project.git("status", "--porcelain") == ""

    project.git("worktree", "add", "-q", "../tree")
    assert "new venv" in Project(project.root.parent / "tree").fail(OUTPUTS[0])
    assert "new venv" not in project.clone("clone").hook("SessionStart")

    project.gv("remove", id, "--local")
    assert "new venv" not in project.hook("SessionStart")
    project.gv("restore", id, "--local")
    assert "new venv" in project.hook("SessionStart", session="two")


def test_a_write_without_the_flag_names_the_store_that_has_the_entry(project):
    id = project.gv("add", "lesson", "--fix", "Use ~/venv", "--local").stdout.strip()
    assert "--local" in project.gv("edit", id, "--tag", "venv", code=1).stderr


def test_a_reworded_rule_keeps_its_hold_and_its_pin(project):
    project.gv("add", "preference", "--key", "pushing", "--value", "Never", "--hold", "git push", "--pin")
    id = project.gv("add", "preference", "--key", "pushing", "--value", "Never to main").stdout.strip()
    id = project.gv("add", "decision", "--title", "Protect main", "--rationale", "r", "--supersedes", id).stdout.strip()
    assert project.memory.get(id).items() >= {"holds": ["git push"], "pinned": True}.items()


def test_a_lesson_that_supersedes_another_answers_its_errors(project):
    id = project.gv("add", "lesson", *ERRORS, "--fix", "Use tox").stdout.strip()
    project.gv("add", "lesson", "--fix", "Use uv", "--supersedes", id)
    assert all("Use uv" in project.fail(output, session=output) for output in OUTPUTS)


def test_an_old_preference_that_is_brought_in_leaves_todays_value_live(project):
    project.gv("add", "preference", "--key", "runner", "--value", "vitest")
    row = '{"key": "runner", "value": "jest", "date": "2022-01-01"}'
    assert "superseded" in project.gv("add", "preference", "--from", "-", input=row).stderr
    project.gv("add", "preference", "--from", "-", input=row)
    assert [entry["value"] for entry in project.gv_json("list")] == ["vitest"]
    assert len(project.stored("preferences")) == 2


def test_an_older_value_and_a_newer_one_never_supersede_each_other(project):
    id = project.gv("add", "preference", "--key", "runner", "--value", "vitest").stdout.strip()
    older = ("--key", "runner", "--value", "jest", "--date", "2022-01-01")
    project.gv("add", "preference", *older, "--supersedes", id, code=1)
    assert [entry["value"] for entry in project.gv_json("list")] == ["vitest"]


def test_only_all_shows_a_preference_that_a_nearer_store_overrides(project):
    project.gv("--global", "add", "preference", "--key", "runner", "--value", "jest")
    project.gv("add", "preference", "--key", "runner", "--value", "vitest")
    assert [len(project.gv_json("recall", "runner", *flags)) for flags in ((), ("--all",))] == [1, 2]
