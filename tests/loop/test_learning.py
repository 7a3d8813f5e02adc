"""`learn` and `stats`, on transcripts written here in Claude Code's form."""

import json
import re
import uuid

import pytest

from tests.support import YAML, failure, offered

NO_PYTEST = ("pytest -q", 127, "bash: line 1: pytest: command not found")
WORKS = ("uv run pytest -q", 0, "3 passed")
FIX = "Run uv run pytest"


def transcript(folder, cwd, session, *calls, day="2026-07-02"):
    lines = []
    for command, code, output in calls:
        id = f"toolu_{uuid.uuid4().hex}"
        common = {"sessionId": session, "cwd": str(cwd), "timestamp": f"{day}T10:00:00Z"}
        use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        content = f"Exit code {code}\n{output}" if code else output
        result = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": bool(code)}
        lines += [{**common, "type": "assistant", "message": {"content": [use]}}]
        lines += [{**common, "type": "user", "message": {"content": [result]}}]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{session}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture
def past(project, home):
    def write(session, *calls, cwd=project.root, **options):
        transcript(home / ".claude/projects/shop", cwd, session, *calls, **options)

    return write


def test_a_recurring_error_is_listed_until_it_has_a_lesson(project, past):
    lint = ("ruff check .", 1, "app.py:3:1: F401 `os` imported but unused")
    past("a", NO_PYTEST, ("cat README.md", 0, "Shop"), WORKS, lint)
    past("b", lint, NO_PYTEST, NO_PYTEST, ("python once.py", 1, YAML), day="2026-07-09")
    (row,) = project.gv_json("learn")
    assert row == {
        "id": row["id"],
        "error": "pytest: command not found",
        "sessions": 2,
        "last": "2026-07-09",
        "command": "pytest -q",
        "then": ["uv run pytest -q"],
    }
    assert project.stored("failures") == [] and "then: uv run pytest -q" in project.gv("learn").stdout
    project.gv("resolve", row["id"], "--fix", FIX)
    assert project.gv_json("learn") == [] and FIX in project.hook("SessionStart")


def test_a_session_counts_once_however_it_is_seen(project, past):
    for session in "ab":
        past(session, NO_PYTEST)
    for session in "bc":
        project.fail(NO_PYTEST[2], NO_PYTEST[0], session=session)
    assert [project.gv_json("learn")[0]["sessions"] for _ in range(3)] == [3, 3, 3]
    assert (project.root / ".git/gv-memory/sightings.log").read_text().count("\tother\t") == 3


