"""Imports run one way, and start-up stays cheap. These guard that without a stopwatch."""

import json
import re
import sys

import pytest

from tests.support import REPO, YAML, decision

ROOMS = ["store", "diagnosis", "recall", "clients", "hook", "given", "api", "mcp", "commands"]
SPY = """
import json, re, sys
before = set(sys.modules)
from goodvibes_memory.{} import main
try:
    main()
finally:
    print(*{{name.partition(".")[0] for name in set(sys.modules) - before}}, file=sys.stderr)
"""
ALLOWED = set("goodvibes_memory __future__ _blake2 encodings collections errno fnmatch gc io unicodedata".split())


def loaded(project, module, *arguments, stdin=""):
    return set(project.run(sys.executable, "-c", SPY.format(module), *arguments, input=stdin).stderr.split())


@pytest.mark.parametrize("room", ROOMS[:-1])
def test_a_room_imports_none_above_it(room):
    files = [*(REPO / "goodvibes_memory").glob(f"{room}/*.py"), *(REPO / "goodvibes_memory").glob(f"{room}.py")]
    source = "".join(file.read_text("utf-8") for file in files)
    imported = set(re.findall(r"from goodvibes_memory(?:\.| import )(\w+)", source))
    assert imported and imported.isdisjoint(ROOMS[ROOMS.index(room) + 1 :])


@pytest.mark.parametrize(
    "fields",
    [
        {"hook_event_name": "PreToolUse"},
        {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}},
        {"hook_event_name": "PostToolUseFailure", "error": YAML},
        {"hook_event_name": "SessionStart"},
    ],
    ids=["before", "pass", "failure", "start"],
)
def test_the_hooks_everyday_path_stays_on_its_allow_list(project, fields):
    project.add("lesson", "--error", YAML, "--fix", "Run uv sync", "--hold", "git push")
    payload = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": "pytest"}, **fields}
    assert {"goodvibes_memory"} <= loaded(project, "hook", stdin=json.dumps(payload)) <= ALLOWED


@pytest.mark.parametrize("arguments", [["list"], ["recall", "a"], ["show", "d1"], ["export"], ["restore"]], ids=str)
def test_reading_loads_neither_the_validator_nor_the_lock(project, arguments):
    project.write("decisions", [decision("a", id="d1")])
    assert loaded(project, "commands", *arguments) & {"click", "jsonschema", "filelock"} == {"click"}
