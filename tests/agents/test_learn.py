"""`learn`, on the transcripts that the real clients write while the hook is not there."""

import pytest
from goodvibes_memory.operations.transcripts import of_project

from tests.agents.runner import CLIENTS, run_agent
from tests.support import Project

FAILING, REMEDY = "shopctl build", "sh tools/shopctl build"
FIX = "Run it as sh tools/shopctl, since it is not on PATH"


@pytest.fixture
def project(project):
    (project.root / "tools").mkdir()
    (project.root / "tools/shopctl").write_text("echo built\n")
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
    assert "2 sessions" in requests[1] and len(of_project([project.root]).transcripts) == 2
    assert [row["sessions"] for row in project.gv_json("learn")] == [2]


@pytest.mark.parametrize(
    ("client", "variable"),
    [
        ("claude", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("gemini", "GEMINI_CLI_HOME"),
        ("copilot", "COPILOT_HOME"),
        ("opencode", "XDG_DATA_HOME"),
    ],
)
def test_transcripts_are_found_where_the_clients_variable_puts_them(project, home, monkeypatch, client, variable):
    moved = home / "moved"
    (moved / ".gemini").mkdir(parents=True)
    (moved / ".gemini/settings.json").symlink_to(home / ".gemini/settings.json")
    run_agent(client, project.root, [FAILING, REMEDY], home=home, env={variable: str(moved)})
    assert of_project([project.root]).transcripts == []

    monkeypatch.setenv(variable, str(moved))
    history = of_project([project.root])
    calls = [event for transcript in history.transcripts for _, event in history.calls(transcript)]
    assert [(event.attempt, event.exit_code) for event in calls] == [(FAILING, 127), (REMEDY, 0)]
