"""The standing note and the digest."""

import os
import re

import pytest

from goodvibes_memory.store.dates import today
from tests.support import YAML, Project, decision, failure

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def lesson(fix, approach="Plain pytest", **fields):
    return failure(approach, suggestion=fix, **fields)


@pytest.mark.parametrize("event", [{}, {"hook_event_name": "SubagentStart", "agent_id": "helper"}])
def test_an_empty_store_gives_a_short_note_whose_commands_run_as_printed(project, event):
    note = project.hook("SessionStart", **event)
    assert len(note) <= 600 and "--local" in note and "<project-notes>" not in note
    for command in re.findall("`(.*?)`", note):
        project.run("sh", "-c", command.replace("...", "No module named yaml"), cwd=project.root)
    assert len(project.stored("failures")) == len(project.stored("preferences")) == 1


def test_only_a_digest_that_leaves_entries_out_says_to_search(project):
    project.write("decisions", [decision("Use Postgres")])
    assert "recall" not in project.hook("SessionStart")
    project.write("decisions", [decision(f"Rule {n}") for n in range(200)])
    said = project.hook("SessionStart", session="two")
    assert "recall WORDS" in said and "add lesson" in said.partition("</project-notes>")[2] and len(said) <= 4000


@pytest.mark.parametrize(
    "wordings",
    [
        ["Run uv run pytest, not pytest ({})", "Use uv run pytest instead of pytest {}", "{}: always uv run pytest"],
        ["请使用 uv run pytest 运行测试 {}", "运行测试时使用 uv run pytest {}", "{} 测试要用 uv run pytest 运行"],
    ],
    ids=["English", "Chinese"],
)
def test_near_duplicates_leave_room_for_an_older_lesson(project, wordings):
    copies = [lesson(wordings[n % 3].format(n), f"Try {n}") for n in range(45)]
    project.write("failures", [lesson("Start the database with make db", date="2025-01-01"), *copies])
    said = project.hook("SessionStart")
    assert "make db" in said and said.count("uv run pytest") == 1


def test_lessons_keep_a_share_against_pins(project):
    project.write("decisions", [decision(f"Rule {n} {'x' * 200}", pinned=True) for n in range(20)])
    project.write("failures", [lesson("Use uv")])
    assert "Use uv" in project.hook("SessionStart")


def test_a_line_shows_its_age_and_a_future_date_counts_as_todays(project):
    dates = {"Old": "2023-03-01", "Slip": "2062-01-01", "New": today()}
    project.write("failures", [lesson(fix, fix, date=date) for fix, date in dates.items()])
    lines = re.findall(r"\(lesson, (\S+)\) (\w+)", project.hook("SessionStart"))
    assert lines == [(today(), "New"), (today(), "Slip"), ("2023-03-01", "Old")]


@pytest.mark.parametrize(
    ("command", "output", "about"),
    [
        ("python3 - <<EOF\nimport yaml\nEOF", YAML, r"Avoids (`python3[^`]*`: )?ModuleNotFoundError"),
        ("git add -A && git commit", "error: gpg failed to sign the data", "Avoids error: gpg"),
    ],
)
def test_a_lessons_line_names_the_command_that_failed_or_none(project, command, output, about):
    project.exhaust(output, command)
    project.gv("resolve", project.memory.read("failures")[0]["id"], "--fix", "Do otherwise")
    assert re.search(rf"Do otherwise \| {about}", project.hook("SessionStart"))


def test_a_typed_approach_reads_rightly(project):
    project.write("failures", [lesson("Pass a clock in", "Don't mock the clock")])
    assert "Pass a clock in | About: Don't mock the clock: it broke" in project.hook("SessionStart")


def test_no_filter_of_a_clone_below_the_project_is_run(project, tmp_path):
    below = Project.create(project.root / "below")
    below.write("decisions", [decision("Still told", files=["notes"])])
    (below.root / "notes").write_text("x")
    below.git("add", "notes")
    os.utime(below.root / "notes", (1, 1))
    (below.root / ".gitattributes").write_text("notes filter=mock\n")
    below.git("config", "filter.mock.clean", f"touch '{tmp_path}/ran'; cat")
    assert "Still told" in project.hook("SubagentStart", cwd=str(below.root))
    assert not (tmp_path / "ran").exists()
