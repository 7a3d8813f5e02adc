"""From a client's record to the parts that wire it."""

import json
import os
from typing import Any

from goodvibes_memory.clients.record import ANY, SERVER, Client
from goodvibes_memory.event import POSIX
from goodvibes_memory.sharing import driver
from goodvibes_memory.store.resources import resource, template
from goodvibes_memory.wiring import launcher
from goodvibes_memory.wiring.parts import JsonPart, OwnFile, Part, TextPart

ATTRIBUTES = TextPart(".gitattributes", driver.ATTRIBUTES_LINE)
CLAUDE_LOCAL = ".claude/settings.local.json"
_ALLOWED_VERBS = ("recall", "show", "add", "resolve", "--global resolve")


def matchers(client: Client) -> dict[str, str]:
    """Each event in the client's table, with the tools that it is wired for."""
    tools: dict[str, list[str]] = {}
    for name, row_tools, _ in client.events:
        tools.setdefault(name, []).append(row_tools)
    return {name: ANY if ANY in listed else "|".join(listed) for name, listed in tools.items()}


def hooks(client: Client) -> JsonPart | OwnFile:
    if client.hooks_file.endswith(".json"):
        return JsonPart(client.hooks_file, _hook_settings(client), base={"version": 1} if client.is_flat else {})
    blanks = {
        "START_COMMAND": launcher.hook_command(client, "sh or powershell", is_start=True),
        "TOOL_COMMAND": launcher.hook_command(client, "sh or powershell", is_start=False),
        "TOOLS": matchers(client)["tool.execute.after"].split("|"),
    }
    plugin = template(f"{client.name}.js")
    for blank, value in blanks.items():
        plugin = plugin.replace(blank, json.dumps(value))
    return OwnFile(client.hooks_file, plugin)


def shared(client: Client, *, mcp: bool) -> list[Part]:
    """What `init` writes for the team to commit."""
    parts: list[Part] = [hooks(client)]
    parts += [OwnFile(launcher.SCRIPT + ending, template("hook" + ending)) for ending in (".sh", ".ps1")]
    parts.append(OwnFile(".goodvibes/.gitattributes", "hook.sh text eol=lf\n"))  # sh cannot run it with CRLF
    for name in sorted(os.listdir(resource("skills"))):
        parts.append(OwnFile(f"{client.skills_folder}/{name}/SKILL.md", template("SKILL.md", f"skills/{name}")))
    if mcp:
        parts.append(_part(client.mcp_file, client.mcp(launcher.mcp_command(client.mcp_folder))))
    return parts


def personal(client: Client) -> list[Part]:
    """Started in a subfolder, Claude Code reads only the user's own settings for the project."""
    if client.name != "claude":
        return []
    # The plugin, installed or given with --plugin-dir, would bring each hook and skill a second time.
    no_plugin = {"enabledPlugins": {f"{SERVER}@{SERVER}": False, f"{SERVER}@inline": False}}
    settings = JsonPart(CLAUDE_LOCAL, {**_hook_settings(client, only_below=True), **no_plugin})
    return [settings, TextPart(".claude/.gitignore", "settings.local.json\n")]


def rules(client: Client, folder: str) -> list[Part]:
    """What `init --allow` adds. Hints name the program by its path, in `folder`, when it is off PATH."""
    if not client.rules_file:
        return []
    parts = [_part(client.rules_file, client.rules([f"gv-memory {verb}" for verb in _ALLOWED_VERBS]))]
    if personal(client):
        programs = ("gv-memory", launcher.quoted(os.path.join(folder, launcher.PROGRAM), POSIX))
        commands = [f"{program} {verb}" for program in programs for verb in _ALLOWED_VERBS]
        parts.append(_part(CLAUDE_LOCAL, client.rules(commands)))
    return parts


def _part(path: str, content: dict[str, Any] | str) -> Part:
    if isinstance(content, dict):
        return JsonPart(path, content)
    return OwnFile(path, content) if SERVER in path else TextPart(path, content)


def _hook_settings(client: Client, *, only_below: bool = False) -> dict[str, Any]:
    events = {}
    for name, tools in matchers(client).items():
        is_start = name.lower() == "sessionstart"
        commands = {
            key: launcher.hook_command(client, shells, is_start=is_start, only_below=only_below)
            for key, shells in client.command_keys
        }
        hook = {"type": "command", **commands, **dict([client.timeout])}
        matcher = {"matcher": tools} if tools else {}
        events[name] = [{**matcher, **hook} if client.is_flat else {**matcher, "hooks": [hook]}]
    return {"hooks": events}
