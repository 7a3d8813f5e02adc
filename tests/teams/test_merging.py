"""Two branches, real git, with the merge driver and without."""

import json
import sys
from itertools import permutations

import pytest

from tests.support import decision, failure, first_quick

DRIVER = "merge.gv-memory.driver"
A, B, C = decision("a"), decision("b"), decision("c")


@pytest.fixture
def wired(project):
    project.gv("init", "--client", "claude")
    return project


def diverge(project, base, ours, theirs, kind="decisions"):
    if base is None:
        project.file(kind).unlink(missing_ok=True)
    else:
        project.write(kind, base)
    project.commit()
    project.git("checkout", "-q", "-b", "topic")
    project.write(kind, theirs)
    project.commit("theirs")
    project.git("checkout", "-q", "main")
    project.write(kind, ours)
    project.commit("ours")


def sides(text):
    """What is left by taking our side, or theirs, of every conflict."""
    kept, inside = ([], []), None
    for line in text.split("\n"):
        if line[:7] in ("<<<<<<<", "=======", ">>>>>>>"):
            inside = {"<": 0, "=": 1}.get(line[0])
        else:
            for side in (0, 1) if inside is None else (inside,):
                kept[side].append(line)
    return [json.loads("\n".join(lines)) for lines in kept]


@pytest.mark.parametrize("base", [[A], None], ids=["appended", "both created the file"])
@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
def test_two_appends(wired, how, base):
    diverge(wired, base, [*(base or []), B], [*(base or []), C])
    wired.git(how, "topic")
    assert sorted(wired.stored("decisions"), key=str) == [*(base or []), B, C]


MERGEABLE = {
    "different fields": (
        [A],
        [{**A, "agent": "x"}],
        [{**A, "rationale": "y"}],
        [{**A, "rationale": "y", "agent": "x"}],
    ),
    "removed and untouched": ([A, B], [A], [A, B, C], [A, C]),
    "the same add": ([A], [A, B], [A, C, B], [A, B, C]),
    "tags": (
        [{**A, "tags": ["x", "y"]}],
        [{**A, "tags": ["y", "o"]}],
        [{**A, "tags": ["x", "y", "t"]}],
        [{**A, "tags": ["y", "o", "t"]}],
    ),
}


@pytest.mark.parametrize("case", MERGEABLE)
@pytest.mark.parametrize("has_driver", [True, False])
def test_changes_that_agree_are_merged(project, case, has_driver):
    *versions, expected = MERGEABLE[case]
    if has_driver:
        project.gv("init", "--client", "claude")
    diverge(project, *versions)
    project.git("merge", "topic", code=0 if has_driver else None)
    if not has_driver:
        project.gv("check", "--fix", "--strict")
    assert sorted(project.stored("decisions"), key=str) == sorted(expected, key=str)


@pytest.mark.parametrize("fault", ["venv gone", "side cut off"])
def test_a_driver_that_cannot_merge_leaves_an_ordinary_conflict(wired, fault):
    theirs = json.dumps([A, C], indent=2)
    diverge(wired, [A], [A, B], theirs[:-20] if fault == "side cut off" else theirs)
    if fault == "venv gone":
        wired.git("config", DRIVER, wired.git("config", DRIVER).strip().replace(sys.executable, "/gone/python"))
        assert DRIVER in wired.gv("doctor", code=1).stdout
    wired.git("merge", "topic", code=1)
    text = wired.file("decisions").read_text()
    assert text.count("<<<<<<<") == 1 and '"b"' in text and '"c"' in text


