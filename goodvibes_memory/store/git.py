"""Run git so that the project has no say in what starts: the hook runs in strangers' clones, outside any sandbox."""

import os
import subprocess

from goodvibes_memory.store.location import is_within, real, top_level

# A repository's settings could otherwise name a file monitor, a signature checker, or a way to fetch missing objects.
_OPTIONS = "--no-optional-locks -c core.fsmonitor= -c log.showSignature=false -c safe.bareRepository=explicit".split()
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


def run_git(folder: str, *arguments: str, timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
    """If git is missing or takes too long, the result is that of a git that failed."""
    command = [_program(folder), *_OPTIONS, "-C", folder, *arguments]
    try:
        return subprocess.run(command, input=b"", capture_output=True, timeout=timeout, env=os.environ | _VARIABLES)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return subprocess.CompletedProcess(command, 127, b"", b"git did not run")


def git(folder: str, *arguments: str, timeout: float | None = None) -> str:
    """What git printed; empty if it failed."""
    done = run_git(folder, *arguments, timeout=timeout)
    if done.returncode:
        return ""
    return done.stdout.decode("utf-8", "surrogateescape").rstrip("\n")


def _program(folder: str) -> str:
    """The first git on PATH that is not the project's own."""
    project = top_level(folder)
    for place in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(place, "git.exe" if os.name == "nt" else "git")
        if os.access(program, os.X_OK) and not is_within(real(place), project):
            return program
    return ""
