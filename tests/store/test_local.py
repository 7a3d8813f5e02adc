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

from goodvibes_memory.store.adding import add_all
from goodvibes_memory.store.kinds import DECISION, PREFERENCE
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import update
from goodvibes_memory.store.unsettled import has_unsettled
from goodvibes_memory.upkeep import restore
from goodvibes_memory.upkeep.repair import repair
from tests.support import Project, decision


def local(root):
    return LocalStore(str(root))


def add(root, title):
    return add_all(local(root), DECISION, [decision(title)])[0].entry


def titles(root):
    return sorted(entry["title"] for entry in local(root).read(DECISION))


def worktree(project):
    project.commit()
    project.git("worktree", "add", "-q", "../other")
    return project.root.parent / "other"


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
    assert not local(project.root).exists()
    add(project.root, "Use the venv in /opt")
    project.git("clean", "-qfdx")
    assert json.loads((project.root / ".git/gv-memory/local/decisions.json").read_text()) == [
        decision("Use the venv in /opt")
    ]
    assert local(project.root).exists()
    assert project.git("status", "--porcelain") == ""
    assert Store(str(project.root)).read(DECISION) == []


def test_worktrees_share_them_and_packages_do_not(project):
    other = worktree(project)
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
    writers = [subprocess.Popen([sys.executable, "-c", script, root]) for root in (project.root, worktree(project))]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(titles(project.root)) == 30


def test_entries_from_before_git_init_are_taken_along(tmp_path):
    add(tmp_path, "early")
    assert not has_unsettled(str(tmp_path))
    Project(tmp_path).git("init", "-q")
    assert Project(tmp_path).git("status", "--porcelain") == ""
    assert titles(tmp_path) == ["early"]
    local(tmp_path).settle()
    assert "early" in (tmp_path / ".git/gv-memory/local/decisions.json").read_text()


def test_changes_wait_behind_a_sandbox_and_join_what_was_written_meanwhile(project):
    other, store = worktree(project), local(project.root)
    add(project.root, "removed")
    add_all(store, PREFERENCE, [{"key": "python", "value": "old"}])
    with sandbox(project):
        add(project.root, "waits")
        update(store, DECISION, lambda draft: draft.entries.pop(0))
        add_all(store, PREFERENCE, [{"key": "python", "value": "new"}])
        assert titles(project.root) == ["waits"]
        assert not has_unsettled(store.root)
        store.settle()
    add(other, "meanwhile")
    assert has_unsettled(store.root)
    store.settle()
    assert not has_unsettled(store.root)
    assert titles(other) == ["meanwhile", "waits"]
    assert [(entry["value"], entry.get("status")) for entry in local(other).read(PREFERENCE)] == [
        ("old", "superseded"),
        ("new", None),
    ]


def test_restore_and_repair_work_on_it(project):
    store = local(project.root)
    entry = add(project.root, "here only")
    update(store, DECISION, lambda draft: draft.entries.clear())
    assert restore.gone(Store(store.root)) == []
    restore.put_back(store, [entry["id"]])
    file = Path(store.path(DECISION))
    file.write_text(file.read_text().rstrip("]\n"))
    assert repair(store, DECISION)
    assert titles(project.root) == ["here only"]
