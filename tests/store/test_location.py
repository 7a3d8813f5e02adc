import pytest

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


def labels(project):
    return sorted(entry.get("store", "") for entry in project.gv_json("recall"))


def test_the_stores_above_are_read_too(project, submodule):
    deep = Project(submodule.root / "apps/web")
    for place in (project, submodule, deep):
        place.write("decisions", [decision(place.root.name)])
    assert (labels(deep), labels(project)) == (["", "../..", "../../../.."], [""])


def test_a_worktree_or_a_clone_that_lies_in_the_project_has_nothing_above_it(project):
    project.commit()
    project.write("decisions", [decision("a")])
    project.git("worktree", "add", "-q", "trees/w")
    project.git("init", "-q", "tmp/other")
    assert labels(Project(project.root / "trees/w")) == labels(Project(project.root / "tmp/other")) == []


def test_outside_git_no_store_is_above(tmp_path):
    for place in (tmp_path, tmp_path / "inner"):
        Project(place).write("decisions", [decision(place.name)])
    assert labels(Project(tmp_path / "inner")) == [""]


def test_the_home_folder_is_never_a_project(home):
    Project(home).write("decisions", [])
    assert "--global" in Project(home).gv("add", "rule", "Be brief", code=1).stderr
    Project(home).exhaust()
    (home / "scratch").mkdir()
    Project(home / "scratch").add("rule", "Be brief")
    assert Project(home).stored("failures") == Project(home).stored("preferences") == []
