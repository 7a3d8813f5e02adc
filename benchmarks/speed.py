"""Time whole processes, interleaved, as multiples of `python -c pass`: python benchmarks/speed.py [OPTION]... [ROW]...

The package is installed into a new venv, and each process gets an otherwise empty environment. The hook is timed as
`init` wires it for Claude Code, shells included, in a clone that has logged 5,000 errors. Linux only.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

REPO = Path(__file__).parent.parent
PROMPT = "The footer overlaps the content on small screens. Find out why, fix it, and check the response on a phone."
WORDS = (
    "queue cache index retry token schema worker deploy module socket batch record cursor branch export import "
    "timeout session handler migration database request response latency config storage service client parser"
).split()
TRACEBACK = "Traceback (most recent call last):\n" + '  File "app/main.py", line 3, in run\n    step()\n' * 8
chance = random.Random(1)


def sentence(length):
    return " ".join(
        chance.choice(WORDS) + chance.choice(["", "", "s", str(chance.randrange(500))]) for _ in range(length)
    )


def decision(n):
    fields = {"title": f"{sentence(7)} {n}", "date": f"2026-{n % 12 + 1:02}-01", "rationale": sentence(25)}
    if n == 7:
        fields["title"] = "Never push to main"
    if n % 5 == 0:
        fields["files"] = [f"src/{chance.choice(WORDS)}.py"]
    if n % 50 == 1:
        fields["holds"] = [f"{chance.choice(['git', 'npm run', 'make'])} {chance.choice(WORDS)}"]
    return fields


def failure(n):
    return {
        "date": "2026-07-02",
        "approach": f"Bash failed: ModuleNotFoundError: No module named 'lib{n}x'",
        "reason": "Exhausted 6 attempts across 3 phases",
        "suggestion": sentence(10),
        "tool": "Bash",
        "tried": ["pytest", "python -m pytest -x"],
        "fingerprint": f"v1:{n:016x}",
    }


def sighting(n):
    """Half are of errors that have a lesson."""
    error = n % 2000
    texts = [f"ModuleNotFoundError: No module named 'lib{error}x'", "python -m pytest -x tests"]
    return "\n" + json.dumps([f"v1:{error:016x}", "met", time.time() - 300 * (5000 - n), f"{n:010x}", *texts])


class Bench:
    def __init__(self, folder, source, is_cpu):
        self.is_cpu = is_cpu
        self.folder = Path(folder)
        self.bin = self.folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", self.bin.parent], check=True)
        subprocess.run([self.bin / "pip", "install", "-q", source], check=True, capture_output=True)
        self.env = {"HOME": str(self.folder / "home"), "PATH": os.defpath}

    def project(self, kind, make, size, purpose=""):
        root = self.folder / f"{kind}-{size}{purpose}"
        if not root.exists():
            (root / ".goodvibes/memory").mkdir(parents=True)
            (root / f".goodvibes/memory/{kind}.json").write_text(json.dumps([make(n) for n in range(size)], indent=2))
            (root / "src").mkdir()
            for name in [*WORDS, "main"]:
                (root / f"src/{name}.py").touch()
            subprocess.run(["git", "init", "-q", root], check=True, env=self.env)
            self.run(root, "gv-memory", "init", "--client", "claude")
            commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a"
            subprocess.run(commit, shell=True, cwd=root, check=True, env=self.env)
            (root / ".git/gv-memory").mkdir(exist_ok=True)
            (root / ".git/gv-memory/errors.log").write_text("".join(map(sighting, range(5000))))
        return root

    def worktrees(self, size):
        """A project with twenty more worktrees, each of which has written a lesson."""
        root = self.project("failures", failure, size, "-worktrees")
        for n in range(20):
            tree = f"{root}-{n}"
            subprocess.run(["git", "worktree", "add", "-q", tree], cwd=root, check=True, env=self.env)
            fields = ["--approach", f"Build {n}", "--reason", "r", "--suggestion", sentence(10)]
            self.run(tree, "gv-memory", "add", "failure", *fields)
        return root

    def clock(self):
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) if self.is_cpu else time.perf_counter()

    def run(self, root, program, *arguments, stdin="", expect=""):
        """Seconds for one process, which must have done its job."""
        start = self.clock()
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=root, env=self.env, input=stdin, capture_output=True, text=True, check=True)
        seconds = self.clock() - start
        assert expect in done.stdout if expect is not None else not done.stdout, done
        return seconds

    def hook(self, root, event, *, session=None, expect="", command="pytest", **fields):
        """With `expect=None`, the hook must say nothing."""
        payload = {"hook_event_name": event, "cwd": str(root), "tool_name": "Bash", "tool_input": {"command": command}}
        settings = json.loads((self.folder / "home/.claude/settings.json").read_text())
        wired = settings["hooks"][event][0]["hooks"][0]["command"]
        return lambda: (
            root,
            ["/bin/sh", "-c", wired],
            {"stdin": json.dumps({**payload, **fields, "session_id": session or uuid.uuid4().hex}), "expect": expect},
        )

    def no_store(self, event, **fields):
        self.decisions(1000)  # wires the hook
        subprocess.run(["git", "init", "-q", self.folder / "no-store"], check=True, env=self.env)
        return self.hook(self.folder / "no-store", event, expect=None, **fields)

    def decisions(self, size):
        return self.project("decisions", decision, size)

    def lessons(self, size):
        return self.project("failures", failure, size)

    def read(self, size):
        file = {"file_path": "README.md"}
        return self.hook(self.decisions(size), "PostToolUse", tool_name="Read", tool_input=file, expect=None)

    def shell_read(self, size, file, expect):
        command = f"sed -n 1,80p {file}"
        output = {"stdout": "import os\n" * 80}
        return self.hook(self.decisions(size), "PostToolUse", command=command, tool_response=output, expect=expect)

    def before(self, size):
        return self.hook(self.decisions(size), "PreToolUse", command="git status --short", expect=None)

    def prompt(self, size, text, expect):
        return self.hook(self.decisions(size), "UserPromptSubmit", prompt=text, expect=expect)

    def failed(self, size, module, **options):
        error = f"Exit code 1\n{TRACEBACK}ModuleNotFoundError: No module named '{module}'"
        return self.hook(self.lessons(size), "PostToolUseFailure", error=error, **options)

    def passed(self, **options):
        output = {"stdout": "tests/test_a.py ....\n4 passed in 0.10s"}
        return self.hook(self.lessons(1000), "PostToolUse", tool_response=output, **options)

    def start(self, root):
        return self.hook(root, "SessionStart", expect="left out")

    def recall(self, size):
        root = self.decisions(size)
        return lambda: (root, ["gv-memory", "recall", "why does the worker retry a migration"], {"expect": "- ["})

    def add(self, size):
        root = self.project("decisions", decision, size, "-growing")
        return lambda: (root, ["gv-memory", "add", "decision", "--title", sentence(7), "--rationale", "r"], {})

    def merge(self, size):
        base = [decision(n) for n in range(size)]
        folder = self.folder / f"merge-{size}"
        folder.mkdir()
        for name, extra in (("base", []), ("ours.in", [decision(size)]), ("theirs", [decision(size + 1)])):
            (folder / name).write_text(json.dumps(base + extra, indent=2))

        def case():
            shutil.copy(folder / "ours.in", folder / "ours")
            return folder, ["gv-memory", "merge", "base", "ours", "theirs"], {}

        return case

    def megabytes(self, case):
        """Peak memory, read by a small parent: a child's figure starts from its parent's."""
        root, (program, *arguments), options = case()
        script = "import os,sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
        command = [self.bin / "python", "-c", script, self.bin / program, *arguments]
        stdin = options.get("stdin", "")
        done = subprocess.run(command, cwd=root, env=self.env, input=stdin, capture_output=True, text=True, check=True)
        return int(done.stdout.split()[-1]) / 1024

    def report(self, cases, rounds):
        cases = {"python -c pass": lambda: (self.folder, ["python", "-c", "pass"], {}), **cases}
        times = {name: [] for name in cases}
        for _ in range(rounds):
            for name, case in cases.items():
                root, command, options = case()
                times[name].append(self.run(root, *command, **options))
        unit = statistics.median(times["python -c pass"])
        for name, case in cases.items():
            median = statistics.median(times[name])
            print(f"{name:48}{median / unit:7.2f} x {median * 1000:8.1f} ms {self.megabytes(case):6.0f} MB")
        assert not list(self.folder.glob("*/.goodvibes/state/*/faults.log"))


def rows(bench, sizes):
    """Each row's name, and how to set it up."""
    yield "passing command", bench.passed
    yield "passing command, entries name files", lambda: bench.hook(bench.decisions(1000), "PostToolUse", expect=None)
    yield "passing command, an error open", partial(bench.passed, session="open", command="ls")
    yield "passing command, piped", partial(bench.passed, command="pytest 2>&1 | tail -20")
    yield "no store, session start", partial(bench.no_store, "SessionStart")
    yield "no store, failure", partial(bench.no_store, "PostToolUseFailure", error=f"Exit code 1\n{TRACEBACK}")
    yield "failure, recurring error", partial(bench.failed, 1000, "lib1500x")
    yield "failure, repeated", partial(bench.failed, 1000, "toml", session="open")
    by_size = {
        "failure, new error": lambda n: bench.failed(n, "yaml"),
        "failure, known error": lambda n: bench.failed(n, "lib500x", expect="seen before"),
        "command that is not held": bench.before,
        "prompt that nothing fits": lambda n: bench.prompt(n, PROMPT, None),
        "prompt that an entry fits": lambda n: bench.prompt(n, f"{PROMPT} Then push it to main.", "Never push"),
        "reading a file that no entry names": bench.read,
        "shell read of a file that no entry names": lambda n: bench.shell_read(n, "src/main.py", None),
        "shell read of a file that entries name": lambda n: bench.shell_read(n, "src/queue.py", "- ["),
        "session start, decisions": lambda n: bench.start(bench.decisions(n)),
        "session start, lessons": lambda n: bench.start(bench.lessons(n)),
        "session start, twenty worktrees": lambda n: bench.start(bench.worktrees(n)),
        "recall": bench.recall,
        "add": bench.add,
        "merge": bench.merge,
    }
    for name, make in by_size.items():
        for size in sizes:
            yield f"{name}, {size:,}", partial(make, size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="only the rows whose names match this regex")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000], help="entries in the file")
    parser.add_argument("--rounds", type=int, default=61)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, which a busy machine disturbs less")
    parser.add_argument("--source", default=REPO, help="another checkout to measure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, options.source, options.cpu)
        cases = {name: make() for name, make in rows(bench, options.sizes) if re.search("|".join(options.rows), name)}
        bench.report(cases, options.rounds)


if __name__ == "__main__":
    main()
