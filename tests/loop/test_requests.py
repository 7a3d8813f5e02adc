"""When an agent is asked to write or correct a lesson, and that the printed command works."""

import pytest

from tests.support import YAML, Project, offered

MISSING = ("bash: line 1: pytest: command not found", "pytest -q")
LINT = ("app.py:3:1: F401 `os` imported but unused", "ruff check .")
RED = "FAILED t.py::test_a - assert 3 == 4"

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def answer(project, request, fix, flags="", **options):
    return project.run("sh", "-c", offered(request).replace("...", fix) + flags, **options)


def test_an_error_that_an_edit_to_the_code_mended_is_never_asked_about(project):
    for session in "abcd":
        said = project.fail(*LINT, session=session) + project.edit("app.py", session=session)
        assert said + project.succeed(LINT[1], session=session) == ""


@pytest.mark.parametrize("edit", ["sed -i 1d app.py", "cat > app.py <<EOF\nprint(1)\nEOF"])
def test_an_edit_by_the_shell_counts_too(project, edit):
    assert project.fail(*LINT) + project.succeed(edit) + project.succeed(LINT[1]) == ""


def test_an_edit_to_the_set_up_is_a_remedy(project):
    project.fail("Error: LOG_LEVEL is required", "npm start")
    project.edit(".env")
    assert "LOG_LEVEL" in project.succeed("npm start")


def test_an_edit_in_between_does_not_hide_another_way_to_start_the_command(project):
    project.fail(*MISSING)
    project.edit("app.py")
    assert "command not found" in project.succeed("uv run pytest -q")


def test_the_same_program_with_another_error_has_got_past_the_first(project):
    project.fail('error: Script not found "lint"', "bun run lint")
    assert "Script not found" in project.fail(LINT[0], "cd .. && bun run lint")


def test_an_error_inside_a_long_command_line_is_noticed(project):
    line = "cat > t.py <<'EOF'\nimport yaml\nEOF\ngv-memory recall yaml; pytest t.py 2>&1 | tail -5; git status"
    project.succeed(line, f"{YAML}\nOn branch main")
    assert "No module named 'yaml'" in project.succeed("uv run pytest t.py", "1 passed")


def test_a_request_under_another_commands_output_names_the_command_that_failed(project):
    (project.root / "app.py").touch()
    project.fail(YAML, "python app.py")
    assert "`python app.py`: ModuleNotFoundError" in project.fail(RED, "npm test")


@pytest.mark.parametrize("skipping", ["git commit --no-verify -m x", "git commit -nm x", "HUSKY=0 git commit -m x"])
def test_skipping_a_safeguard_is_not_getting_past_it(project, skipping):
    project.fail(".husky/pre-commit: line 1: lint-staged: command not found", "git commit -m x")
    assert project.succeed(skipping) + project.succeed("git push") == ""


def test_a_red_test_sends_nobody_to_a_manual(project):
    assert [project.fail(RED) + project.edit("app.py") for _ in range(5)] == [""] * 5


def test_an_agent_gets_three_requests_about_errors_that_are_new(project):
    def is_asked(tool, session="one"):
        project.fail(f"bash: {tool}: command not found", tool, session=session)
        return bool(project.succeed(f"npx {tool}", session=session))

    assert [is_asked(tool) for tool in ("helm", "tox", "just", "task", "hugo")] == [True] * 3 + [False] * 2
    assert is_asked("kind", "two") and is_asked("kind")


def test_our_own_refused_write_earns_no_request(project):
    project.fail("Error: Cannot write failures.json: Read-only file system", "gv-memory add lesson --fix x")
    assert project.succeed("make") == ""


def test_the_users_own_lesson_does_not_stop_a_project_from_learning_its_own(project, home):
    theirs = project.gv("--global", "add", "lesson", "--error", "pytest: command not found", "--fix", "Use tox").stdout
    assert "Use tox" in project.fail(*MISSING)
    ours = answer(project, project.succeed("uv run pytest"), "Use uv").stdout
    assert ours != theirs
    assert [one.stored("failures")[0]["suggestion"] for one in (project, Project(home))] == ["Use uv", "Use tox"]


def test_a_request_in_a_folder_with_its_own_store_works_for_an_entry_of_the_top_store(project):
    project.exhaust(*MISSING, session="top")
    web = project.root / "web"
    (web / ".goodvibes/memory").mkdir(parents=True)
    project.fail(*MISSING, cwd=str(web))
    answer(project, project.succeed("uv run pytest -q", cwd=str(web)), "Use uv", cwd=web)
    assert "Use uv" in project.fail(*MISSING, cwd=str(web), session="two")


