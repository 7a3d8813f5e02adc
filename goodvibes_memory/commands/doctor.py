"""doctor: would `init` change anything, does each wired hook answer, and has the hook logged faults?"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import click

from goodvibes_memory import clients
from goodvibes_memory.api import Memory
from goodvibes_memory.clients.base import Client
from goodvibes_memory.commands import wiring
from goodvibes_memory.commands.common import Place, json_option, print_json
from goodvibes_memory.commands.init import project_changes
from goodvibes_memory.event import POSIX
from goodvibes_memory.hook import FAULT_LOG, mode_in
from goodvibes_memory.quoting import one_line
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.git import git
from goodvibes_memory.store.kinds import FAILURE

_INIT = "Run `gv-memory init`."


class Result(NamedTuple):
    level: str  # ok, warning or broken
    finding: str
    fix: str = ""


@click.command("doctor")
@json_option
@click.pass_obj
def doctor_command(place: Place, as_json: bool) -> None:
    """Say whether init would change anything, try each wired hook, and show the hook's faults. Exits 1 if broken.

    \b
    Example:
      gv-memory doctor
    """
    results = list(_examine(place.open()))
    if as_json:
        print_json([result._asdict() for result in results])
    else:
        click.echo("\n".join(one_line(f"{level}: {finding}. {fix}", 1000) for level, finding, fix in results))
    if any(result.level == "broken" for result in results):
        raise SystemExit(1)


def _examine(store: Store) -> Iterator[Result]:
    wired = list(filter(wiring.is_wired, clients.every())) or wiring.clients_in_use(store.root)
    changes = [*project_changes(store, []), *(change for client in wired for change in wiring.hook_change(client))]
    for change in changes:
        yield Result("broken", f"init would {change.verb} {change.what}", _INIT)
    if not changes:
        yield Result("ok", "init would change nothing")
        yield from map(_try_hook, wired)
    if rule := git(store.root, "check-ignore", "-v", store.path(FAILURE)):
        yield Result("warning", "git ignores the memory", f"To share it, remove the rule {rule.split()[0]}.")
    if (mode := mode_in(store.root)) != "on":
        yield Result("warning", f"the hook is {mode}", "Unset GV_MEMORY_HOOK, and run `gv-memory hook on`.")
    for line in filter(None, store.state.lines(FAULT_LOG)[-5:]):
        yield Result("warning", f"hook fault: {line.decode()}", f"Mend it, then delete {store.state.path(FAULT_LOG)}.")


def _try_hook(client: Client) -> Result:
    """Send the wired command a failure that a scratch store has the lesson for."""
    sample = json.dumps(json.loads(wiring.bundled("samples.json"))[client.name])
    shell = ["sh", "-c"] if client.shell == POSIX else ["powershell", "-NoProfile", "-Command"]
    with tempfile.TemporaryDirectory() as scratch:
        Memory(scratch).add("lesson", {"error": "No module named 'yaml'", "fix": "Use uv"})
        env = os.environ | {"GV_MEMORY_ROOT": scratch, "GV_MEMORY_HOOK": "on"}
        done = subprocess.run(
            [*shell, wiring.hook_command(client)], env=env, input=sample.encode(), capture_output=True
        )
    if b"Use uv" in done.stdout:
        return Result("ok", f"the hook for {client.name} answers", f"If it is silent there, {client.next_step}.")
    return Result("broken", f"the hook for {client.name} does not answer", f"Install the package again. {_INIT}")
