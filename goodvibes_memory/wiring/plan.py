"""From a client's record to the parts that wire it."""

import os
from typing import Any

from goodvibes_memory.clients.record import SERVER, Client
from goodvibes_memory.event import POSIX
from goodvibes_memory.sharing import driver
from goodvibes_memory.store import spread
from goodvibes_memory.store.resources import resource, template
from goodvibes_memory.wiring import launcher
from goodvibes_memory.wiring.parts import JsonPart, OwnFile, Part, TextPart

ATTRIBUTES = TextPart(".gitattributes", driver.ATTRIBUTES_LINE)
SPREAD = TextPart(".goodvibes/.gitattributes", f"{spread.LINE}\n")
CLAUDE_LOCAL = ".claude/settings.local.json"
# What earlier releases wrote, and this one takes out. Each was a way out of a sandbox.
OLD_SCRIPTS: list[Part] = [OwnFile(f".goodvibes/{name}", "") for name in ("hook.sh", "hook.ps1", ".gitattributes")]
OLD_RULES = OwnFile(".codex/rules/goodvibes-memory.rules", "")
_ALLOWED_VERBS = ("recall", "show", "add", "resolve", "--local add", "--local resolve")
_ASKED_FLAGS = ("--global", "--from", "--also")  # each reaches out of the project


def matchers(client: Client) -> dict[str, str]:
    """Each event in the client's table, with the tools that it is wired for."""
    tools: dict[str, list[str]] = {}
    for key in client.events:
        name, _, names = key.partition(" ")
        tools.setdefault(name, []).append(names)
    return {name: "|".join(listed) if all(listed) else "" for name, listed in tools.items()}


def hooks(client: Client) -> JsonPart | OwnFile:
    if client.hooks_file.endswith(".json"):
        return JsonPart(client.hooks_file, _hook_settings(client), base={"version": 1} if client.is_flat else {})
    return OwnFile(client.hooks_file, template(f"{client.name}.js"))


def wiring(client: Client, *, mcp: bool) -> list[Part]:
    parts: list[Part] = [hooks(client)]
    for name in sorted(os.listdir(resource("skills"))):
        parts.append(OwnFile(f"{client.skills_folder}/{name}/SKILL.md", template("SKILL.md", f"skills/{name}")))
    if mcp:
        parts.append(_part(client.mcp_file, client.mcp(launcher.mcp_command(client.mcp_folder))))
    if client.name == "claude":
        # Started in a subfolder, it reads only the user's own settings. It runs a hook that both files have once.
        # The plugin, installed or given with --plugin-dir, would bring each hook and skill a second time.
        no_plugin = {f"{SERVER}@{SERVER}": False, f"{SERVER}@inline": False}
        parts.append(JsonPart(CLAUDE_LOCAL, {**_hook_settings(client), "enabledPlugins": no_plugin}))
        parts.append(TextPart(".claude/.gitignore", "settings.local.json\n"))
    return parts


def rules(client: Client, folder: str) -> list[Part]:
    """What `init --allow` adds. Hints name the program by its path, in `folder`, when it is off PATH."""
    programs = {client.rules_file: ["gv-memory"]} if client.rules_file else {}
    if client.name == "claude":
        programs[CLAUDE_LOCAL] = ["gv-memory", launcher.quoted(os.path.join(folder, launcher.PROGRAM), POSIX)]
    parts = []
    for path, names in programs.items():
        allowed = [f"{name} {verb}" for name in names for verb in _ALLOWED_VERBS]
        asked = [f"{name} *{flag}*" for name in names for flag in _ASKED_FLAGS]
        parts.append(_part(path, client.rules(allowed, asked)))
    return parts


def _part(path: str, content: dict[str, Any] | str) -> Part:
    if isinstance(content, dict):
        return JsonPart(path, content)
    return OwnFile(path, content) if SERVER in path else TextPart(path, content)


def _hook_settings(client: Client) -> dict[str, Any]:
    events = {}
    for name, tools in matchers(client).items():
        command = launcher.hook_command(client, is_start=name.lower() == "sessionstart")
        hook = {"type": "command", "command": command, **dict([client.timeout])}
        matcher = {"matcher": tools} if tools else {}
        events[name] = [matcher | hook if client.is_flat else matcher | {"hooks": [hook]}]
    return {"hooks": events}
