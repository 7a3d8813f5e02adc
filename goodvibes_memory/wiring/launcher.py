"""Every command string that starts this package: for hooks, MCP, git and the hints that an agent runs.

Hooks and MCP servers run outside a client's sandbox, so no file in the working tree has a say in what they start.
They run `git NAME`, which is the program `git-NAME` on PATH, or else the alias that `init` set in this clone.
"""

import json
import os
import re
import sys

from goodvibes_memory.clients.record import Client
from goodvibes_memory.event import CMD, POSIX
from goodvibes_memory.sharing import driver
from goodvibes_memory.store.location import ONLY_CLONES, find_root

PROGRAM = "gv-memory.exe" if os.name == "nt" else "gv-memory"
_MISSING = "goodvibes-memory is not installed here, or cannot start. Project notes are plain JSON in .goodvibes/memory/"


def hook_command(client: Client, *, is_start: bool) -> str:
    """A command that exits 0, and reads the same in sh and PowerShell.

    Windows PowerShell has neither `||` nor /dev/null. Where they are needed, git runs them with its own sh.
    """
    command = f"gv-memory-hook --client {client.name}"
    if is_start or client.shows_stderr:
        otherwise = f" || echo {_notice(client)}" if is_start else ""
        command = f"-c 'alias.gv-memory-try=!git {command} 2>/dev/null{otherwise}' gv-memory-try"
    return f"{client.git} -c {ONLY_CLONES} {command}; exit 0"


def _notice(client: Client) -> str:
    if client.takes_plain_text:
        return _MISSING
    return json.dumps(client.reply({"hookEventName": "SessionStart"}, _MISSING)).replace('"', '\\"')


def mcp_command(folder: str) -> list[str]:
    return ["git", "-C", folder, "-c", ONLY_CLONES, "gv-memory", "mcp", "--project", "."]


def git_settings(folder: str) -> dict[str, str]:
    """What tells git, in all of a clone's worktrees, that the package's commands are in this folder."""
    main, hook = (quoted(os.path.join(folder, name), POSIX) for name in ("gv-memory", "gv-memory-hook"))
    # Git starts an alias in the top folder, and in a linked worktree it sets GIT_DIR.
    alias = '!unset GIT_DIR; cd "./$GIT_PREFIX"; exec '
    return {
        "gv-memory.bin": folder,
        "alias.gv-memory": alias + main,
        "alias.gv-memory-hook": alias + hook,
        driver.SETTING: merge_command(folder),
    }


def merge_command(folder: str) -> str:
    """If the driver cannot start, git would keep our side with no markers. So the shell then merges by lines."""
    main = quoted(os.path.join(folder, "gv-memory"), POSIX).replace("%", "%%")
    return (
        f"ours=$(git hash-object %A); {main} merge %O %A %B && exit 0; "
        '[ "$ours" != "$(git hash-object %A)" ] || git merge-file -L ours -L base -L theirs %A %O %B; exit 1'
    )


def program(root: str, cwd: str, shell: str) -> str:
    """How an agent in `cwd` can start gv-memory on the store at `root`, exactly as printed."""
    if "GV_MEMORY_ROOT" in os.environ or find_root(cwd) != root:
        return f"{bare_program(shell)} --root {quoted(root, shell)}"
    return bare_program(shell)


def bare_program(shell: str) -> str:
    """How an agent can start this install of gv-memory."""
    beside = os.path.join(os.path.dirname(os.path.abspath(sys.argv[0])), PROGRAM)
    if not os.path.isfile(beside):
        return f"{_called(sys.executable, shell)} -m goodvibes_memory"
    paths = (os.path.join(folder, PROGRAM) for folder in os.environ.get("PATH", "").split(os.pathsep))
    on_path = next(filter(os.path.isfile, paths), None)
    # uv puts its own environment on the hook's PATH, but not on the agent's.
    if on_path and os.path.samefile(on_path, beside) and "UV" not in os.environ:
        return "gv-memory"
    return _called(beside, shell)


def quoted(path: str, shell: str) -> str:
    if os.name == "nt" and shell != CMD:
        path = path.replace("\\", "/")  # which Git Bash and PowerShell both take without quotes
    if re.fullmatch(r"[\w/:.-]*", path):
        return path
    if shell == CMD:
        return f'"{path}"'
    if shell == POSIX:
        return "'" + path.replace("'", "'\\''") + "'"
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", path) + "'"  # PowerShell takes each of these for a quote


def _called(path: str, shell: str) -> str:
    """PowerShell would only print a quoted path."""
    word = quoted(path, shell)
    return f"& {word}" if shell not in (POSIX, CMD) and word.startswith("'") else word
