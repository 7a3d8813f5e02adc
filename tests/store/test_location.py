import os

import pytest

from goodvibes_memory.store import location
from tests.support import Project, decision


@pytest.fixture
def submodule(project, tmp_path):
    library = Project(tmp_path / "library")
    library.root.mkdir()
    library.git("init", "-q")
    library.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/my lib")
    return Project(project.root / "vendor/my lib")


def test_a_submodule_without_a_store_uses_its_parents_and_stays_clean(project, submodule):
    submodule.gv("add", "decision", "--title", "a", "--rationale", "r")
    submodule.exhaust()
    assert len(project.stored("decisions")) == len(project.stored("failures")) == 1
    assert [path.name for path in submodule.root.iterdir()] == [".git"]


def test_the_stores_above_are_found_nearest_first(project, submodule):
    deep = Project(submodule.root / "apps/web")
    for place in (submodule, deep):
        place.write("decisions", [decision("a")])
    assert location.find_root(str(deep.root)) == str(deep.root)
    assert location.stores_above(str(deep.root)) == [str(submodule.root), str(project.root)]
    assert location.stores_above(str(project.root)) == []


def test_a_worktree_or_a_clone_that_lies_in_the_project_has_nothing_above_it(project, submodule):
    project.commit()
    project.git("worktree", "add", "-q", "trees/w")
    project.git("init", "-q", "tmp/other")
    for name in ("trees/w", "tmp/other"):
        root = str(project.root / name)
        assert location.find_root(root) == root and location.stores_above(root) == []


def test_outside_git_no_store_is_above(tmp_path):
    for place in (tmp_path, tmp_path / "inner"):
        Project(place).write("decisions", [])
    assert location.stores_above(str(tmp_path / "inner")) == []


@pytest.mark.parametrize(
    ("given", "plain"), [(r"\\?\C:\shop\lock", r"C:\shop\lock"), (r"\\?\UNC\host\shop", r"\\host\shop")]
)
def test_a_windows_long_path_prefix_is_no_link(monkeypatch, given, plain):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", lambda path: given)
        assert location.real("any") == plain
