"""init, uninstall, hook and mcp."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec

import click

from goodvibes_memory import clients
from goodvibes_memory.clients.base import Client
from goodvibes_memory.commands import wiring
from goodvibes_memory.commands.common import Place, tell
from goodvibes_memory.commands.wiring import Change
from goodvibes_memory.errors import StoreError, missing_extra
from goodvibes_memory.hook import MODE, UNINSTALLED, mode_in
from goodvibes_memory.recall.lines import as_text
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import inside
from goodvibes_memory.store.state import clone_state
from goodvibes_memory.store.writing import refuse_hidden_store

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would change.")
_SPREAD_FILE = ".goodvibes/.gitattributes"


@click.command("init")
@click.option("--client", "names", type=click.Choice(clients.NAMES), multiple=True, help="Default: those in use here.")
@click.option("--mcp", is_flag=True, help="Also register the MCP server (needs the mcp extra).")
@click.option("--allow", is_flag=True, help="Let agents run recall, show, add and resolve without asking.")
@click.option("--spread/--no-spread", default=None, help="Place new entries by branch. Default: yes.")
@_dry_run_option
@click.pass_obj
def init_command(
    place: Place, names: tuple[str, ...], mcp: bool, allow: bool, spread: bool | None, dry_run: bool
) -> None:
    """Create the four files, and wire git and your agents. Run it in each clone, and after an upgrade.

    The hooks go into your own client settings, in your home folder, and serve every project that has a store.

    \b
    Examples:
      gv-memory init --allow
      gv-memory init --client claude --client codex --dry-run
    """
    store = _open(place)
    chosen = list(map(clients.load, dict.fromkeys(names))) or wiring.clients_in_use(store.root)
    changes = list(project_changes(store, chosen, mcp, allow))  # all of them first, so that a refusal changes nothing
    if spread is not None:
        line = "" if spread else "memory/*.json -gv-memory-spread\n"
        changes += wiring.file_change(inside(store.root, _SPREAD_FILE), line, _SPREAD_FILE)
    _apply(changes, dry_run)
    wiring.refuse_unsafe_python(store)
    left = []
    for client in chosen:
        try:
            if _apply(wiring.hook_change(client), dry_run):
                tell(f"For {client.name}, {client.next_step}.")
        except StoreError as error:
            left.append(f"{error}\nOr add this to it yourself:\n{as_text(wiring.users_hooks(client))}")
    if left:
        tell(*left)
        raise SystemExit(1)
    if mcp and not find_spec("mcp"):
        tell(str(missing_extra("The MCP server", "mcp")))
    tell("`gv-memory doctor` tests the wiring. Commit the project's new files.")


def project_changes(store: Store, chosen: list[Client], mcp: bool = False, allow: bool = False) -> Iterator[Change]:
    refuse_hidden_store(store)
    for kind in KINDS:
        if not os.path.exists(store.path(kind)):
            yield Change("create", store.name(kind), partial(store.replace, kind, b"", b"[]\n"))
    if store.is_shared:
        yield from wiring.project_changes(store.root, wiring.wired(store.root, chosen, mcp, allow))
        if clone_state(store.root).read(MODE) == UNINSTALLED.encode():
            yield _mode_change(store, "on")


@click.command("uninstall")
@_dry_run_option
@click.pass_obj
def uninstall_command(place: Place, dry_run: bool) -> None:
    """Unwire this project, and turn the hook off in this clone. The memory stays.

    With --global before it, it takes the hooks out of your own client settings.

    \b
    Examples:
      gv-memory uninstall --dry-run
      gv-memory --global uninstall --dry-run
    """
    store = _open(place)
    if store.is_shared:
        changes = list(wiring.project_changes(store.root, wiring.unwired(store.root) | {_SPREAD_FILE: ""}))
        if clone_state(store.root).read(MODE).decode() not in ("off", UNINSTALLED):
            changes.append(_mode_change(store, UNINSTALLED))
    else:
        paths = map(wiring.hooks_path, clients.every())
        changes = [change for path in paths for change in wiring.file_change(path, "")]
    _apply(changes, dry_run)


@click.command("hook")
@click.argument("mode", type=click.Choice(["on", "quiet", "off"]), required=False)
@click.pass_obj
def hook_command(place: Place, mode: str | None) -> None:
    """Show or set what the hook does in this clone: quiet records but says nothing, and off does nothing.

    GV_MEMORY_HOOK overrides it.

    \b
    Example:
      gv-memory hook quiet
    """
    store = _open(place)
    if not store.is_shared:
        raise click.UsageError("The mode belongs to a project's clone. For all projects, set GV_MEMORY_HOOK.")
    if mode:
        _mode_change(store, mode).make()
    click.echo(mode_in(store.root))


@click.command("mcp")
@click.option("--project", type=click.Path(exists=True, file_okay=False), help="Any folder in the project.")
@click.pass_obj
def mcp_command(place: Place, project: str | None) -> None:
    """Serve recall, add, update and remove over MCP, on stdio (needs the mcp extra).

    It serves the project that --root, --project or the client names, and never guesses one.

    \b
    Example:
      gv-memory --root ~/shop mcp
    """
    from goodvibes_memory.mcp import serve

    is_named = any([project, place.root, place.is_global, os.getenv("GV_MEMORY_ROOT")])
    serve(place.open(project or ".").root if is_named else None)


def _open(place: Place) -> Store:
    if place.is_local:
        raise click.UsageError("This command takes no --local, which chooses where entries are kept.")
    return place.open()


def _mode_change(store: Store, mode: str) -> Change:
    return Change(
        "set", f"the hook to {mode} in this clone", partial(clone_state(store.root).write, mode.encode(), MODE)
    )


def _apply(changes: Iterable[Change], dry_run: bool) -> bool:
    """Whether there was anything to do."""
    changes = list(changes)
    for verb, what, make in changes:
        if not dry_run:
            make()
        click.echo(f"would {verb} {what}" if dry_run else f"{verb} {what}")
    return bool(changes)
