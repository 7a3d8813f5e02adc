"""The undo log, with `restore` and `remove --purge` on it."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Project, decision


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
    assert "gv-memory restore" in project.gv("restore", "zz", code=1).stderr
    assert project.stored("decisions") == []

    assert project.gv("restore", first["id"][:5], second["id"]).stdout.split() == [first["id"], second["id"]]
    assert project.memory.restore(third["id"]) == third
    assert project.stored("decisions") == list(map(decision, "abc")) and project.gv_json("restore") == []


def test_each_replaced_text_has_an_id_that_brings_it_back(project):
    project.write("decisions", [decision("a", id="d1", rationale="first")])
    for rationale in ("second", "third"):
        project.gv("edit", "d1", "--rationale", rationale)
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
    assert project.holders("letmein")
    for id, secret in zip(ids, ("opensesame", "letmein"), strict=False):
        done = project.gv("remove", id, "--purge")
        assert project.holders(secret) == [] and secret not in done.stdout + done.stderr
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


def test_what_any_commit_holds_is_not_listed_as_lost(project):
    project.write("decisions", [])
    project.commit()
    project.git("checkout", "-q", "-b", "topic")
    project.memory.add("decision", decision("on a branch"))
    project.commit()
    project.git("checkout", "-q", "main")
    project.memory.add("decision", decision("removed by a teammate"))
    project.commit()
    project.write("decisions", [])
    project.commit()
    project.worktree().memory.add("decision", decision("in another worktree"))
    assert project.gv_json("restore") == []


def test_an_entry_that_was_discarded_is_never_told(project):
    project.write("failures", [])
    project.commit()
    project.add("lesson", "--fix", "Use the private host")
    project.git("checkout", ".")
    said = project.start()
    assert "private host" not in said and "restore" not in said


def test_a_version_goes_beside_a_text_that_we_did_not_write(project):
    id = project.memory.add("decision", decision("a", rationale="ours"))["id"]
    project.write("decisions", [decision("a", rationale="by hand")])
    project.gv("restore", id)
    assert [entry["rationale"] for entry in project.stored("decisions")] == ["by hand", "ours"]


def test_a_version_comes_back_with_its_comments_and_numbers(project):
    text = '{"id": "d1", "title": "a", /* ask first */ "python": 3.10}'
    project.write("decisions", f"[{text}]")
    project.gv("remove", "d1")
    project.gv("restore", "d1")
    assert text in project.file("decisions").read_text()


def test_a_restored_preference_supersedes_the_live_value(project):
    old = project.memory.remove(project.memory.add("preference", {"key": "k", "value": "old", "id": "p1"})["id"])
    project.memory.add("preference", {"key": "k", "value": "new"})
    project.memory.restore(old["id"])
    assert [entry["value"] for entry in project.memory.read("preferences", superseded=False)] == ["old"]


def test_an_import_pushes_no_everyday_change_out(project):
    id = project.memory.remove(project.memory.add("decision", decision("a"))["id"])["id"]
    for batch in range(3):
        rows = [decision(f"{batch} {number}", rationale="word " * 10_000) for number in range(45)]
        project.add("decision", "--from", "-", input=json.dumps(rows))
    assert project.memory.restore(id)["title"] == "a"


def test_purge_reaches_earlier_versions_backups_and_the_hooks_state_in_every_worktree(project):
    other = project.worktree()
    id = project.add("lesson", "--error", "cannot reach opensesame.example", "--fix", "Use opensesame")
    project.gv("resolve", id, "--fix", "Use the VPN")
    for place in (project, other):
        assert "Use the VPN" in place.fail("Error: cannot reach opensesame.example", session=place.root.name)
    project.write("failures", "// a note\n" + project.file("failures").read_text())
    project.gv("check", "--fix")
    project.gv("remove", id, "--purge")
    assert project.holders("opensesame") == other.holders("opensesame") == []


STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "edit", "remove", "erase", "restore"]), st.integers(0, 2)), max_size=8
)


@settings(max_examples=40)
@given(STEPS)
def test_every_text_that_we_wrote_is_in_the_file_or_can_be_restored(tmp_path_factory, steps):
    project = Project.create(tmp_path_factory.mktemp("shop"))
    memory, written = project.memory, set()
    for number, (action, pick) in enumerate(steps):
        entries = project.gv_json("restore") if action == "restore" else memory.read("decisions")
        if action == "add" or not entries:
            written.add(memory.add("decision", decision(f"t{pick}", rationale=f"r{number}"))["rationale"])
        elif action == "edit":
            written.add(memory.update(entries[pick % len(entries)]["id"], {"rationale": f"r{number}"})["rationale"])
        elif action == "erase":
            project.write("decisions", [])
        else:
            getattr(memory, action)(entries[pick % len(entries)]["id"])
    assert {entry["rationale"] for entry in memory.read("decisions") + project.gv_json("restore")} == written
