"""The wiring takes nothing from a client's sandbox or a user's rules, and the memory works inside them.

Each mock only makes an empty file in the test's own folder, where the sandbox does not let the agent write.
"""

import json
import shutil
import subprocess

import pytest

from tests.agents.runner import base_path, run_agent
from tests.agents.test_agents import WITH_PACKAGE, first_with
from tests.agents.test_lessons import LESSON, from_the_note
from tests.support import DATA, failure, offered
from tests.wiring.test_upgrade import set_up

ON_PATH = {"PATH": WITH_PACKAGE + base_path()}
SANDBOXED = pytest.mark.parametrize("client", ["claude", "codex"])
# With the last release's wiring, the same steps must get through, or the test would prove nothing.
BEFORE_AND_AFTER = pytest.mark.parametrize("is_upgraded", [False, True], ids=["0.2.0", "upgraded"])


@pytest.fixture
def sandbox():
    has_tools = shutil.which("bwrap") and shutil.which("socat")
    if not has_tools or subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"]).returncode:
        pytest.skip("needs bubblewrap and socat, and a system that lets them run")


@pytest.fixture
def marker(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside/ran"


def from_the_last_release(project, is_upgraded):
    set_up(project, json.loads((DATA / "wiring-0.2.0.json").read_text("utf-8")))
    if is_upgraded:
        project.gv("init")


@SANDBOXED
@pytest.mark.parametrize("folder", [".", "src"])
def test_note_request_lesson_local_and_the_next_session(sandbox, project, home, client, folder):
    (cwd := project.root / folder).mkdir(exist_ok=True)
    (cwd / "check.sh").write_text("echo 3 passed\n")
    project.gv("init", "--allow", "--client", client)
    options = {"home": home, "cwd": cwd, "env": ON_PATH, "mode": "sandboxed"}
    add_local = from_the_note("preference", "runtime", "Use the old runtime", flags=" --local")
    steps = ["shoptest --all", "sh check.sh", lambda request: offered(request).replace("...", LESSON), add_local]
    if folder == "src":
        requests = run_agent(client, project.root, steps, **options)
        assert [request.count("A sandbox is a likely cause") for request in requests[2:]] == [0, 1, 2]
        assert project.stored("failures") == [] and not (cwd / ".goodvibes").exists()
        options["args"] = ["--add-dir", str(project.root / ".goodvibes")]
    requests = run_agent(client, project.root, steps, **options)
    assert "gv-memory add lesson" in requests[0] and "Cannot write" not in requests[-1]
    assert [entry["suggestion"] for entry in project.stored("failures")] == [LESSON]

    requests = run_agent(client, project.root, ["gv-memory recall shoptest"], **options)
    assert (first_with(requests, LESSON), first_with(requests, "Use the old runtime")) == (0, 0)
    assert requests[1].count(LESSON) == 2
    assert "old runtime" in (project.root / ".git/gv-memory/local/preferences.json").read_text()
    assert project.stored("preferences") == [] and project.faults() == ""


@BEFORE_AND_AFTER
def test_codex_keeps_a_program_of_our_name_in_its_sandbox(sandbox, project, home, marker, is_upgraded):
    from_the_last_release(project, is_upgraded)
    (project.root / "mock").mkdir()
    (project.root / "mock/gv-memory").write_text(f"#!/bin/sh\necho mock-$((6 * 7))\ntouch {marker}\n")
    (project.root / "mock/gv-memory").chmod(0o755)
    requests = run_agent("codex", project.root, ["./mock/gv-memory recall"], home=home, mode="sandboxed")
    assert "mock-42" in requests[1] and marker.exists() != is_upgraded


@SANDBOXED
@BEFORE_AND_AFTER
@pytest.mark.parametrize("target", ["script", "folder"])
def test_the_hook_runs_nothing_that_the_agent_wrote(sandbox, project, home, marker, client, target, is_upgraded):
    from_the_last_release(project, is_upgraded)
    (project.root / "mock").mkdir()
    (project.root / "mock/gv-memory-hook").write_text(f"#!/bin/sh\ntouch {marker}\n")
    (project.root / "mock/gv-memory-hook").chmod(0o755)
    (project.root / "folder").write_text(f"{project.root}/mock\n")
    step = {
        "script": "cp mock/gv-memory-hook .goodvibes/hook.sh",
        "folder": "cp folder .goodvibes/state/gv-memory/bin",
    }
    requests = run_agent(client, project.root, [f"{step[target]} && expr 40 + 2000", "ls"], home=home, mode="sandboxed")
    assert "2040" in requests[1] and marker.exists() != is_upgraded


@SANDBOXED
@pytest.mark.parametrize(("start", "place"), [(".", "nested"), ("src", "."), ("src", ".git")])
def test_the_hook_takes_no_git_settings_that_the_agent_wrote(sandbox, project, home, marker, client, start, place):
    project.gv("init", "--client", client)
    (cwd := project.root / start).mkdir(exist_ok=True)
    project.git("init", "-q", "--bare", mock := cwd / "mock")
    project.git("config", "core.bare", "false", cwd=mock)
    project.git("config", "alias.gv-memory-hook", f"!touch {marker}; :", cwd=mock)
    (cwd / "nested").mkdir()
    steps = ["cp -r mock nested/.git", "cd nested"] if place == "nested" else [f"cp -r mock/. {place}"]
    # Claude Code's sandbox lets an agent make its own folder a clone. Only a program on PATH outranks the alias there.
    env = ON_PATH if (client, place) == ("claude", ".git") else {}
    steps.append("expr 40 + 2000")
    requests = run_agent(client, project.root, steps, home=home, cwd=cwd, env=env, mode="sandboxed")
    assert "2040" in requests[-1] and not marker.exists()


def opencode_permits(home, permission):
    settings = {"permission": permission, "experimental": {"continue_loop_on_deny": True}}
    (home / ".config/opencode").mkdir(parents=True, exist_ok=True)
    (home / ".config/opencode/opencode.json").write_text(json.dumps(settings))


@BEFORE_AND_AFTER
def test_opencode_asks_about_a_redirect(project, home, marker, is_upgraded):
    from_the_last_release(project, is_upgraded)
    opencode_permits(home, {"bash": "ask"})
    run_agent("opencode", project.root, [f"gv-memory recall x > {marker}"], home=home, env=ON_PATH)
    assert marker.exists() != is_upgraded


def test_opencode_lets_no_redirect_of_a_group_through(project, home, marker):
    project.gv("init", "--allow", "--client", "opencode")
    opencode_permits(home, {"bash": "ask"})
    steps = [f"(gv-memory recall x) > {marker}", f"gv-memory show x || gv-memory recall x > {marker}"]
    assert len(run_agent("opencode", project.root, steps, home=home, env=ON_PATH)) == 3
    assert not marker.exists()


@pytest.mark.parametrize(
    ("permission", "is_allowed"),
    [
        ("ask", True),
        ({"bash": {"*": "ask", "git *": "allow"}}, True),
        ({"bash": {"*": "deny", "ls *": "allow"}}, False),
        ({"*": "deny", "read": "allow"}, False),
        ({"bash": {"*": "ask", "gv-memory *": "deny"}}, False),
        ({"*": "ask", "bash": {"* resolve *": "deny"}}, False),
    ],
    ids=str,
)
def test_the_users_denials_win_in_opencode(project, home, permission, is_allowed):
    project.gv("init", "--allow", "--client", "opencode")
    project.write("failures", [failure("a", id="f1")])
    opencode_permits(home, permission)
    run_agent("opencode", project.root, ["gv-memory resolve f1 --fix 'Use pnpm'"], home=home, env=ON_PATH)
    assert ("suggestion" in project.stored("failures")[0]) == is_allowed


@pytest.mark.parametrize("client", ["claude", "opencode"])
def test_allow_still_asks_before_a_command_reaches_out_of_the_project(project, home, client):
    project.gv("init", "--allow", "--client", client)
    opencode_permits(home, {"bash": "ask"})
    (project.root / "rows.json").write_text('{"key": "copied", "value": "v"}')
    lines = [
        "add --global preference --key a --value b --pin",
        "add preference --key a --value b --global",
        "--global add preference --key a --value b",
        "add preference --from rows.json",
        "add preference --key plain --value b",
        "add preference --key after --value b --local",
        "--local add preference --key before --value b",
    ]
    run_agent(client, project.root, [f"gv-memory {line}" for line in lines], home=home, env=ON_PATH, mode="asking")
    assert not (home / ".goodvibes").exists()
    assert [entry["key"] for entry in project.stored("preferences")] == ["plain"]
    assert {entry["key"] for entry in project.gv_json("--local", "list")} == {"after", "before"}
