"""Which errors are the same, and which headlines name no cause."""

from collections import defaultdict

import pytest

from goodvibes_memory.diagnosis.signature import Signature
from goodvibes_memory.event import POWERSHELL
from goodvibes_memory.recall.by_error import Sought
from tests.diagnosis.runs import failed, records, replayed, signature
from tests.support import YAML

WINDOWS = r"C:\Users\ann\shop"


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
        ("Failed to compile.\n\n./lib/db.ts\nModule not found: Can't resolve '%s'\n\n> Build failed", "pg", "zod"),
        ("KeyError: '%s'", "userId", "userid"),
        ("ERROR [app.db] Can't locate revision '%s'", "3f9c2ab71d04", "b81e55c0a9f7"),
        ("Checking...\n[warn] %s\n[warn] Style issues found.", "a.js", "b.js"),
        ("'%s' is not recognized as an internal or external command,", "vite", "tsx"),
        ("Error: \n   0: bad config\n   1: %s", "not trusted", "out of date"),
        ("  × Missing tasks in project\n  ╰─▶ Could not find task `%s`", "lint", "check"),
        ("error: linking with `cc` failed: exit status: 1\n  = note: /usr/bin/ld: cannot find -l%s", "pq", "ssl"),
        ("Diff in src/%s:12:\n-  assert!(a);\n+    assert!(a);", "a.rs", "b.rs"),
        ("#7 0.3 Set %s first\nERROR: process did not complete successfully: exit code: 1", "TOKEN", "HOME"),
        ("  ChefBuildError\n\n  running egg_info\n  Error: %s not found.", "pg_config", "mysql_config"),
        ("error: logged\n(pass) a\nerror: bad value\n(fail) cart > %s [1.00ms]", "adds", "removes"),
        ("[STARTED] lint\n[FAILED] lint [FAILED]\n✖ lint:\nlint v1.2\na.md:3 error %s", "MD034/urls", "MD001/steps"),
        (
            "rake aborted!\n%s\n/app/Rakefile:3:in `block'\n(See full trace by running task)",
            "Set a key",
            "Log in first",
        ),
        ("DbError: call `run()` broke\n\n  9 run()\nThe %s is locked\n    at run (a.js:1:1)", "table", "file"),
        ("╷\n│ Error: Setup of `a` broke\n│\n│ The %s is locked\n╵\n╷\n│ Error: More\n╵", "state", "cache"),
        ("> a@1 test\nError: 'logged'\n> a@1 lint\nunknown rule %s", "semi", "quotes"),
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
            "Error: Cannot find module 'a'\nRequire stack:\n- one.js\n    at run (a.js:1:1)",
            "Error: Cannot find module 'a'\nRequire stack:\n- two.js\n    at run (a.js:1:1)",
        ),
        ("bash: fd: command not found", "zsh:1: command not found: fd"),
        ("Error: 'ascii' codec can't encode character '\\xf1'", "Error: 'ascii' codec can't encode characters"),
        ("fatal: bad revision 'origin/dev'", "fatal: bad revision 'origin/dev..HEAD'"),
        ("Error: old SDK 'net'. Try version 6.0.100 or so", "Error: old SDK 'net'. Try version 7.0.200 or so"),
        (
            "error[E0425]: cannot find value `n`",
            "a.rs:3:1: error[E0425]: cannot find value `n`: not found in this scope",
        ),
    ],
)
def test_the_same_error(one, other):
    assert signature(one).is_worded_as(signature(other).headline)
    assert signature(other).is_worded_as(signature(one).headline)


@pytest.mark.parametrize("case", records("reported.jsonl"), ids=lambda case: case["kind"])
def test_reported_errors(case):
    first, *rest = (failed(case["command"], output).error for output in case["outputs"])
    assert first.names_cause and case.get("text", "") in first.headline
    for other in rest:
        is_same = case["expect"] != "different errors"
        assert other.names_cause
        assert (first.is_worded_as(other.headline), first.fingerprint == other.fingerprint) == (is_same, is_same)


@pytest.mark.parametrize("run", records("wrapped.jsonl"), ids=lambda run: f"{run['command']}: {run['key']}")
def test_a_wrapper_gives_way_to_the_cause(run):
    """Real wrappers around a missing tool, a missing module, a plain message, and a script that says nothing."""
    error = replayed(run).error
    if run["key"]:
        assert error.names_cause and run["key"] in error.headline
    else:
        assert not error.names_cause and error.target


@pytest.mark.parametrize(
    "headline",
    [
        "error: subprocess-exited-with-error",
        "FAILURE: Build failed with an exception.",
        "Gem::Ext::BuildError: ERROR: Failed to build gem native extension.",
        "ERESOLVE unable to resolve dependency tree Found: react@18.2.0",
        "Illuminate\\Database\\QueryException",
        "[lint] ERROR task failed",
        "Execution failed for task ':app:run'.",
        "Some errors were emitted while running checks.",
        "Summary: 0 error(s)",
        "2 failed, 9 passed",
        "An error occurred",
        "Failed to compile.",
        "Error: Unable to continue",
        "compiling module number 641",
        "exit code 1 with no message (for verify a.txt)",
    ],
)
def test_a_headline_that_names_no_cause(headline):
    assert not Signature(headline).names_cause


@pytest.mark.parametrize(
    "headline",
    [
        "Build step failed: disk full",
        "failed to run git: fatal: not a git repository",
        "The hook failed because its lock is missing",
        "Failed to start the job runner",
        "accepts at most 1 arg(s), received 2",
        "Assertion `depth > 0' failed.",
        "Iterating over ls output is fragile (in sync.sh)",
        "FAIL (test: adds)",
    ],
)
def test_a_headline_that_names_one(headline):
    assert Signature(headline).names_cause


