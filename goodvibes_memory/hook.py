"""gv-memory-hook: one payload in, at most one reply out, and exit 0 whatever happens."""

import gc
import json
import os
import sys
import time

from goodvibes_memory import clients
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import (
    BEFORE,
    COMPACTED,
    DETACHED,
    EDITED,
    FAILED,
    FILE_VIEWERS,
    PROMPTED,
    READ,
    SHELL,
    START,
    SUCCEEDED,
    UNKNOWN,
    Event,
)
from goodvibes_memory.store import location
from goodvibes_memory.store.state import FAULT_LOG, WAITING, State, forced_mode, hook_mode
from goodvibes_memory.store.unsettled import has_unsettled
from goodvibes_memory.telling.turn import LOCK_PATIENCE, Turn

MAX_PAYLOAD = 16 * 2**20
USAGE = f"""Usage: gv-memory-hook [--client {"|".join(clients.NAMES)}|generic] < PAYLOAD

Agents run this on their hook events. `gv-memory init` wires it, and `gv-memory doctor` tests it."""


def main() -> None:
    # The process lives for milliseconds; looking for garbage would be a tenth of them.
    gc.disable()
    gc.freeze()
    _serve()
    # So would taking the interpreter apart. A program that merely calls this function must go on, though.
    if getattr(sys.modules["__main__"], "__file__", "").endswith("gv-memory-hook"):
        os._exit(0)


def _serve() -> None:
    arguments = " ".join(sys.argv[1:]).replace("=", " ").split()
    name = arguments[1] if len(arguments) > 1 and arguments[0] == "--client" else "claude"
    root = None
    try:
        if "--help" in arguments or sys.stdin.isatty():
            return _write(USAGE)
        payload = _payload()
        client = clients.sender(name, payload)
        event = client.read(payload) if payload else None
        root = _project_of(event) if event else None
        if event and root and (text := _respond(event, root)):
            reply = client.denial if event.what == BEFORE else client.reply
            _write(json.dumps(reply(payload, text)))
    except Exception as error:
        _log_fault(error, root)
    return None


def _respond(event: Event, root: str) -> str:
    mode = hook_mode(root)
    if mode == "off" or event.what not in HANDLERS:
        return ""
    turn = Turn(event, root, lambda: _program(event, root), is_quiet=mode == "quiet")
    if event.what != BEFORE:  # any word said then would stop the command
        _write_waiting(turn)
        if turn.context.lacks_digest and event.what not in (START, COMPACTED):
            _started(turn)
            del turn.records, turn.context  # so that they are read again, with the digest
    HANDLERS[event.what](turn)
    return turn.finish()


# Most events are commands that pass, so each handler imports what it needs only once it is needed.
def _started(turn: Turn) -> None:
    from goodvibes_memory.loop.sightings import Sightings
    from goodvibes_memory.telling import start

    start.tell(turn, Sightings(turn.root).meetings)


def _prompted(turn: Turn) -> None:
    from goodvibes_memory.telling import prompt

    prompt.tell(turn)


def _before(turn: Turn) -> None:
    from goodvibes_memory.telling import holds

    holds.tell(turn)


def _compacted(turn: Turn) -> None:
    turn.journal.note({"lacks_digest": True, "is_new_context": True})


def _detached(turn: Turn) -> None:
    from goodvibes_memory.shell.shape import shape

    event = turn.event
    turn.journal.note({"jobs": {event.job: shape(event.attempt, turn.root, event.cwd, event.shell)}})


def _tool_ended(turn: Turn) -> None:
    from goodvibes_memory.loop.session import Session

    event = turn.event
    if event.job and not event.attempt:
        before = Session(turn.journal.append({"jobs": {event.job: ""}}) or [])  # each job ends once
        event.attempt = before.jobs.get(event.job, "")
    session = Session(turn.records)
    if session.could_learn_from(event, time.time()):
        from goodvibes_memory.loop.tracker import Tracker

        Tracker(turn, session).follow()
    if event.tool == SHELL and _could_show_files(event.attempt):
        _file_read(turn)
    _check_memory_files(turn)


