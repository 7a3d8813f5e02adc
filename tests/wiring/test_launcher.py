"""The commands that `init` wires, run as each client would run them."""

import json
import os
import re
import shutil
import sys

import pytest

from goodvibes_memory import clients
from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.wiring import launcher, plan
from tests.support import BIN, PATH, REPO, YAML, Project, failure
from tests.wiring.shells import run_in

EVERY_SHELL = pytest.mark.parametrize("shell", ["sh", "bash", "powershell"])
AWKWARD = "Zoë's [100%] $x/my proj"
BROKEN = {
    "its Python is gone": "#!/gone/bin/python\n",
    "its package is gone": f"#!{sys.executable}\nprint('{{half')\nimport gone\n",
    "it is something else": "#!/bin/sh\necho Welcome\necho trouble >&2\n",
}


def wired(project, name, shell, path=None):
    """The commands for a session's start and for a failure, from the file that the client reads."""
    text = (project.root / (path or clients.load(name).hooks_file)).read_text()
    if name == "opencode":
        return [json.loads(re.search(rf"const {key} = (.*)", text)[1]) for key in ("onStart", "onTool")]
    events = {event.lower(): items[0].get("hooks", items)[0] for event, items in json.loads(text)["hooks"].items()}
    keys = ["powershell", "commandWindows", "command"] if shell == "powershell" else ["bash", "command"]
    hooks = [events["sessionstart"], events.get("posttooluse") or events["aftertool"]]
    commands = [next(hook[key] for key in keys if key in hook) for hook in hooks]
    if (name, shell) == ("gemini", "powershell"):
        return [f"{command}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}" for command in commands]
    return commands


def said(project, name, shell, command, *, session="one", cwd=None, env=None):
    """What the model is told about a failure. Whatever happens, that is a valid reply or nothing."""
    client = clients.load(name)
    payload = client.sample(str(project.root), "pytest", YAML) | {"session_id": session, "sessionId": session}
    payload.get("input", {})["sessionID"] = session
    env = {client.project_variable or "UNUSED": str(project.root), **(env or {})}
    stdin = json.dumps(payload)
    if (name, shell) == ("cursor", "powershell"):  # it pipes the payload into the command
        env["PAYLOAD"], stdin = stdin, ""
        command = f"$OutputEncoding = [Text.Encoding]::UTF8; $env:PAYLOAD | & {{ $input | {command} }}"
    done = run_in(shell, project, command, input=stdin, cwd=cwd, env=env)
    assert done.stderr == ""
    if not done.stdout:
        return ""
    reply = json.loads(done.stdout)
    text = reply.get("hookSpecificOutput", reply)
    text = text.get("additionalContext") or text.get("additional_context") or text["context"]
    assert reply == client.reply(
        {**payload, "hook_event_name": "SessionStart"} if " start" in command else payload, text
    )
    return text


@pytest.fixture
def installed(tmp_path):
    """A project with a lesson, and the package's commands off PATH, both in an awkward place."""
    project = Project.create(tmp_path / AWKWARD / "shop")
    project.bin = tmp_path / AWKWARD / "bin"
    project.bin.mkdir()
    for program in ("gv-memory", "gv-memory-hook"):
        shutil.copy(BIN / program, project.bin)
    project.write("failures", [failure("Bash failed: " + YAML.split("\n")[-1], suggestion="Install PyYAML")])
    return project


@EVERY_SHELL
@pytest.mark.parametrize("name", clients.NAMES)
def test_the_wired_command_with_the_package_present_broken_and_absent(installed, on_path, name, shell):
    installed.run(installed.bin / "gv-memory", "init", "--client", name)
    on_start, on_tool = wired(installed, name, shell)
    (below := installed.root / "src/deep").mkdir(parents=True)
    cwd = {"claude": installed.bin, "codex": below}.get(name)
    assert "Install PyYAML" in said(installed, name, shell, on_tool, cwd=cwd)

    for script in BROKEN.values():
        (installed.bin / "gv-memory-hook").write_text(script)
        assert said(installed, name, shell, on_tool, session="two", cwd=cwd) == ""
    (installed.bin / "gv-memory-hook").write_text(BROKEN["its Python is gone"])
    assert "Install PyYAML" in said(installed, name, shell, on_tool, session="three", cwd=cwd, env=on_path)

    shutil.rmtree(installed.root / ".goodvibes/state")
    installed.git("config", "--unset", "gv-memory.bin")
    assert said(installed, name, shell, on_tool, cwd=cwd) == ""
    assert ".goodvibes/memory/" in said(installed, name, shell, on_start, cwd=cwd)
    assert not (installed.root / ".goodvibes/state").exists()

    shutil.rmtree(installed.root / ".goodvibes")
    assert said(installed, name, shell, on_start, cwd=cwd) == ""


@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_the_wired_command_needs_git_only_in_another_worktree(installed, tmp_path, shell):
    installed.run(installed.bin / "gv-memory", "init")
    on_start, on_tool = wired(installed, "claude", shell)
    (tools := tmp_path / "tools").mkdir()
    for program in ("sh", "cat", "dirname"):
        (tools / program).symlink_to(shutil.which(program))
    without_git = {"PATH": str(tools)}
    assert "Install PyYAML" in said(installed, "claude", shell, on_tool, env=without_git)

    installed.commit()
    installed.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    assert said(tree, "claude", shell, on_start, env={**without_git, "GV_MEMORY_HOOK": "quiet"}) == ""
    assert "Install PyYAML" in said(tree, "claude", shell, on_tool, session="two")


