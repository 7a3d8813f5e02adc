"""Start-up is the hook's whole cost. These guard it without a stopwatch."""

import json
import sys

import pytest

from tests.support import YAML, decision

SPY = """
import json, re, sys
before = set(sys.modules)
from goodvibes_memory.{} import main
try:
    main()
finally:
    print(*{{name.partition(".")[0] for name in set(sys.modules) - before}}, file=sys.stderr)
"""
ALLOWED = {"goodvibes_memory", "_blake2", "encodings", "collections", "gc", "heapq", "_heapq", "shlex", "unicodedata"}
ALLOWED.add("io")  # which Python before 3.14 loads by itself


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


@pytest.mark.parametrize("arguments", [["list"], ["recall", "a"], ["show", "d1"], ["export"], ["restore"]], ids=str)
def test_reading_loads_neither_the_validator_nor_the_lock(project, arguments):
    project.write("decisions", [decision("a", id="d1")])
    assert loaded(project, "cli", *arguments) & {"click", "jsonschema", "filelock"} == {"click"}


def test_the_library_opens_reads_adds_and_edits_with_the_store_alone(project):
    script = """
import sys
from goodvibes_memory import Memory
memory = Memory.open()
memory.add("failure", {"approach": "a", "reason": "b", "files": ["c"]})
with memory.edit("failures") as entries:
    entries[0]["reason"] = "d"
assert len(memory.read("failures")) == 1
print(*sys.modules)
"""
    modules = project.run(sys.executable, "-c", script).stdout.split()
    ours = {name.split(".")[1] for name in modules if name.startswith("goodvibes_memory.")}
    assert ours == {"api", "errors", "store"}
    assert not {"click", "jsonschema"} & set(modules)


def test_adding_an_error_loads_nothing_about_clients_wiring_or_sharing(project):
    entry = {"approach": "a", "reason": "b", "error": YAML}
    script = f"import sys, goodvibes_memory as gv; gv.Memory.open().add('failure', {entry!r}); print(*sys.modules)"
    modules = set(project.run(sys.executable, "-c", script).stdout.split())
    assert "goodvibes_memory.diagnosis" in modules
    assert not {f"goodvibes_memory.{name}" for name in ("clients", "wiring", "sharing")} & modules
