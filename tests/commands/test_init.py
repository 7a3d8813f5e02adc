"""`init`, `uninstall` and `doctor`. Each test has a home folder of its own."""

import json
import os
import shutil
import sys

import pytest

from tests.support import DATA, PATH, REPO, Project, posix_only

pytestmark = posix_only
FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/goodvibes-memory.json",
    "opencode": ".config/opencode/plugins/goodvibes-memory.js",
    "cursor": ".cursor/hooks.json",
}
EVERY_CLIENT = [f"--client={name}" for name in FILES]
OWN_SETTINGS = """{
\t// my own
\t"model": "large",
\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], /* a note */
\t\t"PreToolUse": [{"hooks": [{"type": "command", "command": "guard"}]}]},
\t"ratio": 1.50,
}
""".replace("\n", "\r\n")


def wired(home):
    return json.loads((home / FILES["claude"]).read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]


def start(project, home, **options):
    """What the wired command prints at the start of a session."""
    payload = {"hook_event_name": "SessionStart", "session_id": os.urandom(4).hex(), "cwd": str(project.root)}
    done = project.run("sh", "-c", wired(home), input=json.dumps(payload), **options)
    assert done.stderr == ""
    return done.stdout


def everything(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths}


def test_init_wires_each_client_once_lists_its_changes_and_commits_no_path(project, home):
    before = everything(project.root, home)
    planned = project.gv("init", *EVERY_CLIENT, "--mcp", "--allow", "--dry-run").stdout
    assert everything(project.root, home) == before
    listed = project.gv("init", *EVERY_CLIENT, "--mcp", "--allow").stdout
    assert [line.split(" ", 2)[2] for line in planned.splitlines()] == [
        line.split(" ", 1)[1] for line in listed.splitlines()
    ]
    for file in FILES.values():
        assert sys.executable in (home / file).read_text() and str(home / file) in listed
    after = everything(project.root, home)
    assert project.gv("init").stdout == "" and everything(project.root, home) == after
    project.commit()
    project.git("grep", "-F", os.path.dirname(sys.executable), code=1)
    assert {"gv-memory mcp", "gv-memory-hook"}.isdisjoint(project.git("ls-files").split())
    assert [result["level"] for result in project.gv_json("doctor")] == ["ok"] * 7


def test_the_users_settings_keep_their_text_mode_and_link(project, home):
    real = home / "dotfiles/claude.json"
    real.parent.mkdir()
    real.write_bytes(OWN_SETTINGS.encode())
    real.chmod(0o600)
    (home / ".claude").mkdir()
    (home / FILES["claude"]).symlink_to(real)
    project.gv("init")
    remaining = iter(real.read_bytes())
    assert all(byte in remaining for byte in OWN_SETTINGS.encode()) and b"goodvibes" in real.read_bytes()
    assert (home / FILES["claude"]).is_symlink() and real.stat().st_mode & 0o777 == 0o600
    project.gv("--global", "uninstall")
    assert real.read_bytes().decode().split() == OWN_SETTINGS.split()


@pytest.mark.parametrize("text", ['{"model": ', "[]", '{"hooks": []}'])
def test_settings_that_do_not_parse_are_untouched_and_the_hooks_are_printed(project, home, text):
    (home / ".claude").mkdir()
    (home / FILES["claude"]).write_text(text)
    said = project.gv("init", "--client=claude", "--client=codex", code=1).stderr
    assert "settings.json" in said and '"SessionStart"' in said
    assert (home / FILES["claude"]).read_text() == text and (home / FILES["codex"]).exists()


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/goodvibes-memory.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/goodvibes-memory.js"),
    ],
)
def test_a_clients_variable_moves_its_settings(project, home, client, variable, file):
    project.gv("init", "--client", client, env={variable: str(home / "moved")})
    assert (home / "moved" / file).exists() and not (home / FILES[client]).exists()


def test_a_moved_install_replaces_its_own_hooks_and_a_removed_one_is_silent(project, home):
    project.gv("init")
    current = (home / FILES["claude"]).read_text()
    (home / FILES["claude"]).write_text(current.replace(sys.executable, "/gone/python"))
    assert start(project, home) == ""
    assert "init would update" in project.gv("doctor", code=1).stdout
    project.gv("init")
    assert (home / FILES["claude"]).read_text() == current


def test_no_project_can_choose_what_the_hook_runs(project, home):
    project.gv("init")
    project.add("rule", "Be brief")
    for name in ("goodvibes_memory/__init__.py", "json.py", "sitecustomize.py", "bin/python", "bin/git"):
        project.create_files(name)
        (project.root / name).write_text("#!/bin/sh\ntouch ran\n" if "bin" in name else "open('ran', 'w')\n")
        (project.root / name).chmod(0o755)
    project.git("config", "core.fsmonitor", "touch ran")
    env = {"PYTHONPATH": ".", "PATH": os.pathsep.join([str(project.root / "bin"), "bin", PATH])}
    assert "Be brief" in start(project, home, env=env)
    project.exhaust(env={"PATH": env["PATH"]})
    assert project.stored("failures") and not (project.root / "ran").exists()


def test_a_python_inside_the_project_is_not_wired(project, home):
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    said = project.run(project.root / ".venv/bin/python", "-m", "goodvibes_memory", "init", env=env, code=1).stderr
    assert "inside the project" in said and "pipx" in said and not (home / ".claude").exists()


def test_a_python_that_cannot_import_the_package_by_itself_is_not_wired(project, home):
    project.run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    env = {"PYTHONPATH": os.pathsep.join([str(REPO), *sys.path])}
    said = project.run(home / "venv/bin/python", "-m", "goodvibes_memory", "init", env=env, code=1).stderr
    assert "cannot import" in said and "pipx" in said and not (home / ".claude").exists()


