"""`doctor`: prove that the store and the wiring work, and give the fix for whatever does not."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from goodvibes_memory import clients
from goodvibes_memory.errors import StoreError
from goodvibes_memory.git import git, git_text
from goodvibes_memory.loop.counting import EXHAUSTED
from goodvibes_memory.store.check import check_file
from goodvibes_memory.store.disk import read_bytes
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.jsontext import STRING
from goodvibes_memory.store.kinds import FAILURE, KINDS
from goodvibes_memory.store.location import MEMORY, git_dir, home
from goodvibes_memory.store.state import DAY, FAULT_LOG, WAITING
from goodvibes_memory.store.store import Store
from goodvibes_memory.wiring import driver
from goodvibes_memory.wiring.install import skill_files
from goodvibes_memory.wiring.plan import SERVER, JsonPart, Wiring

_SAMPLE_PATH = ".goodvibes/memory/failures.json"
_INIT = "Run `gv-memory init`."


class Result(NamedTuple):
    level: str  # ok, warning or broken
    finding: str
    fix: str = ""


def examine(store: Store) -> Iterator[Result]:
    yield from _store(store)
    if store.root != home():
        yield from _git(store)
        yield from _clients(store.root)
        yield from _hook_state(store)


def ignoring_rule(root: str) -> str:
    """The rule by which git ignores the memory, if there is one."""
    if git(root, "check-ignore", "--no-index", "-q", _SAMPLE_PATH) is None:
        return ""
    return git_text(root, "check-ignore", "--no-index", "-v", _SAMPLE_PATH).partition("\t")[0]


def _store(store: Store) -> Iterator[Result]:
    if not store.exists():
        yield Result("broken", f"{store.root} has no {MEMORY}", _INIT)
        return
    errors = [finding for kind in KINDS for finding in check_file(store, kind) if finding.level == "error"]
    for finding in errors[:5]:
        yield Result(
            "broken",
            f"{finding.file}:{finding.line}: {finding.message}",
            "Mend what `gv-memory check` lists.",
        )
    if not errors:
        yield Result("ok", f"the store is valid; entries: {len(store.read_all())}")


def _git(store: Store) -> Iterator[Result]:
    root = store.root
    if not git_dir(root):
        yield Result(
            "warning",
            "this is no git repository, so the memory is not shared",
            "Run `git init`, then `gv-memory init`.",
        )
        return
    if rule := ignoring_rule(root):
        yield Result("broken", f"git ignores the memory ({rule})", "Remove that rule; .goodvibes/state ignores itself.")
    command = git_text(root, "config", driver.SETTING)
    chosen = git_text(root, "check-attr", "merge", _SAMPLE_PATH).rpartition(": ")[2]
    if chosen != "gv-memory" and driver.ATTRIBUTE in _text(os.path.join(root, ".gitattributes")):
        advice = "Move our lines to the end of .gitattributes, or remove the rule that overrides them."
        yield Result("broken", f"git merges the memory with merge={chosen}, not with the merge driver", advice)
    elif chosen != "gv-memory":
        yield Result("broken", ".gitattributes does not name the merge driver", _INIT)
    elif not command:
        yield Result("broken", ".gitattributes names the merge driver, but this clone has not defined it", _INIT)
    elif _merges(command):
        yield Result("ok", "the merge driver merged two sample branches")
    else:
        yield Result("broken", "the merge driver does not run; its install may have moved", _INIT)


def _merges(command: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        for side, names in {"O": [], "A": ["ours"], "B": ["theirs"]}.items():
            with open(os.path.join(scratch, side), "w", encoding="utf-8") as file:
                json.dump([{"name": name, "date": "2026-01-01", "description": name} for name in names], file)
        done = _run(re.sub("%([OAB%])", r"\1", command), scratch)
        return done.returncode == 0 and b"theirs" in read_bytes(os.path.join(scratch, "A"))


def _clients(root: str) -> Iterator[Result]:
    results: list[Result] = []
    for name in clients.NAMES:
        wiring = clients.load(name).wiring()
        fix = f"Run `gv-memory init --client {name}`."
        try:
            results += _client(root, wiring, fix)
        except StoreError as error:
            results.append(Result("broken", str(error), f"Then run `gv-memory init --client {name}`."))
    settings = [
        os.path.join(folder, ".claude", name)
        for folder in (root, home())
        for name in ("settings.json", "settings.local.json")
    ]
    if any(re.search(r'"disableAllHooks"\s*:\s*true', _text(path)) for path in settings):
        results.append(Result("broken", "Claude Code's settings turn all hooks off", 'Remove "disableAllHooks".'))
    if any(re.search(rf'"{SERVER}@[^"]*"\s*:\s*true', _text(path)) for path in settings):
        results.append(Result("ok", "the Claude Code plugin is enabled; at session start it says if it cannot run"))
    yield from results or [Result("broken", "no client is wired", _INIT)]


def _client(root: str, wiring: Wiring, fix: str) -> Iterator[Result]:
    text = _text(os.path.join(root, wiring.hooks.path))
    if text.strip() and isinstance(wiring.hooks, JsonPart):
        text = wiring.hooks.parse(text).uncommented
    literals = re.findall(STRING, text.partition("const COMMAND =")[2].partition("\n")[0] or text)
    commands = {json.loads(literal) for literal in literals if "gv-memory-hook" in literal}
    if not commands:
        return
    faults = [fault for command in commands if (fault := _try_hook(root, wiring, command))]
    if faults:
        yield Result("broken", f"{wiring.title}: {faults[0]}", f"{fix} If the command was edited, uninstall first.")
    else:
        yield Result("ok", f"{wiring.title}: the hook recorded a sample failure in a scratch store")
    if isinstance(wiring.hooks, JsonPart):
        events = wiring.hooks.parse(text).value.get("hooks", {})
        if missing := [
            name for name in wiring.hooks.settings["hooks"] if "gv-memory-hook" not in str(events.get(name))
        ]:
            yield Result("broken", f"{wiring.title}: the hook is not wired to {', '.join(missing)}", fix)
    if not all(os.path.exists(os.path.join(root, skill.path)) for skill in skill_files(wiring)):
        yield Result("warning", f"{wiring.title}: a skill is missing from {wiring.skills}", fix)
    if "mcp --project" in _text(os.path.join(root, wiring.mcp.path)) and not find_spec("mcp"):
        advice = f"Run `pip install {shlex.quote('goodvibes-memory[mcp]')}`."
        yield Result("broken", f"{wiring.title}: the MCP server is registered, but its extra is not installed", advice)


def _try_hook(root: str, wiring: Wiring, command: str) -> str:
    """Run the configured command as the client would, until a sample failure is exhausted. Returns the fault."""
    with tempfile.TemporaryDirectory() as scratch:
        payload = json.dumps(wiring.sample(scratch, "python app.py", "ModuleNotFoundError: No module named 'sample'"))
        settings = {"GV_MEMORY_ROOT": scratch, "GV_MEMORY_HOOK": "", "CLAUDE_PROJECT_DIR": root}
        for _ in range(EXHAUSTED):
            done = _run(command, root, payload, settings)
            if done.returncode:
                return f"the hook command exits with {done.returncode}: {done.stderr.strip()[-200:]}"
        sample = Store(os.path.realpath(scratch))
        if len(sample.read(FAILURE)) == 1 and "recorded as" in done.stdout:
            return ""
        logged = sample.state.read(FAULT_LOG).decode().rpartition("\n")[2]
        return f"the hook recorded nothing ({logged or 'gv-memory-hook is neither where init left it nor on PATH'})"


def _hook_state(store: Store) -> Iterator[Result]:
    if mode := os.environ.get("GV_MEMORY_HOOK"):
        yield Result("warning", f"GV_MEMORY_HOOK is set to {mode}", "Unset it for the hook to record and to speak.")
    try:
        waiting, log = store.state.names(WAITING), store.state.read(FAULT_LOG)
    except StoreError as error:
        yield Result("broken", "the hook cannot keep its state", str(error))
        return
    if waiting:
        advice = "Finish any merge or rebase and mend failures.json; the next hook call writes them."
        yield Result("warning", f"entries waiting to be written: {len(waiting)}", advice)
    week = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * DAY))
    for line in [line for line in log.decode("utf-8", "replace").split("\n") if line >= week][-5:]:
        yield Result("warning", f"hook fault: {line}", f"Mend its cause, then delete {store.state.path(FAULT_LOG)}.")


def _text(path: str) -> str:
    return Decoded(read_bytes(path), path).text if os.path.isfile(path) else ""


def _run(
    command: str, folder: str, stdin: str = "", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    arguments = [shutil.which("sh") or "/bin/sh", "-c", command]
    try:
        return subprocess.run(
            arguments,
            cwd=folder,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=30,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(arguments, 1, "", str(error))
