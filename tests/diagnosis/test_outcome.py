"""Whether a run failed, passed, or shows neither."""

import json
from collections import Counter, defaultdict

import pytest

from goodvibes_memory.diagnosis.outcome import Failure, Pass, judge
from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.event import FAILED, POWERSHELL, UNKNOWN, Event
from tests.diagnosis.runs import failed, outcome, records, replayed
from tests.support import REPO, YAML, example, failure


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
        ('./app; echo "exit: $?"', f"{YAML}\nrow 1", None),
        ("./app 2>&1 | tail", YAML, Failure),
        ("go build 2>&1 | head", "a.go:3:1: undefined: x", Failure),
        ("./app | tail; git status", YAML, Failure),
        ("cat > a.py <<EOF\nimport yaml\nEOF\npython a.py; rm a.py", YAML, Failure),
        ("npm test | tail -3", "Linting: 9 file(s)\nSummary: 0 error(s)\nAll files are formatted", Pass),
        ("npm test | tail -3", "Passed: 9\nFailed: 0", Pass),
        ("npm test | tail -4", "Summary: 0 error(s)\n[warn] a.js\n[warn] Style issues in 1 file", None),
        ("go test ./... | tail -3", "ok  a\nok  b\nFAIL", None),
        ("pnpm lint 2>&1 | tail", 'ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL Command "lint" not found', Failure),
        ("tool info | sed -n 1,9p", "name: a\nlicense: unknown", None),
        ("tool --help | head -40", "Usage: tool\nerror: what to do on failure", None),
        ("tool --help | head -40", YAML, Failure),
        ("gh api repos/a/b/readme | base64 -d", YAML, None),
        ("if [ -d build ]; then rm -r build; fi; make", "", Pass),
        ("cat -A a.txt | head", "cat: illegal option -- A", Failure),
        ("hk fix; git diff", "zsh:1: command not found: hk\n-old\n+new", Failure),
        ("gh pr view --json merged | jq .", 'Unknown JSON field: "merged"', Failure),
        ("go test ./cmd/shop", 'Error: unknown command "x" for "shop"\nok  cmd/shop', Pass),
        ("hk fix; grep 'command not found' ci.txt", "zsh:1: command not found: hk", None),
        ("cat ci.log | tail", "zsh:1: command not found: hk", None),
        ("grep hk ci.txt | tail", "zsh:1: command not found: hk", None),
        ("hk fix; git diff", "+zsh:1: command not found: hk", None),
        ("cat > t.py <<'END-1'\nit's\nEND-1\npytest | tail\ngit status", f"{YAML}\nOn branch main", Failure),
        ("tee t.py >/dev/null <<EOF\nimport yaml\nEOF\npytest; git status -s", f"{YAML}\n?? t.py", Failure),
        ("sed -i s/a/b/ t.py && [ -f t.py ] && pytest | tail; wc -l t.py", f"{YAML}\n3 t.py", Failure),
        ("sed -n 1,9p t.txt; pytest | tail", YAML, None),
        ("gv-memory recall yaml; pytest | tail", YAML, Failure),
        ("make | tail; gv-memory list --json", '[{"error": "KeyError: 1"}]', None),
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
    for run in records(f"runs/{name}"):
        found = replayed(run)
        assert not (run["benign"] and found) or "sh -c" in run["command"]  # whose script is not read
        causes[run["cause"]].append(run["benign"] or run["key"] in found.error.headline)
    assert sum(map(all, causes.values())) >= 0.85 * len(causes)


def test_captured_pipes_score_as_documented():
    runs = [run for number in range(1, 5) for run in records(f"runs/hidden-{number}.jsonl")]
    seen = Counter((run["label"], type(replayed(run))) for run in runs)
    assert seen["failure", Failure] >= 105 and seen["pass", Pass] >= 70 and seen["pass", Failure] <= 10
    assert seen["failure", Pass] == seen["reading", Failure] == 0


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [
        ("gh pr checks 7", "lint\tfail\t2s\ntest\tpending\t0", 8),
        ("gh run watch 7 --exit-status", "X Process completed with exit code 1.", 1),
        ("rtk grep name src", "", 1),
        ("rtk diff a b", "- Error: 'old'", 1),
        ("/usr/bin/test -f a", "", 1),
        ("type helm", "bash: type: helm: not found", 1),
        ("git merge-base a b", "", 1),
        ("cd app && git diff --quiet && echo clean", "", 1),
        ("ls docs", "ls: cannot access 'docs': No such file or directory", 2),
        ("ls a b 2>/dev/null", "a", 2),
        ("cd src && rg name gone.rs", "rg: gone.rs: No such file or directory (os error 2)", 2),
    ],
)
def test_an_answer_is_no_failure(command, output, exit_code):
    assert failed(command, output, exit_code) is None


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [
        ("bin/test", "", 1),
        ("./test", "", 1),
        ("python bin/test", "", 1),
        ("gh pr checks --job 7", "unknown flag: --job", 1),
        ("cd docs && ls", "bash: cd: docs: No such file or directory", 1),
        ("ls -Z", "ls: invalid option -- Z", 2),
        ("make | grep ok", YAML, 1),
    ],
)
def test_what_only_looks_like_an_answer(command, output, exit_code):
    assert isinstance(failed(command, output, exit_code), Failure)


