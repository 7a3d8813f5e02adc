"""Ways in which memory tools have lost their users' data, each with real processes."""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Project, decision, failure, first_quick, posix_only

ADDER = """
import sys
from goodvibes_memory import Memory
memory = Memory(".")
for n in range(int(sys.argv[2])):
    memory.add("decision", {"title": f"{sys.argv[1]} {n}", "rationale": "r" * 200})
    print(flush=True)
"""


def adder(project, name, count):
    return subprocess.Popen([sys.executable, "-c", ADDER, name, str(count)], cwd=project.root, stdout=subprocess.PIPE)


@pytest.mark.parametrize("count", first_quick([4, 32]))
def test_many_writers_and_a_reader(project, count):
    project.write("decisions", [])
    writers = [adder(project, str(n), 10) for n in range(count)]
    sizes = []
    while any(writer.poll() is None for writer in writers):
        sizes.append(len(project.stored("decisions")))
        time.sleep(0.002)
    assert [writer.communicate()[0].count(b"\n") for writer in writers] == [10] * count
    assert sizes == sorted(sizes)
    assert len({entry["title"] for entry in project.stored("decisions")}) == 10 * count


def test_a_killed_writer_leaves_a_whole_file_and_no_litter(project):
    project.write("decisions", [decision(str(n)) for n in range(50)])
    project.commit()
    chance = random.Random(1)
    for round in range(10):
        before = project.stored("decisions")
        writer = adder(project, f"round {round}", 10_000)
        writer.stdout.readline()  # from here on it nearly always holds the lock
        time.sleep(chance.uniform(0, 0.03))
        writer.kill()
        writer.communicate()
        after = project.stored("decisions")
        assert after[: len(before)] == before and len(after) > len(before)
        assert project.git("status", "--porcelain") == " M .goodvibes/memory/decisions.json\n"


