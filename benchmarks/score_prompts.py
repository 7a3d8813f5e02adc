#!/usr/bin/env python3
"""Score what the hook tells an agent when the user types a prompt, as a black box.

    score_prompts.py MEMORIES.jsonl PROMPTS.jsonl... -- GV_MEMORY_HOOK

Each memory becomes a pattern. Each prompt opens a session of its own, as Claude Code would send it.

  found     of the prompts that have an answer, the share whose agent has a good one (grade 2 or more) by then
  in_task   the same, with the question set among the other sentences of a task
  stray     of the prompts that have none, the share at which the hook says anything
  chars     the mean length of what it says, when it speaks

A line is printed for each file of prompts: a JSON object.
"""

import json
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TASK = "Keep the change small. First find out {}. Then run the checks and tell me what you changed."


def lines(path: str) -> list[dict]:
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def session(root: str, prompt: str) -> tuple[str, str]:
    """What the agent is told at the start, and at the prompt."""
    said, ids = [], {"session_id": str(uuid.uuid4()), "cwd": root}
    for event in (
        {"hook_event_name": "SessionStart", "source": "startup"},
        {"hook_event_name": "UserPromptSubmit", "prompt": prompt},
    ):
        env = {"HOME": f"{root}/home", "PATH": "/usr/bin:/bin"}
        reply = subprocess.run(
            sys.argv[-1], input=json.dumps(ids | event).encode(), env=env, capture_output=True, check=True
        ).stdout
        said.append(json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply.strip() else "")
    return said[0], said[1]


def figures(root: str, prompts: list[dict], ids: dict[str, str]) -> dict[str, float]:
    def told(form: str) -> list[tuple[str, str]]:
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda prompt: session(root, form.format(prompt["query"])), prompts))

    def found(replies: list[tuple[str, str]]) -> float:
        good = [[ids[name] for name, grade in prompt["relevant"].items() if grade >= 2] for prompt in prompts]
        return sum(any(id_ in "".join(reply) for id_ in wanted) for wanted, reply in zip(good, replies)) / len(prompts)

    plain = told("{}")
    spoken = [len(at_prompt) for _, at_prompt in plain if at_prompt]
    result = {"prompts": len(prompts), "chars": sum(spoken) / max(len(spoken), 1)}
    if prompts[0]["relevant"]:
        return result | {"found": found(plain), "in_task": found(told(TASK))}
    return result | {"stray": len(spoken) / len(prompts)}


def main() -> None:
    memories = lines(sys.argv[1])
    ids = {memory["id"]: f"m{n:04}" for n, memory in enumerate(memories)}
    patterns = [
        {
            "id": ids[memory["id"]],
            "name": memory["text"],
            "date": "2026-07-02",
            "description": "-",
            "tags": memory["tags"],
        }
        for memory in memories
    ]
    with tempfile.TemporaryDirectory() as root:
        store = Path(root, ".goodvibes/memory")
        store.mkdir(parents=True)
        (store / "patterns.json").write_text(json.dumps(patterns, indent=2), "utf-8")
        for path in sys.argv[2 : sys.argv.index("--")]:
            print(json.dumps({name: round(n, 3) for name, n in figures(root, lines(path), ids).items()}))


if __name__ == "__main__":
    main()
