"""Every command string that starts this package: for hooks, MCP, git and the hints that an agent runs."""

import os
import sys

from goodvibes_memory.clients.record import Client
from goodvibes_memory.event import CMD, POSIX
from goodvibes_memory.store.location import find_root

# Shared files hold no personal path. Where this clone's copy is installed stands in local state, which a shell reads
# without starting a process, and in git's settings, which other worktrees see.
BIN_FILE = "bin"
BIN_SETTING = "gv-memory.bin"
SCRIPT = ".goodvibes/hook"  # .sh and .ps1
PROGRAM = "gv-memory.exe" if os.name == "nt" else "gv-memory"


def hook_command(client: Client, shells: str, *, is_start: bool, only_below: bool = False) -> str:
    """A command that goes to the project's top folder, runs the script there, and exits 0.

    With `only_below`, it does nothing for a client that was started in the top folder.
    """
    sh, powershell = [], []
    if client.hooks_start_in == "anywhere":
        sh.append(f'cd "${{{client.project_variable}:-.}}" 2>/dev/null')
        powershell.append(f"try {{ cd -Lit $env:{client.project_variable} -ea 0 }} catch {{}}")
    if only_below:
        # The payload is still read: a client whose pipe breaks reports the hook as failed.
        sh.append(f"[ -f {SCRIPT}.sh ] && exec cat >/dev/null")
        powershell.append(f"if (Test-Path {SCRIPT}.ps1) {{ $null = [Console]::In.ReadToEnd(); exit 0 }}")
    if only_below or client.hooks_start_in == "below":
        sh.append(f"until [ -f {SCRIPT}.sh -o -e .git -o . -ef .. ]; do cd .. || exit 0; done")
        powershell.append(f"while (!(gi {SCRIPT}.ps1,.git -Force -ea 0) -and (Split-Path $pwd)) {{ cd .. }}")
    arguments = f"{client.name} start" if is_start else client.name
    sh.append(f"sh {SCRIPT}.sh {arguments}")
    # As text, because Windows by default lets PowerShell run no script file.
    powershell.append(f'iex "&{{$(gc -Raw {SCRIPT}.ps1 -ea 0)}} {arguments}"')
    return for_shells(shells, "; ".join(sh), "; ".join(powershell), f"gv-memory-hook --client {client.name}")


def for_shells(shells: str, sh: str, powershell: str, cmd: str = "") -> str:
    """One silent command that exits 0, for one shell or for either of two.

    To PowerShell, the other shell's half is unused text in single quotes. The other shell opens no quote there, and
    takes PowerShell's half for a comment. Cursor pipes its payload into the first statement, so that one stores it.
    """
    sh, powershell = f"{sh} 2>/dev/null; exit 0", f"{powershell}; exit 0"
    return {
        "sh": sh,
        "powershell": powershell,
        "sh or powershell": f"set payload -des \\'; {sh} #'; {powershell}",
        "cmd or powershell": f"echo ' >nul & {cmd} 2>nul & exit 0 & rem ' >$null; {powershell}",
    }[shells]


def mcp_command(folder: str) -> list[str]:
    """Git runs an alias with sh on every system, also on Windows, where sh is not on PATH."""
    recorded = f"git config {BIN_SETTING} || cat .goodvibes/state/gv-memory/{BIN_FILE} 2>/dev/null"
    find = f'gvm="$({recorded})/gv-memory"; "$gvm" --version >/dev/null 2>&1 || gvm=gv-memory'
    script = f'unset GIT_DIR; cd "./$GIT_PREFIX"; {find}; exec "$gvm" mcp --project .'
    return ["git", "-C", folder, "-c", f"alias.memory-server=!{script}", "memory-server"]


def merge_command(folder: str) -> str:
    """If the driver cannot start, git would keep our side with no markers. So the shell then merges by lines."""
    driver = quoted(os.path.join(folder, "gv-memory"), POSIX).replace("%", "%%")
    return (
        f"ours=$(git hash-object %A); {driver} merge %O %A %B && exit 0; "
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
    if all(character.isalnum() or character in "/:._-" for character in path):
        return path
    if shell == CMD:
        return f'"{path}"'
    if shell == POSIX:
        return "'" + path.replace("'", "'\\''") + "'"
    return "'" + "".join(character * 2 if character in "'‘’" else character for character in path) + "'"


def _called(path: str, shell: str) -> str:
    """PowerShell would only print a quoted path."""
    word = quoted(path, shell)
    return f"& {word}" if shell not in (POSIX, CMD) and word.startswith("'") else word
