#!/usr/bin/env python3
"""Score `gv-memory recall`, as a black box, on graded queries.

    score_recall.py MEMORIES.jsonl QUERIES.jsonl -- GV_MEMORY [RECALL_FLAG...]

Each memory becomes a pattern whose name is its text. The figure is NDCG@10 with linear gain,
as GhostMem computes it. For no_answer.jsonl it is how many queries still got a hit.
The last line printed is a JSON object.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def lines(path: str) -> list[dict]:
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def dcg(grades: list[int]) -> float:
    return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:10]))


def main() -> None:
    memories, queries = lines(sys.argv[1]), lines(sys.argv[2])
    program, *flags = sys.argv[sys.argv.index("--") + 1 :]
    label = {f"m{n:04}": memory["id"] for n, memory in enumerate(memories)}
    patterns = [
        {"id": id_, "name": memory["text"], "date": "2026-07-02", "description": "-", "tags": memory["tags"]}
        for id_, memory in zip(label, memories, strict=True)
    ]
    with tempfile.TemporaryDirectory() as root:
        store = Path(root, ".goodvibes/memory")
        store.mkdir(parents=True)
        (store / "patterns.json").write_text(json.dumps(patterns, indent=2), "utf-8")

        models = os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
        env = {**os.environ, "HOME": str(Path(root, "home")), "HF_HOME": models}

        def score(query: dict) -> float:
            command = [program, "--root", root, "recall", query["query"], "--limit", "10", "--json", *flags]
            hits = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
            if not query["relevant"]:
                return bool(hits)
            grades = [query["relevant"].get(label[hit["id"]], 0) for hit in hits]
            return dcg(grades) / dcg(sorted(query["relevant"].values(), reverse=True))

        scores = [score(queries[0])]  # alone, so that any cache is built once
        with ThreadPoolExecutor(2) as pool:
            scores += pool.map(score, queries[1:])
    figure = "ndcg_at_10" if queries[0]["relevant"] else "share_with_false_hits"
    print(json.dumps({figure: round(sum(scores) / len(scores), 3), "queries": len(scores)}))


if __name__ == "__main__":
    main()
