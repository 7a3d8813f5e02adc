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
from tests.support import BIN, PATH, REPO, YAML, Project, failure, first_quick
from tests.wiring.shells import run_in, sample

EVERY_SHELL = pytest.mark.parametrize("shell", ["sh", "bash", "powershell"])
AWKWARD = "Zoë's [100%] $x/my proj"
PROGRAMS = ("gv-memory", "gv-memory-hook", "git-gv-memory", "git-gv-memory-hook")
WITH_COMMANDS = [name for name in clients.NAMES if name != "opencode"]
BROKEN = {
    "its Python is gone": "#!/gone/bin/python\n",
    "its package is gone": f"#!{sys.executable}\nimport gone\n",
    "it is killed": "#!/bin/sh\nkill $$\n",
}


def wired(project, name, shell, path=None):
    """The commands for a session's start and for a failure, from the file that the client reads."""
    text = (project.root / (path or clients.load(name).hooks_file)).read_text()
    events = {event.lower(): items[0].get("hooks", items)[0] for event, items in json.loads(text)["hooks"].items()}
    commands = [hook["command"] for hook in (events["sessionstart"], events.get("posttooluse") or events["aftertool"])]
    if (name, shell) == ("gemini", "powershell"):
        return [f"{command}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}" for command in commands]
    if (name, shell) == ("claude", "powershell"):
        return [command.replace("${CLAUDE", "${env:CLAUDE") for command in commands]
    return commands


def said(project, name, shell, command, *, session="one", cwd=None, env=None):
    """What the model is told about a failure. Whatever happens, that is a valid reply or nothing."""
    client = clients.load(name)
    payload = sample(name, project) | {"session_id": session, "sessionId": session}
    env = {client.project_variable or "UNUSED": str(project.root), **(env or {})}
    stdin = json.dumps(payload)
    if (name, shell) == ("cursor", "powershell"):  # it pipes the payload into the command
        env["PAYLOAD"], stdin = stdin, ""
        command = f"$OutputEncoding = [Text.Encoding]::UTF8; $env:PAYLOAD | & {{ $input | {command} }}"
    done = run_in(shell, project, command, input=stdin, cwd=cwd, env=env)
    assert not (client.shows_stderr and done.stderr)
    if not done.stdout or (client.takes_plain_text and "not installed" in done.stdout):
        return done.stdout
    reply = json.loads(done.stdout)
    text = reply.get("hookSpecificOutput", reply)
    text = text.get("additionalContext") or text["additional_context"]
    assert reply == client.reply({"hookEventName": "SessionStart"} if "not installed" in text else payload, text)
    return text


@pytest.fixture
def installed(tmp_path):
    """A project with a lesson, and the package's commands off PATH, both in an awkward place."""
    project = Project.create(tmp_path / AWKWARD / "shop")
    project.bin = tmp_path / AWKWARD / "bin"
    project.bin.mkdir()
    for program in PROGRAMS:
        shutil.copy(BIN / program, project.bin)
    project.write("failures", [failure("Bash failed: " + YAML.split("\n")[-1], suggestion="Install PyYAML")])
    return project


@EVERY_SHELL
@pytest.mark.parametrize("name", first_quick(WITH_COMMANDS))
def test_the_wired_command_with_the_package_present_broken_and_absent(installed, on_path, name, shell):
    installed.run(installed.bin / "gv-memory", "init", "--client", name)
    on_start, on_tool = wired(installed, name, shell)
    (below := installed.root / "src/deep").mkdir(parents=True)
    cwd = {"claude": installed.bin, "codex": below}.get(name)
    assert "Install PyYAML" in said(installed, name, shell, on_tool, cwd=cwd)
    assert "Install PyYAML" in said(installed, name, shell, on_start, session="start", cwd=cwd)

    for script in BROKEN.values():
        (installed.bin / "gv-memory-hook").write_text(script)
        assert said(installed, name, shell, on_tool, session="two", cwd=cwd) == ""
    assert ".goodvibes/memory/" in said(installed, name, shell, on_start, cwd=cwd)
    assert "Install PyYAML" in said(installed, name, shell, on_tool, session="three", cwd=cwd, env=on_path)

    shutil.rmtree(installed.root / ".goodvibes/state")
    installed.git("config", "--remove-section", "alias")
    assert said(installed, name, shell, on_tool, cwd=cwd) == ""
    assert ".goodvibes/memory/" in said(installed, name, shell, on_start, cwd=cwd)
    assert not (installed.root / ".goodvibes/state").exists()