@pytest.mark.parametrize("ours", [[{**A, "rationale": "ours"}], []], ids=["edit and edit", "removal and edit"])
def test_a_true_disagreement_is_a_visible_conflict_that_no_repair_guesses_at(wired, ours):
    theirs = {**A, "rationale": "theirs"}
    diverge(wired, [A], [*ours, B], [theirs, C])
    wired.git("merge", "topic", code=1)
    text = wired.file("decisions").read_text()
    assert [sorted(side, key=str) for side in sides(text)] == [[*ours, B, C], [theirs, B, C]]
    assert "not repaired" in wired.gv("check", "--fix", code=1).stdout
    assert wired.file("decisions").read_text() == text


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_fix_recovers_both_sides_from_markers(project, style):
    ours = {**B, "alternatives": ["x"]}
    diverge(project, [A], [A, ours], [A, C])
    project.git("-c", f"merge.conflictStyle={style}", "merge", "topic", code=1)
    marked = project.file("decisions").read_bytes()
    assert "merged both sides" in project.gv("check", "--fix").stderr
    assert project.stored("decisions") == [A, ours, C]
    assert [path.read_bytes() for path in project.root.glob(".goodvibes/state/*/backups/*")] == [marked]
    assert project.gv("check", "--fix", "--strict").stderr == "All is well.\n"


def test_fix_merges_a_file_that_git_takes_for_binary(project):
    diverge(project, *(json.dumps(values).encode("utf-16") for values in ([A], [A, B], [A, C])))
    project.git("merge", "topic", code=1)
    project.gv("check", "--fix")
    assert project.stored("decisions") == [A, B, C]


@pytest.mark.parametrize("how", ["committed markers", "typed in since", "fused by a union merge"])
def test_what_the_index_cannot_settle_is_named_by_its_line_and_left(project, how):
    if "union" in how:
        (project.root / ".gitattributes").write_text("*.json merge=union\n")
    diverge(project, [A], [A, B], [A, C])
    project.git("merge", "topic", code=None)
    if "typed" in how:
        project.write("decisions", project.file("decisions").read_text().replace("because of a", "my own words"))
    else:
        project.commit()
    before = project.file("decisions").read_bytes()
    assert project.gv_json("check", "--fix", code=1)[-1]["line"] > 7
    project.gv("add", "decision", "--title", "d", "--rationale", "r", code=1)
    assert project.file("decisions").read_bytes() == before


def test_a_clone_without_the_driver_is_told_once(wired):
    wired.commit()
    clone = wired.clone("clone")
    assert DRIVER in clone.gv("doctor", code=1).stdout
    assert "merge driver" in clone.hook("SessionStart")
    assert "merge driver" not in clone.hook("SessionStart", session="two")
    clone.gv("init")
    clone.gv("doctor")
    assert clone.git("status", "--porcelain") == ""


def test_history_follows_an_entry_through_a_merge_and_its_removal(wired):
    diverge(wired, [A], [A, B], [{**A, "rationale": "z"}])
    wired.git("merge", "topic")
    id = wired.memory.read("decisions")[0]["id"]
    wired.memory.update(id, {"agent": "x"})
    assert wired.gv_json("show", id, "--history")[-1]["commit"] == ""
    wired.commit()
    wired.memory.remove(id)
    wired.commit("drop it")
    changes = wired.gv_json("show", id[:6], "--history")
    assert [(change["action"], change["fields"]) for change in changes] == [
        ("added", []),
        ("changed", ["rationale"]),
        ("changed", ["agent"]),
        ("removed", []),
    ]
    assert "Test removed (drop it)" in wired.gv("show", id, "--history").stdout


def test_two_peoples_entries_with_one_title_and_date_are_both_kept(wired):
    diverge(wired, [], [A], [{**A, "rationale": "another"}])
    wired.git("merge", "topic")
    assert len({entry["id"] for entry in wired.memory.read("decisions")}) == 2


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_disagreement_in_utf_16_is_not_hidden(project, has_driver):
    if has_driver:
        project.gv("init", "--client", "claude")
    versions = ([A], [{**A, "rationale": "ours"}], [{**A, "rationale": "theirs"}, C])
    diverge(project, *(json.dumps(values, indent=2).encode("utf-16") for values in versions))
    project.git("merge", "topic", code=1)
    project.gv("check", "--fix", code=1)
    assert ("theirs" in project.file("decisions").read_text("utf-16")) == has_driver


def with_field(name, spelling, **fields):
    return json.dumps([{**A, name: "HERE", **fields}], indent=2).replace('"HERE"', spelling)