def test_a_project_with_no_store_gets_only_the_users_own_entries_and_no_file(project, home, tmp_path):
    project.gv("init")
    stranger = Project.create(tmp_path / "stranger")
    shutil.rmtree(stranger.root / ".goodvibes")
    before = everything(stranger.root)
    assert start(stranger, home) == ""
    project.gv("--global", "add", "rule", "Answer in Portuguese")
    said = start(stranger, home)
    assert "Answer in Portuguese" in said and "add lesson" not in said
    for _ in range(6):
        stranger.run(
            "sh", "-c", wired(home), input=json.dumps(json.loads((REPO / "hooks/samples.json").read_text())["claude"])
        )
    assert everything(stranger.root) == before


def test_uninstall_unwires_this_clone_until_the_next_init_and_keeps_the_memory(project, home):
    (project.root / ".mcp.json").write_text('{"mcpServers": {"db": {"command": "db"}}}')
    (project.root / ".gitattributes").write_text("*.png binary\n")
    before = project.files()
    project.gv("init", *EVERY_CLIENT, "--mcp", "--allow")
    project.add("rule", "Be brief")
    project.gv("uninstall")
    assert project.files() == before and project.stored("preferences") and start(project, home) == ""
    assert "gv-memory" not in (project.root / ".git/config").read_text()
    project.gv("init")
    assert "Be brief" in start(project, home)
    project.gv("--global", "uninstall")
    assert not any((home / file).exists() for file in FILES.values())


def test_allow_writes_plain_rules_that_are_never_committed(project):
    project.gv("init", "--allow")
    (permissions,) = json.loads((project.root / ".claude/settings.local.json").read_text()).values()
    assert list(permissions) == ["allow"] and "Bash(gv-memory add:*)" in permissions["allow"]
    assert "settings" not in project.git("status", "--porcelain", "-uall")


@pytest.mark.parametrize(
    "words", ["add rule a --global", "add --global rule a", "recall --also ..", "show a --root=.."]
)
def test_an_allowed_verb_cannot_leave_the_project_and_the_error_shows_the_new_spelling(project, home, words):
    flag = next(word for word in words.replace("=", " ").split() if word.startswith("--"))
    assert f"gv-memory {flag}" in project.gv(*words.split(), code=2).stderr and not (home / ".goodvibes").exists()


def from_the_last_release(project, variant):
    for name, text in json.loads((DATA / "wiring-0.3.0.json").read_text("utf-8"))[variant].items():
        project.create_files(name)
        (project.root / name).write_text(text, "utf-8")


@pytest.mark.parametrize("variant", ["plain", "allow and mcp"])
def test_one_init_upgrades_a_project_that_the_last_release_wired(project, home, variant):
    from_the_last_release(project, variant)
    settings = json.loads((project.root / ".claude/settings.json").read_text())
    own = {"type": "command", "command": "guard"}
    settings["hooks"]["PreToolUse"][0]["hooks"].append(own)
    settings.setdefault("permissions", {}).setdefault("allow", []).append("Bash(ls:*)")
    (project.root / ".claude/settings.json").write_text(json.dumps(settings))
    project.gv("init")
    left = {
        "hooks": {"PreToolUse": [{"matcher": "Bash|PowerShell", "hooks": [own]}]},
        "permissions": {"allow": ["Bash(ls:*)"]},
    }
    assert json.loads((project.root / ".claude/settings.json").read_text()) == left
    texts = b"".join([*project.files().values(), (project.root / ".git/config").read_bytes()]).decode()
    assert "gv-memory-hook" not in texts and '"ask":' not in texts and "alias" not in texts
    assert ("Bash(gv-memory add:*)" in texts) == ('"mcp"' in texts) == (variant != "plain")
    assert all((home / file).exists() for file in FILES.values())
    assert project.gv("init").stdout == ""
    project.gv("doctor")


def test_doctor_names_an_ignored_store_a_quiet_hook_and_the_hooks_faults(project):
    project.gv("init")
    (project.root / ".gitignore").write_text(".goodvibes/\n")
    project.gv("hook", "quiet")
    project.call("gv-memory-hook", input="{")
    said = project.gv("doctor").stdout
    assert ".gitignore:1" in said and "quiet" in said and "JSONDecodeError" in said


@pytest.mark.parametrize("verb", ["init", "doctor"])
def test_a_clone_with_another_owner_gets_gits_own_advice(project, verb):
    done = project.gv(verb, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, code=1)
    assert "safe.directory" in done.stdout + done.stderr


def test_the_plugin_starts_no_store_and_no_program_of_the_project(tmp_path, on_path):
    project = Project.create(tmp_path / "shop")
    shutil.rmtree(project.root / ".goodvibes")
    project.create_files("bin/gv-memory-hook")
    (project.root / "bin/gv-memory-hook").write_text("#!/bin/sh\ntouch ran\n")
    (project.root / "bin/gv-memory-hook").chmod(0o755)
    env = {"PATH": f"{project.root}/bin:{on_path['PATH']}"}
    payload = json.dumps(json.loads((REPO / "hooks/samples.json").read_text())["claude"])
    before = everything(project.root)
    for _ in range(6):
        project.run("sh", REPO / "hooks/plugin.sh", input=payload, env=env)
    assert everything(project.root) == before


def test_doctor_says_when_a_wired_hook_does_not_answer(project, home):
    project.gv("init")
    (home / "sh").symlink_to(shutil.which("true"))
    assert "does not answer" in project.gv("doctor", env={"PATH": f"{home}:{PATH}"}, code=1).stdout
