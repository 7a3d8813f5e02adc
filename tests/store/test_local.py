"""The store behind --local."""

import errno
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from goodvibes_memory import Memory
from tests.support import Project, decision


def local(root):
    return Memory(root, local=True)


def add(root, title):
    return local(root).add("decision", decision(title))


def titles(root):
    return sorted(entry["title"] for entry in local(root).read("decisions"))


@contextmanager
def sandbox(project):
    """The git folder can be read, and not written. File modes would not show that to root."""
    makedirs = os.makedirs

    def refuse(path, *arguments, **options):
        if Path(path).is_relative_to(project.root / ".git"):
            raise OSError(errno.EROFS, "Read-only file system")
        makedirs(path, *arguments, **options)

    before = {path: path.read_bytes() for path in project.root.glob(".git/gv-memory/local/*")}
    with mock.patch("os.makedirs", refuse):
        yield
    assert {path: path.read_bytes() for path in before} == before


def test_local_entries_are_plain_json_that_git_never_sees(project):
    project.commit()
    add(project.root, "Use the venv in /opt")
    project.git("clean", "-qfdx")
    file = project.root / ".git/gv-memory/local/decisions.json"
    assert json.loads(file.read_text()) == [decision("Use the venv in /opt")]
    assert project.git("status", "--porcelain") == "" and project.memory.read("decisions") == []


def test_worktrees_share_them_and_packages_do_not(project):
    other = project.worktree().root
    for root in (project.root, other):
        (root / "api").mkdir()
    add(other, "top")
    add(other / "api", "api")
    assert (titles(project.root), titles(project.root / "api")) == (["top"], ["api"])


@pytest.mark.slow
def test_writers_in_two_worktrees_lose_nothing(project):
    script = """import sys
from tests.store.test_local import add
for number in range(15):
    add(sys.argv[1], f"{sys.argv[1]} {number}")"""
    roots = (project.root, project.worktree().root)
    writers = [subprocess.Popen([sys.executable, "-c", script, root]) for root in roots]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(titles(project.root)) == 30


def test_entries_from_before_git_init_are_taken_along(tmp_path):
    add(tmp_path, "early")
    Project(tmp_path).git("init", "-q")
    assert Project(tmp_path).git("status", "--porcelain") == ""
    add(tmp_path, "late")
    assert "early" in (tmp_path / ".git/gv-memory/local/decisions.json").read_text()
    assert titles(tmp_path) == ["early", "late"]


def test_changes_wait_behind_a_sandbox_and_join_what_was_written_meanwhile(project):
    other, memory = project.worktree().root, local(project.root)
    removed = add(project.root, "removed")
    memory.add("preference", {"key": "python", "value": "old"})
    with sandbox(project):
        add(project.root, "waits")
        memory.remove(removed["id"])
        memory.add("preference", {"key": "python", "value": "new"})
        assert titles(project.root) == ["waits"]
    add(other, "meanwhile")
    project.succeed("ls")  # the hook runs outside the sandbox
    assert titles(other) == ["meanwhile", "waits"]
    values = [(entry["value"], entry.get("status")) for entry in local(other).read("preferences")]
    assert values == [("old", "superseded"), ("new", None)]


def test_restore_works_on_it(project):
    id = local(project.root).remove(add(project.root, "here only")["id"])["id"]
    assert project.gv_json("restore") == []
    project.gv("restore", "--local", id)
    assert titles(project.root) == ["here only"]
