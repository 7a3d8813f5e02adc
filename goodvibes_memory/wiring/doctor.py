"""`doctor`: prove that the store and the wiring work, and give the fix for whatever does not."""

import glob
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from subprocess import TimeoutExpired, run
from typing import NamedTuple

from goodvibes_memory import clients
from goodvibes_memory.clients.payload import Payload
from goodvibes_memory.clients.record import SERVER, Client
from goodvibes_memory.errors import StoreError
from goodvibes_memory.extras import install_command
from goodvibes_memory.sharing import driver
from goodvibes_memory.store import disk
from goodvibes_memory.store.git import git, git_text
from goodvibes_memory.store.kinds import DECISION, FAILURE, KINDS
from goodvibes_memory.store.location import MEMORY, git_dir, home, is_within, real, top_level
from goodvibes_memory.store.resources import PACKAGE, template
from goodvibes_memory.store.state import DAY, FAULT_LOG, WAITING, hook_mode
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.worktrees import checkouts
from goodvibes_memory.upkeep.findings import check_file
from goodvibes_memory.wiring import launcher, plan
from goodvibes_memory.wiring.install import has_mcp, read_text
from goodvibes_memory.wiring.parts import JsonPart

_SAMPLE_PATH = ".goodvibes/memory/failures.json"
_INIT = "Run `gv-memory init`."
# Earlier releases ran what the working tree chose, and allowed more than an agent needs.
_UNSAFE = r"\.goodvibes/(hook\.|state/gv-memory/bin)|gv-memory --global resolve|prefix_rule"
_SAMPLE_ENTRIES = b"""[
  {"title": "Use Postgres for the job queue", "date": "2026-01-01", "rationale": "Simple"},
  {"title": "Never push to main", "date": "2026-01-01", "rationale": "It deploys", "holds": ["git push"]}
]"""
_SAMPLE_LESSON = b"""[{"approach": "Import", "error": "No module named 'yaml'", "suggestion": "Use uv"}]"""
_ANSWERS = {"prompt": b"Use Postgres", "command": b"Never push", "failure": b"Use uv"}


class Result(NamedTuple):
    level: str  # ok, warning or broken
    finding: str
    fix: str = ""


def examine(store: Store) -> Iterator[Result]:
    yield _store(store)
    root = store.root
    if root != home():
        yield _git(root)
        yield from _unsafe_wiring(root) or _clients(root) or [Result("broken", "no client is wired", _INIT)]
        yield from _surroundings(root)
        yield from _hook_state(store)


def ignoring_rule(root: str, path: str = _SAMPLE_PATH) -> str:
    """The rule by which git ignores a file that it does not track, if there is one."""
    if git(root, "check-ignore", "-q", path) is None:
        return ""
    return git_text(root, "check-ignore", "-v", path).partition("\t")[0]


def not_shared(root: str, client: Client) -> str:
    """Says who will lack a client's hook. With a private store, the wiring may well be private too."""
    rule = ignoring_rule(root, client.hooks_file)
    if not rule or ignoring_rule(root):
        return ""
    return f"git ignores {client.hooks_file} ({rule}), so other clones and new worktrees lack the hook"


def samples(client: Client) -> dict[str, Payload]:
    """A prompt, a command about to run, and a failure, as far as the client reports them."""
    return dict(json.loads(template("samples.json"))[client.name])


def _store(store: Store) -> Result:
    if not store.exists():
        return Result("broken", f"{store.root} has no {MEMORY}", _INIT)
    errors = [finding for kind in KINDS for finding in check_file(store, kind) if finding.level == "error"]
    if errors:
        return Result("broken", f"{errors[0].file}:{errors[0].line} has an error", "Mend what `gv-memory check` lists.")
    return Result("ok", f"the store is valid; entries: {len(store.read_all())}")


