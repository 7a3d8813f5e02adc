import json
import subprocess
import sys
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goodvibes_memory.diagnosis.outcome import Failure, Pass, judge
from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.event import FAILED, SUCCEEDED, UNKNOWN, Event
from tests.support import BIN, DATA, REPO, YAML, runs

ROOT = "/home/user/project"


def outcome(command, output="", what=SUCCEEDED, exit_code=0):
    return judge(Event(what, session="", cwd=ROOT, attempt=command, output=output, exit_code=exit_code), ROOT)


def signature(output):
    return Signature(outcome("run", output, FAILED, 1).headline)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("ModuleNotFoundError: No module named '%s'", "yaml", "numpy"),
        ("ModuleNotFoundError: No module named '%s'", "yaml", "yaml.cyaml"),
        ("Error: connect ECONNREFUSED 127.0.0.1:%s", "5432", "6379"),
        ("curl: (7) Failed to connect to localhost port %s after 0 ms", "8080", "3000"),
        ("Error: cannot reach db.example.com:%s", "443", "80"),
        ("error[%s]: mismatched types\n --> src/a.rs:1:1", "E0308", "E0277"),
        ("bash: line 1: %s: command not found", "helm", "pulumi"),
        ("FAILED t.py::%s - assert False", "test_a", "test_b"),
        ('  File "a.py", line 1, in %s\nIndexError: list index out of range', "parse", "render"),
        ("error: pathspec '%s' did not match", "feature/login", "bugfix/login"),
        ("KeyError: '%s'", "userId", "userid"),
        ("ERROR [app.db] Can't locate revision '%s'", "3f9c2ab71d04", "b81e55c0a9f7"),
        ("Checking...\n[warn] %s\n[warn] Style issues found.", "a.js", "b.js"),
    ],
)
def test_different_errors(template, one, other):
    a, b = signature(template % one), signature(template % other)
    assert one in a.headline and a.fingerprint != b.fingerprint and not a.matches(b)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a.c:3:1: error: 'x' undeclared", "\x1b[1m./a.c:41:7: \x1b[31merror:\x1b[0m 'x' undeclared"),
        ("Error: db.sock timed out after 31ms", "Error: db.sock timed out after 2.5s"),
        ("OSError: no '/home/ci/.cfg/a.ini'", "OSError: no '/Users/dev/.cfg/a.ini'"),
        ("OSError: no '/tmp/run-a8f3/a.csv'", "OSError: no '/tmp/run-zz_q/a.csv'"),
        (YAML, f"DEBUG loading\nmake[1]: Entering directory\n{YAML}\nmake: *** [Makefile:2: test] Error 1"),
        ("bash: line 1: helm: command not found", "./deploy.sh: 9: helm: not found"),
        ("cp: cannot stat 'assets/a.env': No such file", "cp: cannot stat 'a.env': No such file"),
        (
            "error[E0425]: cannot find value `n`",
            "a.rs:3:1: error[E0425]: cannot find value `n`: not found in this scope",
        ),
    ],
)
def test_the_same_error(one, other):
    assert signature(one).is_worded_as(signature(other).headline)
    assert signature(other).is_worded_as(signature(one).headline)


@pytest.mark.parametrize(
    ("failed", "passed", "mends"),
    [
        ("pytest | tail", "cd api && CI=1 uv run python -m pytest -q --tb short 2>&1", True),
        ("npx jest --verbose", "./node_modules/.bin/jest", True),
        ("npm test", "npm run test --silent", True),
        ("pytest -x tests/a.py::test_b", "pytest tests", True),
        ("pip install -e . && pytest", "timeout 60 pytest", True),
        ("bash -c 'python3 ./app.py'", "python -u app.py", True),
        ("pytest", "pytest -k login", False),
        ("pytest", "pytest --collect-only", False),
        ("pytest tests/a.py", "pytest tests/b.py", False),
        ("make && ./app", "./app", False),
        ("npm run lint", "npm run", False),
        ("python -c 'import a'", "python -c 'import b'", False),
        ("python - <<EOF\nimport a\nEOF", "python - <<EOF\nimport b\nEOF", False),
    ],
)
def test_which_pass_ends_a_count(failed, passed, mends):
    assert outcome(passed).mends(outcome(failed, YAML, FAILED, 1).targets) == mends


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("pytest | tail -1", "1 failed in 0.1s", None),
        ("pytest | tail -1", "3 passed in 0.1s", Pass),
        ("tsc | tail", "", Pass),
        ("pytest | grep FAILED || true", "", None),
        ("pytest >/dev/null 2>&1 || true", "", None),
        ("make > log 2>&1; tail log", YAML, Failure),
        ("make; cat old.txt", YAML, None),
        ('./app; echo "exit: $?"', "bad config\nexit: 3", Failure),
        ('./app; echo "exit: $?"', f"{YAML}\nexit: 0", Pass),
        ("pip install x && python a.py | tail", f"Successfully installed x\n{YAML}", Failure),
        ("./serve &", "", None),
    ],
)
def test_a_hidden_exit_code(command, output, verdict):
    assert type(outcome(command, output)) is (verdict or type(None))


