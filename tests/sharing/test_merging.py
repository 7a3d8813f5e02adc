"""Two branches, real git, with the merge driver and without."""

import json

import pytest

from goodvibes_memory.sharing import driver
from goodvibes_memory.sharing.merge import RIVAL_FIX
from goodvibes_memory.wiring import launcher
from tests.support import decision, failure, first_quick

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
    "retitled by hand": (
        [A],
        [{**A, "title": "z"}],
        [{**A, "rationale": "y"}],
        [{**A, "title": "z", "rationale": "y"}],
    ),
    "tags": (
        [{**A, "tags": ["x", "y"]}],
        [{**A, "tags": ["y", "o"]}],
        [{**A, "tags": ["x", "y", "t"]}],
        [{**A, "tags": ["y", "o", "t"]}],
    ),
    "two appends": ([A], [A, B], [A, C], [A, B, C]),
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


def test_an_upgrade_on_one_side_merges_with_an_edit_and_a_removal(wired):
    old = [{"what": name, "why": "w", "date": "2026-07-02"} for name in "ab"]
    new = [{"title": name, "rationale": "w", "date": "2026-07-02"} for name in "ab"]
    diverge(wired, old, new, [{**old[0], "why": "edited"}])
    wired.git("merge", "topic")
    assert wired.stored("decisions") == [{**new[0], "rationale": "edited"}]


def test_our_layout_stays_and_their_comment_moves_into_its_entry(wired):
    a, b, c = map(json.dumps, (A, B, C))
    diverge(wired, f"[\n\t{a}\n]", f"[\n\t{a}, // ours\n\t{b}\n]", f"[\n\t{a},\n\t// theirs\n\t{c}\n]")
    wired.git("merge", "topic")
    assert wired.file("decisions").read_text().startswith(f"[\n\t{a}, // ours\n\t{b},\n\t")
    assert wired.memory.read("decisions")[2]["comments"] == ["theirs"]


def test_a_comment_that_no_entry_can_hold_stops_the_merge(wired):
    diverge(wired, [A], [A, B], "[\n// theirs\n]")
    wired.git("merge", "topic", code=1)
    assert "// theirs" in wired.file("decisions").read_text()


@pytest.mark.parametrize("later", ["2026-07-02", "2026-07-09"])
@pytest.mark.parametrize("our_fix", ["Manual intervention required", "fix one"])
def test_one_error_exhausted_on_both_branches_is_one_entry(wired, later, our_fix):
    hook = {"reason": "Exhausted 6 attempts across 3 phases", "fingerprint": "v1:1"}
    ours = failure("Bash failed: x", **hook, date=later, tried=["a", "b"], suggestion=our_fix)
    theirs = failure("Bash failed: x [E1]", **hook, tried=["b", "c"], suggestion="fix two", status="resolved")
    diverge(wired, [], [ours], [theirs], "failures")
    wired.git("merge", "topic")
    (entry,) = wired.stored("failures")
    assert (entry["date"], entry["tried"], entry["status"]) == ("2026-07-02", ["a", "b", "c"], "resolved")
    assert set(entry["suggestion"].split("\nOr: ")) == {"fix two", our_fix} - {"Manual intervention required"}


@pytest.mark.parametrize("fault", ["venv gone", "side cut off"])
def test_a_driver_that_cannot_merge_leaves_an_ordinary_conflict(wired, fault):
    theirs = json.dumps([A, C], indent=2)
    diverge(wired, [A], [A, B], theirs[:-20] if fault == "side cut off" else theirs)
    if fault == "venv gone":
        wired.git("config", driver.SETTING, launcher.merge_command("/gone/bin"))
        assert "merge driver does not run" in wired.gv("doctor", code=1).stdout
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
    assert "Not repaired" in wired.gv("check", "--fix", code=1).stderr
    assert wired.file("decisions").read_text() == text


def test_without_the_driver_only_the_disagreement_is_settled_by_hand(project):
    middle = [decision(f"m{n}") for n in range(3)]
    diverge(project, [A, *middle], [{**A, "rationale": "x"}, *middle, B], [{**A, "rationale": "y"}, *middle, C])
    project.git("merge", "topic", code=1)
    project.gv("check", "--fix", code=1)
    text = project.file("decisions").read_text()
    end = text.index("\n", text.index(">>>>>>>"))
    project.write("decisions", text[: text.index("<<<<<<<")] + '"rationale": "settled"' + text[end:])
    project.gv("check", "--fix")
    assert project.stored("decisions") == [{**A, "rationale": "settled"}, *middle, B, C]


