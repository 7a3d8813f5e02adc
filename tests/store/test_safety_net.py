"""What git erases can be put back, and is mentioned once. What is safe, or was taken out on purpose, is not."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from goodvibes_memory import StoreError, UnknownIdError
from goodvibes_memory.store import safety_net
from goodvibes_memory.store.entries import headline
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import erased, restore, versions
from tests.support import Project, decision, failure, posix_only

OLD = failure("old", suggestion="first fix")


@pytest.fixture
def team(project):
    project.write("decisions", [decision("shared")])
    project.write("failures", [OLD])
    project.commit()
    return project


def store(project):
    return Store(str(project.root))


def mentioned(project):
    return [headline(entry) for entry in erased.newly_missing(store(project))]


def offered(project):
    return [(headline(version.entry), version.why) for version in restore.gone(store(project))]


def put_back(project, *references):
    return restore.put_back(store(project), list(references))


def first_id(project, kind):
    return project.memory.read(kind)[0]["id"]


ERASERS = {
    "checkout": [("checkout", "--", ".")],
    "reset and clean": [("reset", "-q", "--hard"), ("clean", "-qxdf")],
    "a dropped commit": [("commit", "-qam", "x"), ("reset", "-q", "--hard", "HEAD~1")],
    "a dropped stash": [("stash", "-q"), ("stash", "drop", "-q")],
}


@pytest.mark.parametrize("eraser", ERASERS)
def test_an_erased_entry_is_mentioned_once_and_comes_back_as_it_was(team, eraser):
    entry = team.memory.add("decision", decision("mine", tags=["a"]))
    written = team.file("decisions").read_bytes()
    assert mentioned(team) == offered(team) == []
    for command in ERASERS[eraser]:
        team.git(*command)
    assert mentioned(team) == ["mine"] and mentioned(team) == []
    assert offered(team) == [("mine", "lost")] and len(team.stored("decisions")) == 1
    assert put_back(team, entry["id"][:5]) == [entry]
    assert team.file("decisions").read_bytes() == written and offered(team) == []


def test_a_store_that_was_never_committed_outlives_git_clean(project):
    entry = project.memory.add("decision", decision("mine"))
    project.git("clean", "-qxdf")
    assert mentioned(project) == ["mine"]
    assert put_back(project, entry["id"]) == project.memory.read("decisions") == [entry]


def test_an_entry_added_during_a_rebase_outlives_its_abort(team):
    team.commit("second")
    team.git("rebase", "--exec", "false", "HEAD~1", "--keep-empty", code=1)
    team.memory.add("decision", decision("mine"))
    team.git("rebase", "--abort")
    assert mentioned(team) == ["mine"] and offered(team) == [("mine", "lost")]


def test_a_removed_worktrees_entries_are_offered_in_the_main_checkout(team, tmp_path):
    tree = Project(tmp_path / "tree")
    team.git("worktree", "add", "-q", tree.root)
    tree.memory.add("decision", decision("committed there"))
    tree.commit()
    entry = tree.memory.add("decision", decision("mine"))
    assert mentioned(team) == offered(team) == []
    team.git("worktree", "remove", "--force", tree.root)
    assert mentioned(team) == ["mine"] and mentioned(team) == []
    assert put_back(team, entry["id"]) == [entry]


def test_an_erased_fix_returns_without_undoing_a_teammates_edit(team):
    id = first_id(team, "failures")
    team.memory.resolve(id, "better fix")
    team.memory.update(id, {"tool": "Bash"})
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["old"]
    team.write("failures", [{**OLD, "reason": "a teammate's"}])
    put_back(team, id)
    fixed = {"suggestion": "better fix", "status": "resolved", "tool": "Bash"}
    assert team.stored("failures") == [{**OLD, "reason": "a teammate's", **fixed}]


def test_each_replaced_fix_can_be_named(team):
    id = first_id(team, "failures")
    for fix in ("second fix", "third fix"):
        team.memory.resolve(id, fix)
    found = restore.gone(store(team))
    assert [(version.entry["suggestion"], version.why) for version in found] == [
        ("second fix", "replaced"),
        ("first fix", "replaced"),
    ]
    assert mentioned(team) == []
    assert put_back(team, found[1].reference)[0]["suggestion"] == "first fix"


def test_a_restored_successor_changes_no_other_entry_and_says_how_to_supersede_again(team):
    old = first_id(team, "decisions")
    entry = team.memory.add("decision", decision("mine"), supersedes=old)
    written = team.stored("decisions")
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["shared", "mine"]
    assert f"gv-memory restore {old}" in team.gv("restore", entry["id"]).stderr
    assert team.stored("decisions")[0] == decision("shared")
    put_back(team, old)
    assert team.stored("decisions") == written and offered(team) == []


def test_a_restored_preference_is_the_live_one(team):
    first = team.memory.add("preference", {"key": "runner", "value": "jest"})
    team.git("clean", "-qf")
    team.memory.add("preference", {"key": "runner", "value": "vitest"})
    put_back(team, first["id"])
    assert [entry["value"] for entry in team.memory.read("preferences", superseded=False)] == ["jest"]
    assert len(team.stored("preferences")) == 2


def test_a_removed_entry_returns_with_its_faults_and_beside_its_namesake(team):
    team.write("failures", [{"approach": "a", "n": 1}, {"approach": "a", "n": 2}])
    team.memory.remove(first_id(team, "failures"))
    assert mentioned(team) == [] and offered(team) == [("a", "removed")]
    put_back(team, restore.gone(store(team))[0].reference)
    assert [entry["n"] for entry in team.stored("failures")] == [2, 1]


def test_a_loss_is_still_mentioned_after_a_later_write(team):
    team.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    for title in ("later", "later still"):
        team.memory.add("decision", decision(title))
    assert mentioned(team) == ["mine"]


@pytest.mark.parametrize("where", ["branch", "stash", "history"])
def test_what_is_safe_in_a_commit_is_not_mentioned(team, where):
    team.git("checkout", "-qb", "topic")
    team.memory.add("decision", decision("mine"))
    team.memory.resolve(first_id(team, "failures"), "better fix")
    team.git("stash", "-q") if where == "stash" else team.commit()
    team.git("revert", "--no-edit", "HEAD") if where == "history" else team.git("checkout", "-q", "main")
    assert mentioned(team) == [] and ("mine", "lost") in offered(team)


@pytest.mark.parametrize(
    ("change", "is_committed"),
    [(None, False), *((field, committed) for field in ("title", "rationale") for committed in (True, False))],
)
def test_a_hand_edit_is_not_mentioned(team, change, is_committed):
    team.memory.add("decision", decision("mine"))
    shared, mine = team.stored("decisions")
    team.write("decisions", [shared, {**mine, change: "by hand"}] if change else [shared])
    os.utime(team.file("decisions"), (2e9, 2e9))  # git may tell times apart only by the second
    if is_committed:
        team.commit()
    assert mentioned(team) == [] and offered(team) == [("mine", "lost")]


def test_a_commit_counts_though_a_formatter_laid_the_file_out_anew(team):
    team.git("checkout", "-qb", "topic")
    team.memory.add("decision", decision("mine", tags=["a", "b"]))
    team.write("decisions", json.dumps(team.stored("decisions")))
    team.commit()
    team.memory.add("decision", decision("uncommitted", tags=["a", "b"]))
    team.git("checkout", "-qf", "main")
    assert mentioned(team) == ["uncommitted"]


def test_a_worktree_that_came_and_went_between_two_sessions_is_looked_into(team, tmp_path):
    team.memory.add("decision", decision("here"))
    assert mentioned(team) == []
    team.git("worktree", "add", "-q", tmp_path / "tree")
    Project(tmp_path / "tree").memory.add("decision", decision("mine"))
    team.git("worktree", "remove", "--force", tmp_path / "tree")
    assert mentioned(team) == ["mine"]


def test_a_loss_behind_a_conflict_waits_until_the_file_can_be_read(team):
    team.memory.add("decision", decision("mine"))
    team.write("decisions", "<<<<<<< ours")
    assert mentioned(team) == offered(team) == []
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["mine"]


def test_an_ordinary_session_start_parses_nothing_and_starts_no_process(team, monkeypatch):
    team.memory.add("decision", decision("mine"))
    team.commit()
    monkeypatch.setattr(subprocess, "Popen", None)
    team.write("decisions", [*team.stored("decisions"), decision("pulled")])
    assert mentioned(team) == []  # one look after a change, and none after that
    monkeypatch.setattr(safety_net.Net, "records", None)
    monkeypatch.setattr(Store, "data", None)
    assert mentioned(team) == []


def test_looking_for_losses_loads_nothing_heavy(team):
    team.memory.add("decision", decision("mine"))
    team.write("decisions", [*team.stored("decisions"), decision("pulled")])
    script = """import sys; before = set(sys.modules)
