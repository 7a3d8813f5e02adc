import json
import shutil

import pytest

from tests.support import BIN


def findings(project, level, **options):
    results = project.gv_json("doctor", **options)
    assert all(result["fix"] for result in results if result["level"] != "ok")
    return "\n".join(result["finding"] for result in results if result["level"] == level)


def test_damage_faults_and_missing_wiring_each_come_with_a_fix(project):
    project.write("decisions", "[{")
    project.run(BIN / "gv-memory-hook", input="not json")
    broken = findings(project, "broken", code=1)
    assert "decisions.json:1" in broken and "merge driver" in broken and "no client" in broken
    assert "hook fault" in findings(project, "warning", code=1)


def test_a_matcher_that_lost_its_edit_tools_is_noticed_and_mended(project):
    project.gv("init")
    assert findings(project, "warning") == ""
    path = project.root / ".claude/settings.json"
    path.write_text((wired := path.read_text()).replace("|Edit|MultiEdit|NotebookEdit|Write", ""))
    assert "outdated wiring in .claude/settings.json" in findings(project, "broken", code=1)
    project.gv("init")
    assert json.loads(path.read_text()) == json.loads(wired)


def test_it_says_which_of_codexs_hooks_have_no_approval(project, home):
    project.gv("init", "--client", "codex")
    (home / ".codex").mkdir()
    table = f'[hooks.state."{project.root}/.codex/hooks.json:session_start:0:0"]\ntrusted_hash = "sha256:0"\n'
    (home / ".codex/config.toml").write_text(table)
    assert findings(project, "warning").endswith(
        "no approval for the hook on SubagentStart, PostToolUse, UserPromptSubmit, PreToolUse"
    )
    assert "Not tested: trust the project, then approve" in findings(project, "ok")


@pytest.mark.slow
def test_init_and_doctor_say_who_lacks_a_hook_that_git_ignores(project):
    (project.root / ".gitignore").write_text(".claude/")
    words = "git ignores .claude/settings.json (.gitignore:1:.claude/), so other clones and new worktrees lack the hook"
    assert words in project.gv("init", "--client=claude", "--client=gemini").stderr
    assert words in findings(project, "warning")
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    warning = findings(project, "warning", cwd=project.root / "../tree")
    assert warning == "Claude Code: it has the hook in another worktree, but not in this one"


def test_nobody_is_told_to_commit_a_file_that_may_hold_a_token(project):
    (project.root / ".gitignore").write_text(".mcp.json")
    assert ".mcp.json" not in project.gv("init", "--mcp").stderr
    assert findings(project, "warning") == ""


def test_an_install_inside_the_project_gets_a_warning(project):
    (folder := project.root / ".venv/bin").mkdir(parents=True)
    for program in ("gv-memory", "gv-memory-hook"):
        shutil.copy(BIN / program, folder)
    project.run(folder / "gv-memory", "init")
    assert f"{folder} is inside the project" in findings(project, "warning")


@pytest.mark.parametrize(("moment", "sign"), [("prompt", "UserPromptSubmit"), ("command", "PreToolUse")])
@pytest.mark.slow
def test_a_hook_that_is_deaf_to_one_event_is_broken(project, tmp_path, moment, sign):
    project.gv("init")
    assert "answered samples (prompt, command, failure)" in findings(project, "ok")
    project.git("config", "alias.gv-memory-hook", f"!grep -v {sign} | {BIN}/gv-memory-hook")
    assert f"did not answer a sample {moment}" in findings(project, "broken", code=1)


@pytest.mark.parametrize(
    ("word", "saved", "mode"),
    [("0", "on", "off"), ("False", "on", "off"), ("no", "quiet", "off"), ("of", "off", "off"), ("of", "on", "on")],
)
def test_only_a_known_word_overrides_the_mode(project, word, saved, mode):
    project.gv("hook", saved)
    env = {"GV_MEMORY_HOOK": word}
    assert project.gv("hook", env=env).stdout == f"{mode}\n"
    assert any(project.exhaust(env=env)) == (mode == "on")


def test_a_store_that_git_ignores_is_private_and_no_fault(project):
    (project.root / ".git/info/exclude").write_text(".goodvibes/\n.claude/\n")
    assert "it is private" in project.gv("init").stderr
    assert findings(project, "warning") == "" and "the store is private" in findings(project, "ok")


@pytest.mark.parametrize("sign", ["settings", "state"])
def test_the_goodvibes_plugin_gets_a_warning(project, home, sign):
    project.gv("init")
    (home / ".claude").mkdir()
    path = home / ".claude/settings.json" if sign == "settings" else project.root / ".goodvibes/state/retries.json"
    path.write_text('{"enabledPlugins": {"goodvibes@goodvibes-market": true}}')
    assert "GoodVibes plugin" in findings(project, "warning")


def test_the_mode_is_the_clones_own_and_the_variable_overrides_it(project):
    project.gv("init")
    project.commit()
    assert project.gv("hook").stdout == "on\n"
    assert project.gv("hook", "off").stdout == "off\n" and project.git("status", "--porcelain") == ""
    assert "the hook is off" in findings(project, "warning")
    project.git("worktree", "add", "-q", "../tree")
    assert project.gv("hook", cwd=project.root / "../tree").stdout == "off\n"
    assert project.clone("clone").gv("hook").stdout == "on\n"
    done = project.gv("hook", "on", env={"GV_MEMORY_HOOK": "quiet"})
    assert done.stdout == "quiet\n" and "GV_MEMORY_HOOK overrides" in done.stderr
    assert project.gv("hook").stdout == "on\n"
