"""Which transcripts are read, and which stay out."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from goodvibes_memory.operations.transcripts import named, of_project
from tests.transcripts import samples
from tests.transcripts.samples import FORMATS, RUNS, TIME, events, runs, save, write


def sessions(history):
    return sorted({event.session for event in events(history)})


@pytest.mark.parametrize("form", FORMATS)
def test_the_project_and_its_worktrees_are_read_and_look_alikes_are_not(home, tmp_path, form):
    folders = {"top": "my-shop", "tree": "trees/é", "longer": "my-shop-2", "slug": "my/shop", "above": ""}
    for session, folder in folders.items():
        save(home, form, session, tmp_path / folder)
    history = of_project([tmp_path / "my-shop", tmp_path / "trees/é"])
    assert sessions(history) == ["top/", "tree/"]
    assert {found.folder for found in history.transcripts} == {str(tmp_path / "my-shop"), str(tmp_path / "trees/é")}


@pytest.mark.parametrize("form", [form for form in FORMATS if form is not samples.gemini_document])
def test_a_subfolder_counts(home, tmp_path, form):
    save(home, form, "one", tmp_path / "packages/web")
    assert runs(of_project([tmp_path])) == RUNS


def test_a_folder_is_the_same_through_a_symlink(home, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    save(home, samples.claude, "linked", tmp_path / "link")
    save(home, samples.claude, "real", tmp_path / "shop")
    for name in ("link", "shop"):
        assert sessions(of_project([tmp_path / name])) == ["linked/", "real/"]


@pytest.mark.parametrize("folder", ["", ".", "/a\0b", "C:\\shop"], ids=repr)
def test_a_session_with_no_real_folder_belongs_to_no_project(home, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    path = save(home, samples.claude, "one", folder)
    assert of_project([tmp_path]).transcripts == []
    assert runs(named([path])) == RUNS


@pytest.mark.parametrize(
    ("form", "variable", "default"),
    [
        (samples.claude, "CLAUDE_CONFIG_DIR", ".claude"),
        (samples.codex, "CODEX_HOME", ".codex"),
        (samples.codex_without_items, "CODEX_HOME", ".codex"),
        (samples.gemini, "GEMINI_CLI_HOME", ""),
        (samples.copilot, "COPILOT_HOME", ".copilot"),
        (samples.opencode, "XDG_DATA_HOME", ".local/share"),
    ],
)
def test_a_clients_variable_moves_its_folder(home, tmp_path, monkeypatch, form, variable, default):
    save(home, form, "default", tmp_path)
    path = save(tmp_path / "else [where]?#", form, "moved", tmp_path)
    monkeypatch.setenv(variable, str(tmp_path / "else [where]?#" / default))
    history = of_project([tmp_path])
    assert sessions(history) == ["moved/"]
    assert any(path.is_relative_to(place) for place in history.places)


def test_an_empty_home_gives_nothing_but_the_places_looked_in(home, tmp_path):
    history = of_project([tmp_path])
    assert (history.transcripts, history.skipped_files) == ([], [])
    assert {place.relative_to(home).parts[0] for place in history.places} == {
        path.partition("/")[0] for path in FORMATS.values()
    }


@pytest.mark.parametrize("form", FORMATS)
def test_a_named_file_is_known_by_its_content(home, tmp_path, form):
    copy = shutil.copy(save(home, form, "one", "/another/project"), tmp_path / "saved.txt")
    assert runs(named([copy])) == RUNS


def test_a_named_folder_is_searched_and_each_file_is_read_once(home):
    paths = [save(home, form, form.__name__, "/another/project") for form in FORMATS]
    write(home / ".claude/settings.json", [b'{\n  "model": "large"\n}'])
    write(home / "notes.md", [b"# Notes"])
    history = named([home, home / ".claude/../.claude", paths[0]])
    assert sorted(Path(found.path) for found in history.transcripts) == sorted(paths)
    assert runs(history) == RUNS * len(FORMATS)
    assert (history.skipped_files, history.skipped_lines) == ([], 0)
    assert sum(found.size for found in history.transcripts) == sum(path.stat().st_size for path in paths)


def test_old_files_are_not_parsed_and_the_rest_come_oldest_first(tmp_path):
    for name, age in {"a": 10, "b": 20, "c": 100}.items():
        path = write(tmp_path / f"{name}.jsonl", samples.claude(name, "/shop") if age < 50 else [b"damaged"])
        os.utime(path, (TIME - age, TIME - age))
    history = named([tmp_path], since=TIME - 50)
    times = [(Path(found.path).stem, found.modified) for found in history.transcripts]
    assert times == [
        ("b", TIME - 20),
        ("a", TIME - 10),
    ]
    assert history.skipped_files == []


def test_a_databases_sessions_each_have_their_own_age(tmp_path):
    path = tmp_path / "opencode.db"
    for name, updated in {"old": TIME - 100, "new": TIME}.items():
        samples.write_database(path, name, "/shop", samples.opencode(name, "/shop"), updated)
    os.utime(path, (1, 1))
    assert sessions(named([path], since=TIME - 50)) == ["new/"]


def test_the_database_is_left_as_it_was_and_its_credentials_are_not_read(home, tmp_path, monkeypatch):
    path = save(home, samples.opencode, "one", tmp_path)
    before, connect, touched = path.read_bytes(), sqlite3.connect, set()

    def watched(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_authorizer(lambda action, table, *_: touched.add((action, table)) or sqlite3.SQLITE_OK)
        return database

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert runs(of_project([tmp_path])) == RUNS
    assert {table for action, table in touched if action == sqlite3.SQLITE_READ} == {"session", "part"}
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_database_that_is_in_use_shows_its_newest_session(home, tmp_path):
    path = save(home, samples.opencode, "one", tmp_path)
    with closing(sqlite3.connect(path)) as client:
        client.execute("SELECT * FROM session").fetchall()  # from now on, new rows stay in the log
        save(home, samples.opencode, "two", tmp_path)
        assert sessions(of_project([tmp_path])) == ["one/", "two/"]


def test_the_log_of_a_client_that_crashed_is_read_but_not_applied(home, tmp_path):
    path = save(home, samples.opencode, "one", "/shop")
    with closing(sqlite3.connect(path)) as client:
        client.execute("SELECT * FROM session").fetchall()
        save(home, samples.opencode, "two", "/shop")
        left = shutil.copytree(path.parent, tmp_path / "left") / path.name
    before = left.read_bytes()
    assert sessions(named([left])) == ["one/", "two/"]
    assert left.read_bytes() == before
