"""What git erases can be put back, and is mentioned once. What is safe, or was taken out on purpose, is not."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from goodvibes_memory import UnknownIdError
from goodvibes_memory.store import safety_net
from goodvibes_memory.store.entries import headline
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import losses, restore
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
    return [headline(entry) for entry in losses.newly_missing(store(project))]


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
    versions = restore.gone(store(team))
    assert [(version.entry["suggestion"], version.why) for version in versions] == [
        ("second fix", "replaced"),
        ("first fix", "replaced"),
    ]
    assert mentioned(team) == []
    assert put_back(team, versions[1].reference)[0]["suggestion"] == "first fix"


def test_a_restored_successor_supersedes_again(team):
    entry = team.memory.add("decision", decision("mine"), supersedes=first_id(team, "decisions"))
    written = team.stored("decisions")
    team.git("checkout", "--", ".")
    assert mentioned(team) == ["mine"]
    put_back(team, entry["id"])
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
from goodvibes_memory.upkeep import losses
from goodvibes_memory.store import store
losses.newly_missing(store.Store(sys.argv[1])); print(*set(sys.modules) - before)"""
    loaded = set(team.run(sys.executable, "-c", script, team.root).stdout.split())
    assert "goodvibes_memory.upkeep.losses" in loaded and not loaded & {"typing", "subprocess", "contextlib"}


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


def test_a_purge_leaves_no_copy_and_touches_no_other_entry(team):
    secret = "the door code is 4711"
    entry = team.memory.add("decision", decision("Zoë's note", rationale=secret))
    team.memory.update(entry["id"], {"agent": "x"})
    team.memory.remove(team.memory.add("decision", decision("other"))["id"])
    team.write("decisions", json.dumps(team.stored("decisions")).encode("utf-16"))
    team.gv("check", "--fix")
    team.memory.remove(entry["id"])
    assert len(offered(team)) == 2
    restore.purge(store(team), entry["id"])
    assert offered(team) == [("other", "removed")]
    for path in filter(os.path.isfile, team.root.rglob("*")):
        assert secret.encode() not in path.read_bytes().replace(b"\0", b""), path


def test_a_credential_that_was_typed_by_hand_never_enters_the_log(team):
    team.write("decisions", [decision("a", rationale="DB_PASSWORD=swordfish")])
    team.memory.remove(first_id(team, "decisions"))
    assert restore.gone(store(team))[0].entry["rationale"] == "DB_PASSWORD=[REDACTED]"


def test_a_purge_reaches_the_hooks_logs_and_spares_other_backups(team):
    team.write("decisions", "// a comment\n" + json.dumps([decision("Cannot unlock")]))
    team.gv("check", "--fix")
    team.exhaust(command="unlock swordfish")
    (journal,) = team.root.glob(".goodvibes/state/*/sessions/*")
    journal.with_suffix(".jsonl").write_bytes(journal.read_bytes())  # as the first release named it
    team.gv("remove", team.memory.read("failures")[1]["id"], "--purge")
    team.gv("remove", team.memory.add("pattern", {"name": "unlock", "description": "d"})["id"], "--purge")
    assert len(list(team.root.glob(".goodvibes/state/*/backups/*"))) == 1
    for path in filter(os.path.isfile, team.root.rglob("*")):
        assert b"swordfish" not in path.read_bytes(), path


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_a_purge_finds_an_entry_that_shares_its_id(team, is_removed_first):
    team.memory.add("decision", decision("twin", rationale="the door code is 4711"))
    team.write("decisions", [*team.stored("decisions"), decision("twin")])
    secret = team.memory.read("decisions")[1]["id"]
    if is_removed_first:
        team.gv("remove", secret)
    team.gv("remove", secret, "--purge")
    assert team.stored("decisions") == [decision("shared"), decision("twin")]
    for path in filter(os.path.isfile, team.root.rglob("*")):
        assert b"door code" not in path.read_bytes(), path


@posix_only
def test_a_purge_that_cannot_reach_the_backups_says_so(team, tmp_path):
    entry = team.memory.add("decision", decision("mine"))
    (team.root / ".goodvibes/state/gv-memory/backups").symlink_to(tmp_path)
    assert "backups is a symlink" in team.gv("remove", entry["id"], "--purge", code=1).stderr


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
