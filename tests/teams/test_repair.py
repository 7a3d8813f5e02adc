"""`check --fix`."""

import json
import shutil

import pytest

from tests.support import Project, decision


def followed(project, *files):
    project.write("decisions", [decision("a", files=files)])
    project.gv("check", "--fix")
    return project.stored("decisions")[0]["files"]


def test_a_file_is_followed_through_commits_and_the_index(project):
    project.create_files("src/db.py", "src/café.py", "kept.py", "deleted.py")
    project.commit()
    project.git("mv", "src/db.py", "src/storage.py")
    project.git("rm", "deleted.py")
    project.commit()
    project.git("mv", "src/storage.py", "store.py")
    project.git("mv", "src/café.py", "src/thé [1].py")
    files = followed(project, "src/db.py", "kept.py", "./src/café.py", "deleted.py", "never.py")
    assert files == ["store.py", "kept.py", "./src/thé [1].py", "deleted.py", "never.py"]
    assert len(project.memory.recall(file="store.py")) == 1
    assert project.gv("check").stdout.count("is gone") == 2


def test_a_folder_and_its_globs_follow_most_of_its_files(project):
    project.create_files("api/a.py", "api/b.py", "api/c.py", "old/a.py", "old/b.py", "old/c.py")
    project.commit()
    project.git("mv", "api", "server")
    project.git("mv", "old/a.py", "server/c.py", "-f")
    project.git("rm", "-r", "old")
    project.commit()
    assert followed(project, "api/", "api/**/*.py", "old") == ["server/", "server/**/*.py", "old"]


def test_a_local_entry_is_marked_and_is_followed_only_on_request(project):
    project.create_files("a.py")
    project.commit()
    project.gv("add", "decision", "--local", "--title", "t", "--rationale", "r", "--file", "a.py")
    project.git("mv", "a.py", "b.py")
    start = project.hook("SessionStart")
    assert "gone: a.py" in start and "check --fix" not in start
    assert "a.py is now b.py" in project.gv("check", "--local", "--fix").stderr


def test_a_store_below_the_top_follows_its_own_paths(project):
    project.create_files("web/a.ts")
    project.commit()
    project.git("mv", "web/a.ts", "web/b.ts")
    project.commit()
    assert followed(Project(project.root / "web"), "a.ts") == ["b.ts"]


def test_without_history_a_path_is_reported_and_left(project):
    project.create_files("a.py")
    project.commit()
    project.git("mv", "a.py", "b.py")
    project.commit()
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "../shallow")
    shallow, plain = (Project(project.root.parent / name) for name in ("shallow", "plain"))
    shutil.copytree(shallow.root, plain.root, ignore=shutil.ignore_patterns(".git"))
    for copy in shallow, plain:
        assert followed(copy, "a.py") == ["a.py"] and "a.py is gone" in copy.gv("check").stdout


def test_a_path_that_is_mistyped_or_typed_from_a_subfolder_is_named(project):
    project.create_files("packages/api/src/a.ts")

    def warning(path, folder):
        fields = ["--title", path, "--rationale", "r", "--file", path]
        return project.gv("add", "decision", *fields, cwd=project.root / folder).stderr

    assert "src/bd.py fits no file" in warning("src/bd.py", ".")
    assert "fits no file" in warning("src/a.ts", "packages/api") and "fits no file" in warning("**/*.go", ".")
    assert "fits no file" not in warning("packages/api/src/a.ts", "packages/api") + warning("**/*.{ts,tsx}", ".")


def test_loose_forms_are_rewritten_with_every_value_and_a_backup(project):
    entry = '{"what": "a", "why": "b", "date": "2026-02-15T18:00:00Z", "status": "deprecated", "n": 3.10}'
    text = f'{{"decisions": [// ask first\n{entry}, null, {entry},], "last_updated": "today"}}'
    project.write("decisions", text)
    project.gv("check", "--fix", "--strict")
    (stored,) = project.stored("decisions")
    assert (stored["title"], stored["date"], stored["status"]) == ("a", "2026-02-15", "superseded")
    assert all(word in project.file("decisions").read_text() for word in ("T18:00", "3.10", "ask first", "today"))
    assert [path.read_text() for path in project.root.glob(".goodvibes/state/*/backups/*")] == [text]


@pytest.mark.parametrize("slip", [("},", "}"), ("]", ""), ('"b"', "b")], ids=["no comma", "cut off", "no quotes"])
def test_other_damage_gets_its_line_and_column_and_no_guess(project, slip):
    text = json.dumps([decision("a"), decision("b")], indent=2).replace(*slip)
    project.write("decisions", text)
    finding = project.gv_json("check", "--fix", code=1)[-1]
    assert finding["line"] >= 7 and "column" in finding["message"]
    assert project.file("decisions").read_text() == text
