"""The real clients, against a scripted model. The package is off their PATH unless a test says otherwise."""

import os
import re
import shutil
import sys

import pytest

from tests.agents.runner import CLIENTS, Call, base_path, run_agent, run_cli
from tests.support import BIN, REPO, decision, example

FAILING = f"{sys.executable} app.py"
MCP_ADD = {
    "claude": "mcp__goodvibes-memory__add",
    "codex": "mcp__goodvibes_memory__add",
    "gemini": "mcp_goodvibes-memory_add",
    "copilot": "goodvibes-memory-add",
    "opencode": "goodvibes-memory_add",
}
WITH_PACKAGE = f"{BIN}{os.pathsep}"


@pytest.fixture
def project(project):
    (project.root / "app.py").write_text("import shop_settings\n")
    project.git("add", "app.py")
    project.memory.add("decision", decision("Use Postgres", rationale="SKIP LOCKED"))
    return project


@pytest.fixture
def plugin(tmp_path):
    """The repository as a user gets it, without anybody's virtual environment."""
    return shutil.copytree(
        REPO, tmp_path / "plugin", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "tests")
    )


def install_as_documented(client, plugin, home):
    """Returns the arguments that the client must then be started with."""
    (line,) = [line for line in example("clients.md", "claude plugin").splitlines() if line.startswith(client)]
    for command in line.split(" && "):
        words = [str(plugin) if word.startswith("PATH") else word for word in command.split()[1:]]
        if words[0] != "plugin":
            return words
        done = run_cli(client, words, home=home)
        assert done.returncode == 0, done.stdout + done.stderr
    return []


def first_with(requests, words):
    return next((number for number, request in enumerate(requests) if words in request), None)


def assert_one_exhausted_loop(project, requests):
    assert [first_with(requests, words) for words in ("SKIP LOCKED", "three times", "five times", "six times")] == [
        0,
        3,
        5,
        6,
    ]
    assert requests[-1].count("SKIP LOCKED") == requests[-1].count("three times") == 1
    (entry,) = project.stored("failures")
    assert entry["approach"] == "Bash failed: ModuleNotFoundError: No module named 'shop_settings'"
    assert project.faults() == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_the_digest_the_phases_one_entry_and_the_known_fix(project, home, client):
    project.gv("init", "--client", client)
    # Some clients stop a model that makes the very same call again and again.
    requests = run_agent(client, project.root, [f"{FAILING} # try {n}" for n in range(6)], home=home)
    assert "goodvibes-memory-handoff" in requests[0]
    assert_one_exhausted_loop(project, requests)

    project.gv("resolve", project.memory.read("failures")[0]["id"], "--fix", "Copy the sample settings")
    requests = run_agent(client, project.root, [FAILING], home=home)
    assert (first_with(requests, "Copy the sample settings"), first_with(requests, "seen before")) == (0, 1)


@pytest.mark.parametrize("next_client", ["claude", "codex"])
def test_a_dead_end_is_hit_once_per_team(project, home, next_client):
    def resolve(request):
        return re.findall(r"`([^`]* resolve \w+ --fix [^`]*)`", request)[-1].replace("...", "Create the settings file")

    project.gv("init", "--client", "claude", "--client", "codex")
    run_agent("claude", project.root, [*[FAILING] * 6, "touch shop_settings.py", FAILING, resolve], home=home)
    (project.root / "shop_settings.py").unlink()
    project.commit()

    clone = project.clone("clone")
    requests = run_agent(next_client, clone.root, [FAILING], home=home, env={"PATH": WITH_PACKAGE + base_path()})
    assert first_with(requests, "seen before") == 1
    assert [request.count("Create the settings file") for request in requests] == [1, 2]


def test_claude_offers_the_skill_briefs_a_subagent_and_hears_of_a_bad_edit(project, home):
    project.gv("init", "--client", "claude")
    path = str(project.file("patterns"))
    subagent = {
        "description": "d",
        "prompt": "a side task",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    steps = [Call("Agent", subagent), None, Call("Skill", {"skill": "goodvibes-memory"})]
    steps += [
        Call("Read", {"file_path": path}),
        Call("Edit", {"file_path": path, "old_string": "[]", "new_string": "[{"}),
    ]
    requests = run_agent("claude", project.root, steps, home=home)
    assert "a side task" in requests[1] and requests[1].count("SKIP LOCKED") == 1
    skill = (REPO / "skills/goodvibes-memory/SKILL.md").read_text("utf-8")
    assert first_with(requests, skill.partition("\n# ")[2].strip()) == 3
    assert first_with(requests, "patterns.json:2:") == 5


@pytest.mark.parametrize("client", CLIENTS)
def test_an_agent_uses_the_mcp_server_beside_the_command(project, home, client):
    project.gv("init", "--client", client, "--mcp")
    by_command = f"{BIN}/gv-memory add decision --title command --rationale r"
    steps = [Call(MCP_ADD[client], {"kind": "decision", "title": title, "rationale": "r"}) for title in ("one", "two")]
    steps.insert(1, by_command)

    def next_step(request):
        if client == "codex" and "Record what the next agent" not in request:
            return "sleep 1"  # Codex starts its turn without waiting for the server
        return steps.pop(0) if steps else None

    run_agent(client, project.root, [next_step] * 30, home=home, env={"PATH": WITH_PACKAGE + base_path()})
    assert [entry["title"] for entry in project.stored("decisions")] == ["Use Postgres", "one", "command", "two"]


def test_the_plugin_is_valid(plugin, home):
    for manifest in ("plugin.json", "marketplace.json"):
        done = run_cli("claude", ["plugin", "validate", str(plugin / ".claude-plugin" / manifest)], home=home)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", ["claude", "claude with wired hooks", "copilot", "codex"])
def test_the_plugin_records_a_failure(project, plugin, home, case):
    client, arguments = case.split()[0], ["--plugin-dir", str(plugin)]
    if "hooks" in case:
        project.gv("init", "--client", client)
    else:
        arguments = install_as_documented(client, plugin, home)
    env = {"PATH": WITH_PACKAGE + base_path()}
    assert_one_exhausted_loop(
        project, run_agent(client, project.root, [FAILING] * 6, home=home, env=env, args=arguments)
    )


def test_the_plugin_says_once_what_is_missing(project, plugin, home):
    requests = run_agent("claude", project.root, [FAILING] * 2, home=home, args=["--plugin-dir", str(plugin)])
    assert (
        requests[0].count("neither gv-memory-hook nor uv") == requests[-1].count("neither gv-memory-hook nor uv") == 1
    )
