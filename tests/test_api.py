"""What the command line can record, Python can too."""

import pytest

from goodvibes_memory import InvalidEntryError, Memory
from tests.support import decision


def test_a_lesson_needs_only_a_fix_and_is_found_by_each_of_its_errors(project):
    errors = ["No module named 'yaml'", "libyaml.so: cannot open shared object file"]
    lesson = project.memory.add("lesson", {"fix": "Use .venv", "error": errors[0], "errors": errors[1:]})
    for error in errors:
        assert project.memory.recall(error=f"ImportError: {error}") == [lesson]
    with pytest.raises(InvalidEntryError, match="needs a fix"):
        project.memory.add("lesson", {"error": errors[0]})


def test_a_local_entry_is_recalled_and_stays_out_of_the_files(project):
    local = Memory.open(project.root, local=True)
    entry = local.add("decision", decision("Node is in /opt"))
    assert local.read("decisions") == [entry]
    assert project.memory.recall("node") == [{**entry, "store": "local"}]
    assert project.stored("decisions") == []


def test_an_update_supersedes(project):
    old, new = (project.memory.add("decision", decision(title)) for title in ("Cache in Redis", "Keep an LRU"))
    project.memory.update(new["id"], {}, supersedes=old["id"])
    assert project.memory.recall("redis") == [new]


def test_open_finds_the_project_from_a_subfolder(project, monkeypatch):
    monkeypatch.chdir(project.root / ".goodvibes")
    assert Memory.open().root == str(project.root)