@pytest.mark.parametrize(
    "template",
    [
        '{"code":"%s","trace":"PAD"}',
        '{"trace":"PAD","code":"%s"}',
        '{"error":{"code":"%s","message":"Request failed","id":"ID","trace":"PAD"}}',
        '{"error":{"message":"PAD%s"}}',
    ],
)
def test_long_json_errors(template):
    def error(code, request):
        return signature((template % code).replace("PAD", "xy" * 1500).replace("ID", request))

    one, again, other = error("QUOTA", "7f3a91c2d4"), error("QUOTA", "0b5e77a1f9"), error("DENIED", "7f3a91c2d4")
    assert one.names_cause and one.matches(again)
    assert not one.matches(other) and one.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("posix", "windows"),
    [
        ("sh: 1: helm: not found", "'helm' is not recognized as an internal or external command,\r\noperable program"),
        ("zsh: command not found: helm", "helm.exe: The term 'helm.exe' is not recognized as a name of a cmdlet, fun"),
        (
            "bash: line 1: helm: command not found",
            "helm : The term 'helm' is not recognized as the name of a cmdlet, function. Check the \r\n"
            "spelling of the name.\r\nAt line:1 char:1\r\n+ helm\r\n+ ~~~~\r\n"
            "    + FullyQualifiedErrorId : CommandNotFoundException",
        ),
        (
            "OSError: [Errno 2] No such file or directory: '/home/user/project/data/a.csv'",
            r"OSError: [WinError 2] The system cannot find the file specified: 'C:\\Users\\ann\\shop\\data\\a.csv'",
        ),
        (
            "Error: Cannot find module '/home/user/project/a/b.js'",
            r"Error: Cannot find module 'c:\Users\ann\shop\a\b.js'",
        ),
        ("Error: no /home/user/project/a/b.js", "Error: no /c/Users/ann/shop/a/b.js"),
        ("error: cannot read src/app/a.ts", r"error: cannot read src\app\a.ts"),
        ("OSError: no '/tmp/run-1/a.csv'", r"OSError: no 'C:\Users\ann\AppData\Local\Temp\run-2\a.csv'"),
        ("/usr/bin/python3: No module named pytest", r"C:\Python312\python.exe: No module named pytest"),
    ],
)
def test_an_error_has_one_identity_on_every_system(posix, windows):
    here, there = signature(posix), signature(windows, shell=POWERSHELL, root=WINDOWS)
    assert here.fingerprint == there.fingerprint and "Users" not in there.headline
    assert here.is_worded_as(there.headline) and there.is_worded_as(here.headline)


def test_a_name_is_not_the_end_of_a_path():
    assert not signature("a.go:1:1: undefined: api").matches(signature("cd: no such file or directory: src/api"))


def test_a_workspace_that_failed_is_not_hidden_by_the_next():
    output = "> a@1 test\nsh: 1: vite: not found\nnpm error Lifecycle script failed\n> b@1 test\nall good here"
    assert "vite" in signature(output).headline


def test_a_summary_is_no_further_error():
    assert failed("run", "ERROR task failed\nERROR run failed: command exited (1)").diagnosis.others() == []


def test_a_headline_holds_no_secret():
    assert "hunter2" not in signature("Error: cannot reach https://example.com/a?key=hunter2hunter2").headline


def test_a_namespace_keeps_its_backslashes():
    assert r"App\Models\User" in signature(r'Error: Class "App\Models\User" not found').headline


@pytest.mark.slow
def test_what_the_first_release_stored_still_matches():
    """Each headline and fingerprint that it gave a captured run, unless the headline names no cause."""
    stored = records("store-v1/headlines.jsonl")
    runs = {name: records(f"runs/{name}") for name in {old["runs"] for old in stored}}
    lost = defaultdict(set)
    for old in stored:
        if not Signature(old["headline"]).names_cause:
            lost["no cause"].add(old["headline"][:16])
            continue
        for number in old["lines"]:
            failure = replayed(runs[old["runs"]][number - 1])
            entry = {"kind": "failure", "approach": f"Bash failed: {old['headline']}", "reason": "Exhausted 6 attempts"}
            entry |= {"suggestion": "Use uv", "fingerprint": old["fingerprint"]}
            if not Sought(failure.diagnosis, failure.error).concerns(entry):
                lost["not told"].add(old["headline"][:16])
    assert lost == {
        "no cause": {"ERESOLVE unable ", "no-todo-markers."},
        "not told": {
            *("SystemCheckError", "failed | ERROR: ", "failed|ERROR: co", "Fixed 1 error: -"),  # too general
            " (in CMakeLists.",
            *("exclude: **/node", "print(x) (in app"),  # no errors: a list of patterns, and source code
            *("ERROR: Cannot in", "imports example."),  # today's root error names something else
        },
    }


SUMMED_UP = [case for case in records("reported.jsonl")[-6:] if case["expect"] == "different errors"]


@pytest.mark.parametrize("case", SUMMED_UP, ids=lambda case: case["kind"])
@pytest.mark.parametrize("is_typed", [True, False], ids=["given with --error", "recorded by the hook"])
def test_one_causes_fix_is_not_shown_for_another_under_the_same_summary(project, case, is_typed):
    one, other = case["outputs"]
    if is_typed:
        project.gv("add", "lesson", "--error", one, "--fix", "The first remedy")
    else:
        project.track(one)
        project.exhaust(one, case["command"], session="earlier")
        project.gv("resolve", project.memory.read("failures")[0]["id"], "--fix", "The first remedy")
    assert "The first remedy" not in project.fail(other, case["command"])
    assert "The first remedy" in project.fail(one, case["command"])
