"""Run git."""

import subprocess

from goodvibes_memory.store.location import ONLY_CLONES


def git(folder: str, *arguments: str, timeout: float | None = None) -> bytes | None:
    """What git printed; None if it failed, took too long, or is not installed."""
    command = ["git", "--no-optional-locks", "-c", ONLY_CLONES, "-c", "core.fsmonitor=", "-C", folder, *arguments]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def git_text(folder: str, *arguments: str, timeout: float | None = None) -> str:
    return (git(folder, *arguments, timeout=timeout) or b"").decode("utf-8", "surrogateescape").rstrip("\n")
