"""A purge takes one entry's text out of every local copy, and no other entry's."""

import json
import re

import pytest

from tests.support import Project, decision, posix_only

SECRET = "Zoë's door/code is 4711"


def holders(folder, text="4711"):
    files = [path for path in folder.rglob("*") if path.is_file() and ".sample" not in path.name]
    pattern = rf"(?<![\w.]){text}\b".encode()  # and not in a time or a hash
    return [path.name for path in files if re.search(pattern, path.read_bytes().replace(b"\0", b""))]


def offered(project):
    return [entry.get("rationale") or entry["description"] for entry in project.gv_json("restore")]


def worktree(project):
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    return Project(project.root.parent / "tree")


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_every_version_goes(project, is_removed_first):
    id = project.memory.add("decision", decision("a", rationale=SECRET))["id"]
    project.memory.update(id, {"title": "b", "rationale": "edited"})
    project.memory.remove(project.memory.add("decision", decision("other"))["id"])
    if is_removed_first:
        project.memory.remove(id)
    project.gv("remove", id, "--purge")
    assert holders(project.root) == [] and offered(project) == ["because of other"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("spelling", [SECRET, r"Zo\u00EB\u0027s door\/code is 4711"])
def test_a_backup_loses_the_text_however_it_is_spelled_and_keeps_the_other_entries(project, encoding, spelling):
    text = json.dumps([decision("a", rationale="@", id="d1"), decision("other")]).replace("@", spelling)
    project.write("decisions", text.removesuffix("]").encode(encoding))
    project.gv("check", "--fix")
    project.gv("remove", "d1", "--purge")
    (backup,) = project.root.glob(".goodvibes/state/*/backups/*")
    assert holders(project.root) == [] and json.dumps(decision("other")) in backup.read_bytes().decode(encoding)


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_a_twin_and_another_kind_with_the_same_id_keep_their_copies(project, is_removed_first):
    id = project.memory.add("decision", decision("twin", rationale=SECRET))["id"]
    project.memory.add("pattern", {"name": "p", "description": "a pattern", "id": id})
    project.memory.remove(f"pattern:{id}")
    project.write("decisions", [*project.stored("decisions"), decision("twin")])
    secret, twin = (entry["id"] for entry in project.memory.read("decisions"))
    if is_removed_first:
        project.memory.remove(secret)
    project.memory.remove(twin)
    project.gv("remove", secret, "--purge")
    assert holders(project.root) == [] and offered(project) == ["because of twin", "a pattern"]


def test_the_copy_from_before_a_hand_changed_the_title_goes(project):
    project.memory.add("decision", decision("old title", rationale=SECRET))
    project.write("decisions", [decision("new title", rationale=SECRET, id="d1")])
    project.gv("remove", "d1", "--purge")
    assert holders(project.root) == []


@pytest.mark.parametrize("options", [[], ["--global"]])
def test_the_hooks_state_loses_the_error_in_every_worktree(project, home, options):
    tree = worktree(project)
    output = "Error: cannot unlock the vault with swordfish"
    for place in (project, tree):
        place.fail(output, "unlock")
        place.fail("Error: the printer is on fire", "print")
        (place.root / ".goodvibes/state/gv-memory/words.cache").write_text("swordfish")
    (journal,) = tree.root.glob(".goodvibes/state/*/sessions/*.log")
    journal.with_suffix(".jsonl").write_bytes(journal.read_bytes())  # as the first release named it
    project.gv("hook", "quiet")
    id = project.gv(*options, "add", "failure", "--approach", "a", "--reason", "b", "--error", output).stdout.strip()
    project.gv(*options, "remove", id, "--purge")
    assert holders(project.root.parent, "swordfish") == holders(home, "swordfish") == []
    assert journal.name in holders(tree.root, "printer") and "quiet" in project.gv("hook").stdout


def test_an_exhausted_error_goes_with_its_commands_and_another_still_waits(project):
    project.exhaust(command="unlock swordfish")
    project.write("failures", "<<<<<<< ours" + (whole := project.file("failures").read_text()))
    project.exhaust("Error: the printer is on fire", "unlock swordfish")
    project.write("failures", whole)
    project.gv("remove", project.memory.read("failures")[0]["id"], "--purge")
    assert holders(project.root, "swordfish") == []
    project.hook("SessionStart")
    (other,) = project.stored("failures")
    assert "printer" in other["approach"] and other["reason"].startswith("Exhausted")


def test_a_copy_in_another_store_is_named_with_a_command_that_purges_it(project, home, on_path):
    project.write("decisions", [])
    package = Project(project.root / "a$b")
    package.write("decisions", [])
    tree = worktree(project)
    for place in (tree, package, Project(home)):
        place.write("decisions", [decision(str(place.root), rationale=SECRET, id="a;touch X")])
    id = project.memory.add("decision", decision("a", rationale=SECRET))["id"]
    said = project.gv("remove", id, "--purge").stderr
    commands = re.findall("(?m)^gv-memory .*", said)
    assert len(commands) == 3 and "4711" not in said
    project.run("sh", "-ec", "\n".join(commands), env=on_path)
    assert holders(project.root.parent) == holders(home) == []


@posix_only
def test_a_purge_that_cannot_reach_the_backups_says_so(project, tmp_path):
    entry = project.memory.add("decision", decision("mine"))
    (project.root / ".goodvibes/state/gv-memory/backups").symlink_to(tmp_path)
    assert "backups is a symlink" in project.gv("remove", entry["id"], "--purge", code=1).stderr


def test_an_entry_that_waits_to_be_written_again_does_not_return(project):
    project.exhaust("Error: cannot open swordfish")
    (project.root / ".git/MERGE_HEAD").touch()
    project.exhaust("Error: cannot open swordfish", session="two")
    assert holders(project.root / ".goodvibes/state/gv-memory/waiting", "swordfish")
    project.gv("remove", project.memory.read("failures")[0]["id"], "--purge")
    (project.root / ".git/MERGE_HEAD").unlink()
    project.hook("SessionStart")
    assert holders(project.root, "swordfish") == [] and project.stored("failures") == [] and project.faults() == ""
    assert not list(project.root.glob(".goodvibes/state/*/waiting/*"))


@pytest.mark.parametrize("options", [[], ["--local"]])
def test_every_piece_of_local_state_loses_the_text(project, options):
    """The error, the fix, the commands, a path and a hold each leave traces of their own."""
    tree, error = worktree(project), "Error: cannot unlock the vault with swordfish"
    job = {"stdout": "", "stderr": "", "backgroundTaskId": "job"}
    for place in (project, tree):
        place.fail(error, "unlock swordfish")
        place.succeed("make setup")
        place.succeed("unlock swordfish", tool_response=job)
    (project.root / ".git/worktrees/tree/MERGE_HEAD").touch()
    tree.exhaust(error, "unlock swordfish", session="waits")
    fields = {"error": error, "fix": "Say swordfish twice", "tried": ["unlock swordfish"]}
    fields |= {"files": ["swordfish.key"], "holds": ["open swordfish"]}
    id = project.gv(*options, "add", "lesson", "--from", "-", input=json.dumps(fields)).stdout.strip()
    for place in (project, tree):
        place.hook("SessionStart", session="later")
        place.hook("PreToolUse", session="later", tool_name="Bash", tool_input={"command": "open swordfish"})
        place.hook("PostToolUse", session="later", tool_name="Read", tool_input={"file_path": "a.py"})
    vectors = project.root / ".goodvibes/state/gv-memory/vectors"  # they hold no words, but say what was meant
    vectors.write_bytes(bytes(1000))
    before = set(holders(project.root.parent, "swordfish"))
    assert before >= {"sightings.log", "offers.log", "changes.log", "files.json", "holds.json"}
    assert holders(tree.root / ".goodvibes/state/gv-memory/waiting", "swordfish")
    assert holders(tree.root / ".goodvibes/state/gv-memory/sessions", "swordfish")
    assert options or before >= {"gone.log", "worktree-lessons.json"}
    project.gv(*options, "remove", id, "--purge")
    assert holders(project.root.parent, "swordfish") == [] and not vectors.exists()
    assert tree.fail(session="later") == project.faults() == tree.faults() == ""
