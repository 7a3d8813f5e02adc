"""Start-up is the hook's whole cost. These guard it without a stopwatch."""

import ast
import json
import sys

import pytest

from tests.support import REPO, YAML, decision

SPY = """
import json, re, sys
before = set(sys.modules)
from goodvibes_memory.{} import main
try:
    main()
finally:
    print(*{{name.partition(".")[0] for name in set(sys.modules) - before}}, file=sys.stderr)
"""
ALLOWED = {"goodvibes_memory", "__future__", "_blake2", "encodings", "gc", "shlex"}
LAYERS = [
    {"__init__", "errors", "extras", "resources", "quoting", "git", "event"},
    {"store"},
    {"shell"},
    {"diagnosis"},
    {"loop", "recall", "sharing"},
    {"clients", "wiring"},
    {"api", "briefing", "cli", "hook", "mcp_server", "mcp_tools", "__main__"},
]


def loaded(project, module, *arguments, stdin=""):
    return set(project.run(sys.executable, "-c", SPY.format(module), *arguments, input=stdin).stderr.split())


@pytest.mark.parametrize(
    "fields",
    [
        {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}},
        {"hook_event_name": "PostToolUse", "tool_response": {"stdout": YAML}, "tool_input": {"command": "a | tail"}},
        {"hook_event_name": "PostToolUseFailure", "error": YAML},
        {"hook_event_name": "SessionStart"},
    ],
    ids=["pass", "hidden failure", "known failure", "start"],
)
def test_the_hooks_everyday_path_stays_on_its_allow_list(project, fields):
    project.exhaust()
    payload = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": "pytest"}, **fields}
    assert {"goodvibes_memory"} <= loaded(project, "hook", stdin=json.dumps(payload)) <= ALLOWED
    assert project.faults() == ""


@pytest.mark.parametrize("arguments", [["list"], ["recall", "a"], ["show", "d1"], ["export"]], ids=str)
def test_reading_loads_neither_the_validator_nor_the_lock(project, arguments):
    project.write("decisions", [decision("a", id="d1")])
    assert loaded(project, "cli", *arguments) & {"click", "jsonschema", "filelock"} == {"click"}


def test_imports_run_one_way():
    level = {name: number for number, layer in enumerate(LAYERS) for name in layer}
    package = REPO / "goodvibes_memory"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = level[path.relative_to(package).with_suffix("").parts[0]]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("goodvibes_memory."):
                assert level[node.module.split(".")[1]] <= own, f"{path.name} imports {node.module}"