from goodvibes_memory.upkeep import erased
from goodvibes_memory.store import store
erased.newly_missing(store.Store(sys.argv[1])); print(*set(sys.modules) - before)"""
    loaded = set(team.run(sys.executable, "-c", script, team.root).stdout.split())
    assert "goodvibes_memory.upkeep.erased" in loaded and not loaded & {"typing", "subprocess", "contextlib"}


def test_where_the_git_folder_is_closed_the_write_succeeds_and_is_still_noted(team):
    (team.root / ".git/gv-memory").write_text("in the way")
    team.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["mine"] and mentioned(team) == [] and offered(team) == [("mine", "lost")]


def test_a_moved_clone_keeps_its_net(team, tmp_path):
    team.memory.add("decision", decision("mine"))
    moved = Project(shutil.move(team.root, tmp_path / "moved"))
    assert mentioned(moved) == offered(moved) == []
    moved.git("checkout", "--", ".")
    assert offered(moved) == [("mine", "lost")]


def test_two_stores_in_one_repository_have_a_net_each(team):
    web = Project(team.root / "apps/web")
    web.write("decisions", [])
    team.commit()
    web.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    assert mentioned(team) == offered(team) == [] and mentioned(web) == ["mine"]


def test_the_log_is_bounded_and_keeps_the_newest(team, monkeypatch):
    monkeypatch.setattr(safety_net, "MAX_LOG", 3000)
    for number in range(30):
        team.memory.add("decision", decision(f"entry {number}"))
    team.git("checkout", "--", ".")
    assert 3 < len(offered(team)) < 15 and offered(team)[0] == ("entry 29", "lost")


def test_an_unknown_id_puts_nothing_back(team):
    entry = team.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    with pytest.raises(UnknownIdError, match="gv-memory restore"):
        put_back(team, entry["id"], "ffff")
    assert team.git("status", "--porcelain") == ""


def test_a_credential_that_was_typed_by_hand_never_enters_the_log(team):
    team.write("decisions", [decision("a", rationale="DB_PASSWORD=swordfish")])
    team.memory.remove(first_id(team, "decisions"))
    assert restore.gone(store(team))[0].entry["rationale"] == "DB_PASSWORD=[REDACTED]"


@posix_only
def test_a_write_succeeds_where_a_link_stands_in_place_of_the_spare_log(team, tmp_path):
    team.memory.add("decision", decision("first"))
    (team.root / ".goodvibes/state/gv-memory" / safety_net.Net(store(team)).folder).symlink_to(tmp_path)
    team.memory.add("decision", decision("second"))
    assert len(team.stored("decisions")) == 3


def test_what_a_repair_rewrote_comes_back(team):
    team.write("decisions", "// agreed with ops\n" + json.dumps([decision("by hand")]))
    team.gv("check", "--fix")
    team.git("checkout", "--", ".")
    assert restore.gone(store(team))[0].entry["comments"] == ["agreed with ops"]


def test_an_edit_that_was_merged_with_a_save_comes_back_whole(team):
    entry = team.memory.add("decision", decision("mine"))
    with team.memory.edit("decisions") as entries:
        entries[1]["rationale"] = "from the block"
        team.write("decisions", [decision("shared"), decision("mine", tags=["typed"])])
    team.git("checkout", "--", ".")
    assert put_back(team, entry["id"]) == [{**entry, "rationale": "from the block", "tags": ["typed"]}]


def test_a_worktree_without_its_git_folder_keeps_the_net_to_itself(tmp_path):
    tree = Project(tmp_path / "tree")
    tree.write("decisions", [])
    (tree.root / ".git").write_text(f"gitdir: {tmp_path}/elsewhere/.git/worktrees/tree")
    tree.memory.remove(tree.memory.add("decision", decision("mine"))["id"])
    assert offered(tree) == [("mine", "removed")] and not (tmp_path / "elsewhere").exists()


def test_a_loss_is_not_mentioned_again_when_the_file_changes(team):
    team.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["mine"]
    team.write("decisions", [decision("shared"), decision("pulled")])
    team.commit()
    assert mentioned(team) == []


def test_an_entry_that_only_gained_a_tag_has_lost_nothing(team):
    team.memory.add("decision", decision("mine", tags=["a"]))
    team.write("decisions", [decision("mine", tags=["a", "b"])])
    assert offered(team) == []


@pytest.mark.parametrize("how", ["checkout", "remove"])
def test_a_preference_that_went_back_to_an_earlier_value_returns_as_the_live_one(team, how):
    for value in ("npm", "pnpm", "npm"):
        team.commit()
        last = team.memory.add("preference", {"key": "manager", "value": value})
    team.git("checkout", "--", ".") if how == "checkout" else team.memory.remove(last["id"])
    first = team.stored("preferences")[0]
    assert put_back(team, last["id"]) == team.memory.read("preferences", superseded=False) == [last]
    assert team.stored("preferences")[0] == first


@pytest.mark.parametrize("edit", [{"rationale": "edited"}, {"tags": ["edited"]}])
def test_a_lost_edit_returns_beside_a_teammates_entry_of_the_same_title_and_day(team, edit):
    id = team.memory.add("decision", decision("queue"))["id"]
    team.memory.update(id, edit)
    team.write("decisions", [decision("queue", rationale="theirs")])
    (back,) = put_back(team, id)
    assert team.stored("decisions") == [decision("queue", rationale="theirs"), decision("queue", **edit, id=back["id"])]
    assert team.memory.get(id)["rationale"] == "theirs" and ("queue", "lost") not in offered(team)


def test_bulk_writes_push_no_lost_entry_out_and_stay_within_the_bound(team, monkeypatch):
    for name, size in {"BULK": 2000, "MAX_LOG": 10_000, "MAX_BULK_LOG": 20_000}.items():
        monkeypatch.setattr(safety_net, name, size)
    team.memory.add("decision", decision("mine"))
    team.git("checkout", "--", ".")
    said = []
    for batch, count in enumerate([40, 40, 40, 400]):
        rows = [{"name": f"{batch} {number}", "description": "очередь"} for number in range(count)]
        said.append(team.gv("add", "pattern", "--from", "-", input=json.dumps(rows)).stderr)
    assert ["No copy was kept" in text for text in said] == [False, False, False, True]
    assert len(team.stored("patterns")) == 520
    assert sum(path.stat().st_size for path in team.root.glob(".git/gv-memory/net-*/*")) < 30_000
    team.git("clean", "-qf")
    assert {("mine", "lost"), ("2 0", "lost")} <= set(offered(team))


def test_a_damaged_file_in_another_worktree_stops_nothing_here(team, tmp_path):
    tree = Project(tmp_path / "tree")
    team.git("worktree", "add", "-q", tree.root)
    tree.memory.add("decision", decision("there"))
    tree.write("decisions", "<<<<<<< ours")
    entry = team.memory.remove(first_id(team, "decisions"))
    assert put_back(team, entry["id"]) == [entry]


def test_a_removal_that_is_killed_just_after_the_rename_has_its_copy(team):
    script = """import os, goodvibes_memory as gv
