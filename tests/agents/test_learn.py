"""`learn`, on the transcripts that the real clients write while the hook is not there."""

import pytest

from tests.agents.runner import CLIENTS, run_agent
from tests.support import Project

FAILING, REMEDY = "shopctl build", "sh tools/shopctl build"
FIX = "Run it as sh tools/shopctl, since it is not on PATH"


@pytest.fixture
def project(project):
    (project.root / "tools").mkdir()
    (project.root / "tools/shopctl").write_text("echo built\n")
    project.commit()
    return project


@pytest.mark.parametrize("client", CLIENTS)
def test_an_error_of_past_sessions_becomes_the_next_ones_lesson(project, home, client):
    other = Project.create(project.root.with_name("shop-2"))
    run_agent(client, other.root, [FAILING, "otherctl build"], home=home)
    for _ in range(2):
        run_agent(client, project.root, [FAILING, REMEDY], home=home)

    (row,) = project.gv_json("learn")
    assert "shopctl: command not found" in row["error"]
    assert (row["sessions"], row["command"]) == (2, FAILING)
    assert REMEDY in row["then"]
    assert project.gv_json("learn") == [row]

    project.gv("resolve", row["id"], "--fix", FIX)
    assert project.gv_json("learn") == []
    assert FIX in project.hook("SessionStart")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_session_that_the_hook_saw_too_counts_once(project, home, client):
    project.gv("init", "--client", client)
    for _ in range(2):
        requests = run_agent(client, project.root, [FAILING], home=home)
    assert "2 sessions" in requests[1] and "Transcripts read: 2;" in project.gv("learn").stderr
    assert [row["sessions"] for row in project.gv_json("learn")] == [2]
