"""What every later release must keep: the public names, and the stores that this one wrote.

Add to these lists and samples. Never change or remove what is in them.
"""

import inspect
import json
import re
import shutil

import pytest

import goodvibes_memory
from goodvibes_memory import Memory
from tests.support import DATA

FROZEN = DATA / "store-v1"
WITH_LESSONS = DATA / "store-0.2.0"
LAST = DATA / "store-0.3.0"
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
ADD = "--date --tag --file --hold --pin --supersedes --from"
FLAGS = {
    "": "--root --global --local --also --version",
    "init": "--client --mcp --allow --spread --dry-run",
    "hook": "",
    "learn": "--since --limit --json",
    "stats": "--since --json",
    "uninstall": "--dry-run",
    "doctor": "--json",
    "add decision": f"--title --rationale --alternative --agent {ADD}",
    "add lesson": f"--error --fix {ADD}",
    "add rule": ADD,
    "log": "--session --json",
    "add pattern": f"--name --description {ADD}",
    "add failure": f"--approach --reason --suggestion --tool --tried --error {ADD}",
    "add preference": f"--key --value --notes {ADD}",
    "edit": "--title --rationale --alternative --agent --name --description --approach --reason --suggestion --tool "
    "--tried --error --key --value --notes --date --tag --file --pin --unpin --status --unset",
    "resolve": "--fix",
    "remove": "--purge",
    "restore": "--json",
    "list": "--all --json",
    "show": "--history --json",
    "recall": "--file --kind --tag --since --limit --budget --all --semantic --error --json",
    "check": "--fix --strict --json",
    "export": "--format --out",
    "import": "--apply",
    "merge": "",
    "mcp": "--project",
}


def test_the_python_api():
    names = ["DamagedFileError", "Entry", "InvalidEntryError", "Memory", "StoreError", "UnknownIdError"]
    assert goodvibes_memory.__all__ == names and all(hasattr(goodvibes_memory, name) for name in names)
    assert {name for name in vars(Memory) if name[0] != "_"} == {*METHODS, "root"}
    for name, expected in METHODS.items():
        parameters = [p for p in inspect.signature(getattr(Memory, name)).parameters.values() if p.name != "self"]
        spelled = ["*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty) for p in parameters]
        assert spelled == expected.split()


@pytest.mark.parametrize("words", FLAGS)
def test_the_commands_and_their_flags(project, words):
    text = project.gv(*words.split(), "--help").stdout
    assert set(FLAGS[words].split()) <= set(re.findall(r"--[\w-]+", text)) and "Example" in text


@pytest.mark.parametrize("frozen", [FROZEN, WITH_LESSONS, DATA / "kinds-0.2.0", LAST], ids=lambda folder: folder.name)
def test_a_frozen_store_reads_with_the_same_ids(project, frozen):
    shutil.copytree(frozen / "memory", project.root / ".goodvibes/memory", dirs_exist_ok=True)
    assert project.gv_json("list", "--all") == json.loads((frozen / "entries.json").read_text("utf-8"))
    project.gv("check")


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


def test_the_last_releases_other_stores_and_its_safety_net_open_whole(project, home):
    places = {
        "memory": project.root / ".goodvibes/memory",
        "state": project.root / ".goodvibes/state/gv-memory",
        "git-folder": project.root / ".git/gv-memory",
        "global": home / ".goodvibes/memory",
    }
    for name, place in places.items():
        shutil.copytree(LAST / name, place, dirs_exist_ok=True)

    def frozen(name):
        return json.loads((LAST / f"{name}.json").read_text("utf-8"))

    def by_id(entries):
        return {entry["id"]: {**entry, "gone": entry["gone"]["why"]} for entry in entries}

    assert project.gv_json("--global", "list", "--all") == frozen("global-entries")
    assert project.gv_json("--local", "list", "--all") == frozen("local-entries")
    for run in frozen("errors"):
        assert run["fix"] in project.fail(run["output"], run["command"])
    assert project.gv_json("--local", "list", "--all") == frozen("local-entries")  # the hook has moved what waited
    for flags, name in (([], "gone"), (["--local"], "local-gone")):
        assert by_id(project.gv_json(*flags, "restore")) == by_id(frozen(name))
        for entry in frozen(name):
            (back,) = project.gv_json(*flags, "restore", entry["id"])
            assert back | {"id": "", "gone": ""} == entry | {"id": "", "gone": ""}