@pytest.mark.parametrize("flag", ["--global", "--local"])
def test_a_copy_of_a_teams_lesson_has_an_id_of_its_own(project, flag):
    project.fail(*MISSING)
    teams = answer(project, project.succeed("uv run pytest"), "Use uv").stdout.strip()
    done = project.gv(flag, "resolve", teams, "--fix", "Use ~/bin/pytest")
    assert done.stdout.strip() != teams and "replaces" not in done.stderr
    assert project.stored("failures")[0]["suggestion"] == "Use uv"


def test_a_lesson_that_did_not_help_is_corrected_by_the_agent_that_found_out(project):
    project.gv("add", "lesson", "--error", "No module named 'yaml'", "--fix", "Run `make deps` first")
    assert "make deps" in project.fail()
    assert project.succeed("make deps") + project.fail() == ""
    request = project.succeed("uv run --with pyyaml pytest")
    assert "did not get you past" in request
    assert "make deps" in answer(project, request, "Run it with uv").stderr
    assert [entry["suggestion"] for entry in project.stored("failures")] == ["Run it with uv"]


def test_a_lesson_that_is_followed_late_is_not_questioned(project):
    project.gv("add", "lesson", "--error", "pytest: command not found", "--fix", "Run uv run pytest -q")
    project.fail(*MISSING)
    project.fail(*MISSING)
    assert project.succeed("uv run pytest -q") == ""


def test_each_package_of_a_monorepo_keeps_its_own_lesson(project):
    api, web = (project.root / "packages" / name for name in ("api", "web"))
    for folder in (api, web):
        folder.mkdir(parents=True)
        (folder / "package.json").write_text("{}")
    project.fail(*MISSING, cwd=str(api))
    answer(project, project.succeed("uv run pytest", cwd=str(api)), "Use uv", cwd=api)

    in_web = {"cwd": str(web), "session": "two"}
    assert "learnt in packages/api" in project.fail(*MISSING, **in_web)
    answer(project, project.succeed("poetry run pytest", **in_web), "Use poetry", cwd=web)

    for folder, fix, other in ((api, "Use uv", "Use poetry"), (web, "Use poetry", "Use uv")):
        said = project.fail(*MISSING, cwd=str(folder), session=fix)
        assert fix in said and other not in said


@pytest.mark.parametrize("remedy", [["npm ci", "npm test"], ["npm ci && npm test"]], ids=str)
def test_a_lesson_that_was_followed_before_the_rerun_is_not_questioned(project, remedy):
    project.gv("add", "lesson", "--error", "vitest: not found", "--fix", "Run npm ci first")
    for _ in range(2):
        project.fail("sh: 1: vitest: not found", "npm test")
    assert [project.succeed(command) for command in remedy] == [""] * len(remedy)


@pytest.mark.parametrize("remedy", ["npm ci", "pnpm test"])
def test_an_edit_does_not_explain_away_an_error_that_names_no_file(project, remedy):
    project.fail("sh: 1: vitest: not found", "npm test")
    project.edit("src/a.test.ts")
    assert "vitest: not found" in project.succeed(remedy)


@pytest.mark.parametrize("editing", ["python3 - <<EOF\nmend()\nEOF", "git apply fix.patch", "ruff check --fix ."])
def test_a_change_to_the_file_that_an_error_names_is_an_edit_by_whatever_means(project, editing):
    (project.root / "app.py").write_text("import os")
    project.fail(*LINT)
    (project.root / "app.py").write_text("")
    assert project.succeed(editing) + project.succeed(f"timeout 300 {LINT[1]}") == ""


def test_our_own_command_at_the_end_of_a_line_hides_no_error(project):
    project.fail("sh: 1: jest: not found", "npm test && gv-memory recall jest")
    assert "jest: not found" in project.succeed("npm ci")


def test_a_request_can_be_answered_from_a_folder_with_its_own_store(project):
    web = Project(project.root / "web")
    web.write("failures", [])
    project.fail(*MISSING)
    answer(project, project.succeed("uv run pytest"), "Use uv", cwd=web.root)
    assert web.stored("failures")[0]["suggestion"] == "Use uv"


def test_another_worktrees_lesson_gives_way_to_its_correction(project):
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    Project(project.root.parent / "tree").gv(
        "add", "lesson", "--error", "pytest: command not found", "--fix", "Use tox"
    )
    assert "Use tox" in project.fail(*MISSING) + project.fail(*MISSING)
    answer(project, project.succeed("uv run pytest"), "Use uv")
    said = project.hook("SessionStart", session="two") + project.fail(*MISSING, session="two")
    assert "Use uv" in said and "Use tox" not in said
