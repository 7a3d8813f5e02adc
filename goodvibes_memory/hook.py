"""gv-memory-hook: one payload in, at most one reply out, and exit 0 whatever happens."""

from __future__ import annotations

import gc
import json
import os
import sys

from goodvibes_memory import clients
from goodvibes_memory.event import EDITED, START, Event
from goodvibes_memory.loop.tracker import Tracker
from goodvibes_memory.store import location
from goodvibes_memory.store.state import FAULT_LOG, State

MAX_PAYLOAD = 16 * 2**20
USAGE = f"""Usage: gv-memory-hook [--client {"|".join(clients.NAMES)}|generic] < PAYLOAD

Agents run this on their hook events. `gv-memory init` wires it, and `gv-memory doctor` tests it."""


def main() -> None:
    # The process lives for milliseconds; looking for garbage, also at exit, would be a tenth of them.
    gc.disable()
    gc.freeze()
    mode = os.environ.get("GV_MEMORY_HOOK", "").strip().lower()
    arguments = " ".join(sys.argv[1:]).replace("=", " ").split()
    root = None
    try:
        if "--help" in arguments or sys.stdin.isatty():
            return print(USAGE)
        data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        while sys.stdin.buffer.read(2**20):  # a client whose pipe breaks reports the hook as failed
            pass
        if mode == "off" or not data.strip():
            return None
        if len(data) > MAX_PAYLOAD:
            raise ValueError("dropped a payload of over 16 MB")
        payload = json.loads(data.decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise ValueError("the payload is not a JSON object")
        client = clients.sender(arguments[1] if arguments[:1] == ["--client"] else "claude", payload)
        event = client.read(payload)
        root = project_of(event) if event else None
        if event and root and (text := respond(event, root)) and mode != "quiet":
            print(json.dumps(client.reply(payload, text)), flush=True)
    except Exception as error:
        log_fault(error, root)
    return None


def project_of(event: Event) -> str | None:
    if named := os.environ.get("GV_MEMORY_ROOT"):
        root = location.named_root(named)
    else:
        start = os.path.realpath(event.cwd or event.project or ".")
        project = event.project and location.find_root(event.project)
        if project and not location.is_within(start, project) and not _is_worktree_of(start, project):
            start = event.project
        root = location.find_root(start)
    return root if root != location.home() and os.path.isdir(root) else None


def respond(event: Event, root: str) -> str:
    tracker = Tracker(event, root)
    tracker.write_waiting()
    if event.what == START:
        if not os.path.isdir(os.path.join(root, location.MEMORY)):
            return ""
        from goodvibes_memory.briefing import briefing

        return briefing(event, root, tracker.journal)
    said = [] if event.what == EDITED else tracker.after_tool()
    return "\n".join(said + tracker.after_edit())


def log_fault(error: Exception, root: str | None) -> None:
    """Keep a line for `gv-memory doctor`. A hook has nowhere else to complain."""
    try:
        import time

        from goodvibes_memory.quoting import one_line
        from goodvibes_memory.store.redact import redact

        folder = root or location.choose_root(None, os.getcwd())
        if root or os.path.isdir(os.path.join(folder, location.MEMORY)):
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            line = f"{now} {type(error).__name__}: {one_line(redact(str(error)), 400)}"
            State(folder).append(line.encode(), FAULT_LOG, limit=2**16)
    except Exception:
        return


def _is_worktree_of(folder: str, project: str) -> bool:
    own, main = location.git_dir(folder), location.git_dir(project)
    return bool(own and main) and location.common_dir(own or "") == location.common_dir(main or "")


if __name__ == "__main__":
    main()
