"""Whether each real client delivers its events, and takes our replies and rules."""

import os
import re
import sys

import pytest

from tests.agents.runner import CLIENTS, Call, base_path, run_agent
from tests.agents.test_agents import FAILING, WITH_PACKAGE, first_with, install_as_documented, plugin, project  # noqa: F401
from tests.support import BIN, example, failure
from tests.wiring.shells import powershell
from tests.wiring.test_upgrade import FIRST_RELEASE, SECOND_RELEASE, in_another_clone, set_up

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


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("install", ["dead", "missing"])
def test_without_a_working_install_the_model_gets_one_line_and_every_command_runs(
    project, home, tmp_path, client, install
):
    project.gv("init", "--client", client)
    (tmp_path / "gv-memory-hook").write_text("#!/gone/bin/python\n")
    (tmp_path / "gv-memory-hook").chmod(0o755)
    project.git("config", "alias.gv-memory-hook", f"!{tmp_path}/gv-memory-hook")
    if install == "missing":
        project.git("config", "--remove-section", "alias")
    more_than_a_pipe_holds = "x" * 70_000
    steps = ["echo result-$((6 * 7))", f"echo long-$((6 * 7)) # {more_than_a_pipe_holds}"]
    requests = run_agent(client, project.root, steps, home=home)
    assert "result-42" in requests[1] and "long-42" in requests[2] and "gv-memory-hook" not in requests[2]
    assert [request.count("or cannot start") for request in requests] == [1, 1, 1]


@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE], ids=["0.1.0", "0.2.0"])
def test_an_earlier_releases_plugin_for_opencode_keeps_working(taught, home, release):
    set_up(taught, {name: text for name, text in in_another_clone(release).items() if name != "opencode.json"})
    requests = run_agent("opencode", taught.root, [FAILING], home=home)
    assert (first_with(requests, "SKIP LOCKED"), first_with(requests, "seen before")) == (0, 1)


@pytest.mark.parametrize("folder", [".", "src"])
def test_claude_runs_the_hook_once_though_two_files_wire_it(project, home, tmp_path, folder):
    project.gv("init", "--client", "claude")
    (project.root / "src").mkdir()
    project.git("config", "alias.gv-memory-hook", f"!cat >>{tmp_path}/events; :")
    run_agent("claude", project.root, ["echo"], home=home, cwd=project.root / folder)
    events = re.findall(r'"hook_event_name":"(\w+)"', (tmp_path / "events").read_text())
    assert events == ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"]


@pytest.mark.parametrize("client", ["claude", "codex", "copilot", "opencode"])
def test_a_client_started_in_a_subfolder_runs_the_hook(project, home, client):
    project.gv("init", "--client", client)
    (project.root / "src/deep").mkdir(parents=True)
    (request,) = run_agent(client, project.root, [], home=home, cwd=project.root / "src/deep")
    assert request.count("SKIP LOCKED") == 1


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
    env = {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "PATH": f"{base_path()}{os.pathsep}{powershell().parent}"}

    def resolve(request):
        command = re.findall(r"`([^`]* resolve \w+ --fix) [^`]*`", request)[-1]
        return Call("PowerShell", {"command": f"{command} '{FIX}'"})

    run = Call("PowerShell", {"command": f"& '{sys.executable}' app.py"})
    mend = Call("PowerShell", {"command": "New-Item shop_settings.py"})
    run_agent("claude", project.root, [run, run, run, mend, run, resolve], home=home, env=env)
    assert [entry["suggestion"] for entry in project.stored("failures")] == [FIX]


@pytest.mark.parametrize("case", ["claude", "claude off PATH", "opencode"])
def test_allow_lets_an_agent_add_unasked_and_nothing_more(project, home, case):
    client = case.split()[0]
    program, env = (f"{BIN}/gv-memory", {}) if "off" in case else ("gv-memory", ON_PATH)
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


@pytest.mark.parametrize("case", ["claude", "claude dir", "copilot dir"])
def test_with_the_plugin_and_init_a_skill_is_listed_once(project, plugin, home, case):
    client, arguments = case.split()[0], ["--plugin-dir", str(plugin)]
    project.gv("init", "--client", client)
    if "dir" not in case:
        arguments = install_as_documented(client, plugin, home)
    (request,) = run_agent(client, project.root, [], home=home, env=ON_PATH, args=arguments)
    lines = [line for line in request.split("\n") if "goodvibes-memory-handoff" in line]
    assert len(lines) == 1, lines
