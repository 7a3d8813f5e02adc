"""One event in, at most one reply out, and exit 0 whatever happens.

Start-up is the hook's whole cost, and most events need little. So this dispatcher imports each moment late.
"""

import gc
import json
import os
import sys
import time

from goodvibes_memory import clients
from goodvibes_memory import event as events
from goodvibes_memory.event import Event
from goodvibes_memory.hook.turn import Turn, concerns_the_loop
from goodvibes_memory.store import Json, location
from goodvibes_memory.store.state import State, clone_state

FAULT_LOG = "faults.log"
MODE = "mode"
UNINSTALLED = "uninstalled"  # off, until the next `init`
_MODES = {"on": "on", "quiet": "quiet"} | dict.fromkeys(["off", "0", "false", "no", UNINSTALLED], "off")
_MAX_PAYLOAD = 16 * 2**20
_USAGE = "Usage: gv-memory-hook [--client NAME] < PAYLOAD\nAgents run this. `gv-memory init` wires it."


def main() -> None:
    serve(is_wired="--wired" in sys.argv)


def serve(*, is_wired: bool) -> None:
    """A hook that is wired for every project leaves those alone that have no store."""
    gc.disable()  # the process lives for milliseconds
    if "--help" in sys.argv or sys.stdin.isatty():
        print(_USAGE)
        return
    name = [*" ".join(sys.argv[1:]).replace("=", " ").partition("--client")[2].split(), "claude"][0]
    root = "."
    try:
        payload = _read_payload()
        client = clients.sender(name, payload)
        event = client.read(payload) if payload else None
        if not event:
            return
        root = _project_of(event)
        if text := _respond(event, root, is_wired):
            reply = client.denial if event.what == events.BEFORE else client.reply
            sys.stdout.buffer.write(json.dumps(reply(payload, text)).encode())
            sys.stdout.flush()
    except BrokenPipeError:  # the client has gone. Python would try again at exit, and end with 120
        os._exit(0)
    except Exception as error:
        _log_fault(error, root)


def mode_in(root: str) -> str:
    saved = clone_state(root).read(MODE).decode(errors="replace").strip()
    return _MODES.get(os.environ.get("GV_MEMORY_HOOK", "").strip().lower(), _MODES.get(saved, "on"))


def _respond(event: Event, root: str, is_wired: bool) -> str:
    home = location.home()
    may_start_store = not is_wired and event.what in (events.FAILED, events.SUCCEEDED, events.UNKNOWN)
    is_served = root != home and (may_start_store or location.has_store(root))
    if not (is_served or location.has_store(home)):
        return ""
    mode = mode_in(root)
    if mode == "off":
        return ""
    turn = Turn(event, root, clone_state(root) if is_served else State(home), is_quiet=mode == "quiet")
    turn.is_served = is_served
    with turn.session:
        if turn.is_second_delivery():
            return ""
        if event.what == events.BEFORE:
            from goodvibes_memory.hook import holds

            return holds.hold(turn)
        _dispatch(turn)
        return turn.finish()


def _dispatch(turn: Turn) -> None:
    event = turn.event
    if event.what == events.START:
        from goodvibes_memory.hook import start

        start.tell(turn)
    elif event.what == events.PROMPTED:
        from goodvibes_memory.hook import prompt

        prompt.tell(turn)
    else:
        from goodvibes_memory.hook import files

        if concerns_the_loop(event, turn.session.loops):
            from goodvibes_memory.hook import failures

            failures.follow(turn)
        files.tell(turn)
    if turn.is_served and turn.has_chores():
        from goodvibes_memory.hook import chores

        chores.do(turn)


def _read_payload() -> Json:
    data = sys.stdin.buffer.read()  # all of it: a client whose pipe breaks reports the hook as failed
    if len(data) > _MAX_PAYLOAD:
        raise ValueError("dropped a payload of over 16 MB")
    return {**json.loads(data.decode(errors="replace").removeprefix("\ufeff").strip() or "{}")}


def _project_of(event: Event) -> str:
    """The project that the agent is in, unless it has left the one that the client names, as with `cd /tmp`."""
    event.cwd = location.real(event.cwd or event.project)
    if named := os.environ.get("GV_MEMORY_ROOT"):
        return location.named_root(named)
    here = location.find_root(event.cwd)
    if not event.project or location.real(event.project) in (here, location.home()):
        return here
    named = location.find_root(event.project)
    is_below = location.is_within(here, named) and location.has_store(here)
    is_same_clone = location.clone_dir(here) == location.clone_dir(named) != ""
    return here if is_below or is_same_clone else named


def _log_fault(error: Exception, root: str) -> None:
    """Keep a line for `gv-memory doctor`. A hook has nowhere else to complain."""
    from goodvibes_memory.store.redact import redact_captured

    root = location.find_root(root)
    if location.has_store(root):
        line = f"{time.strftime('%Y-%m-%d %H:%M', time.gmtime())} {type(error).__name__}: {error}"
        State(root).append(FAULT_LOG, ascii(redact_captured(line[:400]))[1:-1], 2**15)
