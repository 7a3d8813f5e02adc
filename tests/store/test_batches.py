"""A batch is all or nothing, and can be run again."""

import pytest

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store import adding
from goodvibes_memory.store.kinds import DECISION, PREFERENCE
from goodvibes_memory.store.store import Store
from tests.support import decision


def add(project, kind, rows):
    return [added.is_new for added in adding.add_all(Store(str(project.root)), kind, rows)]


@pytest.mark.parametrize("bad", [{"title": "d"}, "text", decision("d", id="first"), decision("d", date="soon")])
def test_a_bad_row_is_named_and_nothing_is_written(project, bad):
    with pytest.raises(InvalidEntryError, match=r"^Row 4: .*Nothing was written"):
        add(project, DECISION, [decision("a", id="first"), decision("b"), decision("c"), bad, decision("e")])
    assert project.stored("decisions") == []


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        (DECISION, [{"title": "a", "rationale": "r"}, decision("b"), decision("c", id="adr-3")]),
        (DECISION, [{"title": "a", "rationale": "r", "status": "superseded"}]),
        (DECISION, [decision("a", superseded_by="adr-2"), decision("b", id="adr-2")]),
        (PREFERENCE, [{"key": "runner", "value": value} for value in ("npm", "pnpm")]),
        (PREFERENCE, [{"key": "runner", "value": value} for value in ("npm", "pnpm", "npm")]),
    ],
)
def test_a_second_run_on_a_later_day_changes_nothing(project, monkeypatch, kind, rows):
    assert all(add(project, kind, rows))
    before = project.stored(kind.plural)
    monkeypatch.setattr(adding, "today", lambda: "2099-01-01")
    assert not any(add(project, kind, rows))
    assert project.stored(kind.plural) == before and len(before) == len(rows)


def test_a_row_that_was_superseded_since_returns_only_when_it_is_added_alone(project):
    rows = [decision("a", id="a"), decision("b")]
    add(project, DECISION, rows)
    project.memory.add("decision", decision("not a"), supersedes="a")
    assert add(project, DECISION, rows) == [False, False]
    assert add(project, DECISION, [decision("a")]) == [True]