def _git(root: str) -> Result:
    if not git_dir(root):
        return Result("warning", "this is no git repository, so the memory is not shared", f"Run `git init`. {_INIT}")
    if rule := ignoring_rule(root):
        return Result("ok", f"the store is private: git ignores it ({rule})")
    chosen = git_text(root, "check-attr", "merge", _SAMPLE_PATH).rpartition(": ")[2]
    if chosen != "gv-memory":
        fix = f"{_INIT} Then remove any rule in .gitattributes that overrides ours."
        return Result("broken", f"git merges the memory with merge={chosen}, not with the merge driver", fix)
    command = git_text(root, "config", driver.SETTING)
    if _merges(command):
        return Result("ok", "the merge driver merged two sample branches")
    finding = "the merge driver does not run" if command else "this clone has not defined the merge driver"
    return Result("broken", finding, _INIT)


def _merges(command: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        for side, data in {"O": b"[]", "A": b"[]", "B": _SAMPLE_ENTRIES}.items():
            Path(scratch, side).write_bytes(data)
        script = 'cd "./$GIT_PREFIX"; ' + re.sub("%([OAB%])", r"\1", command)
        has_passed = git(scratch, "-c", f"alias.try-driver=!{script}", "try-driver", timeout=30) is not None
        return has_passed and b"Postgres" in Path(scratch, "A").read_bytes()


def _unsafe_wiring(root: str) -> list[Result]:
    names = {plan.CLAUDE_LOCAL, plan.OLD_RULES.path}
    for client in clients.every():
        names |= {client.hooks_file, client.mcp_file, client.rules_file}
    unsafe = ", ".join(name for name in sorted(names) if re.search(_UNSAFE, read_text(root, name)))
    finding = f"unsafe wiring in {unsafe}: it lets an agent act outside its sandbox or your rules"
    return [Result("broken", finding, f"{_INIT} If you edited that wiring, remove it first.")] if unsafe else []


def _clients(root: str) -> list[Result]:
    results = []
    for client in clients.every():
        init = f"Run `gv-memory init --client {client.name}`."
        try:
            for level, finding, fix in _client(root, client, init):
                results.append(Result(level, f"{client.title}: {finding}", fix))
        except StoreError as error:
            results.append(Result("broken", str(error), init))
    if _has_plugin(root, SERVER):
        results.append(Result("ok", "the Claude Code plugin is enabled"))
    return results


def _client(root: str, client: Client, init: str) -> Iterator[Result]:
    commands = _wired_commands(root, client)
    if not commands:
        if any(_wired_commands(tree, client) for tree in checkouts(root)):
            yield Result("warning", "it has the hook in another worktree, but not in this one", init)
        return
    if fault := _try_hook(root, client, commands):
        yield Result("broken", fault, f"{init} If you edited its command, remove that first.")
    else:
        yield Result("ok", f"the hook answered samples ({', '.join(samples(client))}). Not tested: {client.trust}")
    has_server = has_mcp(root, client)
    for part in plan.wiring(client, mcp=has_server):
        text = read_text(root, part.path)
        if part.added(text) != text:
            level = "broken" if part.path == client.hooks_file else "warning"
            yield Result(level, f"missing or outdated wiring in {part.path}", init)
    if unshared := not_shared(root, client):
        yield Result("warning", unshared, f"{init} Do so in each of them.")
    if client.name == "codex" and (unapproved := _unapproved(root, client)):
        yield Result("warning", f"found no approval for the hook on {unapproved}", "Approve it with /hooks.")
    if has_server and not find_spec("mcp"):
        yield Result("broken", "the MCP server needs an extra", f"Run: {install_command('mcp')}")


def _claudes_settings(root: str) -> str:
    shared = ".claude/settings.json"
    return read_text(home(), shared) + read_text(root, shared) + read_text(root, plan.CLAUDE_LOCAL)


def _has_plugin(root: str, name: str) -> bool:
    values = re.findall(rf'"{name}@[^"]*"\s*:\s*(\w+)', _claudes_settings(root))
    return values[-1:] == ["true"]  # the nearest setting wins


def _surroundings(root: str) -> Iterator[Result]:
    if re.search(r'"disableAllHooks"\s*:\s*true', _claudes_settings(root)):
        yield Result("broken", "Claude Code's settings turn all hooks off", 'Remove "disableAllHooks".')
    if _has_plugin(root, "goodvibes") or glob.glob(".goodvibes/state/*.json", root_dir=root):  # its own
        finding = "the GoodVibes plugin runs here too, and empties a file with a byte-order mark or a comment"
        yield Result("warning", finding, "Keep the files plain JSON, and commit often.")
    for place in (shutil.which("git-gv-memory-hook"), git_text(root, "config", "gv-memory.bin"), PACKAGE):
        if place and is_within(real(place), top_level(root) or root):
            finding = f"{place} is inside the project, where a sandboxed agent can change what the hook runs"
            yield Result("warning", finding, f"Install the package elsewhere, as pipx does. {_INIT}")
            return


def _wired_commands(root: str, client: Client) -> set[str]:
    """The commands as the project has them. OpenCode's plugin starts the same program as any other hook."""
    part, text = plan.hooks(client), read_text(root, client.hooks_file)
    if isinstance(part, JsonPart):
        return {str(hook.get("command") or hook.get("bash")) for _, hook in part.hooks(text)}
    return {launcher.hook_command(client, is_start=False)} if text else set()


def _unapproved(root: str, client: Client) -> str:
    """Codex keeps approvals in the user's settings. Only Codex can tell whether one still fits its hook."""
    variable, default = client.own_folder
    settings = read_text(os.environ.get(variable) or os.path.join(home(), default), "config.toml")
    path = str(Path(root, client.hooks_file))
    approved = re.findall(re.escape(path) + r":(\w+):", settings.replace("\\\\", "\\"))  # TOML doubles a backslash
    names = {name.title().replace("_", "") for name in approved}
    return ", ".join(name for name in plan.matchers(client) if name not in names)


def _try_hook(root: str, client: Client, commands: set[str]) -> str:
    """Run each command on each sample as the client would."""
    shell = ["powershell", "-NoProfile", "-Command"] if os.name == "nt" else ["sh", "-c"]
    for command, (moment, sample) in product(commands, samples(client).items()):
        with tempfile.TemporaryDirectory() as scratch:
            store = Store(real(scratch))
            disk.replace(store.path(DECISION), _SAMPLE_ENTRIES)
            disk.replace(store.path(FAILURE), _SAMPLE_LESSON)
            env = dict(os.environ, GV_MEMORY_ROOT=scratch, GV_MEMORY_HOOK="on", CLAUDE_PROJECT_DIR=root)
            payload = json.dumps(dict(sample, cwd=scratch, directory=scratch)).encode()
            try:
                done = run([*shell, command], cwd=root, env=env, input=payload, capture_output=True, timeout=30)
            except (OSError, TimeoutExpired) as error:
                return str(error)
            if done.returncode or _ANSWERS[moment] not in done.stdout:
                cause = store.state.read(FAULT_LOG) or done.stderr or b"it may be missing or old"
                return f"the hook did not answer a sample {moment}: {cause.decode(errors='replace').strip()[-200:]}"
    return ""


def _hook_state(store: Store) -> Iterator[Result]:
    try:
        log_path = store.state.path(FAULT_LOG)
    except StoreError as error:
        yield Result("broken", "the hook cannot keep its state", str(error))
        return
    mode = hook_mode(store.root)
    if mode == "on":
        yield Result("ok", "the hook is on")
    else:
        yield Result("warning", f"the hook is {mode}", "Unset GV_MEMORY_HOOK, and run `gv-memory hook on`.")
    if waiting := store.state.names(WAITING):
        advice = "Finish any merge or rebase, and mend failures.json."
        yield Result("warning", f"entries waiting to be written: {len(waiting)}", advice)
    week = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * DAY))
    log = store.state.read(FAULT_LOG).decode(errors="replace")
    for line in log.split("\n")[-5:]:
        if line >= week:
            yield Result("warning", f"hook fault: {line}", f"Mend its cause, then delete {log_path}.")
