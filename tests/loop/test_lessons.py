"""Noticing, asking and telling, through the hook's real process."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from goodvibes_memory.event import START, Event
from goodvibes_memory.loop import offers
from goodvibes_memory.loop.sightings import Sighting, Sightings
from goodvibes_memory.store.dates import today
from goodvibes_memory.store.state import State
from goodvibes_memory.telling.journal import Journal
from goodvibes_memory.telling.turn import Turn
from tests.support import REPO, YAML, Project, decision, failure, offered

MISSING = ("bash: line 1: pytest: command not found", "pytest -q")
CRASH = ("sqlite3.OperationalError: no such table: shop_orders", "python report.py")
FIX = "Run uv run pytest"

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def teach(project, error=MISSING, fix=FIX, session="teacher", flags=""):
    project.fail(*error, session=session)
    command = offered(project.succeed("uv run pytest -q", session=session))
    return project.run("sh", "-c", command.replace("...", fix) + flags).stdout.strip()


def lesson(error, fix, **fields):
    return failure(f"Bash failed: {error}", reason="Failed 2 times", suggestion=fix, status="resolved", **fields)


def test_a_first_sighting_is_asked_about_once_the_agent_is_past_it(project):
    assert project.fail(*MISSING) == project.succeed("cat pyproject.toml") == project.succeed("git status") == ""
    request = project.succeed("uv run pytest -q")
    assert re.search(r"resolve \w+ --fix.*--local.*\n<project-notes>.*\n`pytest -q`: .*command not found\n", request)
    assert project.succeed("uv run pytest -q") == "" and project.stored("failures") == []


def test_reaching_the_tasks_own_failures_is_getting_past(project):
    project.fail(*MISSING)
    assert project.fail("/usr/bin/python3: No module named pytest", "python3 -m pytest") == ""
    assert "command not found" in project.fail("FAILED t.py::test_a - assert 1 == 2", "./run-tests")


def test_an_error_that_recurs_is_asked_about_at_the_failure_and_once(project):
    assert project.fail(*CRASH) == ""
    assert "2 sessions" in project.fail(*CRASH, session="two")
    assert project.fail(*CRASH, session="two") == ""


def test_a_subagent_is_no_second_session(project):
    assert project.fail(*CRASH) == project.fail(*CRASH, agent_id="helper") == ""


@pytest.mark.parametrize(
    "error",
    [
        ("FAILED t.py::test_a - assert 1 == 2\n1 failed in 1s", "pytest"),
        ("ls: cannot access 'docs/adr': No such file or directory", "ls docs/adr"),
        ("make: *** [Makefile:3: all] Error 1", "make"),
    ],
    ids=lambda error: error[1],
)
def test_the_tasks_own_failures_and_probes_earn_no_request(project, error):
    for session in "abc":
        assert project.fail(*error, session=session) == project.succeed(error[1], session=session) == ""


def test_a_request_that_is_ignored_comes_less_and_less_often(project):
    asked = [n for n in range(1, 25) if project.fail(*CRASH, session=str(n))]
    assert asked == [2, 3, 5, 8, 13, 22]


def test_an_agent_that_finds_the_way_is_asked_although_others_ignored_the_request(project):
    for n in range(5):
        project.fail(*MISSING, session=str(n))
    assert project.fail(*MISSING, session="able") == ""
    assert "6 sessions" in project.succeed("uv run pytest", session="able")


def test_worktrees_share_their_sightings(project):
    project.commit()
    tree = Project(project.root.parent / "tree")
    project.git("worktree", "add", "-q", tree.root)
    project.fail(*CRASH)
    tree.run("sh", "-c", offered(tree.fail(*CRASH, session="two")).replace("...", "Run make db"))
    assert [len(one.stored("failures")) for one in (project, tree)] == [0, 1]


def test_every_session_and_subagent_starts_with_the_lesson(project):
    id = teach(project)
    line = f"- [{id}] (lesson, {today()}) {FIX} | Avoids `pytest -q`: pytest: command not found"
    assert line in project.hook("SessionStart").split("\n")
    assert line in project.hook("SubagentStart", agent_id="helper").split("\n")
    assert "resolve" not in project.fail(*MISSING) + project.succeed("uv run pytest")


def test_a_lessons_line_names_the_step_that_failed(project):
    teach(project, (MISSING[0], "cd api && git pull -q && pytest -q 2>&1 | tail"))
    assert "Avoids `pytest -q`: " in project.hook("SessionStart")


@pytest.mark.parametrize("cwd", [None, "/"])
def test_a_lesson_for_this_machine_stays_out_of_the_project(project, home, tmp_path, cwd):
    project.fail(*MISSING)
    command = offered(project.succeed("uv run pytest", cwd=cwd or str(project.root)))
    project.run("sh", "-c", command.replace("...", FIX) + " --global", cwd=cwd)
    assert project.stored("failures") == [] and Project(home).stored("failures")[0]["suggestion"] == FIX
    other = Project.create(tmp_path / "other")
    assert FIX in other.hook("SessionStart") and FIX in other.fail(*MISSING)


def test_lessons_are_ranked_by_sessions_and_then_by_how_lately(project):
    names = ("rare", "common", "once common", "unseen")
    project.write("failures", [lesson(f"{name}: not found", f"Fix {name}", fingerprint=name) for name in names])
    project.fail(*CRASH)
    now = Sightings(str(project.root)).since(0)[0].time
    met = {"rare": (2, now), "common": (5, now), "once common": (9, now - 400 * 86400)}
    for key, (count, when) in met.items():
        Sightings(str(project.root)).add(*(Sighting(key, when, str(n), "other", key) for n in range(count)))
    assert re.findall(r"Fix (.*?) \|", project.hook("SessionStart")) == ["common", "rare", "once common", "unseen"]


def test_in_a_fresh_clone_lessons_get_their_share_of_a_full_digest(project):
    project.write("failures", [lesson(f"tool{n}: not found", f"Install tool{n}") for n in range(100)])
    project.write("decisions", [decision(f"Rule {n}", date="2026-08-01") for n in range(100)])
    project.write("patterns", [{"name": f"P{n}", "date": "2026-08-01", "description": "d" * 150} for n in range(50)])
    digest = project.hook("SessionStart")
    assert digest.count("Install tool") > 15 and digest.count("Rule") > 3 and len(digest) <= 4000


def test_a_lesson_is_shown_again_after_a_compaction(project):
    teach(project)
    assert [FIX in project.fail(*MISSING) for _ in range(2)] == [True, False]
    project.hook("SessionStart", source="compact", tool_use_id=None)
    assert "seen before" in project.fail(*MISSING)


def test_an_automatic_entry_with_no_lesson_is_no_hint_but_is_the_one_to_resolve(project):
    project.exhaust()
    said = project.fail(session="two")
    assert "seen before" not in said and project.memory.read("failures")[0]["id"] in offered(said)


@pytest.mark.parametrize(
    ("text", "output", "is_shown"),
    [
        (
            "ERR_OSSL_EVP_UNSUPPORTED",
            "Error: error:0308010C:digital envelope\n  code: 'ERR_OSSL_EVP_UNSUPPORTED'",
            True,
        ),
        ('near "SKIP": syntax error', f'{YAML}\nwhile running: near "SKIP":\n  \x1b[31msyntax error', True),
        ("listening on port 80", f"{YAML}\nnot listening on port 8080", False),
    ],
)
def test_an_error_text_matches_wherever_it_stands(project, text, output, is_shown):
    project.gv("add", "failure", "--approach", "a", "--reason", "r", "--suggestion", FIX, "--error", text)
    assert (FIX in project.fail(output)) == is_shown


def test_the_skills_hand_written_failure_is_recognised(project):
    examples = re.findall(r"```json\n(.*?)```", (REPO / "skills/goodvibes-memory/SKILL.md").read_text(), re.DOTALL)
    project.write("failures", [example := json.loads(examples[2])])
    assert example["suggestion"] in project.fail(*MISSING)


def test_an_earlier_shapes_prevention_is_its_fix(project):
    old = {"error": "No module named 'yaml'", "root_cause": "r", "resolution": "UNRESOLVED", "prevention": "Use .venv"}
    project.write("failures", [old])
    assert ") Use .venv" in project.fail()


def test_a_line_that_names_no_cause_matches_nothing_and_touches_no_lesson(project):
    wrapper = ("make: *** [Makefile:3: all] Error 1", "make")
    project.exhaust(*wrapper)
    project.gv("resolve", project.memory.read("failures")[0]["id"], "--fix", FIX)
    before = project.stored("failures")
    said = "".join(project.exhaust(*wrapper, session="two")) + project.succeed("make", session="two")
    assert FIX not in said and "resolve" not in said and project.stored("failures") == before


def test_a_hints_id_works_when_two_failures_share_approach_and_date(project):
    project.write("failures", [failure("Old Python", error="No module named 'yaml'"), failure("Old Python")])
    id = re.search(r"\[(\S+)\]", project.fail())[1]
    assert project.gv_json("show", id)["error"] == "No module named 'yaml'"


def test_a_nearer_store_does_not_hide_the_roots_lessons(project):
    teach(project)
    web = project.root / "apps/web"
    (web / ".goodvibes/memory").mkdir(parents=True)
    assert FIX in project.hook("SessionStart", cwd=str(web)) and FIX in project.fail(*MISSING, cwd=str(web))


def test_without_local_state_lessons_are_still_told(project):
    teach(project)
    for folder in (".goodvibes/state", ".git/gv-memory"):
        shutil.rmtree(project.root / folder)
        (project.root / folder).touch()  # unusable, also for root
    assert FIX in project.hook("SessionStart") and FIX in project.fail(*MISSING)


def test_a_quiet_hook_notices_but_counts_no_request_as_ignored(project):
    for n in range(6):
        assert project.fail(*CRASH, session=str(n), env={"GV_MEMORY_HOOK": "quiet"}) == ""
    assert "7 sessions" in project.fail(*CRASH)


def test_twenty_hooks_at_once_lose_no_sighting(project):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: project.fail(*CRASH, session=str(n)), range(20)))
    assert project.gv_json("learn")[0]["sessions"] == 20


@pytest.mark.parametrize("plugin_writes", ["first", "last", "never"])
def test_the_goodvibes_plugins_entry_and_ours_are_one(project, plugin_writes):
    def plugin(when):
        theirs = {
            "approach": f"Bash failed: Exit code 1\n{YAML[:88]}",
            "reason": "Same failure recurred 6 times within 24h",
        }
        if when == plugin_writes:
            project.memory.add("failure", theirs)

    project.fail()
    (project.root / ".goodvibes/state/retries.json").write_text("{}")
    plugin("first")
    for _ in range(5):
        project.fail()
    plugin("last")
    project.succeed("ls")
    (entry,) = project.memory.read("failures")
    project.gv("resolve", entry["id"], "--fix", FIX)
    assert FIX in project.fail(session="two")


@pytest.mark.slow
def test_local_state_stays_bounded_after_100_000_events(project):
    root = str(project.root)
    error = "x" * 100
    for batch in range(100):
        Sightings(root).add(*(Sighting(f"{batch} {n}", 0, "s", "other", error) for n in range(1000)))
    turn = Turn(Event(START, session="one", cwd=root), root, str, is_quiet=False)
    turn.say("text", START, [{"id": error}] * 100)
    for n in range(600):
        Journal(turn.state, str(n)).note({})
        offers.offer(turn.state, failure(error * 50))
        turn.finish()
    logs = {path.name: path.stat().st_size for path in project.root.glob(".g*/**/gv-memory/*.log")}
    assert logs.keys() == {"sightings.log", "activity.log", "offers.log"} and sum(logs.values()) < 7 * 2**20
    assert len(turn.state.names("sessions")) <= 560 and Sightings(root).since(0)[-1].key == "99 999"


def test_one_missing_tool_earns_one_lesson_however_it_is_worded(project):
    as_module = ("/usr/bin/python3: No module named pytest", "python3 -m pytest")
    project.fail(*MISSING)
    project.fail(*as_module)
    request = project.succeed("uv run pytest")
    assert request.count("resolve") == 1
    assert FIX in project.run("sh", "-c", offered(request).replace("...", FIX)).stderr
    assert FIX in project.fail(*as_module, session="two") and FIX in project.fail(*MISSING, session="three")
    assert project.succeed("uv run pytest", session="two") == ""


def test_an_exception_that_quotes_the_usage_is_not_the_cause(project):
    output = "UsageError: usage: pytest [options] [file_or_dir] [...]\npytest: error: unrecognized arguments: %s"
    teach(project, (output % "--cov=shop", "pytest --cov=shop"))
    assert FIX in project.fail(output % "--cov=shop") and project.fail(output % "-n", session="two") == ""


def test_a_note_in_another_script_is_found_although_the_file_escapes_it(project):
    project.write("failures", [failure("构建", reason="报错 找不到配置文件 无法继续 构建终止", suggestion=FIX)])
    assert FIX in project.fail("找不到配置文件 无法继续 构建终止")
    assert FIX not in project.fail("磁盘已满 无法继续 构建终止", session="two")


def test_another_go_at_a_program_that_only_reads_is_getting_past(project):
    project.fail("cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]", "cat -A app.py")
    assert "illegal option" in project.succeed("cat -v app.py")


def test_an_error_from_long_ago_is_not_asked_about(project):
    project.fail(*MISSING)
    (log,) = (project.root / ".goodvibes/state/gv-memory/sessions").iterdir()
    record = json.loads(log.read_text())
    log.write_text(json.dumps({**record, "time": record["time"] - 3600}))
    assert project.succeed("uv run ruff check") == ""


def test_no_id_is_offered_that_resolve_would_not_know(project):
    (project.root / ".goodvibes/state/gv-memory/offers.log").mkdir(parents=True)
    project.fail("sh: 1: shoptest: not found", "shoptest", exit_code=127)
    assert project.succeed("./check") == ""


def test_of_two_hooks_that_find_one_entry_only_the_first_shows_it(project):
    first, second = (Journal(State(str(project.root)), "one") for _ in range(2))
    assert first.first_to_tell("failed", [{"id": "a"}]) == [{"id": "a"}]
    assert second.first_to_tell("failed", [{"id": "a"}, {"id": "b"}]) == [{"id": "b"}]
