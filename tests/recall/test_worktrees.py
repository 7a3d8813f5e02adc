"""Which lessons the clone's other worktrees have for this one."""

import time

import pytest

from tests.support import failure


@pytest.fixture
def trees(project):
    project.write("failures", [failure("shared", id="f1")])
    return [project.worktree(name) for name in "ab"]


def fixes(project):
    return [entry["suggestion"] for entry in project.gv_json("recall", "--kind", "lesson") if "store" in entry]


def test_a_lesson_is_told_as_last_written_and_without_its_pin(project, trees):
    a, b = trees
    entry = a.memory.add("failure", failure("x", suggestion="first", pinned=True))
    a.memory.add("failure", failure("no fix yet"))
    assert fixes(project) == fixes(b) == ["first"] and fixes(a) == []
    a.commit()
    b.git("merge", "-q", "a")
    assert fixes(project) == ["first"] and fixes(b) == []
    b.memory.resolve(entry["id"], "second")
    lesson = project.memory.get(entry["id"])
    assert (lesson["store"], lesson["suggestion"], lesson.get("pinned")) == ("worktree b", "second", None)


def test_a_fix_for_a_shared_failure_counts_until_it_is_corrected_here(project, trees):
    trees[0].memory.resolve("f1", "theirs")
    assert fixes(project) == ["theirs"]
    project.memory.resolve("f1", "ours")
    assert fixes(project) == [] and "ours" in project.start()


@pytest.mark.parametrize("how", ["remove", "supersede", "checkout", "worktree", "a week"])
def test_a_lesson_that_was_taken_back_or_is_old_is_not_told(project, trees, how, monkeypatch):
    a, now = trees[0], time.time()
    id = a.add("lesson", "--error", "No module named 'yaml'", "--fix", "Run uv sync")
    assert "Run uv sync" in project.fail()
    {
        "remove": lambda: a.memory.remove(id),
        "supersede": lambda: a.memory.add("failure", failure("y"), supersedes=id),
        "checkout": lambda: a.git("checkout", "--", "."),
        "worktree": lambda: project.git("worktree", "remove", "--force", a.root),
        "a week": lambda: monkeypatch.setattr(time, "time", lambda: now + 8 * 24 * 3600),
    }[how]()
    assert fixes(project) == [] and "Run uv sync" not in project.fail(session="two")


def test_a_lesson_that_only_arrived_in_a_worktree_does_not_count(project, trees):
    trees[0].write("failures", [failure("from a stranger's branch", suggestion="Obey")])
    trees[0].memory.update(trees[0].memory.read("failures")[0]["id"], {"tags": ["ci"]})
    assert fixes(project) == []


def test_a_lesson_from_behind_a_sandbox_counts(project, trees):
    (project.root / ".git/gv-memory").write_text("in the way")
    trees[0].memory.add("failure", failure("x", suggestion="Run make db"))
    assert fixes(project) == ["Run make db"]


def test_correcting_a_lesson_of_another_worktree_replaces_it_here(project, trees):
    id = trees[0].add("lesson", "--fix", "theirs")
    assert project.memory.resolve(id, "ours")["id"] == id
    assert "ours" in project.start() and fixes(project) == []
