"""A command that an entry holds is stopped once, and the retry always runs."""

import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Project, decision

RULE = "Never push to main"


def before(project, command="git push origin main", *, session="one", call=None, fields=None, **options):
    """The reason for a denial, or nothing if the command may run."""
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": session,
        "cwd": str(project.root),
        "tool_use_id": call or uuid.uuid4().hex,
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    reply = project.send({**payload, **(fields or {})}, **options)
    if not reply:
        return ""
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"  # we never answer "allow"
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.fixture
def ruled(project):
    project.gv("add", "decision", "--title", RULE, "--rationale", "Open a pull request", "--hold", "git push")
    return project


def test_a_hold_comes_once_in_a_context_even_if_the_digest_had_it(ruled):
    assert RULE in ruled.hook("SessionStart")
    reason = before(ruled)
    assert RULE in reason and "nothing ran" in reason and "no refusal" in reason
    assert before(ruled) == before(ruled, "git push -f") == ""
    assert before(ruled, session="two") and before(ruled, fields={"agent_id": "helper"})
    ruled.hook("SessionStart", source="compact", tool_use_id=None)
    assert [bool(before(ruled)) for _ in range(2)] == [True, False]
    assert ruled.gv_json("stats")["told"]["hold"] == 4


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("cd api && pytest -q", True),
        ("CI=1 pytest", True),
        ("git status; pytest | tail", True),
        ("uv run pytest", False),
        ("echo pytest", False),
        ("pytest-watch", False),
        ("cat > notes <<EOF\npytest\nEOF", False),
        ("git commit -m 'a; pytest'", False),
    ],
)
def test_a_step_must_start_with_the_words_as_typed(project, command, is_held):
    project.write("decisions", [decision(RULE, holds=["pytest"])])
    assert bool(before(project, command)) == is_held


@pytest.mark.parametrize("count", [2, 25])
def test_all_the_entries_that_match_a_line_share_one_hold(project, count):
    project.write("decisions", [decision(f"Rule {n}", holds=[("make", "git push")[n % 2]]) for n in range(count)])
    assert "Rule 1" in before(project, "make && git push")
    assert before(project, "make && git push") == ""


def test_of_parallel_calls_and_copies_of_the_hook_only_one_is_held(ruled):
    with ThreadPoolExecutor(6) as pool:
        reasons = list(pool.map(lambda n: before(ruled, call=f"call {n // 2}", process=True), range(6)))
    assert sum(map(bool, reasons)) == 1 and before(ruled) == ""


@pytest.mark.parametrize("junk", [b"", b"\xff\x00{", b"null\n", b"[1]\n", b'{"time": 1e12, "told": 5}\n'], ids=str)
def test_damaged_state_never_stops_the_retry(ruled, junk):
    before(ruled)
    for path in (ruled.root / ".goodvibes/state/gv-memory").rglob("*"):
        if path.is_file():
            path.write_bytes(junk)
    before(ruled)
    assert before(ruled) == ""


def test_where_state_cannot_be_written_nothing_is_held(ruled):
    shutil.rmtree(ruled.root / ".goodvibes/state")
    (ruled.root / ".goodvibes/state").touch()  # unusable, also for root
    assert before(ruled) == before(ruled) == ""


def test_a_payload_with_no_session_is_not_held_again_and_again(ruled):
    before(ruled, session="")
    assert before(ruled, session="") == ""


@pytest.mark.parametrize("mode", ["quiet", "off", "0"])
def test_a_silenced_hook_holds_nothing(ruled, mode):
    assert before(ruled, env={"GV_MEMORY_HOOK": mode}) == ""


@pytest.mark.parametrize("holds", [[""], ["  "], "git push", [7], ["'"], None], ids=json.dumps)
def test_a_hand_typed_hold_of_another_shape_stops_no_other_command(project, holds):
    project.write("decisions", [decision(RULE, holds=holds)])
    assert before(project, "make test") == project.faults() == ""


def test_a_hold_follows_the_entry(ruled, home):
    (entry,) = ruled.memory.read("decisions")
    ruled.gv("edit", entry["id"], "--hold", "terraform apply")
    assert before(ruled) == "" and before(ruled, "terraform apply")
    ruled.gv("edit", entry["id"], "--status", "superseded")
    assert before(ruled, "terraform apply", session="two") == ""
    Project(home).write("decisions", [decision(RULE, holds=["git push"])])
    assert RULE in before(ruled)


def test_an_empty_hold_is_refused(project):
    done = project.gv("add", "preference", "--key", "pushing", "--value", RULE, "--hold", " ", code=1)
    assert '"holds" must not be empty' in done.stderr