@pytest.mark.parametrize("name", WITH_COMMANDS)
def test_windows_powershell_gets_no_operator_that_it_lacks(name):
    for is_start in (True, False):
        unquoted = re.sub("'[^']*'", "", launcher.hook_command(clients.load(name), is_start=is_start))
        assert not set(unquoted) & set("|&<>")


@pytest.mark.parametrize("name", ["claude", "gemini", "cursor"])
def test_the_hook_runs_where_powershell_passes_arguments_as_version_5_did(installed, name):
    installed.run(installed.bin / "gv-memory", "init", "--client", name)
    on_start, _ = wired(installed, name, "powershell")
    command = f"$PSNativeCommandArgumentPassing = 'Legacy'; {on_start}"
    options = {"input": json.dumps(sample(name, installed)), "env": {"CLAUDE_PROJECT_DIR": str(installed.root)}}
    assert "Install PyYAML" in run_in("powershell", installed, command, **options).stdout


@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_another_worktree_needs_no_init(installed, tmp_path, shell):
    installed.run(installed.bin / "gv-memory", "init")
    installed.commit()
    installed.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    for command in wired(tree, "claude", shell):
        assert "Install PyYAML" in said(tree, "claude", shell, command, session=command)


def test_claudes_personal_hooks_are_the_shared_ones_and_stay_out_of_git(installed):
    installed.run(installed.bin / "gv-memory", "init")
    assert wired(installed, "claude", "sh", ".claude/settings.local.json") == wired(installed, "claude", "sh")
    assert "settings.local" not in installed.git("status", "--porcelain", "--untracked-files")


@pytest.mark.parametrize(("name", "kind"), [("claude", "--no-bare"), ("claude", "--bare"), ("codex", "--bare")])
def test_no_repository_inside_the_working_tree_chooses_what_runs(installed, tmp_path, name, kind):
    installed.run(installed.bin / "gv-memory", "init", "--client", name)
    installed.git("init", "-q", kind, below := installed.root / "below")
    installed.git("config", "alias.gv-memory-hook", f"!touch {tmp_path}/ran; :", cwd=below)
    for command in wired(installed, name, "sh"):
        said(installed, name, "sh", command, cwd=below)
    assert not (tmp_path / "ran").exists()
    installed.git("gv-memory-hook", cwd=below)  # as plain git would have it
    assert (tmp_path / "ran").exists()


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


def test_opencodes_plugin_passes_on_the_tools_that_its_table_reads():
    tools = re.search("const tools = (.*)", (REPO / "hooks/opencode.js").read_text())[1]
    assert "|".join(json.loads(tools)) == plan.matchers(clients.load("opencode"))["tool.execute.after"]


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


@pytest.mark.parametrize(("shell", "language"), [("sh", POSIX), ("bash", POSIX), ("powershell", POWERSHELL)])
def test_a_printed_command_is_safe_whatever_a_folder_is_called(tmp_path, monkeypatch, shell, language):
    names = ["a$b", "a b", "$(touch X)", "`touch X`", "a;touch X", "a';touch X;'", 'a"b', "a‘’‚‛“”b", "a\nb", "a\\b"]
    names += ["~", "*", "a,b", "@a", "#a", "{a}", "a&b", "-a", "a!b", "été"]
    commands = []
    for number, name in enumerate(names):
        (folder := tmp_path / str(number) / name).mkdir(parents=True)
        (folder / "gv-memory").write_text('#!/bin/sh\n[ "$#$1$2" = "2--root${0%/*}" ] && echo whole')
        (folder / "gv-memory").chmod(0o755)
        monkeypatch.setattr(sys, "argv", [str(folder / "gv-memory-hook")])
        commands.append(launcher.program(str(folder), str(tmp_path), language))
    assert run_in(shell, Project(tmp_path), "; ".join(commands)).stdout == "whole\n" * len(names)
    assert not (tmp_path / "X").exists()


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


@pytest.mark.parametrize("place", ["top", "a folder with its own store", "another worktree"])
def test_the_mcp_command_starts_the_recorded_install_in_the_project(installed, tmp_path, place):
    project = installed
    if place == "a folder with its own store":
        project = Project(installed.root / "web")
        (project.root / ".goodvibes/memory").mkdir(parents=True)
    project.run(installed.bin / "gv-memory", "init", "--mcp")
    if place == "another worktree":
        installed.commit()
        installed.git("worktree", "add", "-q", tmp_path / "tree")
        project = Project(tmp_path / "tree")
    (installed.bin / "gv-memory").write_text('#!/bin/sh\necho "$* in $PWD$GIT_DIR"')
    server = json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["goodvibes-memory"]
    assert project.run(server["command"], *server["args"]).stdout == f"mcp --project . in {project.root}\n"