rename = os.replace
os.replace = lambda old, new: (rename(old, new), new.endswith(os.sep + "decisions.json") and os._exit(9))
memory = gv.Memory.open()
memory.remove(memory.read("decisions")[0]["id"])"""
    team.run(sys.executable, "-c", script, code=9)
    assert team.stored("decisions") == [] and offered(team) == [("shared", "removed")]


def test_a_write_that_is_refused_leaves_nothing_on_offer(team):
    team.file("decisions").chmod(0o444)
    with pytest.raises(StoreError, match="read-only"):
        team.memory.add("decision", decision("mine"))
    assert offered(team) == []


def test_the_text_written_last_returns_though_the_clock_was_set_back(team, monkeypatch):
    id = first_id(team, "decisions")
    team.memory.update(id, {"rationale": "older"})
    earlier = time.time() - 3600
    monkeypatch.setattr(time, "time", lambda: earlier)
    team.memory.update(id, {"rationale": "newer"})
    team.git("checkout", "--", ".")
    assert put_back(team, id)[0]["rationale"] == "newer"


def test_an_entry_returns_as_it_was_typed_but_for_a_secret_in_its_comment(team):
    text = '[\n  {"title": "Zo\\u00eb", // agreed with ops, DB_PASSWORD=%s\n   "n": 3.10}\n]\n'
    team.write("decisions", text % "swordfish")
    put_back(team, team.memory.remove(first_id(team, "decisions"))["id"])
    assert team.file("decisions").read_text() == text % "[REDACTED]"


def test_a_removal_with_no_copy_says_so_and_offers_no_undo(team):
    for state in (".git/gv-memory", ".goodvibes/state"):
        (team.root / state).write_text("in the way")
    said = team.gv("remove", first_id(team, "decisions")).stderr
    assert "No copy was kept" in said and "undo" not in said and team.stored("decisions") == []


@pytest.mark.parametrize("kind", ["decision", "preference"])
def test_entries_that_share_a_text_are_not_compared_with_each_other(team, monkeypatch, kind):
    def rows(start):
        numbers = range(start, start + 100)
        if kind == "decision":
            return [decision(f"d{number}", rationale="the same reason") for number in numbers]
        return [{"key": "one", "value": number, "date": "2026-07-02"} for number in numbers]

    team.gv("add", kind, "--from", "-", input=json.dumps(rows(0)))
    team.commit()
    team.gv("add", kind, "--from", "-", input=json.dumps(rows(100)))
    team.git("checkout", "--", ".")
    compared, is_in = [], versions.Version.is_in
    monkeypatch.setattr(versions.Version, "is_in", lambda *pair: compared.append(1) or is_in(*pair))
    assert len(mentioned(team)) >= 100 and len(offered(team)) >= 100
    assert 0 < len(compared) < 1000


def test_lines_of_the_wrong_shape_are_passed_over(team):
    team.memory.remove(first_id(team, "decisions"))
    (log,) = team.root.glob(".git/gv-memory/net-*/changes.log")
    good = json.loads(log.read_text())
    bad = [{**good, name: value} for name in ("time", "old", "root", "key", "settled") for value in (None, [1], "[")]
    bad += [{name: good[name] for name in good if name != missing} for missing in good]
    log.write_text("\n".join(map(json.dumps, [*bad, good])) + '\n{"kind": "decision", "ro')
    team.write("decisions", [decision("pulled")])
    assert mentioned(team) == [] and offered(team) == [("shared", "removed")]
