"""`learn`: which transcripts it reads, and what it lists."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.clients.transcripts import samples
from tests.clients.transcripts.samples import FORMATS, save


def sessions(project, *arguments, **options):
    return [row["sessions"] for row in project.gv_json("learn", *arguments, **options)]


@pytest.mark.parametrize("form", FORMATS)
def test_a_recurring_error_is_listed_until_it_has_a_lesson(project, home, form):
    folders = [project.root, project.worktree("é").root, f"{project.root}-2", project.root.parent]
    for number, folder in enumerate(folders):
        save(home, form, f"s{number}", folder)
    (row,) = project.gv_json("learn")
    assert row | {"id": ""} == {
        "id": "",
        "error": "bash: pnpm: command not found",
        "sessions": 2,
        "last": "2026-07-02",
        "command": "pnpm test",
        "then": ["npm test"],
    }
    assert row["id"] in project.gv("learn").stdout and project.stored("failures") == []
    assert sessions(project, "--since", "2026-07-03") == []
    project.gv("resolve", project.gv_json("learn")[0]["id"], "--fix", "Run npm test")
    assert sessions(project) == [] and "Run npm test" in project.fail("zsh: command not found: pnpm", "pnpm i")


def test_a_subfolder_counts_and_a_session_counts_once_however_it_is_seen(project, home):
    for session in ("one", "two"):
        save(home, samples.claude, session, project.root / "packages/web")
    for session in ("two", "three"):
        project.fail("bash: pnpm: command not found", "pnpm test", session=session)
    assert sessions(project) == [3]


@pytest.mark.parametrize(
    ("form", "variable", "default"),
    [
        (samples.claude, "CLAUDE_CONFIG_DIR", ".claude"),
        (samples.codex, "CODEX_HOME", ".codex"),
        (samples.gemini, "GEMINI_CLI_HOME", ""),
        (samples.copilot, "COPILOT_HOME", ".copilot"),
        (samples.opencode, "XDG_DATA_HOME", ".local/share"),
    ],
)
def test_a_clients_variable_moves_its_folder(project, tmp_path, form, variable, default):
    for session in ("one", "two"):
        save(tmp_path / "else [where]#", form, session, project.root)
    assert sessions(project) == []
    assert sessions(project, env={variable: str(tmp_path / "else [where]#" / default)}) == [2]


def test_what_is_named_is_read_once_whatever_its_project(project, home):
    paths = [save(home, form, form.__name__, "/another/project") for form in FORMATS]
    (home / "broken.jsonl").write_text("{not json\n")
    assert sessions(project) == [] and sessions(project, home, paths[0]) == [len(FORMATS)]
    assert "Unreadable files and lines: 1" in project.gv("learn", home).stderr


def test_the_database_is_left_as_it_was_and_its_credentials_are_not_read(project, home, monkeypatch):
    path, _ = (save(home, samples.opencode, session, project.root) for session in "ab")
    before, connect, touched = path.read_bytes(), sqlite3.connect, set()

    def watched(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_authorizer(lambda action, table, *_: touched.add((action, table)) or sqlite3.SQLITE_OK)
        return database

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert sessions(project) == [2]
    assert {table for action, table in touched if action == sqlite3.SQLITE_READ} == {"session", "part"}
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_database_that_is_in_use_or_was_left_by_a_crash_shows_its_newest_session(project, home, tmp_path):
    path = save(home, samples.opencode, "one", project.root)
    with closing(sqlite3.connect(path)) as client:
        client.execute("SELECT * FROM session").fetchall()  # from now on, new rows stay in the log
        save(home, samples.opencode, "two", project.root)
        left = shutil.copytree(path.parent, tmp_path / "left") / path.name
        assert sessions(project) == [2]
    before = left.read_bytes()
    assert sessions(project, left) == [2] and left.read_bytes() == before
