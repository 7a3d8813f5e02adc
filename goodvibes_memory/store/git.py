"""Run git."""

import io
import subprocess

# Without this, git would take settings, and so commands to run, from any folder that is laid out like a repository.
ONLY_CLONES = "safe.bareRepository=explicit"


def git(folder: str, *arguments: str, stdin: bytes = b"", timeout: float | None = None) -> bytes | None:
    """What git printed; None if it failed, took too long, or is not installed."""
    command = ["git", "--no-optional-locks", "-c", ONLY_CLONES, "-c", "core.fsmonitor=", "-C", folder, *arguments]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def git_text(folder: str, *arguments: str, timeout: float | None = None) -> str:
    return (git(folder, *arguments, timeout=timeout) or b"").decode("utf-8", "surrogateescape").rstrip("\n")


def versions_of(folder: str, path: str, *, limit: int) -> list[bytes]:
    """A file's latest contents on all branches, tags and the stash, newest first, up to about `limit` bytes."""
    options = ("--all", "--full-history", "-m", "-300", "--raw", "--no-abbrev", "--no-show-signature", "--format=")
    changes = git_text(folder, "log", *options, "--", path, timeout=1).split("\n")
    names = list(dict.fromkeys(change.split()[3] for change in changes if change.startswith(":")))
    sizes = git(folder, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(names).encode()) or b""
    wanted = {}
    for name, size in zip(names, sizes.splitlines(), strict=False):
        if size.isdigit() and limit > 0:  # a removal names no content
            wanted[name] = int(size)
            limit -= int(size)
    output = io.BytesIO(git(folder, "cat-file", "--batch=", stdin="\n".join(wanted).encode()) or b"")
    return [output.read(size + 2)[1:-1] for size in wanted.values()]  # each stands between two line breaks
