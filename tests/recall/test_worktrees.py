"""Which lessons the clone's other worktrees have for this one."""

import pytest

from goodvibes_memory.recall.worktrees import worktree_lessons
from goodvibes_memory.store.store import Store
from tests.support import Project, failure


@pytest.fixture
def trees(project):
    project.write("failures", [failure("shared", id="f1")])
    project.commit()
    for name in "ab":
        project.git("worktree", "add", "-q", f"../{name}")
    return [Project(project.root.parent / name) for name in "ab"]


def fixes(project):
    return [entry["suggestion"] for _, entry in worktree_lessons(Store(str(project.root)))]


def test_a_lesson_is_given_once_as_last_written_and_without_its_pin(project, trees):
    a, b = trees
    entry = a.memory.add("failure", failure("x", suggestion="first", pinned=True))
    a.memory.add("failure", failure("no fix yet"))
    assert fixes(project) == fixes(b) == ["first"] and fixes(a) == []
    a.commit()
    b.git("merge", "-q", "a")
    assert fixes(project) == ["first"] and fixes(b) == []
    b.memory.resolve(entry["id"], "second")
    ((root, lesson),) = worktree_lessons(Store(str(project.root)))
    assert root == str(b.root) and lesson["suggestion"] == "second" and "pinned" not in lesson
    assert fixes(a) == ["second"]


def test_a_fix_for_a_shared_failure_counts_until_this_worktree_has_one(project, trees):
    trees[0].memory.resolve("f1", "theirs")
    assert fixes(project) == ["theirs"]
    project.write("failures", [failure("shared", id="f1", suggestion="pulled")])
    assert fixes(project) == []


@pytest.mark.parametrize("how", ["remove", "supersede", "checkout", "remove elsewhere", "worktree"])
def test_a_lesson_that_was_taken_back_is_not_given(project, trees, how):
    a, b = trees
    id = a.memory.add("failure", failure("x", suggestion="fix"))["id"]
    b.write("failures", a.stored("failures"))
    assert fixes(project) == ["fix"]
    {
        "remove": lambda: a.memory.remove(id),
        "supersede": lambda: a.memory.add("failure", failure("y"), supersedes=id),
        "checkout": lambda: a.git("checkout", "--", "."),
        "remove elsewhere": lambda: b.memory.remove(id),
        "worktree": lambda: project.git("worktree", "remove", "--force", a.root),
    }[how]()
    assert fixes(project) == []


def test_a_lesson_that_only_arrived_in_a_worktree_does_not_count(project, trees):
    trees[0].write("failures", [failure("from a stranger's branch", suggestion="fix")])
    trees[0].memory.update(trees[0].memory.read("failures")[0]["id"], {"tags": ["ci"]})
    trees[0].memory.add("failure", failure("x", suggestion="ours"))
    assert fixes(project) == ["ours"]


def test_a_lesson_from_behind_a_sandbox_counts_and_asking_again_reads_no_store(project, trees, monkeypatch):
    (project.root / ".git/gv-memory").write_text("in the way")
    trees[0].memory.add("failure", failure("x", suggestion="fix"))
    assert fixes(project) == ["fix"]
    monkeypatch.setattr(Store, "data", None)
    assert fixes(project) == ["fix"]
