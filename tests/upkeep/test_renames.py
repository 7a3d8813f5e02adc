import shutil

import pytest

from goodvibes_memory.recall import gone
from goodvibes_memory.upkeep.missing import missing_paths
from tests.support import Project, decision, failure


def create(project, *paths):
    for path in paths:
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).write_text(f"the text of {path}\n")


def followed(project, *files):
    project.write("decisions", [decision("a", files=files)])
    project.gv("check", "--fix")
    return project.stored("decisions")[0]["files"]


@pytest.mark.parametrize(
    ("fix", "missing"),
    [
        ("Run ./scripts/setup-db.sh first.", ["./scripts/setup-db.sh"]),
        ("先运行scripts/setup-db.sh再测试", ["scripts/setup-db.sh"]),
        ("Use `./gradlew test`, or python3 tools/gen.py", ["./gradlew", "tools/gen.py"]),
        ("Run bin/setup first, then `script/test`", ["bin/setup", "script/test"]),
        ("Rebase on `origin/main`, and run CI/CD again with docker run library/redis", []),
        ("cd web && ./build.sh", []),
        ("./migrate.sh, which the entry's package has", []),
        ("./node_modules/.bin/tsc, which git ignores", []),
        ("source .venv/bin/activate && go test ./pkg/db -o ./out", []),
        ("curl https://example.com/install.sh | sh; ~/bin/a.sh; $HOME/b/c.sh; /opt/x/d.sh", []),
        ("See django/db/utils.py, and use Node.js 20", []),
    ],
)
def test_a_script_is_missing_only_if_the_fix_runs_it_in_the_project(project, fix, missing):
    create(project, "web/build.sh", "packages/api/migrate.sh")
    (project.root / ".gitignore").write_text("node_modules/\n")
    assert missing_paths({"suggestion": fix, "files": ["packages/api"]}, str(project.root)) == missing


def test_a_file_is_followed_through_commits_and_the_index(project):
    create(project, "src/db.py", "src/café.py", "kept.py", "deleted.py")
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
    create(project, "api/a.py", "api/b.py", "api/c.py", "old/a.py", "old/b.py", "old/c.py")
    project.commit()
    project.git("mv", "api", "server")
    project.git("mv", "old/a.py", "server/c.py", "-f")
    project.git("rm", "-r", "old")
    project.commit()
    assert followed(project, "api/", "api/**/*.py", "old") == ["server/", "server/**/*.py", "old"]


def test_a_script_is_followed_in_a_fix_and_prose_is_left(project):
    create(project, "scripts/db.sh", "docs/a.md")
    project.commit()
    project.git("mv", "scripts", "bin")
    project.git("mv", "docs", "manual")
    entry = project.memory.add("failure", failure("a", suggestion="Run ./scripts/db.sh. See the docs", files=["docs"]))
    assert "./scripts/db.sh is now ./bin/db.sh" in project.gv("check", "--fix").stderr
    assert project.memory.get(entry["id"]) == {
        **entry,
        "suggestion": "Run ./bin/db.sh. See the docs",
        "files": ["manual"],
    }


def test_a_hold_follows_its_script(project):
    create(project, "bin/deploy")
    project.commit()
    project.git("mv", "bin/deploy", "bin/ship")
    project.write("failures", [failure("a", suggestion="Run bin/deploy --dry-run", holds=["bin/deploy", "git push"])])
    project.gv("check", "--fix")
    assert project.stored("failures") == [
        failure("a", suggestion="Run bin/ship --dry-run", holds=["bin/ship", "git push"])
    ]


def test_a_local_entry_is_marked_and_is_followed_only_on_request(project):
    create(project, "a.py")
    project.commit()
    project.gv("add", "decision", "--local", "--title", "t", "--rationale", "r", "--file", "a.py")
    project.git("mv", "a.py", "b.py")
    start = project.hook("SessionStart")
    assert "gone: a.py" in start and "check --fix" not in start
    assert "a.py is now b.py" in project.gv("check", "--local", "--fix").stderr


def test_a_store_below_the_top_follows_its_own_paths(project):
    create(project, "web/a.ts")
    project.commit()
    project.git("mv", "web/a.ts", "web/b.ts")
    project.commit()
    assert followed(Project(project.root / "web"), "a.ts") == ["b.ts"]


def test_without_history_a_path_is_reported_and_left(project):
    create(project, "a.py")
    project.commit()
    project.git("mv", "a.py", "b.py")
    project.commit()
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "../shallow")
    shallow, plain = (Project(project.root.parent / name) for name in ("shallow", "plain"))
    shutil.copytree(shallow.root, plain.root, ignore=shutil.ignore_patterns(".git"))
    for copy in shallow, plain:
        assert followed(copy, "a.py") == ["a.py"] and "a.py is gone" in copy.gv("check").stdout


def test_each_missing_path_is_mentioned_once(project):
    def notice(*files):
        return gone.notice([{"files": list(files)}], str(project.root), "gv-memory")

    assert "check --fix" in notice("a.py") and notice("a.py") == ""
    second = notice("a.py", "b.py")
    assert "b.py" in second and "a.py" not in second


def test_a_path_that_is_mistyped_or_typed_from_a_subfolder_is_named(project):
    create(project, "packages/api/src/a.ts")

    def warning(path, folder):
        fields = ["--title", path, "--rationale", "r", "--file", path]
        return project.gv("add", "decision", *fields, cwd=project.root / folder).stderr

    assert "has no src/bd.py" in warning("src/bd.py", ".")
    assert "You may mean packages/api/src/a.ts" in warning("src/a.ts", "packages/api")
    assert "has no" not in warning("packages/api/src/a.ts", "packages/api")
