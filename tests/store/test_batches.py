"""`add --from`: many entries in one write."""

import json

import pytest

from tests.support import decision

ADD = ("add", "decision", "--from", "-")
ROWS = [decision("a", date="2019-03-04"), decision("b", date="2021-11-30"), {"title": "c", "rationale": "undated"}]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("form", [lines, json.dumps], ids=["JSON Lines", "array"])
def test_a_batch_keeps_its_dates_and_adds_nothing_when_run_again(project, form):
    assert "no date, and are dated today: 1" in project.gv(*ADD, input=form(ROWS)).stderr
    first, second, third = project.stored("decisions")
    assert [first, second] == ROWS[:2]
    project.write("decisions", [first, second, {**third, "date": "2022-01-01"}])  # as if it had run long ago
    before = project.file("decisions").read_bytes()
    assert "dated today" not in project.gv(*ADD, input=form(ROWS)).stderr
    assert project.file("decisions").read_bytes() == before


@pytest.mark.parametrize("bad", ['{"title": "d"}', '{"title": }', '"d"', json.dumps(decision("d", date="soon"))])
def test_a_bad_row_is_named_and_nothing_is_written(project, bad):
    assert "row 4" in project.gv(*ADD, input=lines(ROWS) + bad, code=1).stderr.lower()
    assert project.stored("decisions") == []


def test_a_row_that_a_later_row_superseded_does_not_come_back(project):
    rows = lines({"key": "runner", "value": value} for value in ("jest", "vitest"))
    for _ in range(2):
        project.gv("add", "preference", "--from", "-", input=rows)
    stored = project.stored("preferences")
    assert [(entry["value"], entry.get("status")) for entry in stored] == [("jest", "superseded"), ("vitest", None)]
