"""The wiring takes nothing from a client's sandbox or a user's rules, and the memory works inside them.

Each mock only makes an empty file in the test's own folder, where the sandbox does not let the agent write.
"""

import json
import shutil
import subprocess

import pytest

from tests.agents.runner import CLIENTS, Call, base_path, run_agent
from tests.agents.test_agents import WITH_PACKAGE, first_with
from tests.agents.test_lessons import LESSON, answer, from_the_note
from tests.support import Project, failure

ON_PATH = {"PATH": WITH_PACKAGE + base_path()}
SANDBOXED = pytest.mark.parametrize("client", ["claude", "codex"])


@pytest.fixture
def sandbox():
    has_tools = shutil.which("bwrap") and shutil.which("socat")
    if not has_tools or subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"]).returncode:
        pytest.skip("needs bubblewrap and socat, and a system that lets them run")


@pytest.fixture
def marker(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside/ran"


@SANDBOXED
@pytest.mark.parametrize("folder", [".", "src"])
def test_note_request_lesson_local_and_the_next_session(sandbox, project, home, client, folder):
    (cwd := project.root / folder).mkdir(exist_ok=True)
    (cwd / "check.sh").write_text("echo 3 passed\n")
    project.gv("init", "--allow", "--client", client)
    options = {"home": home, "cwd": cwd, "env": ON_PATH, "mode": "sandboxed"}
    add_local = from_the_note("rule", "Use the old runtime", flags=" --local")
    steps = ["shoptest --all", "sh check.sh", answer, add_local]
    if folder == "src":
        requests = run_agent(client, project.root, steps, **options)
        assert [request.count("In a sandbox, ask") for request in requests[2:]] == [0, 1, 2]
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


@pytest.mark.parametrize("client", CLIENTS)
def test_rules_arrive_from_any_folder_and_a_stranger_gets_only_the_users_own(sandbox, project, home, tmp_path, client):
    project.add("rule", "Never push to main")
    project.gv("--global", "add", "rule", "Answer in Portuguese")
    tree = project.worktree()
    tree.gv("init", "--client", client)
    project.create_files("src/deep/a.py")
    options = {"home": home, "mode": "sandboxed" if client in ("claude", "codex") else "permissive"}
    for root, folder in [(project.root, "."), (project.root, "src/deep"), (tree.root, ".")]:
        (request,) = run_agent(client, root, [], cwd=root / folder, **options)
        assert request.count("Never push to main") == request.count("Answer in Portuguese") == 1
    stranger = Project.create(tmp_path / "stranger")
    shutil.rmtree(stranger.root / ".goodvibes")
    requests = run_agent(client, stranger.root, [f"shoptest {number}; shoptest" for number in range(6)], **options)
    assert "Answer in Portuguese" in requests[0] and "add lesson" not in requests[-1]
    assert [*stranger.root.glob(".goodvibes"), *stranger.root.glob(".git/gv-memory")] == []


def test_codex_may_add_by_mcp_in_its_sandbox(sandbox, project, home):
    project.gv("init", "--client", "codex", "--mcp")
    steps = [Call("mcp__goodvibes_memory__add", {"kind": "rule", "text": "Be brief"})]

    def next_step(request):
        if "Record what the next agent" not in request:
            return "sleep 1"  # Codex starts its turn without waiting for the server
        return steps.pop() if steps else None

    run_agent("codex", project.root, [next_step] * 30, home=home, env=ON_PATH, mode="sandboxed")
    assert [entry["value"] for entry in project.stored("preferences")] == ["Be brief"]


def opencode_permits(home, permission):
    settings = {"permission": permission, "experimental": {"continue_loop_on_deny": True}}
    (home / ".config/opencode").mkdir(parents=True, exist_ok=True)
    (home / ".config/opencode/opencode.json").write_text(json.dumps(settings))


def test_opencode_lets_no_redirect_through(project, home, marker):
    project.gv("init", "--allow", "--client", "opencode")
    opencode_permits(home, {"bash": "ask"})
    steps = [
        f"gv-memory recall x > {marker}",
        f"(gv-memory recall x) > {marker}",
        f"gv-memory show x || gv-memory recall x > {marker}",
    ]
    assert len(run_agent("opencode", project.root, steps, home=home, env=ON_PATH)) == 4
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
def test_no_allowed_command_reaches_out_of_the_project(project, home, client):
    project.gv("init", "--allow", "--client", client)
    opencode_permits(home, {"bash": "ask"})
    (project.root / "../rows.json").write_text('{"key": "copied", "value": "v"}')
    lines = [
        "add --global preference --key a --value b --pin",
        "add preference --key a --value b --global",
        "--global add preference --key a --value b",
        "add preference --from ../rows.json",
        "add preference --key plain --value b",
        "add preference --key after --value b --local",
        "--local add preference --key before --value b",
    ]
    run_agent(client, project.root, [f"gv-memory {line}" for line in lines], home=home, env=ON_PATH, mode="asking")
    assert not (home / ".goodvibes").exists()
    assert [entry["key"] for entry in project.stored("preferences")] == ["plain"]
    assert {entry["key"] for entry in project.gv_json("--local", "list")} == {"after", "before"}