@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_claudes_personal_hooks_run_only_from_a_subfolder(installed, shell):
    installed.run(installed.bin / "gv-memory", "init")
    _, on_tool = wired(installed, "claude", shell, ".claude/settings.local.json")
    assert said(installed, "claude", shell, on_tool) == ""
    (below := installed.root / "src").mkdir()
    assert "Install PyYAML" in said(installed, "claude", shell, on_tool, env={"CLAUDE_PROJECT_DIR": str(below)})
    assert "settings.local" not in installed.git("status", "--porcelain", "--untracked-files")


@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_no_script_from_outside_the_repository_is_run(installed, shell):
    installed.run(installed.bin / "gv-memory", "init", "--client", "codex")
    shutil.move(installed.root / ".goodvibes", installed.root.parent)
    shutil.rmtree(installed.bin)  # so that the script, if it ran, would say so
    assert said(installed, "codex", shell, wired(installed, "codex", shell)[0]) == ""


def test_a_clone_with_autocrlf_runs_the_wired_command_and_the_plugin(installed, on_path):
    installed.run(installed.bin / "gv-memory", "init")
    shutil.copytree(REPO / "hooks", installed.root / "plugin/hooks")
    shutil.copy(REPO / ".gitattributes", installed.root / "plugin")
    installed.commit()
    installed.git("clone", "-q", "--config", "core.autocrlf=true", ".", "../clone")
    clone = Project(installed.root.parent / "clone")
    assert b"\r\n" in (clone.root / ".claude/settings.json").read_bytes()
    for command in (wired(clone, "claude", "sh")[1], "sh plugin/hooks/plugin.sh"):
        assert "Install PyYAML" in said(clone, "claude", "sh", command, session=command, env=on_path)


def test_the_plugin_wires_what_claudes_table_reads():
    events = json.loads((REPO / "hooks/hooks.json").read_text())["hooks"]
    assert {name: group.get("matcher", "") for name, (group,) in events.items()} == plan.matchers(
        clients.load("claude")
    )
    assert {"Bash", "PowerShell", "Read", "Edit", "Write"} <= set(events["PostToolUse"][0]["matcher"].split("|"))


@EVERY_SHELL
def test_the_plugins_command_with_the_package_present_broken_and_absent(installed, shell):
    plugin = shutil.copytree(REPO / "hooks", installed.root.parent / "plugin/hooks").parent
    events = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]
    (command,) = {group["hooks"][0]["command"] for name, (group,) in events.items() if name != "SessionStart"}
    env = {"CLAUDE_PLUGIN_ROOT": str(plugin), "PATH": f"{installed.bin}{os.pathsep}{PATH}"}
    assert "Install PyYAML" in said(installed, "claude", shell, command, env=env)
    (installed.bin / "gv-memory-hook").write_text(BROKEN["its Python is gone"])
    assert said(installed, "claude", shell, command, session="two", env=env) == ""
    shutil.rmtree(installed.bin)
    assert said(installed, "claude", shell, command, session="two", env=env) == ""


@pytest.mark.parametrize(("shell", "language"), [("sh", POSIX), ("powershell", POWERSHELL)])
@pytest.mark.parametrize("started_as", ["gv-memory-hook", "elsewhere/script.py"])
def test_a_hints_command_runs_as_printed(installed, monkeypatch, tmp_path, shell, language, started_as):
    monkeypatch.setattr(sys, "argv", [str(installed.bin / started_as)])
    program = launcher.program(str(installed.root), str(tmp_path), language)
    assert "PyYAML" in run_in(shell, installed, f"{program} recall yaml", cwd=tmp_path).stdout


def test_a_hint_names_the_bare_program_only_if_path_leads_to_this_install(installed, monkeypatch):
    root = str(installed.root)
    monkeypatch.setattr(sys, "argv", [str(installed.bin / "gv-memory-hook")])
    monkeypatch.setenv("PATH", f"{installed.bin}{os.pathsep}{BIN}")
    assert launcher.program(root, root, CMD) == "gv-memory"
    monkeypatch.setenv("UV", "uv")  # which changes PATH for the hook alone
    assert launcher.program(root, root, CMD) != "gv-memory"
    monkeypatch.delenv("UV")
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{installed.bin}")
    assert launcher.program(root, root, CMD) == f'"{installed.bin / "gv-memory"}"'


@pytest.mark.parametrize("place", ["top", "a folder with its own store", "another worktree", "outside git"])
def test_the_mcp_command_starts_the_recorded_install_in_the_project(installed, tmp_path, place):
    project = installed
    if place in ("a folder with its own store", "outside git"):
        project = Project((tmp_path if place == "outside git" else installed.root) / "web")
        (project.root / ".goodvibes/memory").mkdir(parents=True)
    project.run(installed.bin / "gv-memory", "init", "--mcp")
    if place == "another worktree":
        installed.commit()
        installed.git("worktree", "add", "-q", tmp_path / "tree")
        project = Project(tmp_path / "tree")
    (installed.bin / "gv-memory").write_text('#!/bin/sh\necho "$* in $PWD$GIT_DIR"')
    server = json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["goodvibes-memory"]
    assert project.run(server["command"], *server["args"]).stdout == f"mcp --project . in {project.root}\n"


@pytest.mark.parametrize("shell", ["sh", "powershell"])
@pytest.mark.parametrize("path", [".claude/settings.json", ".claude/settings.local.json"])
def test_a_command_with_nothing_to_do_still_reads_its_payload(installed, shell, path):
    installed.run(installed.bin / "gv-memory", "init")
    shutil.rmtree(installed.bin)
    (payload := installed.root / "payload").write_text("x" * 2**20)
    with payload.open() as file:
        run_in(shell, installed, wired(installed, "claude", shell, path)[1], input=None, stdin=file)
        assert os.lseek(file.fileno(), 0, os.SEEK_CUR) == 2**20
