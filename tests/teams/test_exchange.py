import json
import os
import re

import pytest

from tests.support import Project, decision, failure


@pytest.fixture
def full(project):
    twins = [decision("twin", rationale="one"), decision("twin", rationale="two")]
    project.write("decisions", [{"what": "old", "why": "w", "date": "2 July 2026", "kind": "adr"}, *twins])
    project.memory.add("failure", failure("Zoë\u2028\ud800 [[x]] <b>\n# no heading", tags=["a: b"]))
    for value in ("jest", {"name": "vitest"}):
        project.memory.add("preference", {"key": "../runner", "value": value})
    return project


@pytest.mark.parametrize("source", ["export", "project", "memory folder"])
def test_import_gives_the_same_entries_once(full, tmp_path, source):
    exported = full.gv("export").stdout
    full.gv("export", "--out", tmp_path / "export")
    assert (tmp_path / "export").read_text("utf-8") == exported and len(exported.splitlines()) == 6
    path = {"export": tmp_path / "export", "project": full.root, "memory folder": full.file("decisions").parent}[source]
    empty = Project.create(tmp_path / "empty")
    assert "dry run" in empty.gv("import", path).stderr and empty.gv_json("list") == []
    empty.gv("import", path, "--apply")
    assert empty.gv_json("list", "--all") == full.gv_json("list", "--all")
    before = empty.gv("export").stdout
    assert "Added: 0" in empty.gv("import", path, "--apply").stderr and empty.gv("export").stdout == before


def test_import_never_overwrites(project, tmp_path):
    other = Project.create(tmp_path / "other")
    for store, word, date in ((project, "ours", "2026-01-01"), (other, "theirs", "2026-01-02")):
        store.memory.add("decision", decision("a", rationale=word))
        store.memory.add("preference", {"key": "k", "value": word, "date": date})
    for _ in range(2):
        assert "already here" in project.gv("import", other.root, "--apply").stderr
    assert "theirs" not in project.gv("list", "--json").stdout and len(project.stored("preferences")) == 2


@pytest.mark.parametrize("bad", ['{"kind": "failure", "approach": "a"}', '{"kind": "note"}', "{", "[]"])
def test_one_bad_line_stops_the_whole_import(project, bad):
    (project.root / "in.jsonl").write_text(json.dumps({"kind": "decision", **decision("a")}) + f"\n{bad}\n")
    assert " 2: " in project.gv("import", "in.jsonl", "--apply", code=1).stderr
    assert project.stored("decisions") == []


def test_export_refuses_a_damaged_store(project):
    project.write("decisions", "[{")
    assert project.gv("export", code=1).stdout == ""


def test_markdown_has_an_index_front_matter_and_text_that_stays_text(full):
    export = ("export", "--format", "markdown", "--out", "notes")
    full.gv(*export)
    notes = full.root / "notes"
    links = re.findall(r"\]\((.*\.md)\)", (notes / "index.md").read_text("utf-8"))
    assert len(links) == 6 and {notes / link for link in links} == set(notes.glob("*/*.md"))
    page = next(notes.glob("failures/*")).read_text("utf-8")
    assert page.startswith("---\nid: ") and 'tags: ["a: b"]\n---' in page and r"\[\[x\]\] \<b> \# no heading" in page

    full.memory.remove(full.memory.read("failures")[0]["id"])
    full.gv(*export)
    assert list(notes.glob("failures/*")) == []
    (notes / "index.md").write_text("my own notes")
    assert "own writing" in full.gv(*export, code=1).stderr


def test_import_keeps_an_ambiguous_date_and_an_unrelated_entry_with_a_taken_id(project, tmp_path):
    other = Project.create(tmp_path / "other")
    project.write("decisions", [decision("tabs", id="dec_001")])
    other.write("decisions", [decision("redis", id="dec_001", date="03/04/2026")])
    for _ in range(2):
        project.gv("import", other.root, "--apply")
    assert project.stored("decisions") == [decision("tabs", id="dec_001"), decision("redis", date="03/04/2026")]


def test_export_replaces_only_an_earlier_export(full):
    (full.root / "notes.txt").write_text("mine")
    full.gv("export", "--out", "notes.txt", code=1)
    assert (full.root / "notes.txt").read_text() == "mine"
    for _ in range(2):
        full.gv("export", "--out", "memory.jsonl")


def test_references_follow_an_id_that_clashes(project, tmp_path):
    other = Project.create(tmp_path / "other")
    project.write("decisions", [decision("a stranger", id="dec_002")])
    other.write("decisions", [decision("new", id="dec_002")])
    other.write("failures", [failure("old", id="f1", status="superseded", superseded_by="dec_002")])
    for _ in range(2):
        project.gv("import", other.root, "--apply")
    (old,) = project.stored("failures")
    assert project.memory.get(old["superseded_by"])["title"] == "new" and len(project.stored("decisions")) == 2


@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
@pytest.mark.parametrize("command", [["export"], ["list", "--all", "--json"]], ids=["lines", "array"])
def test_import_reads_a_pipe(full, tmp_path, path, command):
    if path != "-" and not os.path.exists(path):
        pytest.skip(f"this system has no {path}")
    empty = Project.create(tmp_path / "empty")
    empty.gv("import", path, "--apply", input=full.gv(*command).stdout, process=True)
    assert empty.gv_json("list", "--all") == full.gv_json("list", "--all")


def test_markdown_keeps_underscores_as_text(project):
    project.memory.add("decision", decision("a", id="d0", rationale="__init__ and _x_ in snake_case"))
    project.gv("export", "--format", "markdown", "--out", "notes")
    assert r"\_\_init\_\_ and \_x\_ in snake_case" in (project.root / "notes/decisions/a-d0.md").read_text()
