"""Which errors may be worth a lesson. The outputs are short forms of what these tools print."""

import pytest

from goodvibes_memory.diagnosis.outcome import judge
from goodvibes_memory.event import FAILED, Event
from goodvibes_memory.loop.routine import is_routine

WORTH_ASKING = [
    ("helm lint", "bash: helm: command not found"),
    ("helm lint", "'helm' is not recognized as an internal or external command,\noperable program or batch file."),
    ("gh pr view --json state,shipped", 'Unknown JSON field: "shipped"'),
    ("git push", "remote: error: GH006: Protected branch update failed for refs/heads/main."),
    ("curl localhost/a?b=1", "zsh: no matches found: localhost/a?b=1"),
    ("make lint", "/bin/sh: 1: ruff: not found\nmake: *** [Makefile:2: lint] Error 127"),
    ("sed -i s/a/b/ x", 'sed: 1: "x": invalid command code x'),
    ("date -d now", "date: illegal option -- d\nusage: date [-jnRu]"),
    ("pytest", "E   ModuleNotFoundError: No module named 'httpx'"),
    ("cd web && npm test", "bash: line 1: cd: web: No such file or directory"),
    ("npm test", "TypeError: rows.toSorted is not a function"),
    ("pnpm install", 'error: Your Node version is incompatible with "shop".\n\nExpected version: >=20\nGot: v18.1.0'),
    ("npm start", "Error: LOG_LEVEL is required"),
    ("mix test", "** (Mix) Can't continue due to errors on dependencies"),
    ("gv-memory recall tests; pytest", "bash: pytest: command not found"),
]
ROUTINE = [
    ("pytest", "FAILED t.py::test_flags - AssertionError: assert 'unknown option' in ''"),
    ("wc -l docs/*.rst", "zsh: no matches found: docs/*.rst"),
    ("make", "make: *** [Makefile:3: all] Error 1"),
    ("./verify", ""),
    ("gv-memory add pattern && make", "bash: gv-memory: command not found"),
    ("rm package.json && python b.py", "rm: cannot remove 'package.json': No such file or directory"),
]


@pytest.mark.parametrize(("command", "output"), WORTH_ASKING + ROUTINE)
def test_only_structure_makes_an_error_routine(command, output):
    failure = judge(Event(FAILED, session="", cwd="/p", attempt=command, output=output, exit_code=1), "/p")
    assert (not failure or is_routine(failure)) == ((command, output) in ROUTINE)
