"""What `init` and `uninstall` would change. Working it out changes nothing.

Hooks run outside a client's sandbox. So they stand in the user's own settings, with the full path of this Python and
`-I`, and neither PATH nor a project can choose what they run.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from goodvibes_memory import clients
from goodvibes_memory.clients.base import Client
from goodvibes_memory.commands.settings import OUR_RULE, with_lines, with_settings
from goodvibes_memory.errors import StoreError
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook.turn import PROGRAM
from goodvibes_memory.quoting import NAME, command_line
from goodvibes_memory.store import disk
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git, run_git
from goodvibes_memory.store.jsontext import decode
from goodvibes_memory.store.location import PACKAGE, clone_dir, inside, is_within, real, resource, top_level

# `-m`, and collecting garbage while modules load, would each add a twentieth to the hook's time.
_HOOK = [sys.executable, "-I", "-c", "import gc; gc.disable(); import goodvibes_memory.hook.wired", "--client"]
_CLAUDES_RULES = ".claude/settings.local.json"
_OPENCODES_RULES = ".opencode/plugins/goodvibes-memory-local.js"
_ALLOWED = ["recall", "show", "add", "resolve", "--local add", "--local resolve"]
_DRIVER = "merge.gv-memory.driver"
# What 0.3.0 left, apart from the hooks.
_OLD_SETTINGS = ("alias.gv-memory", "alias.gv-memory-hook", "gv-memory.bin")
_OLD_RULES = ".opencode/plugins/goodvibes-memory-allow.js"

Wanted = dict[str, Any]  # by file: our settings, our lines, or the whole text of a file of ours. Empty means none


class Change(NamedTuple):
    verb: str
    what: str
    make: Callable[[], object]


def clients_in_use(root: str) -> list[Client]:
    """Those with files in the project, a program on PATH or our hooks; failing that, Claude Code."""
    found = []
    for client in clients.every():
        has_files = any(Path(root, sign).exists() for sign in client.signs.split())
        if any([has_files, shutil.which(client.name), shutil.which(f"{client.name}-agent"), is_wired(client)]):
            found.append(client)
    return found or [clients.load("claude")]


def hooks_path(client: Client) -> str:
    return os.path.join(clients.users_folder(client.home), client.hooks_file)


def is_wired(client: Client) -> bool:
    return b"goodvibes_memory.hook" in disk.read_bytes(hooks_path(client))


def hook_command(client: Client) -> str:
    """It is silent and exits 0 even when this Python has gone. Otherwise Gemini and Copilot would block every call."""
    command = command_line([*_HOOK, client.name], client.shell != POSIX)
    if client.shell == POSIX:
        return f"{command} 2>/dev/null; exit 0"
    return f"try {{ {command} 2>$null }} catch {{}}; exit 0"


def hook_change(client: Client) -> Iterator[Change]:
    return file_change(hooks_path(client), users_hooks(client))


def refuse_unsafe_python(store: Store) -> None:
    advice = "No hook was wired. Install goodvibes-memory with pipx, and run `gv-memory init` again."
    for path in (real(os.path.dirname(sys.executable)), real(PACKAGE)):
        if store.is_shared and is_within(path, top_level(store.root)):
            raise StoreError(f"{path} is inside the project, where an agent could change what the hook runs. {advice}")
    if subprocess.run([*PROGRAM, "--version"], capture_output=True).returncode:
        raise StoreError(f"{sys.executable} cannot import goodvibes-memory in isolated mode. {advice}")


def users_hooks(client: Client) -> Any:
    if client.hooks_file.endswith(".js"):
        return bundled("opencode.js", *_HOOK, client.name)
    hook = {"type": "command", "command": hook_command(client)} | client.timeout
    group = hook if client.is_flat else {"hooks": [hook]}
    events = {}
    for key in client.events:  # an event's last key is its widest
        name, _, tools = key.partition(" ")
        events[name] = [{"matcher": tools} | group if tools else group]
    return {"version": 1, "hooks": events} if client.is_flat else {"hooks": events}


def unwired(root: str) -> Wanted:
    """Each file in which a project can have parts of ours, with none."""
    wanted = dict.fromkeys([".gitattributes", ".claude/.gitignore", _CLAUDES_RULES, _OPENCODES_RULES, _OLD_RULES], "")
    for client in clients.every():
        wanted |= dict.fromkeys([client.project_hooks_file, client.mcp_file, *_skills(client)], "")
    return wanted


def wired(root: str, chosen: list[Client], mcp: bool, allow: bool) -> Wanted:
    """What was asked for, now or by an earlier `init`."""
    wanted = unwired(root)
    if clone_dir(root):
        wanted[".gitattributes"] = ".goodvibes/memory/*.json merge=gv-memory\n"
    for client in clients.every():
        if client in chosen or Path(root, client.skills_folder, NAME).exists():
            wanted |= _skills(client)
        if (mcp and client in chosen) or _has_server(root, client):
            wanted[client.mcp_file] = client.mcp_settings(NAME, ["gv-memory", "mcp", "--project", "."])
    return wanted | _rules(root, {client.name for client in chosen if allow})


def _rules(root: str, names: set[str]) -> Wanted:
    """Those of `--allow`, for these clients and any that has them."""
    wanted: Wanted = {}
    # Hints name the program by its path when it is off PATH.
    starts = [f"{program} {verb}" for program in ("gv-memory", command_line(PROGRAM)) for verb in _ALLOWED]
    if "claude" in names or OUR_RULE.search(_text(root, _CLAUDES_RULES)):
        rules = [f"{tool}({start}:*)" for tool in ("Bash", "PowerShell") for start in starts]
        wanted[_CLAUDES_RULES] = {"permissions": {"allow": rules}}
    if "opencode" in names or _text(root, _OPENCODES_RULES):
        wanted[_OPENCODES_RULES] = bundled("opencode-allow.js", *starts)
    return wanted


def project_changes(root: str, wanted: Wanted) -> Iterator[Change]:
    for name, ours in wanted.items():
        if ours or Path(root, name).is_file():
            yield from file_change(inside(root, name), ours, name)
    if clone_dir(root):
        if problem := run_git(root, "rev-parse").stderr.decode(errors="replace").strip():
            raise StoreError(f"git cannot work in this clone, and says:\n{problem}")
        if wanted[_CLAUDES_RULES] or wanted[_OPENCODES_RULES]:  # rules are never committed
            exclude = os.path.join(clone_dir(root), "info", "exclude")
            yield from file_change(exclude, f"**/{_CLAUDES_RULES}\n**/{_OPENCODES_RULES}\n")
        yield from _git_settings(root, _merge_command() if wanted[".gitattributes"] else "")


def file_change(path: str, ours: Any, name: str = "") -> Iterator[Change]:
    old, name = disk.read_bytes(path), name or path
    before = decode(old, name)
    after = ours
    if name.endswith(".json"):
        after = with_settings(before, dict(ours), name)
    elif not name.endswith((".js", ".md")):  # those are wholly ours
        after = with_lines(before, ours)
    if after.replace("\r\n", "\n") == before.replace("\r\n", "\n"):
        return
    if not after and not os.path.islink(path):
        yield Change("remove", name, partial(_remove, path))
        return
    new = (after or "{}\n").encode(json.detect_encoding(old), "surrogateescape")
    yield Change("update" if old else "create", name, partial(_write, real(path), old, new))


def _write(path: str, old: bytes, new: bytes) -> None:
    if not disk.replace(path, new, old):
        raise StoreError(f"{path} changed meanwhile, and was left alone. Run this again.")


def _remove(path: str) -> None:
    os.unlink(path)
    if not os.listdir(os.path.dirname(path)):
        os.removedirs(os.path.dirname(path))  # stops at the first folder that holds anything else


def _git_settings(root: str, driver: str) -> Iterator[Change]:
    for name, value in (dict.fromkeys(_OLD_SETTINGS, "") | {_DRIVER: driver}).items():
        if git(root, "config", "--local", name) != value:
            verb, *arguments = ["set", name, value] if value else ["unset", "--unset", name]
            yield Change(verb, f"{name} in git's settings", partial(_configure, root, arguments))


def _configure(root: str, arguments: list[str]) -> None:
    if problem := run_git(root, "config", "--local", *arguments).stderr:
        raise StoreError(f"git could not change its settings: {problem.decode(errors='replace')}")


def _merge_command() -> str:
    """If the driver cannot start, git would keep our side with no markers. So the shell then merges by lines."""
    driver = command_line([*PROGRAM, "merge"]).replace("%", "%%")
    return (
        f"ours=$(git hash-object %A); {driver} %O %A %B && exit 0; "
        '[ "$ours" != "$(git hash-object %A)" ] || git merge-file -L ours -L base -L theirs %A %O %B; exit 1'
    )


def _skills(client: Client) -> Wanted:
    files = Path(resource("skills")).glob("*/SKILL.md")
    return {f"{client.skills_folder}/{file.parent.name}/SKILL.md": file.read_text("utf-8") for file in sorted(files)}


def _has_server(root: str, client: Client) -> bool:
    return bool(re.search(f'"{NAME}"|mcp_servers.{NAME}', _text(root, client.mcp_file)))


def bundled(name: str, *words: str) -> str:
    """A file in hooks/, with these words filled in."""
    return Path(resource("hooks", name)).read_text("utf-8").replace("WORDS", json.dumps(words))


def _text(root: str, name: str) -> str:
    return decode(disk.read_bytes(f"{root}/{name}"), name) if Path(root, name).is_file() else ""
