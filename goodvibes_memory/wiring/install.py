"""What `init` and `uninstall` would do, as steps. Working them out changes nothing."""

import os
import re
import shutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from goodvibes_memory import clients
from goodvibes_memory.clients.record import Client
from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.git import git, git_text
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import common_dir, git_dir, inside
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import rewrite
from goodvibes_memory.wiring import launcher, plan, undo
from goodvibes_memory.wiring.parts import Part

Steps = Iterator[tuple[str, Callable[[], object]]]  # each a verb with what it applies to, and the call that does it


def clients_in_use(root: str) -> list[Client]:
    """Those with files in the project or a program on PATH; failing that, Claude Code."""
    found = []
    for client in clients.every():
        has_files = any(Path(root, sign).exists() for sign in client.signs)
        if has_files or shutil.which(client.name) or shutil.which(f"{client.name}-agent"):  # as in cursor-agent
            found.append(client)
    return found or [clients.load("claude")]


def read_text(root: str, name: str) -> str:
    path = os.path.join(root, name)
    return Decoded(disk.read_bytes(path), path).text if os.path.isfile(path) else ""


def has_mcp(root: str, client: Client) -> bool:
    return bool(re.search(r"(=explicit\W+gv-memory|\$gvm)\W+mcp", read_text(root, client.mcp_file)))


def has_rules(root: str, name: str) -> bool:
    """Whether `init --allow` wrote to a file, in this release or the last."""
    return bool(re.search("gv-memory --(global|local) resolve", read_text(root, name)))


def create_files(store: Store) -> Steps:
    for kind in KINDS:
        if not os.path.exists(store.path(kind)):
            yield f"create {store.name(kind)}", partial(rewrite, store, kind, lambda data: data or b"[]\n")


def wanted(root: str, chosen: list[Client], *, mcp: bool, allow: bool) -> list[Part]:
    """What was asked for, now or by an earlier `init`."""
    parts = _existing(root, [plan.OLD_RULES])
    if not any(_needs_old_script(root, client, chosen) for client in clients.every()):
        parts += _existing(root, plan.OLD_SCRIPTS)
    if git_dir(root):
        parts.append(plan.ATTRIBUTES)
    for client in chosen:
        parts += plan.wiring(client, mcp=mcp or has_mcp(root, client))
        for part in plan.rules(client, _bin_folder()):
            if allow or has_rules(root, part.path):
                parts.append(part)
    if Path(root, plan.CLAUDE_LOCAL).is_symlink():  # as a rule, to the main worktree's
        return [part for part in parts if part.path != plan.CLAUDE_LOCAL]
    return parts


def _needs_old_script(root: str, client: Client, chosen: list[Client]) -> bool:
    """An earlier release's command stays if somebody edited it, or if its client was not chosen."""
    text = read_text(root, client.hooks_file)
    if client in chosen:
        text = plan.hooks(client).added(text)
    return ".goodvibes/hook." in text


def install(store: Store, parts: list[Part]) -> Steps:
    """Add the wiring, or bring it up to date."""
    yield from create_files(store)
    yield from _change_files(store, parts, is_removal=False)
    settings = launcher.git_settings(_bin_folder())
    if git_dir(store.root):
        yield from _change_settings(store.root, settings)


def uninstall(store: Store) -> Steps:
    parts = [plan.ATTRIBUTES, plan.SPREAD, plan.OLD_RULES, *plan.OLD_SCRIPTS]
    for client in clients.every():
        parts += plan.wiring(client, mcp=True) + plan.rules(client, "")
    yield from _change_files(store, _existing(store.root, parts), is_removal=True)
    folder = git_dir(store.root)
    if folder and folder == common_dir(folder):  # a linked worktree shares these settings with the main one
        yield from _change_settings(store.root, dict.fromkeys(launcher.git_settings(""), ""))


def _change_files(store: Store, parts: list[Part], *, is_removal: bool) -> Steps:
    by_path = defaultdict(list)
    for part in parts:
        by_path[inside(store.root, part.path)].append(part)
    for path, group in by_path.items():
        name, old = group[0].path, disk.read_bytes(path)
        decoded = Decoded(undo.original(clone_state(store.root), old) if is_removal else old, name)
        text = decoded.exact
        for part in group:
            text = part.removed(text) if is_removal else part.added(text)
        if decoded.exact and not text:
            yield f"remove {name}", partial(_remove, store.root, name)
        elif (new := decoded.encode(text)) != old:
            yield f"{'update' if old else 'create'} {name}", partial(_write, store, path, old, new)
        if any(part.is_edited(text) for part in group):
            yield f"keep your edits in {name}", lambda: None


def _write(store: Store, path: str, old: bytes, new: bytes) -> None:
    if os.path.exists(path):
        undo.remember(clone_state(store.root), old, new)
    if not disk.replace(path, new, expected=old, scratch=store.state.folder("tmp")):
        raise StoreError(f"{path} changed meanwhile and was left alone. Run this again.")


def _remove(root: str, name: str) -> None:
    os.unlink(inside(root, name))
    with suppress(OSError):  # stops at the first folder that holds anything else
        os.removedirs(Path(root, name).parent)


def _change_settings(root: str, settings: dict[str, str]) -> Steps:
    for name, value in settings.items():
        if git_text(root, "config", "--local", name) != value:
            verb, arguments = ("set", [name, value]) if value else ("unset", ["--unset", name])
            yield f"{verb} {name} in this clone's git settings", partial(_configure, root, arguments)


def _configure(root: str, arguments: list[str]) -> None:
    if git(root, "config", "--local", *arguments) is None:
        raise StoreError("git could not change its settings. Check that .git/config is writable.")


def _existing(root: str, parts: list[Part]) -> list[Part]:
    found = []
    for part in parts:
        with suppress(StoreError):  # a link out of the project, through which `init` never wrote
            if os.path.isfile(inside(root, part.path)):
                found.append(part)
    return found


def _bin_folder() -> str:
    for folder in (Path(sys.argv[0]).resolve().parent, sysconfig.get_path("scripts"), None):
        if found := shutil.which("gv-memory-hook", path=folder):
            return os.path.dirname(os.path.abspath(found))
    raise StoreError("Cannot find the gv-memory-hook command. Install the package with pip, then run this again.")
