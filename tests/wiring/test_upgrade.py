"""Projects that earlier releases set up, for all six clients and with MCP. The second also has --allow."""

import json
import re
import textwrap

import pytest

from goodvibes_memory import clients
from goodvibes_memory.store import spread
from goodvibes_memory.wiring import plan
from tests.support import BIN, DATA, YAML, Project, failure, first_quick
from tests.wiring.shells import run_in, sample

FIRST_RELEASE = json.loads((DATA / "wiring-0.1.0.json").read_text("utf-8"))
SECOND_RELEASE = json.loads((DATA / "wiring-0.2.0.json").read_text("utf-8"))
EVERY_RELEASE = pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE], ids=["0.1.0", "0.2.0"])
SKILL = ".claude/skills/goodvibes-memory/SKILL.md"


def reformatted(path, text):
    """What formatters do: other spacing, line ends, quotes, bullets and numbering, and semicolons."""
    if path.endswith(".json"):
        return json.dumps(json.loads(text), indent="\t", sort_keys=True)
    if path.endswith(".js"):
        return re.sub(r"\)$", ");", text.replace('"', "'"), flags=re.M).replace("  ", "\t")
    if path.endswith(".md"):
        lines = re.sub(r"(?m)^\d\. ", "1. ", text.replace("\n- ", "\n* ").replace("**", "__")).split("\n")
        return "\r\n".join(textwrap.fill(line, 200) for line in lines) + "\r\n"
    return text


def set_up(project, files):
    for path, text in files.items():
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).write_bytes(text.encode())
    project.git("config", "gv-memory.bin", BIN)


def in_another_clone(release=FIRST_RELEASE):
    return {path: text for path, text in release.items() if "/state/" not in path and ".local." not in path}


def contents(project):
    files = {**project.files(), **{path.name: path.read_bytes() for path in project.root.glob(".goodvibes/*.*")}}
    return {name: json.loads(data) if name.endswith(".json") else data for name, data in files.items()}


def words(files):
    """A skill that no release has changed stays as the formatter left it."""
    return {name: re.findall(b"[a-z]+", data) if name.endswith(".md") else data for name, data in files.items()}


@pytest.mark.parametrize("case", first_quick(["same clone", "another clone", "formatted"]))
@pytest.mark.parametrize("release", first_quick([SECOND_RELEASE, FIRST_RELEASE]), ids=["0.2.0", "0.1.0"])
def test_one_init_gives_what_a_fresh_one_would_and_uninstall_leaves_nothing(project, tmp_path, case, release):
    files = release if case == "same clone" else in_another_clone(release)
    set_up(project, {path: reformatted(path, text) for path, text in files.items()} if case == "formatted" else files)
    done = project.gv("init")
    assert "Kept" not in done.stdout and ("init --allow" in done.stderr) == (release is FIRST_RELEASE)

    fresh = Project.create(tmp_path / "fresh")
    allow = ["--allow"] if release is SECOND_RELEASE else []
    fresh.gv("init", "--mcp", *allow, *(f"--client={name}" for name in clients.NAMES))
    upgraded, expected = words(contents(project)), words(contents(fresh))
    if allow:  # a user's own rules name their install
        rules = upgraded[plan.CLAUDE_LOCAL].pop("permissions", {})
        assert bool(rules) == (case == "same clone") and "--global resolve" not in str(rules)
        del expected[plan.CLAUDE_LOCAL]["permissions"]
        for settings in (upgraded, expected):
            settings[".claude/settings.json"]["permissions"]["allow"].sort()
    assert upgraded == expected
    assert project.gv("init").stdout == "" and "unsafe" not in project.gv("doctor").stdout

    project.gv("uninstall")
    assert {path.name for path in project.root.iterdir()} == {".git", ".goodvibes"}
    assert {path.name for path in (project.root / ".goodvibes").iterdir()} == {"memory", "state"}
    assert "gv-memory" not in project.git("config", "--local", "--list")


@EVERY_RELEASE
def test_uninstall_needs_no_upgrade_first(project, release):
    set_up(project, in_another_clone(release))
    project.gv("uninstall")
    assert contents(project) == {}


@EVERY_RELEASE
def test_doctor_calls_earlier_wiring_unsafe(project, release):
    set_up(project, release)
    (finding,) = [
        result["finding"] for result in project.gv_json("doctor", code=1) if "unsafe wiring" in result["finding"]
    ]
    for client in clients.every():
        assert client.hooks_file in finding and client.mcp_file in finding
    assert (".rules" in finding and "allow.js" in finding) == (release is SECOND_RELEASE)


