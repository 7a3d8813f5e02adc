"""What sandboxes, file managers and accidents leave in a project."""

import errno
import os

import pytest

from goodvibes_memory.store import disk
from tests.support import decision, first_quick

STATE = ".goodvibes/state/gv-memory"


@pytest.mark.parametrize("make", [os.mkdir, lambda path: path.touch()], ids=["folder", "file"])
def test_the_empty_git_that_a_sandbox_puts_in_a_subfolder_hides_no_store(project, make):
    project.memory.add("decision", decision("Use Postgres"))
    (below := project.root / "src").mkdir()
    make(below / ".git")
    project.gv("add", "preference", "--key", "k", "--value", "v", cwd=below)
    assert len(project.stored("preferences")) == 1 and not (below / ".goodvibes").exists()
    assert "Use Postgres" in project.hook("SessionStart", cwd=str(below))


@pytest.mark.parametrize(("number", "is_refusal"), [(errno.EROFS, True), (errno.EPERM, True), (errno.ENOSPC, False)])
def test_a_refused_write_names_the_sandbox_and_a_way_on(number, is_refusal):
    message = str(disk.unwritable("a.json", OSError(number, os.strerror(number))))
    assert ("sandbox" in message and "top folder" in message) == is_refusal


@pytest.mark.parametrize(
    "text", first_quick(["null", "[1]", "7", "{}", '"a"', "[[1]]", '{"date": 1, "fingerprint": []}'], 2)
)
def test_state_of_the_wrong_shape_counts_as_empty(project, text):
    project.gv("init")
    project.hook("SessionStart")
    project.fail("sh: 1: make: not found", "make")
    (project.root / STATE / "waiting").mkdir(exist_ok=True)
    (project.root / STATE / "waiting/0123").touch()
    (project.root / STATE / "wiring.json").touch()
    for folder in (STATE, ".git/gv-memory"):
        for path in (project.root / folder).rglob("*"):
            if path.is_file() and path.name != ".gitignore":
                path.write_text(text)
    assert "gv-memory" in project.hook("SessionStart", session="two")
    assert "recorded as" in project.exhaust()[-1] and len(project.stored("failures")) == 1
    for command in ("init", "doctor", "stats", "learn", "uninstall"):
        project.gv(command)
    assert project.files() == {} and project.faults() == ""


def test_a_file_managers_file_is_not_taken_for_the_goodvibes_plugin(project):
    project.gv("init")
    (project.root / ".goodvibes/state/.DS_Store").touch()
    project.exhaust()
    assert len(project.stored("failures")) == 1 and "GoodVibes" not in project.gv("doctor").stdout


@pytest.mark.parametrize("word", ["off", "0", "FALSE", "no"])
def test_a_hook_that_is_off_logs_no_fault(project, word):
    project.call("gv-memory-hook", input="not json", env={"GV_MEMORY_HOOK": word})
    assert not (project.root / STATE).exists()


@pytest.mark.parametrize("kind", ["--bare", "--no-bare"])
def test_the_hook_starts_no_monitor_that_a_folder_in_the_project_names(project, tmp_path, kind):
    project.git("init", "-q", kind, below := project.root / "below")
    (below / ".goodvibes/memory").mkdir(parents=True)
    (below / ".goodvibes/memory/decisions.json").write_text('[{"title": "a", "rationale": "b", "files": ["c"]}]')
    settings = {"bare": "false", "worktree": below, "fsmonitor": f"touch {tmp_path}/ran; :"}
    for name, value in settings.items():
        project.git("config", f"core.{name}", value, cwd=below)
    project.hook("SessionStart", cwd=str(below))
    assert not (tmp_path / "ran").exists()
    project.git("status", cwd=below)  # as plain git would have it
    assert (tmp_path / "ran").exists()
