"""init, hook, doctor, uninstall and mcp."""

import os
from importlib.util import find_spec

import click

from goodvibes_memory import clients
from goodvibes_memory.cli.common import Place, json_option, print_json, tell
from goodvibes_memory.clients.record import Client
from goodvibes_memory.extras import install_command
from goodvibes_memory.quoting import inert
from goodvibes_memory.store import spread
from goodvibes_memory.store.location import git_dir, home
from goodvibes_memory.store.state import MODE, clone_state, hook_mode
from goodvibes_memory.wiring import doctor, formatters, install, plan
from goodvibes_memory.wiring.parts import Part

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would change.")
_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "keep": "Kept", "set": "Set", "unset": "Unset"}


def _report(changes: list[str], dry_run: bool) -> None:
    for change in changes:
        verb, _, rest = change.partition(" ")
        click.echo(f"Would {change}" if dry_run else f"{_DONE[verb]} {rest}")
    if not changes:
        tell("Nothing to change.")


@click.command("init")
@click.option("--client", "names", type=click.Choice(clients.NAMES), multiple=True, help="Default: those in use here.")
@click.option("--mcp", is_flag=True, help="Also register the MCP server (needs the mcp extra).")
@click.option("--allow", is_flag=True, help="Let agents run recall, show, add and resolve without asking.")
@click.option(
    "--spread", "spreads", is_flag=True, help="Place new entries by branch, so that pull requests seldom conflict."
)
@_dry_run_option
@click.pass_obj
def init_command(place: Place, names: tuple[str, ...], mcp: bool, allow: bool, spreads: bool, dry_run: bool) -> None:
    """Create the four files, and wire git and your agents. Run it in each clone, and after an upgrade.

    \b
    Examples:
      gv-memory init --allow
      gv-memory init --client claude --client codex --dry-run
    """
    store = place.open()
    if store.root == home():
        if names or mcp or allow or spreads:
            raise click.UsageError("Clients are wired in a project, not in your own store.")
        _report(install.create_files(store, dry_run=dry_run), dry_run)
        return
    chosen = [clients.load(name) for name in dict.fromkeys(names or install.clients_in_use(store.root))]
    parts = install.wanted(store.root, chosen, mcp=mcp, allow=allow, spreads=spreads)
    changes = install.install(store, parts, dry_run=dry_run)
    _report(changes, dry_run)
    if mcp and not find_spec("mcp"):
        tell(f"The MCP server needs an extra. Run: {install_command('mcp')}")
    if changes and not dry_run:
        tell("\n  ".join(["Left for you to do:", *_next_steps(store.root, chosen, parts, allow)]))


def _next_steps(root: str, chosen: list[Client], parts: list[Part], allow: bool) -> list[str]:
    steps = [f"{client.title}: {client.trust}." for client in chosen]
    steps += formatters.advice(root, [part.path for part in parts])
    if plan.SPREAD in parts and not spread.is_on(root):
        steps.append(f"Add this line to {plan.SPREAD.path}: {spread.LINE}")
    if rule := doctor.ignoring_rule(root, doctor.SAMPLE_PATH):
        steps.append(f"Git ignores the memory, so it is private. To share it, remove the rule {rule}.")
    elif git_dir(root):
        steps.append("Commit any new and changed files.")
    else:
        steps.append("This is no git repository, so the hook runs only if the package is on your agent's PATH.")
    for client in chosen:
        if unshared := doctor.not_shared(root, client):
            steps.append(f"{client.title}: {unshared} until `gv-memory init` is run there.")
        if allow and not client.rules_file:
            steps.append(f"{client.title} gets no rules: {client.instead_of_rules}.")
    if not allow:
        steps.append("`gv-memory init --allow` lets agents record a lesson without a permission prompt.")
    steps.append("`gv-memory doctor` tests the wiring.")
    return [*steps, "`gv-memory learn` lists the errors that your agents keep meeting here."]


@click.command("hook")
@click.argument("mode", type=click.Choice(["on", "quiet", "off"]), required=False)
@click.pass_obj
def hook_command(place: Place, mode: str | None) -> None:
    """Show or set what the hook does in this clone: quiet records but says nothing, and off does nothing.

    \b
    Example:
      gv-memory hook quiet
    """
    root = place.open().root
    if root == home():
        raise click.UsageError("The mode belongs to a project's clone. For all projects, set GV_MEMORY_HOOK.")
    if mode:
        clone_state(root).write(f"{mode}\n".encode(), MODE)
    current, source = hook_mode(root)
    click.echo(inert(current))
    if mode and mode != current:
        tell(f"Saved {mode}, but {source} overrides it.")


@click.command("uninstall")
@_dry_run_option
@click.pass_obj
def uninstall_command(place: Place, dry_run: bool) -> None:
    """Undo the wiring. The memory stays.

    \b
    Example:
      gv-memory uninstall --dry-run
    """
    _report(install.uninstall(place.open(), dry_run=dry_run), dry_run)


@click.command("doctor")
@json_option
@click.pass_obj
def doctor_command(place: Place, as_json: bool) -> None:
    """Test the store, the merge driver and each wired hook. Exits 1 if one is broken.

    \b
    Example:
      gv-memory doctor
    """
    results = list(doctor.examine(place.open()))
    if as_json:
        print_json([result._asdict() for result in results])
    for level, finding, fix in [] if as_json else results:
        click.echo(
            click.style(f"{level:8}", fg=_COLOURS[level]) + inert(finding) + (f"\n{'':8}{inert(fix)}" if fix else "")
        )
    if any(result.level == "broken" for result in results):
        raise SystemExit(1)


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
    from goodvibes_memory.mcp.server import serve

    is_named = project or place.root or place.is_global or os.environ.get("GV_MEMORY_ROOT")
    serve(place.open(project or ".").root if is_named else None)
