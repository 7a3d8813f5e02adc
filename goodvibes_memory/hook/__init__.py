"""One event in, at most one reply out, and exit 0 whatever happens.

Start-up is the hook's whole cost, and most events need little. So this dispatcher imports each moment late.
"""

import json
import os
import sys
import time

from goodvibes_memory import clients
from goodvibes_memory.event import BEFORE, FAILED, PROMPTED, START, SUCCEEDED, UNKNOWN, Event
from goodvibes_memory.hook.turn import Turn, concerns_the_loop
from goodvibes_memory.store import Json
from goodvibes_memory.store.location import clone_dir, find_root, has_store, home, is_within, named_root, real
from goodvibes_memory.store.state import LOCAL, STATE, State, clone_state

FAULT_LOG = "faults.log"
MODE = "mode"
UNINSTALLED = "uninstalled"  # off, until the next `init`
_MODES = {"on": "on", "quiet": "quiet"} | dict.fromkeys(["off", "0", "false", "no", UNINSTALLED], "off")
_MAX_PAYLOAD = 16 * 2**20


def main(is_wired: bool = False) -> None:
    """A hook that is wired for every project leaves those alone that have no store."""
    if "--help" in sys.argv or sys.stdin.isatty():
        print("Usage: gv-memory-hook [--client NAME] < PAYLOAD")
        return
    name = " ".join(sys.argv[1:]).partition("--client")[2].strip("= ")
    root = "."
    try:
        payload = _read_payload()
        client = clients.sender(name or "claude", payload)
        if event := client.read(payload):
            root = _project_of(event)
            if text := _respond(event, root, is_wired or "--wired" in sys.argv):
                reply = client.denial if event.what == BEFORE else client.reply
                print(json.dumps(reply(payload, text)), flush=True)
    except BrokenPipeError:  # the client has gone. Python would try again at exit, and end with 120
        os._exit(0)
    except Exception as error:
        _log_fault(error, find_root(root))


def _read_payload() -> Json:
    data = sys.stdin.buffer.read()  # all of it: a client whose pipe breaks reports the hook as failed
    if len(data) > _MAX_PAYLOAD:
        raise ValueError("dropped a payload of over 16 MB")
    return json.loads(data.decode(errors="replace").strip("\ufeff \r\n") or "{}")


def mode_in(root: str) -> str:
    saved = clone_state(root).read(MODE).decode(errors="replace").strip()
    return _MODES.get(os.getenv("GV_MEMORY_HOOK", "").lower(), _MODES.get(saved, "on"))


def _respond(event: Event, root: str, is_wired: bool) -> str:
    may_start_store = not is_wired and event.what in (FAILED, SUCCEEDED, UNKNOWN)
    is_served = root != home() and (may_start_store or has_store(root))
    mode = mode_in(root)
    if mode == "off" or not (is_served or has_store(home())):
        return ""
    turn = Turn(event, root, is_served, is_quiet=mode == "quiet")
    with turn.session:
        if turn.is_second_delivery():
            return ""
        if event.what == BEFORE:
            from goodvibes_memory.hook import holds

            return holds.hold(turn)
        _dispatch(turn)
        return turn.finish()


def _dispatch(turn: Turn) -> None:
    event = turn.event
    if event.what == START:
        from goodvibes_memory.hook import start

        start.tell(turn)
    elif event.what == PROMPTED:
        from goodvibes_memory.hook import prompt

        prompt.tell(turn)
    else:
        from goodvibes_memory.hook import files

        if concerns_the_loop(event, turn.session.loops):
            from goodvibes_memory.hook import failures

            failures.follow(turn)
        files.tell(turn)
    if turn.session.unwritten or os.path.exists(f"{turn.root}/{STATE}/{LOCAL}"):
        from goodvibes_memory.hook import recording

        recording.catch_up(turn)


def _project_of(event: Event) -> str:
    """The project that the agent is in, unless it has left the one that the client names, as with `cd /tmp`."""
    event.cwd = real(event.cwd or event.project)
    if named := os.getenv("GV_MEMORY_ROOT"):
        return named_root(named)
    here, named = find_root(event.cwd), find_root(event.project or event.cwd)
    is_below = is_within(here, named) and has_store(here)
    is_worktree = clone_dir(here) == clone_dir(named) != ""
    return here if is_below or is_worktree or named == home() else named


def _log_fault(error: Exception, root: str) -> None:
    """Keep a line for `gv-memory doctor`. A hook has nowhere else to complain."""
    from goodvibes_memory.diagnosis.scrub import redact_captured

    line = ascii(redact_captured(f"{type(error).__name__}: {error}"[:400]))
    if has_store(root):
        State(root).append(FAULT_LOG, f"{time.strftime('%Y-%m-%d %H:%M')} {line}", 2**15)
