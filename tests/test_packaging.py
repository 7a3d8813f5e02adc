"""The package as users get it. These tests need a package index."""

import json
import os
import shutil
import sys

import pytest

from tests.support import BIN, PATH, REPO, YAML, Project, example

pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path):
    """The working tree, committed to a repository of its own."""
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", "tests")
    copy = Project(shutil.copytree(REPO, tmp_path / "source", ignore=ignored))
    copy.git("init", "-q")
    copy.commit()
    return copy.root


def failing(project):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": f"Exit code 1\n{YAML}"}
    return json.dumps({"hook_event_name": "PostToolUseFailure", "cwd": str(project.root), **call})


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_install_in_a_new_venv_runs_the_demo_init_and_the_hook(project, source, tmp_path, home, form):
    venv = tmp_path / "Zoë María/my venv"
    project.run(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-m", "pip", "-q"]
    if form == "wheel":
        project.run(*pip, "wheel", "--no-deps", "-w", tmp_path, source)
    project.run(*pip, "install", next(tmp_path.glob("*.whl"), f"git+{source.as_uri()}"))
    demo = shutil.copy(source / "docs/demo.py", tmp_path)
    shutil.rmtree(source)
    assert "Never push to main" in project.run(venv / "bin/python", demo).stdout

    program = venv / "bin/gv-memory"
    project.run(program, "init")
    project.run(program, "add", "pattern", "--name", "a", "--description", "b")
    settings = json.loads((home / ".claude/settings.json").read_text())
    for _ in range(6):
        project.run(
            "sh", "-c", settings["hooks"]["PostToolUseFailure"][0]["hooks"][0]["command"], input=failing(project)
        )
    assert len(project.stored("patterns")) == len(project.stored("failures")) == 1
    assert (project.root / ".claude/skills/goodvibes-memory/SKILL.md").exists()
    project.run(program, "doctor")
    for arguments, code in [(["mcp"], 1), (["init", "--mcp"], 0)]:
        done = project.run(program, *arguments, code=code)
        assert "-m pip install mcp" in done.stdout + done.stderr


def test_the_set_up_step_for_cloud_agents_brings_a_lesson_to_a_new_clone(project, source, tmp_path, home):
    project.gv("init")
    shutil.rmtree(home / ".claude")
    project.gv("add", "lesson", "--fix", "Install PyYAML", "--error", "No module named 'yaml'")
    project.commit()
    clone = project.clone("cloud")
    project.run(sys.executable, "-m", "venv", tmp_path / "venv")
    step = example("clients.md", "pip install").replace("URL_OF_THIS_REPOSITORY", source.as_uri())
    clone.run("sh", "-c", step, env={"PATH": f"{tmp_path / 'venv/bin'}{os.pathsep}{PATH}"})
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    command = hooks["PostToolUseFailure"][0]["hooks"][0]["command"]
    assert "Install PyYAML" in clone.run("sh", "-c", command, input=failing(clone)).stdout
    assert clone.git("status", "--porcelain") == ""


def test_the_plugin_runs_through_uv_without_an_install(project, source, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/uv").symlink_to(BIN / "uv")
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{PATH}", "UV_PYTHON": sys.executable}
    for _ in range(6):
        project.run("sh", source / "hooks/plugin.sh", input=failing(project), env=env)
    passing = {**json.loads(failing(project)), "hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}}
    asked = project.run("sh", source / "hooks/plugin.sh", input=json.dumps(passing), env=env).stdout
    project.run(
        "sh", "-c", json.loads(asked)["hookSpecificOutput"]["additionalContext"].split("`")[1].replace("...", "Pin it")
    )
    assert [entry["status"] for entry in project.stored("failures")] == ["resolved"]