@pytest.mark.parametrize("committed", [False, True], ids=["from the index", "from the text"])
@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_fix_recovers_both_sides_from_markers(project, style, committed):
    ours = {**B, "alternatives": ["x"]}
    diverge(project, [A], [A, ours], [A, C])
    project.git("-c", f"merge.conflictStyle={style}", "merge", "topic", code=1)
    if committed:
        project.commit()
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


FUSIONS = {
    "shared last line": ("decisions", {**B, "agent": "x"}, {**C, "agent": "x"}),
    "no shared line": ("decisions", B, {**C, "agent": "x"}),
    "shared first line": ("failures", failure("b", tool="Bash"), failure("c", reason="other", tool="Bash")),
    "lists": ("decisions", {**B, "tags": ["b"]}, {**C, "tags": ["c"]}),
    "only the title differs": ("decisions", {**B, "rationale": "r"}, {**C, "rationale": "r"}),
}


@pytest.mark.parametrize("case", FUSIONS)
@pytest.mark.parametrize("has_history", [True, False])
def test_entries_fused_by_a_union_merge_are_split_again(project, case, has_history):
    kind, ours, theirs = FUSIONS[case]
    first = A if kind == "decisions" else failure("a")
    (project.root / ".gitattributes").write_text("*.json merge=union\n")
    diverge(project, [first], [first, ours], [first, theirs], kind)
    project.git("merge", "topic")
    if not has_history:
        (project.root / ".git").rename(project.root / "elsewhere")
    project.gv("check", code=1)
    assert "split" in project.gv("check", "--fix").stderr
    assert project.stored(kind) == [first, ours, theirs]


def test_a_clone_without_the_driver_is_told_once(wired):
    wired.commit()
    clone = wired.clone("clone")
    assert "has not defined the merge driver" in clone.gv("doctor", code=1).stdout
    assert "merge driver" in clone.hook("SessionStart")
    assert "merge driver" not in clone.hook("SessionStart", session="two")
    clone.gv("init")
    clone.gv("doctor")
    assert clone.git("status", "--porcelain") == ""


def test_history_follows_an_entry_through_a_retitling_a_merge_and_its_removal(wired):
    diverge(wired, [A], [A, B], [{**A, "title": "z"}])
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
        ("changed", ["title"]),
        ("changed", ["agent"]),
        ("removed", []),
    ]
    assert "Test removed (drop it)" in wired.gv("show", id, "--history").stdout


def test_an_edit_never_moves_to_a_preference_that_only_has_the_same_value(wired):
    tabs = {"key": "use_tabs", "value": True, "date": "2026-07-02"}
    signing = {**tabs, "key": "sign_commits"}
    diverge(wired, [tabs], [signing], [{**tabs, "value": False}], "preferences")
    wired.git("merge", "topic", code=1)
    assert all(signing in side for side in sides(wired.file("preferences").read_text()))


def test_two_peoples_entries_with_one_title_and_date_are_both_kept(wired):
    diverge(wired, [], [A], [{**A, "rationale": "another"}])
    wired.git("merge", "topic")
    assert len({entry["id"] for entry in wired.memory.read("decisions")}) == 2


def test_a_new_fix_does_not_inherit_the_old_ones_failure(wired):
    old = failure("a", suggestion="old", status="resolved", fingerprint="v1:1")
    new = {**old, "suggestion": "new"}
    diverge(wired, [old], [{**old, "status": "active", "fix_did_not_help": "2026-07-03"}], [new], "failures")
    wired.git("merge", "topic")
    assert wired.stored("failures") == [new]


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_disagreement_in_utf_16_is_not_hidden(project, has_driver):
    if has_driver:
        project.gv("init", "--client", "claude")
    versions = ([A], [{**A, "rationale": "ours"}], [{**A, "rationale": "theirs"}, C])
    diverge(project, *(json.dumps(values, indent=2).encode("utf-16") for values in versions))
    project.git("merge", "topic", code=1)
    assert 'a different "rationale"' in project.gv("check", "--fix", code=1).stderr
    assert ("theirs" in project.file("decisions").read_text("utf-16")) == has_driver


def test_a_comment_that_repeats_another_is_carried_over(wired):
    a, b, c = map(json.dumps, (A, B, C))
    diverge(wired, f"[// x\n{a},\n{b}]", f"[// x\n{a},\n{b},\n{c}]", f"[// x\n{a},\n// x\n{b}]")
    wired.git("merge", "topic")
    assert wired.memory.read("decisions")[1]["comments"] == ["x"]