DETAILS = {
    "a number's spelling": ("python", "3.1", "3.10", "3.100"),
    "a number in a list": ("pythons", "[3.1]", "[3.10]", "[3.100]"),
    "a time of day": ("date", '"2026-07-02T09:00Z"', '"2026-07-02T17:30Z"', '"2026-07-02T18:00Z"'),
    "an earlier status": ("status", '"superseded"', '"deprecated"', '"Deprecated"'),
}


@pytest.mark.parametrize("detail", first_quick(list(DETAILS)))
@pytest.mark.parametrize("other_side", ["adds", "edits another field", "edits it too", "removes it"])
def test_an_edit_that_reads_the_same_is_kept_or_is_a_conflict(wired, detail, other_side):
    name, old, new, rival = DETAILS[detail]
    ours = {
        "adds": with_field(name, old)[:-1] + f", {json.dumps(B)}]",
        "edits another field": with_field(name, old, agent="x"),
        "edits it too": with_field(name, rival),
        "removes it": "[]",
    }[other_side]
    diverge(wired, with_field(name, old), ours, with_field(name, new))
    wired.git("merge", "topic", code=int(other_side in ("edits it too", "removes it")))
    assert new.strip("[]") in wired.file("decisions").read_text()


@pytest.mark.parametrize("later", ["2026-07-02", "2026-07-09"])
def test_one_error_exhausted_on_both_branches_is_no_conflict(wired, later):
    hook = {"reason": "Exhausted 6 attempts across 3 phases", "fingerprint": "v1:1"}
    ours, theirs = (
        failure("Bash failed: x", **hook, tried=["a"]),
        failure("Bash failed: x", **hook, tried=["b"], date=later),
    )
    diverge(wired, [], [ours], [theirs], "failures")
    wired.git("merge", "topic")
    assert [command for entry in wired.stored("failures") for command in entry["tried"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [({"title": "z"}, {"rationale": "y"}), ({"title": "z"}, {"title": "y"}), ({"agent": "z"}, {"agent": "y"})],
    ids=["retitled and edited", "retitled twice", "one new field"],
)
def test_what_it_cannot_settle_shows_both_sides(wired, ours, theirs):
    diverge(wired, [A], [A | ours], [A | theirs])
    wired.git("merge", "topic", code=1)
    our_way, their_way = sides(wired.file("decisions").read_text())
    assert A | ours in our_way and A | theirs in their_way


SPOTS = ["[%s\n{a},\n{b}\n]", "[\n{a}, %s\n{b}\n]", "[\n{a},\n%s\n{b}\n]", "[\n{a},\n{b}\n%s\n]", "%s\n[\n{a},\n{b}\n]"]


@pytest.mark.parametrize("spot", [*SPOTS, "[\n{a_open} %s\n}},\n{b}\n]"], ids=repr)
@pytest.mark.parametrize(
    "other", [[A, B, C], [A | {"agent": "x"}, B | {"agent": "x"}], []], ids=["adds", "edits", "removes"]
)
def test_a_comment_is_never_dropped(project, spot, other):
    a, b = json.dumps(A), json.dumps(B)
    commented = (spot % "// keep me").format(a=a, b=b, a_open=a[:-1])
    for ours, theirs in permutations([commented, json.dumps(other, indent=2)]):
        for name, text in {"base": f"[\n{a},\n{b}\n]", "ours": ours, "theirs": theirs}.items():
            (project.root / name).write_text(text)
        project.gv("merge", "base", "ours", "theirs", code=0 if other else None)
        assert (project.root / "ours").read_text().count("// keep me") == 1


def test_two_live_values_of_a_preference_are_marked_and_fail_check(wired):
    tabs = {"key": "indent", "value": "tabs", "date": "2026-07-02", "id": "a"}
    old = tabs | {"value": "none", "id": "old"}
    sides = [[old | {"superseded_by": new["id"]}, new] for new in (tabs, tabs | {"value": "spaces", "id": "b"})]
    diverge(wired, [old], *sides, "preferences")
    wired.git("merge", "topic")
    assert wired.start().count("in conflict") == 2
    assert "second live value" in wired.gv("check", code=1).stdout
    wired.add("preference", "--key", "indent", "--value", "tabs")
    wired.gv("check")
