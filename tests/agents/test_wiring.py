"""Whether each real client delivers its events, and takes our replies and rules."""

import os
import re
import sys

import pytest

from tests.agents.runner import CLIENTS, Call, base_path, run_agent
from tests.agents.test_agents import FAILING, WITH_PACKAGE, assert_one_exhausted_loop, first_with, project  # noqa: F401
from tests.commands.test_init import FILES, from_the_last_release
from tests.support import example, failure

# ruff: noqa: F811 (the fixtures)
FIX = "Copy the sample settings"
ON_PATH = {"PATH": WITH_PACKAGE + base_path()}
SUBAGENT = {
    "claude": Call("Agent", {"description": "d", "prompt": "a side task", "run_in_background": False}),
    "codex": Call("multi_agent_v1__spawn_agent", {"message": "a side task"}),
    "copilot": Call(
        "task", {"description": "d", "prompt": "a side task", "agent_type": "explore", "name": "n", "mode": "sync"}
    ),
    "opencode": Call("task", {"description": "d", "prompt": "a side task", "subagent_type": "general"}),
}


@pytest.fixture
def taught(project):
    error = "No module named 'shop_settings'"
    project.gv("add", "failure", "--approach", "app.py", "--reason", "r", "--suggestion", FIX, "--error", error)
    return project


def test_opencode_gets_one_system_message(project, home):
    project.gv("init", "--client", "opencode")
    (request,) = run_agent("opencode", project.root, [], home=home)
    (system,) = [message for message in request.body["messages"] if message["role"] == "system"]
    assert "SKIP LOCKED" in system["content"] and "opencode" in system["content"].lower()


@pytest.mark.parametrize("client", SUBAGENT)
def test_a_subagent_gets_the_digest_once(project, home, client):
    project.gv("init", "--client", client)
    requests = run_agent(client, project.root, [SUBAGENT[client], "sleep 2", "sleep 2"], home=home)
    own = [request for request in requests if request.count("a side task") == 1 and "\na side task" in request]
    assert own and {request.count("SKIP LOCKED") for request in own} == {1}


@pytest.mark.parametrize(
    ("client", "resume"), [("codex", ["resume", "--last"]), ("copilot", ["--continue"]), ("claude", ["--continue"])]
)
def test_a_resumed_session_has_one_digest(project, home, client, resume):
    project.gv("init", "--client", client)
    run_agent(client, project.root, ["echo first-$((6 * 7))", "sleep 10"], home=home)  # long enough for a new start
    (request,) = run_agent(client, project.root, [], home=home, args=resume)
    assert "first-42" in request and request.count("SKIP LOCKED") == 1