@pytest.mark.parametrize(
    ("release", "shell"),
    [(FIRST_RELEASE, "sh"), (SECOND_RELEASE, "sh"), (SECOND_RELEASE, "powershell")],
    ids=["0.1.0", "0.2.0", "0.2.0 in PowerShell"],
)
@pytest.mark.parametrize("name", first_quick(["claude", "codex", "gemini", "copilot", "cursor"]))
def test_an_earlier_command_works_also_after_another_client_is_upgraded(project, name, release, shell):
    set_up(project, in_another_clone(release))
    project.gv("init", "--client", "opencode")
    hooks = json.loads((project.root / clients.load(name).hooks_file).read_text())["hooks"]
    (hook,) = next(items for event, items in hooks.items() if event.lower() in ("posttooluse", "aftertool"))
    hook = hook.get("hooks", [hook])[0]
    keys = ["powershell", "commandWindows", "command"] if shell == "powershell" else ["bash", "command"]
    command = next(hook[key] for key in keys if key in hook)
    project.write("failures", [failure("Bash failed: " + YAML.split("\n")[-1], suggestion="Install PyYAML")])
    options = {"input": json.dumps(sample(name, project)), "env": {"CLAUDE_PROJECT_DIR": str(project.root)}}
    assert "Install PyYAML" in run_in(shell, project, command, **options).stdout


def test_spreading_takes_the_place_of_the_old_scripts_attributes(project):
    set_up(project, SECOND_RELEASE)
    project.gv("init", "--spread")
    assert "hook.sh" not in (project.root / ".goodvibes/.gitattributes").read_text()
    assert spread.is_on(str(project.root)) and project.gv("init").stdout == ""


def test_an_edited_command_keeps_its_script_and_is_still_called_unsafe(project):
    files = in_another_clone(SECOND_RELEASE)
    files[".codex/hooks.json"] = files[".codex/hooks.json"].replace("sh .goodvibes", "nice sh .goodvibes")
    set_up(project, files)
    assert "Kept your edits in .codex/hooks.json" in project.gv("init").stdout
    assert (project.root / ".goodvibes/hook.sh").exists()
    assert "unsafe wiring in .codex/hooks.json:" in project.gv("doctor", code=1).stdout


def test_an_upgrade_keeps_what_people_changed_and_where_their_hooks_stand(project):
    files = in_another_clone()
    hooks = json.loads(files[".codex/hooks.json"])["hooks"]
    theirs = {"type": "command", "command": "./greet"}
    hooks["SessionStart"][0]["hooks"].insert(0, theirs)
    hooks["PostToolUse"][0]["hooks"][0]["timeout"] = 45
    hooks["PostToolUse"].append({"hooks": [theirs]})
    servers = json.loads(files[".mcp.json"])
    servers["mcpServers"]["goodvibes-memory"]["env"] = {"A": "b"}
    edited = {
        SKILL: files[SKILL] + "Ask Sam first.\n",
        ".codex/config.toml": files[".codex/config.toml"].replace("args =", 'cwd = "web"\nargs ='),
    }
    set_up(
        project, files | edited | {".codex/hooks.json": json.dumps({"hooks": hooks}), ".mcp.json": json.dumps(servers)}
    )

    assert re.findall(r"Kept your edits in (\S+)", project.gv("init").stdout) == list(edited)
    after = contents(project)
    assert {path: after[path].decode() for path in edited} == edited
    on_start, on_tool = (after[".codex/hooks.json"]["hooks"][name] for name in ("SessionStart", "PostToolUse"))
    assert on_start[0] == on_tool[1] == {"hooks": [theirs]} and len(on_start) == len(on_tool) == 2
    assert on_tool[0]["hooks"][0]["timeout"] == 45 and "gv-memory.bin" not in str(after[".codex/hooks.json"])
    server = after[".mcp.json"]["mcpServers"]["goodvibes-memory"]
    assert (server["command"], server["env"]) == ("git", {"A": "b"})


def test_an_old_release_run_after_the_upgrade_leaves_a_duplicate_that_init_removes(project):
    project.gv("init")
    path = project.root / ".claude/settings.json"
    settings, current = json.loads(path.read_text()), json.loads(path.read_text())
    for name, groups in json.loads(FIRST_RELEASE[".claude/settings.json"])["hooks"].items():
        settings["hooks"][name] += groups
    path.write_text(json.dumps(settings))
    project.gv("init")
    assert json.loads(path.read_text()) == current
