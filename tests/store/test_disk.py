"""Replacing files and keeping local state, where the system makes that hard."""

import codecs
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from goodvibes_memory import Memory, StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.state import State
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import erased
from tests.support import Project, decision, offered, posix_only

NOBODY = 4242
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
APPENDER = """
import os, sys
from goodvibes_memory.store.state import State
state = State(os.getcwd())
sys.stdin.read()
for number in range(25):
    state.append(b"%s %d %s" % (sys.argv[1].encode(), number, b"x" * 1200), "log", limit=100_000)
"""


def test_the_new_bytes_reach_the_disk_before_the_rename_and_the_rename_after_it(project, monkeypatch):
    project.write("decisions", [])
    synced = []

    def fsync(descriptor):
        synced.append((os.fstat(descriptor), project.stored("decisions")))

    monkeypatch.setattr(os, "fsync", fsync)
    project.memory.add("decision", decision("a"))
    (file, before), *rest = synced
    assert (file.st_size, before) == (project.file("decisions").stat().st_size, [])
    if os.name != "nt":
        assert [(stat.S_ISDIR(folder.st_mode), after) for folder, after in rest] == [(True, [decision("a")])]


def test_on_windows_a_read_or_replace_that_is_denied_for_a_moment_is_tried_again(project, monkeypatch):
    def denying(action):
        calls = iter(range(10**6))

        def denied(path, *arguments, **options):
            if str([path, *arguments]).count("decisions.json") and next(calls) % 3 < 2:
                raise PermissionError(13, "Permission denied")
            return action(path, *arguments, **options)

        return denied

    project.write("decisions", [decision("a")])
    monkeypatch.setattr(disk, "IS_WINDOWS", True)
    monkeypatch.setattr(os, "replace", denying(os.replace))
    monkeypatch.setattr(disk, "open", denying(open), raising=False)
    project.memory.add("decision", decision("b"))
    assert [entry["title"] for entry in project.memory.read("decisions")] == ["a", "b"]


@posix_only
def test_a_forked_process_writes_after_its_parent_has(project):
    script = """
import multiprocessing
from goodvibes_memory import Memory
def add(title):
    Memory(".").add("decision", {"title": title, "rationale": "r"})
add("parent")
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(add, "abcd")
"""
    project.run(sys.executable, "-c", script)
    assert len(project.stored("decisions")) == 5


@pytest.mark.parametrize("line", [b"{}", b"7", b"[1, 2]", b'{"time": null}', b'{"ti'])
def test_a_stray_line_in_each_log_is_passed_over(project, line):
    project.fail("sh: 1: shoptest: not found", "shoptest", exit_code=127)
    request = project.succeed("./check")
    for name in ("activity.log", "offers.log", "sessions/*.log"):
        (log,) = project.root.glob(f"**/gv-memory/{name}")
        log.write_bytes(log.read_bytes() + b"\n" + line)
    assert project.gv_json("stats")["requests"] == 1
    project.gv("resolve", offered(request).split()[-3], "--fix", "Run ./check")
    assert "Run ./check" in project.fail("sh: 1: shoptest: not found", "shoptest", exit_code=127)


def test_twenty_writers_lose_no_line_while_a_log_is_trimmed(project):
    command = [sys.executable, "-c", APPENDER]
    writers = [subprocess.Popen([*command, str(n)], cwd=project.root, stdin=subprocess.PIPE) for n in range(20)]
    for writer in writers:
        writer.stdin.close()
    state = State(str(project.root))
    is_running = True
    while is_running:
        is_running = any(writer.poll() is None for writer in writers)
        numbers = {}
        for line in state.read("log").split(b"\n")[1:-1]:
            name, number, _ = line.split()
            numbers.setdefault(name, []).append(int(number))
        assert all(found == list(range(found[0], found[-1] + 1)) for found in numbers.values())
    assert [writer.returncode for writer in writers] == [0] * 20 and 40_000 < len(state.read("log")) <= 100_000


def test_a_line_that_arrives_during_a_trim_waits_for_it(project, monkeypatch):
    script = """import os; from goodvibes_memory.store.state import State
print(flush=True); State(os.getcwd()).append(b"late", "log", limit=99)"""
    rename, late = os.replace, []

    def slow_rename(source, target):
        late.append(subprocess.Popen([sys.executable, "-c", script], cwd=project.root, stdout=subprocess.PIPE))
        late[0].stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            late[0].wait(0.2)
        rename(source, target)

    monkeypatch.setattr(os, "replace", slow_rename)
    state = State(str(project.root))
    for line in (b"older" * 6, b"newer" * 2, b"last"):
        state.append(line, "log", limit=44)
    late[0].communicate()
    assert state.read("log") == b"\nnewer" + b"newer\nlast\nlate"


@pytest.mark.skipif(not IS_ROOT, reason="only root can write somebody else's file")
def test_root_leaves_the_files_to_their_owner(project):
    project.write("decisions", [])
    os.chown(project.file("decisions"), 1234, 2345)
    os.chown(project.file("decisions").parent, 3456, 4567)
    project.memory.add("decision", decision("a"))
    project.memory.add("preference", {"key": "k", "value": 1})
    owners = [project.file(kind).stat()[stat.ST_UID : stat.ST_GID + 1] for kind in ("decisions", "preferences")]
    assert owners == [(1234, 2345), (3456, 4567)]


@pytest.fixture
def open_project():
    """A project that any user can reach, unlike one in pytest's private folder."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield Project.create(folder / "shop")
    subprocess.run(["chmod", "-R", "u+rwx", folder], check=True)
    shutil.rmtree(folder)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", [0o555, 0o000], ids=["read-only", "closed"])
def test_state_that_cannot_be_used_stops_neither_reading_nor_adding(open_project, mode):
    root = open_project.root
    Memory(root).add("decision", decision("a"))
    for path in (root / ".goodvibes/memory", open_project.file("decisions")):
        path.chmod(0o777)
    for path in [*root.glob(".goodvibes/state/**/*"), *root.glob(".git/gv-memory/**/*")][::-1]:
        path.chmod(mode)
    for path in (root / ".goodvibes/state", root / ".git/gv-memory"):
        path.chmod(mode)
    if IS_ROOT:  # to whom nothing is closed
        codecs.lookup("ascii")  # filelock loads it late, and Python itself may lie where only root can read
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        Memory(root).add("decision", decision("b"))
        assert [entry["title"] for entry in Memory(root).read("decisions")] == ["a", "b"]
        assert erased.newly_missing(Store(str(root))) == []
    finally:
        if IS_ROOT:
            os.setresuid(0, 0, 0)
    assert os.listdir(root / ".goodvibes/memory") == ["decisions.json"]


@pytest.mark.parametrize("is_moving", [True, False])
def test_a_writer_waits_in_a_queue_for_as_long_as_it_moves(project, monkeypatch, is_moving):
    project.write("decisions", [])
    acquire, waits = FileLock.acquire, []

    def crowded(lock, **options):
        waits.append(options)
        if len(waits) > 3:
            return acquire(lock, **options)
        if is_moving:
            project.write("decisions", [decision(str(n)) for n in range(len(waits))])
        raise Timeout("lock")

    monkeypatch.setattr(FileLock, "acquire", crowded)
    with nullcontext() if is_moving else pytest.raises(StoreError, match="lock"):
        project.memory.add("decision", decision("ours"))
    assert len(project.stored("decisions")) == (4 if is_moving else 0)