def test_doctor_names_a_rule_that_overrides_the_driver(wired):
    with (wired.root / ".gitattributes").open("a") as file:
        file.write("* merge=union\n")
    assert "merge=union" in wired.gv("doctor", code=1).stdout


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


@pytest.mark.parametrize("theirs", ["Bash failed: x (only on ARM)", "Bash failed: y (only on ARM)"])
@pytest.mark.parametrize("date", ["2026-07-01", "2026-07-09"])
def test_a_note_in_an_error_that_both_sides_recorded_is_kept(wired, theirs, date):
    hook = {"reason": "Exhausted 6 attempts across 3 phases", "fingerprint": "v1:1"}
    diverge(wired, [], [failure("Bash failed: x", **hook)], [failure(theirs, **hook, date=date)], "failures")
    wired.git("merge", "topic")
    (entry,) = wired.stored("failures")
    assert theirs in str(entry) and "Bash failed: x" in str(entry)


def test_check_names_a_removed_entry_that_a_rebase_by_lines_brought_back(project):
    diverge(project, [A], [A, B], [A, C])
    project.git("merge", "topic", code=1)
    project.gv("check", "--fix")
    project.commit()
    id = project.memory.remove(project.memory.read("decisions")[1]["id"])["id"]
    project.commit()
    assert project.gv("check").stdout == ""
    done = project.run("git", "rebase", "topic", code=None)
    while done.returncode:
        project.gv("check", "--fix")
        project.git("add", "-A")
        done = project.run("git", "rebase", "--continue", env={"GIT_EDITOR": "true"}, code=None)
    assert project.stored("decisions") == [A, C, B]
    assert f"gv-memory remove {id}" in project.gv("check").stdout
    project.gv("remove", id)
    project.gv("restore", id)
    assert project.gv("check").stdout == ""


def test_a_time_of_day_in_an_error_that_both_sides_recorded_is_a_conflict(wired):
    ours = failure("Bash failed: x", reason="Exhausted 6 attempts across 3 phases", fingerprint="v1:1")
    diverge(wired, [], [ours], [{**ours, "date": "2026-07-03T17:30Z"}], "failures")
    wired.git("merge", "topic", code=1)
    assert "17:30" in wired.file("failures").read_text()


def test_a_removal_does_not_win_over_an_edit_inside_a_repair(wired):
    diverge(wired, [{**A, "date": "2026-07-02T09:00Z"}], [], [{**A, "original_date": "2026-07-02T17:30Z"}])
    wired.git("merge", "topic", code=1)
    assert "17:30" in wired.file("decisions").read_text()


UNSOLVED = failure("Bash failed: x", reason="Failed once", fingerprint="v1:1")


@pytest.mark.parametrize("base", [[], [UNSOLVED]], ids=["recorded apart", "recorded before"])
def test_opposed_fixes_are_both_kept_until_somebody_chooses(wired, base):
    fixes = ["pin Node", "Never pin Node"]
    diverge(wired, base, *([{**UNSOLVED, "suggestion": fix}] for fix in fixes), "failures")
    wired.git("merge", "topic")
    (entry,) = wired.stored("failures")
    assert sorted(entry["suggestion"].split(RIVAL_FIX)) == sorted(fixes)
    id = wired.memory.read("failures")[0]["id"]
    done = wired.gv("check")
    assert f"resolve {id} --fix" in done.stdout and "All is well" not in done.stderr
    wired.gv("resolve", id, "--fix", "pin Node")
    assert wired.gv("check").stdout == ""


@pytest.mark.parametrize("date", ["2026-07-02", "2026-07-09"])
def test_each_package_keeps_its_own_lesson_for_one_error(wired, date):
    api = {**UNSOLVED, "suggestion": "Run uv sync", "files": ["packages/api"]}
    web = {**UNSOLVED, "suggestion": "Run pnpm i", "files": ["packages/web"], "date": date}
    diverge(wired, [], [api], [web], "failures")
    wired.git("merge", "topic")
    assert wired.stored("failures") == [api, web]
    assert len({entry["id"] for entry in wired.memory.read("failures")}) == 2


def test_one_entry_resolved_for_two_packages_keeps_both_fixes(wired):
    api = {**UNSOLVED, "suggestion": "Run uv sync", "files": ["packages/api"]}
    web = {**UNSOLVED, "suggestion": "Run pnpm i", "files": ["packages/web"]}
    diverge(wired, [UNSOLVED], [api], [web], "failures")
    wired.git("merge", "topic")
    (entry,) = wired.stored("failures")
    assert sorted(entry["suggestion"].split(RIVAL_FIX)) == ["Run pnpm i", "Run uv sync"]
    assert entry["files"] == ["packages/api", "packages/web"]
