import re

import pytest

from tests.support import Project, decision


def holders(project, text):
    return [path for path in project.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_what_git_erased_is_listed_and_comes_back_only_when_named(project):
    project.write("decisions", [])
    project.commit()
    assert "Nothing has gone" in project.gv("restore").stderr and project.gv_json("restore") == []
    first, second, third = (project.memory.add("decision", decision(title)) for title in "abc")
    project.git("reset", "--hard")
    project.git("clean", "-xdf")

    offered = {entry["id"]: entry for entry in project.gv_json("restore")}
    assert offered[first["id"]].pop("gone")["why"] == "lost" and offered[first["id"]] == first
    assert f"- [{second['id']}] (decision, 2026-07-02) b | because of b [lost]" in project.gv("restore").stdout
    assert "gv-memory restore" in project.gv("restore", first["id"], "zz", code=1).stderr
    assert project.stored("decisions") == []

    assert project.gv("restore", first["id"][:5], second["id"]).stdout.split() == [first["id"], second["id"]]
    assert project.memory.restore(third["id"]) == third
    assert project.stored("decisions") == list(map(decision, "abc")) and project.gv_json("restore") == []


def test_each_replaced_text_has_an_id_that_brings_it_back(project):
    project.write("decisions", [decision("a", id="d1", rationale="first")])
    for rationale in ("second", "third"):
        project.gv("edit", "d1", "--rationale", rationale)
    assert "[replaced; rationale: first]" in project.gv("restore").stdout
    (oldest,) = [entry for entry in project.gv_json("restore") if entry["rationale"] == "first"]
    project.gv("restore", oldest["id"])
    assert project.stored("decisions") == [decision("a", id="d1", rationale="first")]


def test_a_removal_says_how_to_undo_it(project):
    project.write("decisions", [decision("a", id="d1")])
    assert "gv-memory restore d1" in project.gv("remove", "d1").stderr
    assert project.gv_json("restore", "d1") == [project.memory.get("d1")]


def test_purge_leaves_no_copy_and_repeats_no_text(project):
    ids = [project.memory.add("decision", decision(title))["id"] for title in ("opensesame", "letmein", "kept")]
    project.gv("remove", ids[1])
    assert holders(project, "letmein")
    for id, secret in zip(ids, ("opensesame", "letmein"), strict=False):
        done = project.gv("remove", id, "--purge")
        assert holders(project, secret) == [] and secret not in done.stdout + done.stderr
    assert project.gv_json("restore") == [] and project.stored("decisions") == [decision("kept")]
    project.gv("remove", "zz", "--purge", code=1)


@pytest.mark.parametrize("id", ["a;touch X", "$(touch X)", "--help", "it's `a`", "a\nb", "x" * 100])
def test_the_undo_runs_as_printed_whatever_the_id_and_the_folder(project, on_path, id):
    package = Project(project.root / "a$b `touch X`")
    package.write("decisions", [decision("a", id=id)])
    said = project.gv("--root", package.root, "remove", "--", id).stderr
    project.run("sh", "-c", re.search("To undo this: (.*)", said)[1], env=on_path)
    assert package.stored("decisions") == [decision("a", id=id)]
    assert not list(project.root.rglob("X"))
