"""Which errors are about the set-up. The outputs are short forms of what these tools print."""

import pytest
from goodvibes_memory.diagnosis.friction import OTHER, SETUP, TASK, friction

from goodvibes_memory.diagnosis.outcome import judge
from goodvibes_memory.event import FAILED, Event

CASES = {
    SETUP: [
        ("helm lint", "bash: helm: command not found"),
        ("helm lint", "'helm' is not recognized as an internal or external command,\noperable program or batch file."),
        ("gh pr view --json state,shipped", 'Unknown JSON field: "shipped"'),
        ("git push", "remote: error: GH006: Protected branch update failed for refs/heads/main."),
        ("curl localhost/a?b=1", "zsh: no matches found: localhost/a?b=1"),
        ("make lint", "/bin/sh: 1: ruff: not found\nmake: *** [Makefile:2: lint] Error 127"),
        ("npm run e2e", 'npm error Missing script: "e2e"'),
        ("pnpm tsc", ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "tsc" not found'),
        ("make docs", "make: *** No rule to make target 'docs'.  Stop."),
        ("just ci", "error: Justfile does not contain recipe `ci`."),
        ("sed -i s/a/b/ x", 'sed: 1: "x": invalid command code x'),
        ("date -d now", "date: illegal option -- d\nusage: date [-jnRu]"),
        ("pytest --cov", "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --cov"),
        ("pytest", "E   ModuleNotFoundError: No module named 'httpx'"),
        ("pip install x", "error: externally-managed-environment"),
        ("npm test", "You are using Node.js 16.20.0. Vite requires Node.js version 20.19+ or 22.12+."),
        ("go build", "go: go.mod file not found in current directory or any parent directory"),
        ("cargo test", "error: could not find `Cargo.toml` in `/srv` or any parent directory"),
        ("cd web && npm test", "bash: line 1: cd: web: No such file or directory"),
        ("docker ps", "Cannot connect to the Docker daemon at unix:///var/run/docker.sock."),
        ("npm start", "Error: Environment variable not found: DATABASE_URL."),
        ("./gradlew test", "bash: ./gradlew: Permission denied"),
    ],
    TASK: [
        ("pytest", "FAILED t.py::test_flags - AssertionError: assert 'unknown option' in ''"),
        ("npx tsc", "src/a.ts(3,8): error TS2307: Cannot find module 'left-pad' or its type declarations."),
        ("go vet ./...", "./main.go:9:2: too many arguments in call to serve"),
        ("npm run lint", "src/a.js:1:1: 'x' is assigned a value but never used"),
        ("wc -l docs/*.rst", "zsh: no matches found: docs/*.rst"),
        ("gv-memory add pattern && make", "bash: gv-memory: command not found"),
        ("python x.py", "SyntaxError: invalid syntax"),
        ("git merge main", "CONFLICT (content): Merge conflict in options/missing.py"),
        ("rm package.json && python b.py", "rm: cannot remove 'package.json': No such file or directory"),
    ],
    OTHER: [
        ("python x.py", "TypeError: connect() missing 1 required positional argument: 'dsn'"),
        ("npm test", "TypeError: rows.toSorted is not a function"),
        ("gh api repos/a/b/pulls/1/notes", "gh: Not Found (HTTP 404)"),
    ],
}


@pytest.mark.parametrize(("kind", "command", "output"), [(kind, *case) for kind in CASES for case in CASES[kind]])
def test_the_kind_of_an_error(kind, command, output):
    failure = judge(Event(FAILED, session="", cwd="/p", attempt=command, output=output, exit_code=1), "/p")
    assert friction(failure, output, 1) == kind