def test_copilot_gets_the_digest_again_after_it_compacts(project, home):
    project.gv("init", "--client", "copilot")
    filling = (f"echo step-$((40 + {n})); seq 3000" for n in range(5))
    compacted = []

    def step(request):
        # It asks for the summary beside the agent's own requests, which go on until that has arrived.
        if "summary of the conversation" in str(request.body["messages"][-1]):
            return None
        if "step-40" not in request and "step-44" in request:
            compacted.append(request)
            return None
        return next(filling, "echo step-44; sleep 1")

    run_agent("copilot", project.root, [step] * 60, home=home, env={"COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "50000"})
    assert [request.count("SKIP LOCKED") for request in compacted] == [1]


def test_copilots_long_output_is_read_from_its_file(taught, home):
    taught.gv("init", "--client", "copilot")
    requests = run_agent("copilot", taught.root, [f"(seq 9000; {FAILING}) 2>&1"], home=home)
    assert "Output too large" in requests[1] and first_with(requests, "seen before") == 1


@pytest.mark.parametrize("client", ["claude", "copilot"])
def test_a_failure_in_the_background_gets_its_lesson(taught, home, client):
    command = f"sleep 1; {FAILING}"
    steps = {
        "claude": [Call("Bash", {"command": command, "run_in_background": True}), "sleep 4"],
        "copilot": [
            Call("bash", {"command": command, "description": "d", "mode": "async"}),
            Call("read_bash", {"shellId": "0", "delay": 10}),
        ],
    }
    taught.gv("init", "--client", client)
    assert first_with(run_agent(client, taught.root, steps[client], home=home), "seen before") == 2


def test_claudes_powershell_tool_is_a_shell_like_any_other(project, home):
    project.gv("init", "--client", "claude")
    folder = os.path.dirname(os.environ.get("GV_TEST_PWSH") or pytest.skip("GV_TEST_PWSH does not name PowerShell"))
    env = {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "PATH": f"{base_path()}{os.pathsep}{folder}"}

    def resolve(request):
        command = re.findall(r"`([^`]* add lesson) [^`]*`", request)[-1]
        return Call("PowerShell", {"command": f"{command} --fix '{FIX}'"})

    run = Call("PowerShell", {"command": f"& '{sys.executable}' app.py"})
    mend = Call("PowerShell", {"command": "New-Item shop_settings.py"})
    run_agent("claude", project.root, [run, run, run, mend, run, resolve], home=home, env=env)
    assert [entry["suggestion"] for entry in project.stored("failures")] == [FIX]


@pytest.mark.parametrize("case", ["claude", "claude off PATH", "opencode"])
def test_allow_lets_an_agent_add_unasked_and_nothing_more(project, home, case):
    client = case.split()[0]
    program, env = (f"{sys.executable} -I -m goodvibes_memory", {}) if "off" in case else ("gv-memory", ON_PATH)
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.json").write_text('{"permission": {"bash": "ask"}}')
    project.write("failures", [failure("a", id="f1")])
    steps = [f"{program} resolve f1 --fix 'Use pnpm'", f"{program} remove f1"]

    project.gv("init", "--client", client)
    run_agent(client, project.root, steps, home=home, env=env, mode="asking")
    assert project.stored("failures") == [failure("a", id="f1")]
    project.gv("init", "--client", client, "--allow")
    run_agent(client, project.root, steps, home=home, env=env, mode="asking")
    assert [entry["suggestion"] for entry in project.stored("failures")] == ["Use pnpm"]


def test_the_policy_in_the_docs_lets_gemini_resolve_unasked_and_nothing_more(project, home):
    policy = example("clients.md", "[[rule]]")
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/goodvibes-memory.toml").write_text(policy)
    project.write("failures", [failure("a", id="f1")])
    steps = ["gv-memory resolve f1 --fix 'Use pnpm'", "gv-memory remove f1"]
    run_agent("gemini", project.root, steps, home=home, env=ON_PATH, mode="asking")
    assert [entry["suggestion"] for entry in project.stored("failures")] == ["Use pnpm"]


@pytest.mark.parametrize("client", ["gemini", "opencode"])
def test_allow_takes_nothing_from_an_agent_that_may_do_anything(project, home, client):
    project.gv("init", "--client", client, "--allow")
    assert "result-42" in run_agent(client, project.root, ["expr result-42"], home=home)[1].replace("expr result", "")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_hook_whose_python_has_gone_is_silent_and_every_command_runs(project, home, client):
    project.gv("init", "--client", client)
    file = home / FILES[client]
    file.write_text(file.read_text().replace(sys.executable, "/gone/bin/python"))
    more_than_a_pipe_holds = "x" * 70_000
    steps = ["expr 40 + 2000", f"expr 40 + 3000 # {more_than_a_pipe_holds}"]
    requests = run_agent(client, project.root, steps, home=home)
    assert "2040" in requests[1] and "3040" in requests[2] and "/gone/bin" not in requests[2]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("variant", ["plain", "allow and mcp"])
def test_after_the_upgrade_each_event_counts_once(project, home, client, variant):
    from_the_last_release(project, variant)
    project.gv("init")
    steps = [f"{FAILING} # try {number}" for number in range(6)]
    assert_one_exhausted_loop(project, run_agent(client, project.root, steps, home=home))


def test_with_claude_and_copilot_wired_a_copilot_command_starts_two_hooks(project, home, tmp_path):
    project.gv("init", "--client", "claude", "--client", "copilot")
    for file in (home / FILES["claude"], home / FILES["copilot"]):
        file.write_text(file.read_text().replace(sys.executable, f"cat >>{tmp_path}/events; :"))
    run_agent("copilot", project.root, ["echo 2040"], home=home)
    assert (tmp_path / "events").read_text().count("echo 2040") == 2


def test_the_hook_file_in_the_docs_serves_a_cloud_agent(taught, home):
    taught.create_files(".github/hooks/goodvibes-memory.json")
    (taught.root / ".github/hooks/goodvibes-memory.json").write_text(example("clients.md", "{"))
    requests = run_agent("copilot", taught.root, [FAILING], home=home, env=ON_PATH)
    assert (first_with(requests, "SKIP LOCKED"), first_with(requests, "seen before")) == (0, 1)
