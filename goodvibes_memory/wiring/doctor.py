"""`doctor`: prove that the store and the wiring work, and give the fix for whatever does not."""

import glob
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from goodvibes_memory import clients
from goodvibes_memory.clients.record import SERVER, Client
from goodvibes_memory.errors import StoreError
from goodvibes_memory.extras import install_command
from goodvibes_memory.sharing import driver
from goodvibes_memory.store.disk import read_bytes
from goodvibes_memory.store.git import git, git_text
from goodvibes_memory.store.jsontext import STRING
from goodvibes_memory.store.kinds import FAILURE, KINDS
from goodvibes_memory.store.location import MEMORY, git_dir, home
from goodvibes_memory.store.state import DAY, FAULT_LOG, WAITING, hook_mode
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep.findings import check_file
from goodvibes_memory.wiring import plan
from goodvibes_memory.wiring.install import has_mcp, read_text
from goodvibes_memory.wiring.parts import OUR_HOOK, JsonPart, Part

SAMPLE_PATH = ".goodvibes/memory/failures.json"
_INIT = "Run `gv-memory init`."


class Result(NamedTuple):
    level: str  # ok, warning or broken
    finding: str
    fix: str = ""


def examine(store: Store) -> Iterator[Result]:
    yield from _store(store)
    if store.root != home():
        yield from _git(store.root)
        yield from _clients(store.root)
        yield from _hook_state(store)


def ignoring_rule(root: str, path: str) -> str:
    """The rule by which git ignores a file that it does not track, if there is one."""
    if git(root, "check-ignore", "-q", path) is None:
        return ""
    return git_text(root, "check-ignore", "-v", path).partition("\t")[0]


def _store(store: Store) -> Iterator[Result]:
    if not store.exists():
        yield Result("broken", f"{store.root} has no {MEMORY}", _INIT)
        return
    errors = [finding for kind in KINDS for finding in check_file(store, kind) if finding.level == "error"]
    for finding in errors[:5]:
        yield Result("broken", f"{finding.file}:{finding.line} has an error", "Mend what `gv-memory check` lists.")
    if not errors:
        yield Result("ok", f"the store is valid; entries: {len(store.read_all())}")


def _git(root: str) -> Iterator[Result]:
    if not git_dir(root):
        yield Result("warning", "this is no git repository, so the memory is not shared", f"Run `git init`. {_INIT}")
        return
    if rule := ignoring_rule(root, SAMPLE_PATH):
        yield Result("ok", f"the store is private: git ignores it ({rule})")
        return
    command = git_text(root, "config", driver.SETTING)
    chosen = git_text(root, "check-attr", "merge", SAMPLE_PATH).rpartition(": ")[2]
    if chosen != "gv-memory" and driver.ATTRIBUTE in read_text(os.path.join(root, ".gitattributes")):
        advice = "Move our lines to the end of .gitattributes, or remove the rule that overrides them."
        yield Result("broken", f"git merges the memory with merge={chosen}, not with the merge driver", advice)
    elif chosen != "gv-memory":
        yield Result("broken", ".gitattributes does not name the merge driver", _INIT)
    elif not command:
        yield Result("broken", "this clone has not defined the merge driver", _INIT)
    elif _merges(command):
        yield Result("ok", "the merge driver merged two sample branches")
    else:
        yield Result("broken", "the merge driver does not run; its install may have moved", _INIT)


