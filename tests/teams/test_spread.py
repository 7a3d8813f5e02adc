"""Pull requests: git's own merge, in a clone that has no merge driver."""

import json
import os
from itertools import combinations

import pytest

from tests.support import decision, failure

BRANCHES = int(os.environ.get("GV_TEST_BRANCHES", "24"))


def start(project, kind, entries):
    project.write(kind, entries)
    project.commit()


def on_branch(project, name, kind, entries):
    project.git("checkout", "-q", "-b", name, "main")
    for entry in entries:
        project.memory.add(kind, entry)
    project.commit()


def forge_merge(project, one, other, kind):
    """The merged entries, or None for a conflict."""
    done = project.run("git", "merge-tree", "--write-tree", one, other, code=None)
    if done.returncode == 129:
        pytest.skip("needs git 2.38")
    if done.returncode:
        return None
    return json.loads(project.git("show", f"{done.stdout.strip()}:.goodvibes/memory/{kind}.json"))


# Failures open with a date that they may share, which lets git see an insertion in the middle of an entry.
@pytest.mark.parametrize(("kind", "make"), [("decisions", decision), ("failures", failure)])
@pytest.mark.parametrize(("size", "share"), [(40, 0.05), (3, 0.5)])
@pytest.mark.slow
def test_branches_seldom_conflict_and_a_clean_merge_has_every_entry(project, kind, make, size, share):
    base = [make(f"old {number}", tags=["x"] * (number % 2)) for number in range(size)]
    start(project, kind, base)
    added = {f"topic/{n}": [make(f"new {n}.{m}", tags=["x"]) for m in range(1 + n % 3)] for n in range(BRANCHES)}
    for name, entries in added.items():
        on_branch(project, name, kind, entries)
    results = {pair: forge_merge(project, *pair, kind) for pair in combinations(added, 2)}
    for (one, other), merged in results.items():
        assert merged is None or sorted(merged, key=str) == sorted(base + added[one] + added[other], key=str)
    conflicts = list(results.values()).count(None)
    print(f"{size} {kind}: {conflicts} of {len(results)} pairs conflict")
    assert conflicts <= share * len(results)


def test_a_branchs_entries_stand_together_and_only_add_lines(project):
    start(project, "decisions", [decision(f"old {number}") for number in range(40)])
    on_branch(project, "topic", "decisions", [decision(f"new {number}") for number in range(4)])
    diff = project.git("diff", "-U0", "main")
    assert diff.count("\n@@") == 1 and "\n- " not in diff


def test_the_merge_driver_leaves_their_entries_where_they_were_put(project):
    project.gv("init", "--client", "claude")
    start(project, "decisions", [decision(f"old {number}") for number in range(40)])
    on_branch(project, "one", "decisions", [decision("a"), decision("b")])
    on_branch(project, "two", "decisions", [decision("c")])
    project.git("merge", "one")
    assert "\n- " not in project.git("diff", "one") + project.git("diff", "HEAD^")


def test_with_no_spread_entries_are_appended_and_branches_conflict(project):
    start(project, "decisions", [decision(f"old {number}") for number in range(40)])
    project.gv("init", "--client", "claude", "--no-spread")
    project.git("config", "--remove-section", "merge.gv-memory")  # a forge has no driver
    project.commit()
    for name in ("one", "two"):
        on_branch(project, name, "decisions", [decision(name)])
        assert project.stored("decisions")[-1] == decision(name)
    assert forge_merge(project, "one", "two", "decisions") is None


@pytest.mark.parametrize("default", ["main", "trunk"])
def test_on_the_default_branch_entries_are_appended(project, default):
    start(project, "decisions", [decision(f"old {number}") for number in range(40)])
    project.git("branch", "-m", default)
    clone = project.clone("clone")
    clone.memory.add("decision", decision("new"))
    assert clone.stored("decisions")[-1] == decision("new")