def test_a_full_disk_leaves_the_old_file(project):
    resource = pytest.importorskip("resource")
    project.write("decisions", [decision(str(n)) for n in range(100)])
    project.commit()
    add = ("add", "decision", "--title", "new", "--rationale", "r")
    refused = project.gv(*add, code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "unchanged" in refused.stderr
    assert project.git("status", "--porcelain") == ""
    project.gv(*add)
    assert len(project.stored("decisions")) == 101


def test_the_hook_appends_after_a_trailing_comma(project):
    project.write("failures", f"[\n  {json.dumps(failure('old'))},\n]\n")
    project.exhaust()
    assert [entry["approach"][:11] for entry in project.memory.read("failures")] == ["old", "Bash failed"]


def test_two_decisions_with_one_title_and_date(project):
    ids = [project.gv("add", "decision", "--title", "a", "--rationale", why).stdout.strip() for why in ("one", "two")]
    assert [project.gv_json("show", id)["rationale"] for id in ids] == ["one", "two"]


def test_odd_entries_are_listed_or_named_and_all_kept(project):
    values = [decision("a", mood="calm"), None, decision("b", files="a.py")]
    project.write("decisions", values)
    listed = project.gv("list", "--json")
    assert [entry["title"] for entry in json.loads(listed.stdout)] == ["a", "b"]
    assert "skipped" in listed.stderr and "decisions.json:8:" in project.gv("check", code=1).stdout
    project.gv("add", "decision", "--title", "c", "--rationale", "r")
    assert project.stored("decisions")[:3] == values


def test_any_text_survives_a_legacy_console(project):
    text, legacy = "Zoë → 東京 🚀", {"PYTHONIOENCODING": "cp1252"}
    project.gv("add", "decision", "--title", text, "--rationale", "r", env=legacy)
    project.gv("add", "decision", "--from", "-", input='{"title": "lone \\ud800", "rationale": "r"}', env=legacy)
    assert [entry["title"] for entry in project.gv_json("list", env=legacy)] == [text, "lone \ud800"]
    assert text in project.gv("list", env=legacy).stdout
    project.track(text)
    project.exhaust(f"ValueError: {text} \ud800", env=legacy)
    assert project.stored("failures")[0]["approach"].startswith(f"Bash failed: ValueError: {text}")
    project.memory.resolve(project.memory.read("failures")[0]["id"], f"Ask {text}")
    assert f"Ask {text}" in project.fail(f"ValueError: {text} \ud800", session="two", env=legacy)


@pytest.mark.parametrize(
    "write",
    [
        lambda values: json.dumps(values, indent=2).replace("\n", "\r\n"),
        lambda values: json.dumps(values, indent="\t"),
        lambda values: "[\n" + ",\n".join(f"    {json.dumps(value)}" for value in values) + "\n]\n",
    ],
    ids=["crlf", "tabs", "one entry a line"],
)
def test_a_new_entry_follows_the_files_own_layout(project, write):
    project.write("decisions", write([decision("a")]))
    project.gv("add", "decision", "--from", "-", input=json.dumps(decision("b")))
    assert project.file("decisions").read_bytes().decode() == write([decision("a"), decision("b")])


def test_a_worktree_has_its_own_one_store(project):
    project.commit()
    tree = Project(project.root / ".claude/worktrees/w")
    project.git("worktree", "add", "-q", tree.root)
    deep = tree.root / "packages/api/src"
    deep.mkdir(parents=True)
    project.gv("add", "decision", "--title", "a", "--rationale", "r", cwd=deep)
    project.exhaust(cwd=str(deep))
    assert len(tree.stored("decisions")) == len(tree.stored("failures")) == 1
    assert project.stored("decisions") == project.stored("failures") == list(deep.iterdir()) == []


@posix_only
@pytest.mark.parametrize("link", [".goodvibes/memory/failures.json", ".goodvibes/memory", ".goodvibes/state"])
def test_a_link_out_of_the_project_is_neither_read_nor_written(project, tmp_path, link):
    outside = tmp_path / "outside/failures.json"
    outside.parent.mkdir()
    outside.write_text(text := json.dumps([failure("private")]))
    if link.endswith("memory"):
        (project.root / link).rmdir()
    (project.root / link).symlink_to(outside if link.endswith("json") else outside.parent)
    assert "symlink" in project.gv("add", "failure", "--approach", "a", "--reason", "r", code=1).stderr
    assert "private" not in project.gv("list").stdout + project.hook("SessionStart") + "".join(project.exhaust())
    assert outside.read_text() == text and list(outside.parent.iterdir()) == [outside]


ADD = ("add", "decision", "--title", "new", "--rationale", "r")


@pytest.mark.parametrize("writer", ["add", "hook"])
def test_a_write_during_an_in_place_save_keeps_both(project, writer):
    kind, make = ("decisions", decision) if writer == "add" else ("failures", failure)
    project.write(kind, [make(str(n)) for n in range(200)])
    saved = project.file(kind).read_bytes()
    for _ in range(5 if writer == "hook" else 0):
        project.fail()
    with project.file(kind).open("wb") as script:  # truncates
        os.utime(project.file(kind), (2e9, 2e9))  # however slow this machine is, the file was emptied just now
        with ThreadPoolExecutor() as pool:
            running = pool.submit(project.gv, *ADD) if writer == "add" else pool.submit(project.fail)
            while not (project.root / ".goodvibes/state/gv-memory/lock").exists():
                time.sleep(0.005)
            script.write(saved)
            script.close()
    running.result()
    assert len(project.stored(kind)) == 201


def test_a_write_waits_for_a_file_that_was_just_emptied(project, monkeypatch):
    project.write("decisions", "")
    monkeypatch.setattr(time, "time", lambda: project.file("decisions").stat().st_mtime + 0.3)
    monkeypatch.setattr(time, "sleep", lambda seconds: project.write("decisions", [decision("saved")]))
    project.memory.add("decision", decision("ours"))
    assert project.stored("decisions") == [decision("saved"), decision("ours")]


def test_a_save_that_outlasts_our_wait_wins_and_our_entry_is_on_offer(project):
    with project.file("decisions").open("w") as script:
        id = project.gv(*ADD).stdout.strip()
        json.dump([decision(str(n)) for n in range(200)], script)
    assert len(project.stored("decisions")) == 200
    project.gv("restore", id)
    assert len(project.stored("decisions")) == 201


def test_a_file_that_was_always_empty_is_written_without_a_wait(project, monkeypatch):
    project.write("decisions", "")
    os.utime(project.file("decisions"), (1e9, 1e9))
    monkeypatch.setattr(time, "sleep", None)
    project.memory.add("decision", decision("a"))
    assert project.stored("decisions") == [decision("a")]


@pytest.mark.parametrize("options", [[], ["--sparse-index"]], ids=["full index", "sparse index"])
def test_a_sparse_checkout_that_hides_the_memory_is_not_written_to(project, options):
    project.write("failures", [failure("the team's")])
    project.commit()
    project.git("sparse-checkout", "set", *options, "src")
    project.gv("init", "--client", "claude", code=1)
    project.exhaust()
    refusal = project.gv(*ADD, code=1).stderr
    assert not (project.root / ".goodvibes/memory").exists()
    assert all("sparse" in project.gv(verb, code=1).stderr for verb in ("list", "recall", "check"))
    project.run("sh", "-c", refusal.rpartition("run: ")[2])
    project.succeed("ls")
    project.gv(*ADD)
    assert [entry["approach"][:10] for entry in project.stored("failures")] == ["the team's", "Bash faile"]


@pytest.mark.parametrize("fix", ["...", "…", " ", "<what fixed it>", "TEXT", "Manual intervention required"])
def test_a_fix_that_says_nothing_replaces_none(project, fix):
    project.write("failures", [failure("a", id="f1", suggestion="Run make db")])
    assert "Nothing was written" in project.gv("resolve", "f1", "--fix", fix, code=1).stderr
    project.gv("edit", "f1", "--suggestion", fix, code=1)
    assert project.stored("failures") == [failure("a", id="f1", suggestion="Run make db")]


@pytest.mark.parametrize(
    "fix",
    [
        "Client(api_key=api_key)",
        "GOOGLE_APPLICATION_CREDENTIALS=keys/ci-2.json",
        "MYSQL_ALLOW_EMPTY_PASSWORD=yes",
        "再起動",
    ],
)
def test_a_fix_is_stored_as_typed(project, fix):
    project.write("failures", [failure("a", id="f1")])
    project.gv("resolve", "f1", "--fix", fix)
    assert project.stored("failures")[0]["suggestion"] == fix
    project.gv("check", "--strict")


def test_a_number_too_large_for_a_float_hides_nothing_and_keeps_its_spelling(project):
    project.write("decisions", json.dumps([decision("a", n="N"), decision("b")]).replace('"N"', "1e400"))
    listed = project.gv("list", "--json").stdout
    assert [entry["title"] for entry in json.loads(listed)] == ["a", "b"] and "1e400" in listed
    project.gv(*ADD)
    assert '"n": 1e400' in project.file("decisions").read_text() and "1e400" in project.gv("export").stdout


def test_a_successor_inherits_files_and_tags_unless_it_has_its_own(project):
    project.write("patterns", [{"name": "a", "description": "d", "id": "p1", "files": ["db.py"], "tags": ["old"]}])
    project.gv(*ADD, "--supersedes", "p1", "--tag", "own")
    (found,) = project.gv_json("recall", "--file", "db.py")
    assert (found["title"], found["files"], found["tags"]) == ("new", ["db.py"], ["own"])


@pytest.mark.parametrize("request_", ["supersede", "import"])
def test_a_request_that_cannot_write_its_second_file_leaves_the_first_as_it_was(project, request_):
    project.write("decisions", [decision("a")])
    project.write("failures", [failure("a", id="f1")])
    project.commit()
    project.file("failures").chmod(0o444)
    rows = json.dumps([{"kind": "decision", **decision("b")}, {"kind": "failure", **failure("b")}])
    command = (*ADD, "--supersedes", "f1") if request_ == "supersede" else ("import", "-", "--apply")
    assert "read-only" in project.gv(*command, input=rows, code=1).stderr
    assert project.git("status", "--porcelain") == "" and project.gv_json("restore") == []