def _merges(command: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        for side, names in {"O": [], "A": ["ours"], "B": ["theirs"]}.items():
            with open(os.path.join(scratch, side), "w", encoding="utf-8") as file:
                json.dump([{"name": name, "date": "2026-01-01", "description": name} for name in names], file)
        script = 'cd "./$GIT_PREFIX"; ' + re.sub("%([OAB%])", r"\1", command)
        done = _run(["git", "-c", f"alias.try-driver=!{script}", "try-driver"], scratch)  # git knows where its sh is
        return done.returncode == 0 and b"theirs" in read_bytes(os.path.join(scratch, "A"))


def _clients(root: str) -> Iterator[Result]:
    results: list[Result] = []
    for client in map(clients.load, clients.NAMES):
        try:
            found = list(_client(root, client))
        except StoreError as error:
            found = [Result("broken", str(error), f"Then run `gv-memory init --client {client.name}`.")]
        results += [result._replace(finding=f"{client.title}: {result.finding}") for result in found]
    paths = [os.path.join(folder, ".claude", "settings.json") for folder in (home(), root)]
    settings = "".join(map(read_text, [*paths, os.path.join(root, plan.CLAUDE_LOCAL)]))
    if re.search(r'"disableAllHooks"\s*:\s*true', settings):
        results.append(Result("broken", "Claude Code's settings turn all hooks off", 'Remove "disableAllHooks".'))
    plugins = dict(re.findall(r'"([\w-]+)@[^"]*"\s*:\s*(true|false)', settings))  # the nearest setting wins
    if plugins.get(SERVER) == "true":
        results.append(Result("ok", "the Claude Code plugin is enabled; at session start it says if it cannot run"))
    yield from results or [Result("broken", "no client is wired", _INIT)]
    if plugins.get("goodvibes") == "true" or glob.glob(".goodvibes/state/*.json", root_dir=root):  # its own state
        finding = "the GoodVibes plugin seems to run here too; it empties a file with a byte-order mark or a comment"
        yield Result("warning", finding, "Keep the four files plain JSON, and commit them often.")


def _client(root: str, client: Client) -> Iterator[Result]:
    commands = _wired_commands(root, client)
    if not commands:
        return
    fix = f"Run `gv-memory init --client {client.name}`."
    faults = [fault for command in commands if (fault := _try_hook(root, client, command))]
    if faults:
        yield Result("broken", faults[0], f"{fix} If you edited its command or script, remove that first.")
    else:
        yield Result("ok", f"the hook recorded a sample failure in a scratch store. Not tested: {client.trust}")
    shared = plan.shared(client, mcp=has_mcp(root, client))
    if stale := [part.path for part in shared + plan.personal(client) if _is_stale(root, part)]:
        level = "broken" if client.hooks_file in stale else "warning"
        yield Result(level, f"missing or outdated wiring in {', '.join(dict.fromkeys(stale))}", fix)
    if ignored := _ignored(root, shared):
        yield Result("warning", f"git ignores {ignored}, so teammates lack it", "Remove that rule.")
    if client.name == "codex" and (unapproved := _unapproved(root, client)):
        yield Result("warning", f"found no approval for the hook on {unapproved}", f"In Codex, {client.trust}.")
    if has_mcp(root, client) and not find_spec("mcp"):
        yield Result("broken", "the MCP server needs an extra", f"Run: {install_command('mcp')}")


def _wired_commands(root: str, client: Client) -> set[str]:
    """The commands that this system would run, as the project has them."""
    part, text = plan.hooks(client), read_text(os.path.join(root, client.hooks_file))
    if not isinstance(part, JsonPart):
        return {json.loads(literal) for literal in re.findall(STRING, text) if OUR_HOOK.search(literal)}
    key = client.command_keys[-1 if os.name == "nt" else 0][0]
    return {str(hook.get(key) or hook.get("command")) for _, hook in part.hooks(text)}


def _is_stale(root: str, part: Part) -> bool:
    text = read_text(os.path.join(root, part.path))
    return part.added(text) != text


def _ignored(root: str, parts: list[Part]) -> str:
    if not ignoring_rule(root, SAMPLE_PATH):  # with a private store, the wiring may well be private too
        for part in parts:
            if rule := ignoring_rule(root, part.path):
                return f"{part.path} ({rule})"
    return ""


def _unapproved(root: str, client: Client) -> str:
    """Codex keeps approvals in the user's settings. Only Codex can tell whether one still fits its hook."""
    variable, default = client.own_folder
    settings = read_text(os.path.join(os.environ.get(variable) or os.path.join(home(), default), "config.toml"))
    path = os.path.normpath(os.path.join(root, client.hooks_file))
    approved = re.findall(re.escape(path) + r":(\w+):", settings.replace("\\\\", "\\"))  # TOML doubles a backslash
    names = {name.title().replace("_", "") for name in approved}
    return ", ".join(name for name in plan.matchers(client) if name not in names)


def _try_hook(root: str, client: Client, command: str) -> str:
    """Run a command as the client would, until a sample failure is exhausted. Returns the fault."""
    shell = ["powershell", "-NoProfile", "-Command"] if os.name == "nt" else ["sh", "-c"]
    with tempfile.TemporaryDirectory() as scratch:
        payload = json.dumps(client.sample(scratch, "python app.py", "ModuleNotFoundError: No module named 'sample'"))
        settings = {"GV_MEMORY_ROOT": scratch, "GV_MEMORY_HOOK": "on", "CLAUDE_PROJECT_DIR": root}
        for _ in range(6):
            done = _run([*shell, command], root, payload, **settings)
            if done.returncode:
                return f"the hook command exits with {done.returncode}: {done.stderr.decode(errors='replace')[-200:]}"
        sample = Store(os.path.realpath(scratch))
        if len(sample.read(FAILURE)) == 1 and b"recorded as" in done.stdout:
            return ""
        logged = sample.state.read(FAULT_LOG).decode().rpartition("\n")[2]
        return f"the hook recorded nothing ({logged or 'its script is missing, or gv-memory-hook does not start'})"


def _hook_state(store: Store) -> Iterator[Result]:
    try:
        log_path = store.state.path(FAULT_LOG)
    except StoreError as error:
        yield Result("broken", "the hook cannot keep its state", str(error))
        return
    mode, source = hook_mode(store.root)
    if mode == "on":
        yield Result("ok", "the hook is on")
    else:
        yield Result("warning", f"the hook is {mode}, as set by {source}", "Set that to on for it to record and speak.")
    if waiting := store.state.names(WAITING):
        advice = "Finish any merge or rebase and mend failures.json; the next hook call writes them."
        yield Result("warning", f"entries waiting to be written: {len(waiting)}", advice)
    week = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * DAY))
    log = store.state.read(FAULT_LOG).decode("utf-8", "replace")
    for line in [line for line in log.split("\n") if line >= week][-5:]:
        yield Result("warning", f"hook fault: {line}", f"Mend its cause, then delete {log_path}.")


def _run(command: list[str], folder: str, stdin: str = "", **variables: str) -> subprocess.CompletedProcess[bytes]:
    env = {**os.environ, **variables}
    try:
        return subprocess.run(command, cwd=folder, env=env, input=stdin.encode(), capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, b"", str(error).encode())
