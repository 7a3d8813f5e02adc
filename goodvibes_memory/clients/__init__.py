"""One record a client: which events it sends, how to read them, how to reply, and where its settings are."""

import os

from goodvibes_memory.clients.base import Client, Payload, text

NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")  # those that `init` wires


def load(name: str) -> Client:
    if name not in (*NAMES, "vscode", "generic"):
        raise ValueError(f"unknown client {name!r}; use one of {', '.join(NAMES)} or generic")
    client: Client = __import__(f"{__name__}.{name}", fromlist=["CLIENT"]).CLIENT
    return client


def every() -> list[Client]:
    return list(map(load, NAMES))


def users_folder(home: tuple[str, str]) -> str:
    """Where a client keeps the user's own files, given as its variable and its default under the home folder."""
    variable, default = home
    return os.path.abspath(os.getenv(variable) or os.path.join(os.path.expanduser("~"), default))


def sender(name: str, payload: Payload) -> Client:
    """Who sent a payload to the hook that was wired for `name`. Some clients run the hooks of others."""
    if name not in ("claude", "copilot") or "prompt_id" in payload:
        return load(name)
    if "cursor_version" in payload:
        return load("cursor")
    if "turn_id" in payload or "rollout-" in text(payload, "transcript_path")[-80:]:
        return load("codex")
    if "timestamp" not in payload:
        return load(name)
    is_vscode = payload.keys() & {"hookEventName", "transcript_path", "tool_use_id", "tool_response"}
    return load("vscode" if is_vscode else "copilot")
