"""Time `learn` against parsing each line as JSON: python benchmarks/learn_speed.py [--megabytes 500]

The transcripts are generated, with the kinds and sizes of line that Claude Code 2.1 writes. Of the tool calls, 40% are
shell commands; of those, 7% fail and 3% hide a failure behind a pipe, with output from tests/data/runs. The two
processes take turns, and the best time of each is used. Linux only.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

from learn_common import ClaudeTranscript, start_learn

REPO = Path(__file__).parent.parent
ROOT = "/home/user/project"  # as in the captured runs
PARSE_EACH_LINE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""
READING = ["cat {file}", "sed -n '{n},+80p' {file}", "grep -rn '{word}' src | head -{n}", "git diff -- {file}"]
QUIET = ["git add {file} && git commit -qm 'Rework {word}'", "mkdir -p build/{word}{n}", "ruff format -q {file}"]
TESTING = ["pytest -q tests/test_{word}.py", "cd src && python -m pytest -k {word}{n} 2>&1 | tail -20"]

chance = random.Random(1)
SOURCE = "".join(path.read_text("utf-8") for path in sorted(REPO.glob("goodvibes_memory/**/*.py")))
PROSE = "".join(path.read_text("utf-8") for path in sorted(REPO.glob("docs/*.md")))
WORDS = sorted({word for word in PROSE.split() if word.isalpha()})


def captured(pattern):
    paths = sorted(REPO.glob(f"tests/data/runs/{pattern}"))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


FAILURES = [run for run in captured("core.jsonl") + captured("look-alikes-*.jsonl") if run["exit_code"]]
HIDDEN = [run for run in captured("hidden-*.jsonl") if run["label"] == "failure"]
PIPED_PASSES = [run for run in captured("hidden-*.jsonl") if run["label"] == "pass"]


def excerpt(text, median):
    length = min(int(median * chance.lognormvariate(0, 0.8)), len(text) // 2)
    start = chance.randrange(len(text) - length)
    return text[start : start + length]


def command(templates):
    word = chance.choice(WORDS)
    return chance.choice(templates).format(file=f"src/{word}.py", word=word, n=chance.randrange(10, 200))


def shell_call():
    """A command, its exit code and its output."""
    kind = chance.choices(["fails", "hides", "piped", "tests", "quiet", "reads"], [7, 3, 15, 15, 15, 45])[0]
    if runs := {"fails": FAILURES, "hides": HIDDEN, "piped": PIPED_PASSES}.get(kind):
        run = chance.choice(runs)
        return run["command"], run.get("exit_code", 0), run["output"]
    if kind == "tests":
        count = chance.randrange(1, 70)
        return command(TESTING), 0, f"{'.' * count:72} [100%]\n{count} passed in {chance.random() * 9:.2f}s"
    if kind == "quiet":
        return command(QUIET), 0, ""
    return command(READING), 0, excerpt(SOURCE, 1200)


def write_opening(transcript):
    """What the client adds to a session: its prompts, the tools' schemas, and lists of skills."""
    transcript.message("user", excerpt(PROSE, 300))
    for size in (1000, 500, 1000, 3500, 14_000, 1000, 7000):
        transcript.write("attachment", attachment={"type": "text", "content": excerpt(PROSE, size)}, cwd=ROOT)
    schema = {"properties": {name: {"type": "string"} for name in ("command", "path", "timeout")}}
    tools = [{"name": word, "description": excerpt(PROSE, 1200), "input_schema": schema} for word in WORDS[:20]]
    transcript.write("api-request-shape", shape={"tools": tools})
    transcript.write("attachment", attachment={"type": "prompt_snapshot", "tools": tools, "text": PROSE[:18_000]})


def write_round(transcript, timestamp):
    """One request to the model, and the tool call that it leads to. Returns the tool's name."""
    hashes = [uuid.uuid4().hex * 2 for _ in range(5)]
    cache = [{"path": ["system", n], "value": {"type": "ephemeral"}} for n in range(3)]
    transcript.write("api-request", timestamp=timestamp, params={"betas": WORDS[:40]}, tail=hashes, cacheControl=cache)
    if chance.random() < 0.4:
        transcript.message("assistant", [{"type": "text", "text": excerpt(PROSE, 300)}], timestamp=timestamp)
        transcript.write("last-prompt", lastPrompt=excerpt(PROSE, 80))
        transcript.write("api-request-route", provider="firstParty")
    tool = chance.choices(["Bash", "Read", "Edit"], [40, 40, 20])[0]
    path, content = f"{ROOT}/src/{chance.choice(WORDS)}.py", excerpt(SOURCE, 3000)
    if tool == "Bash":
        transcript.shell(*shell_call(), timestamp=timestamp)
    elif tool == "Read":
        response = {"type": "text", "file": {"filePath": path, "content": content}}
        transcript.tool(tool, {"file_path": path}, content, response, timestamp=timestamp)
    else:
        edit = {"file_path": path, "old_string": excerpt(SOURCE, 200), "new_string": excerpt(SOURCE, 300)}
        transcript.tool(tool, edit, f"{path} has been updated.", {**edit, "originalFile": content}, timestamp=timestamp)
    return tool


def generate(folder, size):
    counts = Counter()
    while counts["bytes"] < size:
        session, start = str(uuid.uuid4()), time.time() - chance.uniform(1, 28) * 86400
        with (folder / f"{session}.jsonl").open("w", encoding="utf-8") as file:
            transcript = ClaudeTranscript(file, session, ROOT)
            write_opening(transcript)
            for number in range(int(60 * chance.lognormvariate(0, 0.9))):
                moment = datetime.fromtimestamp(start + 20 * number, timezone.utc)
                counts[write_round(transcript, moment.isoformat(timespec="milliseconds"))] += 1
            counts.update(bytes=file.tell(), sessions=1)
    return counts


def finish(process):
    """Wait for a process that has just started. Returns its seconds, its peak megabytes and its output."""
    start = time.perf_counter()
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args[-4:]} exited with {os.waitstatus_to_exitcode(status)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def measure(home, megabytes, rounds):
    folder = Path(home, "transcripts")
    folder.mkdir()
    counts = generate(folder, megabytes * 10**6)
    print(f"{counts['bytes'] / 10**6:.0f} MB, {counts['sessions']} sessions, {counts['Bash']} shell calls")
    parsing, learning = [], []
    for _ in range(rounds):
        parsing.append(
            finish(subprocess.Popen([sys.executable, "-c", PARSE_EACH_LINE, folder], stdout=subprocess.PIPE))
        )
        learning.append(finish(start_learn(home, folder)))
    baseline, (seconds, _, printed) = min(parsing)[0], min(learning)
    print(f"parsing each line: {baseline:.2f} s")
    print(f"learn: {seconds:.2f} s, {seconds / baseline:.2f} times that; {len(json.loads(printed))} rows")
    print(f"peak memory of learn: {max(peak for _, peak, _ in learning):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        measure(home, options.megabytes, options.rounds)
