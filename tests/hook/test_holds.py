"""A command that an entry holds is stopped, and the same line then runs."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import rule


@pytest.mark.parametrize(
    ("hold", "held", "free"),
    [
        (
            "git push",
            [
                "git -C wt push",
                "timeout 60 git push",
                "out=$(git push)",
                'echo "`git push`"',
                "cd a && X=1 /usr/bin/git push -u origin main 2>&1 | tail",
                "if true; then git push; fi",
                "git commit -m \"$(cat <<'EOF'\nit's (done\nEOF\n)\" && git \\\n push",
            ],
            [
                "git stash push",
                "echo git push",
                "git push --help",
                "git push --dry-run",
                "git commit -m 'git push'",
                "cat <<EOF\ngit push\nEOF",
                "ls # git push",
                "git pushy",
            ],
        ),
        ("git push --force", ["timeout 60 git -C wt push origin main --force"], ["git push --force-with-lease"]),
        ("kubectl delete", ["kubectl -n shop delete pod a", "kubectl delete --dry-run=none"], ["kubectl get delete"]),
        ("--no-verify", ["git commit --no-verify -m a"], ["git commit", "grep -- --no-verify a"]),
        ("make deploy-*", ["make -j4 ENV=prod deploy-prod"], ["make deploy", "which make deploy-prod"]),
        ("rm -rf", ["rm -fr a", "sudo rm -r -f a"], ["rm -r a"]),
        ("pytest", ["uv run pytest", "python3 -m pytest"], ["command -v pytest"]),
        ("./deploy.sh prod", ["bash scripts/deploy.sh prod"], ["./deploy.sh staging", "cat deploy.sh prod"]),
        ("psql -c 'drop table'", ['psql db -c "drop table"'], ["psql -c drop table"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hold_matches_commands_as_people_spell_them(project, hold, held, free):
    project.add("rule", "Ask first", "--hold", hold)
    assert [line for line in held + free if project.before(line, session=line)] == held


@pytest.fixture
def ruled(project):
    project.add("rule", "Ask first", "--hold", "deploy.sh")
    return project


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and moves it on."""
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


def test_it_is_a_reminder_that_comes_again_after_thirty_minutes(ruled, wait):
    assert "Ask first" in ruled.start()
    assert ruled.before("deploy.sh --dry-run") == ""
    reason = ruled.before("deploy.sh")
    assert "Ask first" in reason and "did not run" in reason and ruled.before("deploy.sh") == ""
    assert ruled.before("deploy.sh", session="two") and ruled.before("deploy.sh", agent_id="helper")
    wait(3)
    assert ruled.before("deploy.sh prod") == ""
    wait(30 * 60)
    assert [bool(ruled.before("deploy.sh")) for _ in range(2)] == [True, False]


def test_calls_made_side_by_side_all_wait_and_each_retry_runs(ruled, wait):
    lines = ["deploy.sh staging", "deploy.sh prod"]
    assert all(map(ruled.before, lines))
    wait(1)
    assert not any(map(ruled.before, lines))


def test_two_processes_at_one_instant_both_hold(ruled):
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(ruled.before, ["deploy.sh staging", "deploy.sh prod"]))


def test_an_event_that_arrives_twice_does_not_use_up_the_retry(ruled):
    assert ruled.before("deploy.sh", tool_use_id="1") and not ruled.before("deploy.sh", tool_use_id="1")
    assert ruled.before("deploy.sh", tool_use_id="2") == ""


def test_powershell_and_the_generic_client(ruled):
    assert ruled.before("& .\\bin\\deploy.sh; echo 'a'", tool_name="PowerShell")
    payload = {"event": "before", "session": "g", "command": "deploy.sh"}
    assert "Ask first" in ruled.send(payload, "--client", "generic")["denial"]


def test_a_superseded_entry_holds_nothing(project):
    project.write("preferences", [rule("Ask first", holds=["git push"], status="superseded")])
    assert project.before("git push") == ""


@pytest.mark.parametrize("trouble", ["quiet", "off", "no state", "damaged"])
def test_any_trouble_of_ours_lets_the_command_run(ruled, trouble):
    if trouble == "no state":  # a hold that is not remembered would stop every retry
        shutil.rmtree(ruled.root / ".git/gv-memory")
        (ruled.root / ".git/gv-memory").touch()
    elif trouble == "damaged":
        ruled.write("preferences", ruled.file("preferences").read_text()[:-9])
    else:
        ruled.gv("hook", trouble)
    assert ruled.before("deploy.sh") == ""


def test_the_line_runs_only_once_every_rule_is_told(project):
    project.write("preferences", [rule(letter * 3999, holds=["make"]) for letter in "abc"])
    assert [project.before("make").count("- [") for _ in range(3)] == [2, 1, 0]


def test_a_rule_that_is_said_again_keeps_its_first_hold(ruled):
    ruled.add("rule", "Ask first", "--hold", "make")
    assert [entry["holds"] for entry in ruled.gv_json("list")] == [["deploy.sh", "make"]]


def test_a_start_deletes_the_sessions_of_earlier_days(ruled, wait):
    ruled.before("deploy.sh")
    (state,) = ruled.root.glob(".git/gv-memory/sessions/*")
    wait(25 * 3600)
    ruled.start(session="two")
    assert not state.exists()