def _file_read(turn: Turn) -> None:
    from goodvibes_memory.telling import files

    files.tell(turn)


def _file_edited(turn: Turn) -> None:
    from goodvibes_memory.loop.session import Session, is_code

    paths = [os.path.join(turn.event.cwd, file) for file in turn.event.files]
    if Session(turn.records).awaits_edit(time.time()) and any(is_code(path, turn.root) for path in paths):
        turn.journal.note({"edited": True})
    _file_read(turn)
    _check_memory_files(turn)


HANDLERS = {
    START: _started,
    PROMPTED: _prompted,
    BEFORE: _before,
    COMPACTED: _compacted,
    DETACHED: _detached,
    FAILED: _tool_ended,
    SUCCEEDED: _tool_ended,
    UNKNOWN: _tool_ended,
    READ: _file_read,
    EDITED: _file_edited,
}


def _program(event: Event, root: str) -> str:
    """How the agent can start gv-memory on this store, exactly as printed."""
    from goodvibes_memory.wiring.launcher import program

    return program(root, event.cwd, event.shell)


def _could_show_files(command: str) -> bool:
    for separator in ("&", "||", "\n", "("):
        command = command.replace(separator, ";")
    # After a pipe, a viewer only trims another program's output.
    words = [word for step in command.lower().split(";") for word in step.partition("|")[0].split()]
    return any(os.path.basename(word) in FILE_VIEWERS for word in words)


def _check_memory_files(turn: Turn) -> None:
    attempt = turn.event.attempt
    if ".json" in attempt and ".goodvibes" in attempt + turn.event.cwd:
        from goodvibes_memory.loop import damage

        damage.report(turn)


def _write_waiting(turn: Turn) -> None:
    try:
        if names := turn.state.names(WAITING):
            from goodvibes_memory.loop.recording import write_waiting
            from goodvibes_memory.store.store import Store

            write_waiting(Store(turn.root, patience=LOCK_PATIENCE), names)
        if has_unsettled(turn.root):
            from goodvibes_memory.store.local import LocalStore

            LocalStore(turn.root, patience=LOCK_PATIENCE).settle()
    except (OSError, StoreError):
        return  # the agent was told why when the entry began to wait


def _payload() -> dict[str, object]:
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    while sys.stdin.buffer.read(2**20):  # a client whose pipe breaks reports the hook as failed
        pass
    if not data.strip() or forced_mode() == "off":
        return {}
    if len(data) > MAX_PAYLOAD:
        raise ValueError("dropped a payload of over 16 MB")
    payload = json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload


def _project_of(event: Event) -> str | None:
    if named := os.environ.get("GV_MEMORY_ROOT"):
        root = location.named_root(named)
    else:
        root = location.find_root(_starting_folder(event))
    return root if root != location.home() and os.path.isdir(root) else None


def _starting_folder(event: Event) -> str:
    """The agent's folder, unless it has left the project, as with `cd /tmp`."""
    start = os.path.realpath(event.cwd or event.project or ".")
    if not event.project or location.is_within(start, location.find_root(event.project)):
        return start
    own, main = location.git_dir(start), location.git_dir(os.path.realpath(event.project))
    is_same_clone = own and main and location.common_dir(own) == location.common_dir(main)
    return start if is_same_clone else event.project


def _write(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError:  # the client has gone. Python would try again at exit, and end with 120
        os._exit(0)


def _log_fault(error: Exception, root: str | None) -> None:
    """Keep a line for `gv-memory doctor`. A hook has nowhere else to complain."""
    try:
        from goodvibes_memory.quoting import one_line
        from goodvibes_memory.store.redact import redact_captured

        folder = root or location.choose_root(None, os.getcwd())
        if root or os.path.isdir(os.path.join(folder, location.MEMORY)):
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            line = f"{now} {type(error).__name__}: {one_line(redact_captured(str(error)), 400)}"
            State(folder).append(line.encode(), FAULT_LOG, limit=2**16)
    except Exception:
        return


if __name__ == "__main__":
    main()