def test_worktrees_count_and_other_projects_only_when_named(project, past, home, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    past("a", NO_PYTEST)
    past("b", NO_PYTEST, cwd=tmp_path / "tree")
    past("c", NO_PYTEST, cwd=tmp_path / "shop-2")
    assert project.gv_json("learn", home / ".claude")[0]["sessions"] == 3
    assert project.gv_json("learn")[0]["sessions"] == 2


@pytest.mark.parametrize(
    ("one", "other", "rows"),
    [
        (NO_PYTEST, ("python -m pytest", 1, "/usr/bin/python: No module named pytest"), 1),
        (*[(f"cd {name} && make", 1, f"bash: cd: {name}: No such file or directory") for name in ("api", "web")], 1),
        (NO_PYTEST, ("tox", 127, "bash: line 1: tox: command not found"), 0),
        (*[(f"cargo test a_1 {name}", 2, f"error: unexpected argument '{name}' found") for name in ("b_1", "c_1")], 1),
        (*[(f"cargo test {flag}", 2, f"error: unexpected argument '{flag}' found") for flag in ("--up", "--down")], 0),
    ],
)
def test_wordings_are_one_row_only_where_one_lesson_answers_them(project, past, one, other, rows):
    past("a", one)
    past("b", other)
    assert len(project.gv_json("learn")) == rows


def test_since_limit_and_order(project, past):
    crash = ("python report.py", 1, "sqlite3.OperationalError: no such table: shop_orders")
    (project.root / "report.py").touch()
    past("old", NO_PYTEST, crash, day="2020-01-01")
    for session in "ab":
        past(session, crash, NO_PYTEST)
    assert [row["sessions"] for row in project.gv_json("learn", "--since", "2026-01-01")] == [2, 2]
    assert [row["command"] for row in project.gv_json("learn")] == ["pytest -q", "python report.py"]
    assert len(project.gv_json("learn", "--limit", "1")) == 1


def test_twice_in_a_long_history_is_not_worth_a_line_in_every_digest(project, past):
    for n in range(100):
        past(str(n), NO_PYTEST if n < 2 else WORKS)
    assert project.gv_json("learn") == []
    past("again", NO_PYTEST)
    assert len(project.gv_json("learn")) == 1


def test_nothing_is_run_and_no_secret_is_kept(project, past):
    (project.root / "check").touch()
    secret = "Zq7" + "x9Kd" * 6
    for session in "ab":
        past(session, (f"DEPLOY={secret} pytest", *NO_PYTEST[1:]), (f"DEPLOY={secret} ./check; touch ran", 0, ""))
    said = project.gv("learn").stdout
    files = [path for path in project.root.rglob("*") if path.is_file()]
    assert "./check" in said and secret not in said + "".join(path.read_text("latin-1") for path in files)
    assert not (project.root / "ran").exists()


def test_with_nothing_found_it_says_where_it_looked_and_what_it_skipped(project, past, home):
    past("a", WORKS)
    (home / ".claude/projects/shop/b.jsonl").write_bytes(b"\xff\x00 not json")
    done = project.gv("learn")
    assert done.stdout == "" and str(home / ".codex/sessions") in done.stderr and "1 files" in done.stderr


def test_stats_count_what_happened_and_name_the_lessons_to_look_at(project):
    error = (NO_PYTEST[2], NO_PYTEST[0])
    said = [project.hook("SessionStart", session="a"), project.fail(*error, session="a")]
    said += [project.fail(YAML, session="a"), project.fail(*error, session="b")]
    id = project.run("sh", "-c", offered(said[-1]).replace("...", FIX)).stdout.strip()
    said += [project.fail(YAML, session="b"), project.hook("SessionStart", session="c")]
    said += [project.fail(*error, session=session) for session in "cd"]
    unused = project.memory.add("failure", failure("Old Node", suggestion="Use 22"))["id"]
    assert project.gv_json("stats") == {
        "sessions": 4,
        "errors": 2,
        "recurring_errors": 2,
        "requests": 2,
        "answered": 1,
        "characters": sum(map(len, said)),
        "told": {"start": 1, "prompt": 0, "file": 0, "hold": 0, "error": 2},
        "lessons": {
            id: {"fix": FIX, "shown": 3, "sessions_before": 2, "sessions_after": 2},
            unused: {"fix": "Use 22", "shown": 0, "sessions_before": 0, "sessions_after": 0},
        },
        "never_shown": [unused],
        "still_recurring": [id],
    }
    screen = project.gv("stats").stdout
    assert re.search(rf"{id} +3 +2 +2  {FIX}", screen) and f"Never shown (1): {unused}" in screen
    assert project.gv_json("stats", "--since", "2999-01-01")["sessions"] == 0


def test_stats_fit_one_screen(project):
    project.write("failures", [failure(f"try {n}", suggestion="fix " * 99) for n in range(500)])
    assert len(project.gv("stats").stdout.split("\n")) <= 24


def test_after_a_move_it_says_that_other_folders_transcripts_were_passed_over(project, past, tmp_path):
    past("a", NO_PYTEST, cwd=tmp_path / "old-name")
    said = project.gv("learn").stderr
    assert "Passed over 1 of other folders" in said and "gv-memory learn PATH" in said


def test_what_the_hook_calls_recurring_is_listed(project):
    said = [project.fail("sh: 1: shopctl: not found", "shopctl up", session=session) for session in "ab"]
    assert "2 sessions" in said[1] and project.gv_json("learn")[0]["sessions"] == 2
