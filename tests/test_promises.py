"""What every later release must keep: the public names, and the stores that this one wrote.

Add to these lists and samples. Never change or remove what is in them.
"""

import inspect
import json
import shutil

import click
import pytest

import goodvibes_memory
from goodvibes_memory import Memory
from goodvibes_memory.cli import cli
from goodvibes_memory.mcp.tools import TOOLS
from tests.support import DATA

FROZEN = DATA / "store-v1"
WITH_LESSONS = DATA / "store-0.2.0"
METHODS = {
    "open": "path= *local=",
    "read": "kind *superseded=",
    "get": "id",
    "add": "kind entry *supersedes=",
    "update": "id fields *supersedes=",
    "resolve": "id fix",
    "remove": "id",
    "restore": "id",
    "recall": "query= *file= *kind= *tags= *since= *limit= *budget= *superseded= *also= *semantic= *error=",
    "edit": "kind",
}
ADD = "--date --tag --file --pin --supersedes --from"
FLAGS = {
    "": "--root --global --version",
    "init": "--client --mcp --allow --dry-run",
    "hook": "",
    "learn": "--since --limit --json",
    "stats": "--since --json",
    "uninstall": "--dry-run",
    "doctor": "--json",
    "add decision": f"--title --rationale --alternative --agent {ADD}",
    "add pattern": f"--name --description {ADD}",
    "add failure": f"--approach --reason --suggestion --tool --tried --error {ADD}",
    "add preference": f"--key --value --notes {ADD}",
    "edit": "--title --rationale --alternative --agent --name --description --approach --reason --suggestion --tool "
    "--tried --error --key --value --notes --date --tag --file --pin --unpin --status --unset",
    "resolve": "--fix --global",
    "remove": "--purge",
    "restore": "--json",
    "list": "--all --json",
    "show": "--history --json",
    "recall": "--file --kind --tag --since --limit --budget --all --also --semantic --error --json",
    "check": "--fix --strict --json",
    "export": "--format --out",
    "import": "--apply",
    "merge": "",
    "mcp": "--project",
}
FIELDS = "title rationale alternatives agent name description approach reason suggestion tool tried error"
ARGUMENTS = {  # of each MCP tool: those that it requires, and the others
    "recall": ("", "query id error file kind tag since limit"),
    "add": ("kind", f"supersedes tags files pinned key value notes {FIELDS}"),
    "update": ("id", f"fix status tags files pinned key value notes {FIELDS}"),
    "remove": ("id", ""),
}


def test_the_python_api():
    names = ["DamagedFileError", "Entry", "InvalidEntryError", "Memory", "StoreError", "UnknownIdError"]
    assert goodvibes_memory.__all__ == names and all(hasattr(goodvibes_memory, name) for name in names)
    assert {name for name in vars(Memory) if name[0] != "_"} == {*METHODS, "root"}
    for name, expected in METHODS.items():
        parameters = [p for p in inspect.signature(getattr(Memory, name)).parameters.values() if p.name != "self"]
        spelled = ["*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty) for p in parameters]
        assert spelled == expected.split()


def test_the_commands_and_their_flags():
    for words, flags in FLAGS.items():
        command = cli
        for word in words.split():
            command = command.get_command(click.Context(command), word)
        assert set(flags.split()) <= {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert "Example" in command.help


def test_the_mcp_tools():
    for name, (required, others) in ARGUMENTS.items():
        assert TOOLS[name].schema["required"] == required.split()
        assert TOOLS[name].schema["properties"].keys() >= {*required.split(), *others.split()}


@pytest.mark.parametrize("frozen", [FROZEN, WITH_LESSONS, DATA / "kinds-0.2.0"], ids=lambda folder: folder.name)
def test_a_frozen_store_reads_with_the_same_ids(project, frozen):
    shutil.copytree(frozen / "memory", project.root / ".goodvibes/memory", dirs_exist_ok=True)
    assert project.gv_json("list", "--all") == json.loads((frozen / "entries.json").read_text("utf-8"))
    project.gv("check", "--strict")


def test_frozen_fingerprints_still_match_their_errors(project):
    stored = json.loads((FROZEN / "memory/failures.json").read_text("utf-8"))
    project.write("failures", [{**entry, "approach": "reworded by hand", "error": None} for entry in stored])
    for run in json.loads((FROZEN / "errors.json").read_text("utf-8")):
        assert run["fix"] in project.fail(run["output"], run["command"])


def test_frozen_lessons_are_told_first_and_found_by_fingerprint(project):
    stored = json.loads((WITH_LESSONS / "memory/failures.json").read_text("utf-8"))
    project.write("failures", [{**entry, "approach": f"reworded by hand {n}"} for n, entry in enumerate(stored)])
    digest = project.hook("SessionStart")
    for run in json.loads((WITH_LESSONS / "errors.json").read_text("utf-8")):
        assert run["fix"] in digest and run["fix"] in project.fail(run["output"], run["command"])


def test_what_the_second_release_put_in_the_net_comes_back(project):
    frozen = DATA / "net-0.2.0"
    project.write("failures", (frozen / "failures.json").read_bytes())
    shutil.copytree(frozen / "net-f01d79cf", project.root / ".git/gv-memory/net-f01d79cf")
    listed = json.loads((frozen / "offered.json").read_text("utf-8"))
    assert project.gv_json("restore") == listed and "have gone" not in project.hook("SessionStart")
    project.gv("restore", *(entry["id"] for entry in listed[:4]))
    stored = {entry["id"]: {**entry, "gone": None} for entry in project.gv_json("list", "--all")}
    assert stored == {entry["id"]: {**entry, "gone": None} for entry in listed[:4]}
    assert '"value": 3.10' in project.file("preferences").read_text()
    project.gv("restore", listed[4]["id"])
    assert [entry["rationale"] for entry in project.stored("decisions")] == ["first"]
    project.gv("remove", listed[3]["id"], "--purge")
    assert "queue" not in (project.root / ".git/gv-memory/net-f01d79cf/log").read_text()
