"""`add --from`: many entries in one write."""

import json

import pytest

from tests.support import decision, posix_only

ADD = ("add", "decision", "--from", "-")
ROWS = [decision("a", date="2019-03-04"), decision("b", date="2021-11-30"), {"title": "c", "rationale": "undated"}]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("form", [lines, json.dumps], ids=["JSON Lines", "array"])
def test_a_batch_keeps_its_dates_and_adds_nothing_when_run_again(project, form):
    project.gv(*ADD, input=form(ROWS))
    first, second, third = project.stored("decisions")
    assert [first, second] == ROWS[:2]
    project.write("decisions", [first, second, {**third, "date": "2022-01-01"}])  # as if it had run long ago
    before = project.file("decisions").read_bytes()
    assert "dated today" not in project.gv(*ADD, input=form(ROWS)).stderr
    assert project.file("decisions").read_bytes() == before


@pytest.mark.parametrize("bad", ['{"title": "d"}', '{"title": }', '"d"', json.dumps(decision("d", date="soon"))])
def test_a_bad_row_is_named_and_nothing_is_written(project, bad):
    assert " 4: " in project.gv(*ADD, input=lines(ROWS) + bad, code=1).stderr
    assert project.stored("decisions") == []


def test_a_row_that_a_later_row_superseded_does_not_come_back(project):
    rows = lines({"key": "runner", "value": value} for value in ("jest", "vitest"))
    for _ in range(2):
        project.gv("add", "preference", "--from", "-", input=rows)
    stored = project.stored("preferences")
    assert [(entry["value"], entry.get("status")) for entry in stored] == [("jest", "superseded"), ("vitest", None)]


def test_an_undated_row_replaces_no_live_value(project):
    project.add("preference", "--key", "indent", "--value", "tabs")
    project.add("preference", "--from", "-", input='{"key": "indent", "value": "spaces"}')
    assert [entry["value"] for entry in project.gv_json("list")] == ["tabs"]


@pytest.mark.parametrize("path", ["../rows.json", "link.json"])
@posix_only
def test_rows_come_from_no_file_outside_the_project(project, path):
    (project.root / "../rows.json").write_text(lines(ROWS))
    (project.root / "link.json").symlink_to("../rows.json")
    assert "--from - <" in project.gv("add", "decision", "--from", path, code=1).stderr
    (project.root / "rows.json").write_text(lines(ROWS))
    assert len(project.add("decision", "--from", "rows.json").split()) == len(project.stored("decisions")) == 3