def test_an_unknown_outcome_is_never_a_pass():
    assert outcome("pytest", "3 passed", UNKNOWN, None) is None
    assert isinstance(outcome("pytest", YAML, UNKNOWN, None), Failure)


@pytest.mark.parametrize("name", [f"look-alikes-{n}.jsonl" for n in range(1, 11)])
def test_captured_runs_quote_their_root_error(name):
    causes = defaultdict(list)
    for run in runs(name):
        found = outcome(run["command"], run["output"].replace("project-b", "project"), FAILED, run["exit_code"])
        assert not (run["benign"] and found), run["command"]
        causes[run["cause"]].append(run["benign"] or run["key"] in found.headline)
    assert sum(map(all, causes.values())) >= 0.85 * len(causes)


@pytest.mark.parametrize("name", [f"hidden-{n}.jsonl" for n in range(1, 5)])
def test_captured_pipes_never_turn_a_failure_into_a_pass_or_a_log_into_a_failure(name):
    wrong = {"failure": Pass, "reading": Failure}
    for run in runs(name):
        assert type(outcome(run["command"], run["output"])) is not wrong.get(run["label"]), run["command"]


@pytest.mark.parametrize(("mode", "faults"), [("record", "junk"), ("recall", "wrongly_recalled")])
def test_the_core_runs_through_the_real_hook(mode, faults):
    command = [sys.executable, REPO / "benchmarks/score_failures.py", DATA / "runs/core.jsonl", mode]
    score = json.loads(subprocess.check_output([*command, "--", BIN / "gv-memory-hook"]))
    assert (score["share"], score[faults]) == (1, 0)


WORDS = [
    *"'\"`()[]{}:;|&<>^#$\\\n =",
    "error",
    "E   ",
    "a.py",
    "1",
    "FAILED ",
    "KeyError",
    "::",
    "npm error",
    "<<",
    "sh -c ",
]
SOUP = st.lists(st.sampled_from(WORDS), max_size=25).map("".join)


@given(SOUP, SOUP, st.sampled_from([FAILED, SUCCEEDED]))
def test_no_command_or_output_crashes_it(command, output, what):
    found = outcome(f"run {command}", output, what, 1)
    if isinstance(found, Failure):
        assert len(found.headline) <= 280 and Signature(found.headline).is_worded_as(found.headline)


@pytest.mark.parametrize(
    ("command", "output"),
    [("a&& " * 7000, "x"), ("a", "<failure\n" + ("<testcase " * 190 + "\n") * 70)],
    ids=["steps", "xml"],
)
def test_input_that_once_took_minutes(command, output):
    assert isinstance(outcome(command, output, FAILED, 1), Failure)
