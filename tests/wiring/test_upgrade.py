"""A project that the first release set up, for all six clients and with MCP."""

import json
import re
import shutil
import textwrap

import pytest

from goodvibes_memory import clients
from tests.support import BIN, DATA, YAML, Project

FIRST_RELEASE = json.loads((DATA / "wiring-0.1.0.json").read_text("utf-8"))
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


def in_another_clone():
    return {path: text for path, text in FIRST_RELEASE.items() if "/state/" not in path}


def contents(project):
    files = {**project.files(), **{path.name: path.read_bytes() for path in project.root.glob(".goodvibes/hook.*")}}
    return {name: json.loads(data) if name.endswith(".json") else data for name, data in files.items()}


def words(files):
    """A skill that no release has changed stays as the formatter left it."""
    return {name: re.findall(b"[a-z]+", data) if name.endswith(".md") else data for name, data in files.items()}


@pytest.mark.parametrize("case", ["same clone", "another clone", "formatted"])
def test_one_init_gives_what_a_fresh_one_would_and_uninstall_leaves_nothing(project, tmp_path, case):
    files = FIRST_RELEASE if case == "same clone" else in_another_clone()
    set_up(project, {path: reformatted(path, text) for path, text in files.items()} if case == "formatted" else files)
    assert "Kept" not in project.gv("init").stdout

    fresh = Project.create(tmp_path / "fresh")
    fresh.gv("init", "--mcp", *(f"--client={name}" for name in clients.NAMES))
    assert words(contents(project)) == words(contents(fresh))
    assert project.gv("init").stdout == ""

    project.gv("uninstall")
    assert {path.name for path in project.root.iterdir()} == {".git", ".goodvibes"}
    assert {path.name for path in (project.root / ".goodvibes").iterdir()} == {"memory", "state"}
    assert "gv-memory" not in project.git("config", "--local", "--list")


def test_uninstall_needs_no_upgrade_first(project):
    set_up(project, in_another_clone())
    project.gv("uninstall")
    assert project.files() == {}


def test_doctor_notices_outdated_wiring_that_still_runs(project):
    set_up(
        project, {path: text for path, text in in_another_clone().items() if path.startswith((".claude", ".opencode"))}
    )
    findings = [result["finding"] for result in project.gv_json("doctor", code=1)]
    for title, path in [("Claude Code", ".claude/settings.json"), ("OpenCode", "goodvibes-memory.js")]:
        assert any(finding.startswith(f"{title}: the hook recorded") for finding in findings)
        assert any(finding.startswith(f"{title}: missing or outdated") and path in finding for finding in findings)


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


def test_the_first_releases_command_still_works_after_init(project):
    project.gv("init")
    shutil.rmtree(project.root / ".goodvibes/state")
    command = json.loads(FIRST_RELEASE[".claude/settings.json"])["hooks"]["PostToolUseFailure"][0]["hooks"][0][
        "command"
    ]
    payload = json.dumps(clients.load("claude").sample(str(project.root), "pytest", YAML))
    assert "three times" in [project.run("sh", "-c", command, input=payload) for _ in range(3)][-1].stdout