@pytest.mark.parametrize(
    ("output", "exit_code", "is_cut"),
    [
        ("compiling module number 640\ncompiling module number 641", 1, False),
        ("module a has no tests\nmodule b has no te", 1, True),
        ("the server is up", 124, False),
        ("".join(f"row {number} of the table\n" for number in range(20)), 1, False),
        ("let total = price * count;", 1, False),
        ("Results written to out.json", 1, False),
    ],
)
def test_a_line_that_is_no_error_is_not_quoted(output, exit_code, is_cut):
    headline = failed("make all", output, exit_code, is_cut=is_cut).error.headline
    assert headline == f"exit code {exit_code} with no message (for make all)"


def test_a_file_that_was_shown_is_not_quoted():
    assert "no message" in failed("cat notes.txt && ./check", "one\ntwo\nthree\nthis is not it").error.headline


def test_a_cut_output_keeps_a_plain_error_and_is_never_a_pass():
    assert "'yaml'" in failed("make", f"{YAML}\ncompiling mod", is_cut=True).error.headline
    assert outcome("make 2>&1 | cat", "not slow: 3 passed\nerror: half a li", is_cut=True) is None
    assert outcome("make 2>&1 | cat", "compiling mod", is_cut=True) is None


def test_a_summary_is_told_apart_by_its_command():
    lint, again, test = (failed(command, "ERROR task failed").error for command in ("lint", "lint -v", "t"))
    assert lint.matches(again) and not lint.matches(test)


def test_the_echoed_exit_code_is_not_the_error():
    assert outcome('./app; echo "EXIT: $?"', "give me a name\nEXIT: 1").error.headline == "give me a name"


@pytest.mark.parametrize(
    ("shell", "command", "output", "verdict"),
    [
        (POWERSHELL, r"python.exe .\a.py 2>&1 | Select-Object -Last 20", YAML, Failure),
        (POWERSHELL, "pytest *>&1 | Select-Object -Last 20", "3 passed", Pass),
        (POWERSHELL, "pytest | Select-String FAILED", "", None),
        (POWERSHELL, r"Get-Content .\out.txt | Select-Object -Last 20", YAML, None),
        (POWERSHELL, 'python a.py; Write-Host "exit: $LASTEXITCODE"', "give me a name\r\nexit: 2\r\n", Failure),
    ],
)
def test_a_hidden_exit_code_on_windows(shell, command, output, verdict):
    assert type(outcome(command, output, shell=shell)) is (verdict or type(None))


@pytest.mark.parametrize(
    ("root", "path"), [("/my shop", "/my shop/src/a.txt"), ("C:\\my shop", "C:\\my shop\\src\\a.txt")]
)
def test_a_tools_target_is_the_same_on_every_system(root, path):
    event = Event("s", root, "Read", path).ended(FAILED, None, "File does not exist.")
    assert judge(event, root).error.headline == "File does not exist. (for src/a.txt)"


@pytest.mark.parametrize(("mode", "faults"), [("record", "junk"), ("recall", "wrongly_recalled")])
@pytest.mark.slow
def test_the_core_runs_through_the_real_hook(project, on_path, mode, faults):
    (command,) = [
        line
        for line in example("benchmarks.md", "python benchmarks/score_failures").splitlines()
        if f" {mode} " in line
    ]
    score = json.loads(project.run("sh", "-c", command, cwd=REPO, env=on_path).stdout)
    assert (score["share"], score[faults]) == (1, 0)


@pytest.mark.parametrize("slip", [["add", "decision"], ["show", "zz"], ["add", "decision", "--from", "-"]], ids=str)
@pytest.mark.parametrize("rest", ["", " && pytest"])
def test_a_refusal_of_ours_is_no_error_of_the_project(project, slip, rest):
    done = project.gv(*slip, code=None, input='{"title": "a"}')
    command = " ".join(["gv-memory", *slip]) + rest
    assert done.returncode and failed(command, done.stderr, done.returncode) is None


def test_an_error_after_a_refusal_of_ours_is_noticed(project):
    refusal = project.gv("add", "decision", code=2).stderr
    assert "'yaml'" in failed("gv-memory add decision; pytest", refusal + YAML).error.headline


@pytest.mark.parametrize("ending", ["pytest -q", "pytest -q 2>&1 | tail -20"])
def test_a_lesson_is_shown_for_an_error_inside_a_long_command_line(project, ending):
    project.gv("add", "lesson", "--error", "ModuleNotFoundError: No module named 'yaml'", "--fix", "Run uv sync")
    note = ["add", "preference", "--key", "style", "--value", "short"]
    command = f"cat > t.py <<'EOF'\nimport yaml  # it's new\nEOF\n{ending}; git status; gv-memory {' '.join(note)}"
    ours = project.gv(*note)
    said = project.succeed(command, f"{YAML}\n{project.git('status')}{ours.stdout}{ours.stderr}")
    assert "Run uv sync" in said


def test_a_silent_failure_that_was_stored_with_its_whole_command_gets_no_second_entry(project):
    headline = "exit code 1 with no message (for npm e2e --grep Login)"
    hook = {"reason": "Exhausted 6 attempts across 3 phases", "fingerprint": Signature(headline).fingerprint}
    project.write("failures", [failure(f"Bash failed: {headline}", **hook)])
    project.exhaust("", "npm run e2e -- --grep Login")
    assert len(project.stored("failures")) == 1
    project.exhaust("", "npm run e2e -- --grep Cart")
    assert len(project.stored("failures")) == 2
