"""Score the hook's judgement of runs whose shell exited 0: python benchmarks/hidden_failures.py RUNS.jsonl...

Each run is labelled `failure` (hidden by a pipe, `|| true` or `; echo`), `pass`, or `reading` (a log being shown).
"""

import json
import sys
from collections import Counter
from pathlib import Path

from goodvibes_memory.diagnosis.outcome import Failure, judge
from goodvibes_memory.event import Event

ROOT = "/home/user/project"


def verdict(run):
    event = Event("", ROOT, attempt=run["command"]).exited(0, run["output"])
    outcome = judge(event, ROOT)
    return "failure" if isinstance(outcome, Failure) else "pass" if outcome else "neither"


def score(runs):
    seen = Counter((run["label"], verdict(run)) for run in runs)
    labels = Counter(run["label"] for run in runs)
    return {
        "failures": labels["failure"],
        "failures_counted": seen["failure", "failure"],
        "failures_taken_for_a_pass": seen["failure", "pass"],
        "passes": labels["pass"],
        "passes_recognised": seen["pass", "pass"],
        "readings": labels["reading"],
        "junk": seen["pass", "failure"] + seen["reading", "failure"],
    }


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(path, json.dumps(score([json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line])))
