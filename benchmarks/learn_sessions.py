"""Score `learn` on recorded sessions: python benchmarks/learn_sessions.py [-v] SESSIONS.jsonl.xz...

Each file is one project. Its first line gives a pattern for each labelled error, and each later line is a session
with its steps. They are written out as Claude Code transcripts, and `learn --limit 10` is run on those.

  found      of the labelled errors that three or more sessions had, those whose pattern matches a row's `error`
  labelled   the rows that match any label. Labels are incomplete, so some other rows are worth a lesson too
  repeated   the labelled rows whose error an earlier row already has
"""

import argparse
import json
import lzma
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from learn_common import ClaudeTranscript, start_learn

RECURRING = 3


def write_transcripts(sessions, folder):
    folder.mkdir()
    for number, session in enumerate(sessions):
        with (folder / f"{number:05}.jsonl").open("w", encoding="utf-8") as file:
            transcript = ClaudeTranscript(file, session["session"], "/repo")
            for step in session["steps"]:
                fields = {name: step[key] for key, name in (("t", "timestamp"), ("agent", "agentId")) if key in step}
                if "edit" in step:
                    transcript.tool("Edit", {"file_path": f"/repo/{step['edit']}"}, "Updated.", {}, **fields)
                else:
                    transcript.shell(step["command"], step["exit"], step["output"], **fields)


def learn(sessions):
    with tempfile.TemporaryDirectory() as home:
        write_transcripts(sessions, Path(home, "transcripts"))
        with start_learn(home, Path(home, "transcripts"), "--limit", "10", stderr=subprocess.PIPE) as process:
            printed, remarks = process.communicate()
    if process.returncode:
        raise SystemExit(remarks.decode())
    return json.loads(printed)


def sessions_by_label(sessions):
    counts = Counter()
    for session in sessions:
        counts.update({step["friction"] for step in session["steps"] if "friction" in step})
    return counts


def score(path, is_verbose):
    with lzma.open(path, "rt", encoding="utf-8") as file:
        about, *sessions = map(json.loads, file)
    counts = sessions_by_label(sessions)
    recurring = {name for name, count in counts.items() if count >= RECURRING}
    totals, found = Counter(recurring=len(recurring)), set()
    for row in learn(sessions):
        names = {name for name, label in about["friction"].items() if re.search(label["error"], row["error"])}
        totals.update(rows=1, labelled=int(bool(names)), repeated=int(bool(names) and names <= found))
        found |= names
        if is_verbose:
            print(f"  {','.join(sorted(names)) or '-':24} {row['sessions']:4}  {row['error'][:140]}")
    if is_verbose:
        for name in sorted(recurring - found):
            print(f"  {'MISSED ' + name:24} {counts[name]:4}  {about['friction'][name]['error']}")
    totals["found"] = len(recurring & found)
    report(about["project"], totals)
    return totals


def report(name, totals):
    share = totals["labelled"] / max(totals["rows"], 1)
    print(
        f"{name:20} found {totals['found']} of {totals['recurring']}; "
        f"{totals['labelled']} of {totals['rows']} rows labelled ({share:.0%}), {totals['repeated']} repeated"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the rows and the misses")
    parser.add_argument("paths", nargs="+")
    options = parser.parse_args()
    report("all", sum((score(path, options.verbose) for path in options.paths), Counter()))
