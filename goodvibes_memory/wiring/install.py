"""`init` and `uninstall`. Every change is worked out before any is made, so a refusal leaves all files untouched."""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from goodvibes_memory import clients
from goodvibes_memory.clients.record import Client
from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk, spread
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.git import git, git_text
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import common_dir, git_dir, inside
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import rewrite
from goodvibes_memory.wiring import launcher, plan
from goodvibes_memory.wiring.parts import OwnFile, Part

_LEDGER = "wiring.json"  # for each file: a hash of what we wrote, and how to take it out again


def clients_in_use(root: str) -> list[str]:
    """Those with files in the project or a program on PATH; failing that, Claude Code."""
    found = []
    for client in clients.every():
        has_files = any(os.path.exists(os.path.join(root, sign)) for sign in client.signs)
        if has_files or any(map(shutil.which, client.programs)):
            found.append(client.name)
    return found or ["claude"]


def read_text(root: str, name: str) -> str:
    path = os.path.join(root, name)
    return Decoded(disk.read_bytes(path), path).text if os.path.isfile(path) else ""


def has_mcp(root: str, client: Client) -> bool:
    return bool(re.search(r"(=explicit\W+gv-memory|\$gvm)\W+mcp", read_text(root, client.mcp_file)))


def create_files(store: Store, *, dry_run: bool) -> list[str]:
    missing = [kind for kind in KINDS if not os.path.exists(store.path(kind))]
    for kind in [] if dry_run else missing:
        rewrite(store, kind, lambda data: data or b"[]\n")
    return [f"create {store.name(kind)}" for kind in missing]


def wanted(root: str, chosen: list[Client], *, mcp: bool, allow: bool, spreads: bool) -> list[Part]:
    """What was asked for, now or by an earlier `init`."""
    parts: list[Part] = [plan.ATTRIBUTES] if git_dir(root) else []
    if spreads or spread.is_on(root):
        parts.append(plan.SPREAD)
    for client in chosen:
        parts += plan.shared(client, mcp=mcp or has_mcp(root, client)) + plan.personal(client)
        for part in plan.rules(client, _bin_folder()):
            if allow or re.search("gv-memory --(global|local) resolve", read_text(root, part.path)):
                parts.append(part)
    if os.path.islink(os.path.join(root, plan.CLAUDE_LOCAL)):  # as a rule, to the main worktree's
        return [part for part in parts if part.path != plan.CLAUDE_LOCAL]
    return parts


def install(store: Store, parts: list[Part], *, dry_run: bool) -> list[str]:
    """Add the wiring, or bring it up to date. Returns the changes, each as a verb and what it applies to."""
    settings = launcher.git_settings(_bin_folder())
    files = _files(store, parts, _File.add_ours)
    files += _files(store, _obsolete(store.root, files), _File.add_ours)
    changes = create_files(store, dry_run=dry_run) + _commit(store, files, dry_run=dry_run)
    if git_dir(store.root):
        changes += _configure(store.root, settings, dry_run=dry_run)
    return changes


def _obsolete(root: str, files: list["_File"]) -> list[Part]:
    """An earlier release's scripts stay while a command runs them: an edited one, or that of a client not chosen."""
    new = {file.name: file.text for file in files}
    names = (client.hooks_file for client in clients.every())
    hooks = (new.get(name) or read_text(root, name) for name in names)
    scripts = [] if any(".goodvibes/hook." in text for text in hooks) else plan.OLD_SCRIPTS
    return [part for part in (plan.OLD_RULES, *scripts) if part.path not in new and _is_reachable(root, part.path)]


def uninstall(store: Store, *, dry_run: bool) -> list[str]:
    parts: list[Part] = [plan.ATTRIBUTES, plan.SPREAD, plan.OLD_RULES, *plan.OLD_SCRIPTS]
    for client in clients.every():
        parts += plan.shared(client, mcp=True) + plan.personal(client) + plan.rules(client, "")
    files = _files(store, [part for part in parts if _is_reachable(store.root, part.path)], _File.remove_ours)
    changes = _commit(store, files, dry_run=dry_run)
    folder = git_dir(store.root)
    if folder and folder == common_dir(folder):  # a linked worktree shares these settings with the main one
        changes += _configure(store.root, dict.fromkeys(launcher.git_settings(""), ""), dry_run=dry_run)
    return changes


