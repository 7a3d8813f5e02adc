"""The product's promise in the real clients, against a scripted model."""

import re

import pytest

from tests.agents.runner import CLIENTS, Call, run_agent
from tests.support import decision, offered, rule

LESSON = "Run sh check.sh, since shoptest is not installed"
READ = {
    "claude": lambda path: Call("Read", {"file_path": path}),
    "gemini": lambda path: Call("read_file", {"file_path": path}),
    "copilot": lambda path: Call("view", {"path": path}),
    "opencode": lambda path: Call("read", {"filePath": path}),
    "codex": lambda path: f"sed -n 1,20p {path}",  # it has only the shell
    "codex patch": lambda path: f"apply_patch <<'END'\n*** Begin Patch\n*** Delete File: {path}\n*** End Patch\nEND",
}


def from_the_note(kind, *values, flags=""):
    """A step that runs one of the standing note's commands as printed, with its blanks filled in."""

    def step(request):
        command = re.search(rf'`([^`]* add {kind} [^`]*"\.\.\.")`', request)[1]
        return command.replace("...", "{}").format(*values) + flags

    return step


def answer(request):
    return offered(request).replace("...", "shoptest: command not found", 1).replace("...", LESSON)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_note_and_a_request_leave_entries_that_a_fresh_clone_starts_with(project, home, client):
    (project.root / "check.sh").write_text("echo 3 passed\n")
    project.gv("init", "--client", client)
    steps = ["shoptest --all", "sh check.sh", answer]
    steps += [from_the_note("lesson", "port 5433 is taken", "Stop the old database first")]
    steps += [from_the_note("rule", "One subject each")]
    requests = run_agent(client, project.root, steps, home=home)
    assert [request.count(" add lesson --error") for request in requests[:3]] == [1, 1, 2]
    project.commit()

    clone = project.clone("clone")
    (first,) = run_agent(client, clone.root, [], home=home)
    for words in (LESSON, "shoptest: command not found", "Stop the old database first", "One subject each"):
        assert first.count(words) == 1
    assert project.faults() == clone.faults() == ""


@pytest.mark.parametrize("tool", READ)
def test_an_entry_comes_with_the_file_that_it_names(project, home, tool):
    client = tool.split()[0]
    old = decision("Never use the ORM here", rationale="r", date="2020-01-01", files=["db.py"])
    project.write("decisions", [old, *(decision(f"Newer rule {n}") for n in range(200))])
    for name in ("db.py", "other.py"):
        (project.root / name).write_text("pass\n")
    project.gv("init", "--client", client)
    project.commit()
    steps = [READ[tool](str(project.root / name)) for name in ("other.py", "db.py")]
    requests = run_agent(client, project.root, steps, home=home)
    assert [request.count("Never use the ORM") for request in requests] == [0, 0, 1]


@pytest.mark.parametrize("wired", [*CLIENTS, "copilot claude"])
def test_an_entry_comes_with_its_prompt_and_a_command_is_held_once(project, home, wired):
    old = decision("Use Postgres for the job queue", rationale="SKIP LOCKED", date="2020-01-01")
    held = decision("Deploy only on weekdays", rationale="Nobody is on call", date="2020-01-01", holds=["sh deploy.sh"])
    project.write("decisions", [old, held, *(decision(f"Newer rule {n}") for n in range(200))])
    (project.root / "deploy.sh").write_text("echo once >> deployed\n")
    project.gv("init", *(f"--client={name}" for name in wired.split()))
    client, ran = wired.split()[0], []

    def deploy(request):
        ran.append((project.root / "deployed").exists())
        return "sh deploy.sh"

    assert "SKIP LOCKED" not in project.hook("SessionStart")
    requests = run_agent(client, project.root, [deploy] * 2, home=home, prompt="Why does the job queue use Postgres?")
    assert [request.count("SKIP LOCKED") for request in requests] == [1, 1, 1]
    assert [request.count("Nobody is on call") for request in requests] == [0, 1, 1]
    assert ran == [False, False] and (project.root / "deployed").read_text() == "once\n"
    assert project.faults() == ""


@pytest.mark.parametrize("client", CLIENTS)
def test_20_000_bytes_of_standing_rules_arrive_whole(project, home, client):
    texts = [f"Rule {number}: " + "keep the café tidy, " * 47 + "always." for number in range(20)]
    assert len("".join(texts).encode()) >= 20_000
    project.write("preferences", list(map(rule, texts)))
    project.gv("init", "--client", client)
    requests = run_agent(client, project.root, ["echo one"], home=home)
    assert [requests[-1].count(text) for text in texts] == [1] * 20


@pytest.mark.parametrize("client", CLIENTS)
def test_two_held_calls_in_one_turn_both_wait(project, home, client):
    (project.root / "deploy.sh").write_text("echo $1 >> deployed\n")
    project.add("rule", "Deploy only on weekdays", "--hold", "deploy.sh")
    project.gv("init", "--client", client)
    requests = run_agent(client, project.root, [["sh deploy.sh staging", "sh deploy.sh prod"]], home=home)
    assert requests[1].count("did not run") == 2 and not (project.root / "deployed").exists()
