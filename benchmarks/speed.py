"""Time whole processes, interleaved, as multiples of `python -c pass`: python benchmarks/speed.py [--large]

The package is installed into a new venv, and each process gets an otherwise empty environment. The hook is timed as
`init` wires it for Claude Code, shells included, in a clone with 10,000 sightings. Linux only.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

REPO = Path(__file__).parent.parent
ROUNDS = 61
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
    return {**fields, "files": [f"src/{chance.choice(WORDS)}.py"]} if n % 5 == 0 else fields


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
    texts = json.dumps([f"ModuleNotFoundError: No module named 'lib{error}x'", "python -m pytest -x tests"])
    return f"\nv1:{error:016x}\t{int(time.time()) - 300 * (10_000 - n)}\t{n:010x}\tsetup\t{texts}"


class Bench:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.bin = self.folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", self.bin.parent], check=True)
        subprocess.run([self.bin / "pip", "install", "-q", REPO], check=True, capture_output=True)
        self.env = {"HOME": str(self.folder / "home"), "PATH": os.defpath}

    def project(self, kind, make, size, purpose=""):
        root = self.folder / f"{kind}-{size}{purpose}"
        if not root.exists():
            (root / ".goodvibes/memory").mkdir(parents=True)
            (root / f".goodvibes/memory/{kind}.json").write_text(json.dumps([make(n) for n in range(size)], indent=2))
            subprocess.run(["git", "init", "-q", root], check=True, env=self.env)
            self.run(root, "gv-memory", "init", "--client", "claude")
            commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a"
            subprocess.run(commit, shell=True, cwd=root, check=True, env=self.env)
            (root / ".git/gv-memory").mkdir(exist_ok=True)
            (root / ".git/gv-memory/sightings.log").write_text("".join(map(sighting, range(10_000))))
        return root

    def run(self, root, program, *arguments, stdin="", expect=""):
        """Seconds for one process, which must have done its job."""
        start = time.perf_counter()
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=root, env=self.env, input=stdin, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - start
        assert expect in done.stdout, done
        return seconds

    def hook(self, kind, make, size, event, *, session=None, expect="", command="pytest", **fields):
        root = self.project(kind, make, size)
        payload = {"hook_event_name": event, "cwd": str(root), "tool_name": "Bash", "tool_input": {"command": command}}
        wired = json.loads((root / ".claude/settings.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
        return lambda: (
            root,
            ["/bin/sh", "-c", wired],
            {"stdin": json.dumps({**payload, **fields, "session_id": session or uuid.uuid4().hex}), "expect": expect},
        )

    def read(self):
        file = {"file_path": "README.md"}
        return self.hook("decisions", decision, 1000, "PostToolUse", tool_name="Read", tool_input=file)

    def failed(self, size, module, **options):
        error = f"Exit code 1\n{TRACEBACK}ModuleNotFoundError: No module named '{module}'"
        return self.hook("failures", failure, size, "PostToolUseFailure", error=error, **options)

    def passed(self, **options):
        output = {"stdout": "tests/test_a.py ....\n4 passed in 0.10s"}
        return self.hook("failures", failure, 1000, "PostToolUse", tool_response=output, **options)

    def start(self, size, kind="decisions", make=decision):
        return self.hook(kind, make, size, "SessionStart", expect="left out")

    def recall(self, size):
        root = self.project("decisions", decision, size)
        return lambda: (root, ["gv-memory", "recall", "why does the worker retry a migration"], {"expect": "- ["})

    def add(self, size):
        root = self.project("decisions", decision, size, "-growing")
        return lambda: (root, ["gv-memory", "add", "decision", "--title", sentence(7), "--rationale", "r"], {})

    def merge(self, size):
        base = [decision(n) for n in range(size)]
        for name, extra in (("base", []), ("ours.in", [decision(size)]), ("theirs", [decision(size + 1)])):
            (self.folder / name).write_text(json.dumps(base + extra, indent=2))

        def case():
            shutil.copy(self.folder / "ours.in", self.folder / "ours")
            return self.folder, ["gv-memory", "merge", "base", "ours", "theirs"], {}

        return case

    def megabytes(self, case):
        """Peak memory, read by a small parent: a child's figure starts from its parent's."""
        root, (program, *arguments), options = case()
        script = "import os,sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
        command = [self.bin / "python", "-c", script, self.bin / program, *arguments]
        out = subprocess.check_output(command, cwd=root, env=self.env, input=options.get("stdin", ""), text=True)
        return int(out.split()[-1]) / 1024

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
            print(f"{name:44}{median / unit:7.2f} x {median * 1000:8.1f} ms {self.megabytes(case):6.0f} MB")
        assert not list(self.folder.glob("*/.goodvibes/state/*/faults.log"))


def main():
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder)
        if "--large" in sys.argv:
            kinds = {"session start": bench.start, "recall": bench.recall, "add": bench.add}
            return bench.report(
                {f"{name}, {n:,}": make(n) for name, make in kinds.items() for n in (10_000, 100_000)}, 5
            )
        cases = {
            "passing command": bench.passed(),
            "passing command, an error open": bench.passed(session="open", command="ls"),
            "passing command, piped": bench.passed(command="pytest 2>&1 | tail -20"),
            "reading a file that no entry names": bench.read(),
            "failure, new error, 1,000": bench.failed(1000, "yaml"),
            "failure, recurring error, 1,000": bench.failed(1000, "lib1500x"),
            "failure, known error, 1,000": bench.failed(1000, "lib500x", expect="seen before"),
            "failure, repeated, 1,000": bench.failed(1000, "toml", session="open"),
            "failure, new error, 10,000": bench.failed(10_000, "numpy"),
            "failure, known error, 10,000": bench.failed(10_000, "lib500x", expect="seen before"),
            "session start, 1,000 decisions": bench.start(1000),
            "session start, 1,000 lessons": bench.start(1000, "failures", failure),
            "recall, 1,000": bench.recall(1000),
            "add, 1,000": bench.add(1000),
            "add, 10,000": bench.add(10_000),
            "merge, 10,000": bench.merge(10_000),
        }
        return bench.report(cases, ROUNDS)


if __name__ == "__main__":
    main()