class _File:
    def __init__(self, root: str, parts: list[Part], ledger: dict[str, Any]) -> None:
        self.name = parts[0].path
        self.path = inside(root, self.name)
        self.parts = parts
        self.old = disk.read_bytes(self.path)
        self._decoded = Decoded(self.old, self.name)
        self.text = self._decoded.exact
        self.new: bytes | None = self.old if os.path.exists(self.path) else None  # None: no file
        record = ledger.get(self.name, {})
        self.record: dict[str, Any] = record if record.get("wrote") == short_hash(repr(self.old)) else {}
        self.is_edited = False

    def add_ours(self) -> None:
        is_own = isinstance(self.parts[0], OwnFile)
        text = "" if is_own and self.record else self.text  # an earlier release's copy gives way
        for part in self.parts:
            text = part.added(text)
        self.is_edited = any(part.is_edited(text) for part in self.parts)
        if text == self.text:
            return
        original = self._original()
        existed = self.record.get("existed", self.new is not None and original is not None)
        self.new = self._decoded.encode(text) if text else None
        self.text = text
        self.record = {"wrote": short_hash(repr(self.new)), "existed": existed}
        if original is not None and (cuts := _insertions(original, text)) is not None:
            self.record["cuts"] = cuts

    def remove_ours(self) -> None:
        text = self._original()
        if text is None:
            text = self._stripped()
        self.is_edited = isinstance(self.parts[0], OwnFile) and bool(text)
        if text != self.text:
            self.new = self._decoded.encode(text) if text or self.record.get("existed") else None
        self.record = {}

    def verb(self) -> str:
        if self.new is None:
            return "remove"
        return "update" if self.old else "create"

    def _original(self) -> str | None:
        """The text before we first wrote to it, if that is known."""
        if "cuts" not in self.record:
            return self.text if self._stripped() == self.text else None
        ends = [0, *(position for cut in self.record["cuts"] for position in cut), len(self.text)]
        return "".join(self.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))

    def _stripped(self) -> str:
        text = self.text
        for part in self.parts:
            text = part.removed(text)
        return text


def _insertions(old: str, new: str) -> list[tuple[int, int]] | None:
    """What to cut from `new` to get `old` back. Settings can hold secrets, so no copy of them is kept."""
    cuts, position = [], 0
    for character in old:
        found = new.find(character, position)
        if found < 0:
            return None
        cuts += [(position, found)] if found > position else []
        position = found + 1
    return [*cuts, (position, len(new))]


def _files(store: Store, parts: list[Part], change: Callable[[_File], None]) -> list[_File]:
    by_path: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        by_path[inside(store.root, part.path)].append(part)
    files = [_File(store.root, group, _ledger(store)) for group in by_path.values()]
    for file in files:
        change(file)
    return files


def _ledger(store: Store) -> dict[str, Any]:
    try:
        records = json.loads(store.state.read(_LEDGER)).items()
        return {
            name: record for name, record in records if all(0 <= start <= end for start, end in record.get("cuts", ()))
        }
    except (ValueError, TypeError, AttributeError):  # not JSON, or of the wrong shape
        return {}


def _commit(store: Store, files: list[_File], *, dry_run: bool) -> list[str]:
    changed = [file for file in files if (file.new or b"") != file.old]
    changes = [f"{file.verb()} {file.name}" for file in changed]
    changes += [f"keep your edits in {file.name}" for file in files if file.is_edited]
    if dry_run or not changed:
        return changes
    store.state.write(json.dumps(_ledger(store) | {file.name: file.record for file in changed}).encode(), _LEDGER)
    for file in changed:
        if file.new is None:
            os.unlink(file.path)
            with suppress(OSError):  # stops at the first folder that holds anything else
                os.removedirs(os.path.dirname(os.path.join(store.root, file.name)))
        elif not disk.replace(file.path, file.new, expected=file.old, scratch=store.state.folder("tmp")):
            raise StoreError(f"{file.name} changed meanwhile and was left alone. Run this again.")
    return changes


def _configure(root: str, settings: dict[str, str], *, dry_run: bool) -> list[str]:
    changed = {name: value for name, value in settings.items() if git_text(root, "config", "--local", name) != value}
    for name, value in {} if dry_run else changed.items():
        if git(root, "config", "--local", *([name, value] if value else ["--unset", name])) is None:
            raise StoreError(f"git could not change {name}. Check that `git config --local --list` works here.")
    return [f"{'set' if value else 'unset'} {name} in this clone's git settings" for name, value in changed.items()]


def _is_reachable(root: str, path: str) -> bool:
    try:
        return os.path.isfile(inside(root, path))
    except StoreError:  # a link out of the project, through which `init` never wrote
        return False


def _bin_folder() -> str:
    for folder in (os.path.dirname(os.path.realpath(sys.argv[0])), sysconfig.get_path("scripts"), None):
        if found := shutil.which("gv-memory-hook", path=folder):
            return os.path.dirname(os.path.abspath(found))
    raise StoreError("Cannot find the gv-memory-hook command. Install the package with pip, then run this again.")
