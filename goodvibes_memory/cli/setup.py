"""init, hook, doctor, uninstall and mcp."""

import os
from collections.abc import Iterator
from importlib.util import find_spec

import click

from goodvibes_memory import clients
from goodvibes_memory.cli.common import Place, json_option, print_json, tell
from goodvibes_memory.clients.record import Client
from goodvibes_memory.extras import install_command
from goodvibes_memory.quoting import inert
from goodvibes_memory.store.location import git_dir, home
from goodvibes_memory.store.state import MODE, clone_state, hook_mode
from goodvibes_memory.wiring import doctor, formatters, install, plan
from goodvibes_memory.wiring.parts import Part

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would change.")
_COLOURS = {"ok": "green", "warning": "yellow", "broken": "red"}
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "keep": "Kept", "set": "Set", "unset": "Unset"}


def _apply(steps: install.Steps, dry_run: bool) -> bool:
    """Whether there was anything to do."""
    planned = list(steps)  # first, so that a refusal leaves every file untouched
    for change, action in planned:
        if dry_run:
            click.echo(f"Would {change}")
        else:
            action()
            verb, _, rest = change.partition(" ")
            click.echo(f"{_DONE[verb]} {rest}")
    if not planned:
        tell("Nothing to change.")
    return bool(planned)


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
        _apply(install.create_files(store), dry_run)
        return
    chosen = [clients.load(name) for name in dict.fromkeys(names)] or install.clients_in_use(store.root)
    parts = install.wanted(store.root, chosen, mcp=mcp, allow=allow)
    if spreads:
        parts.append(plan.SPREAD)
    if _apply(install.install(store, parts), dry_run) and not dry_run:
        tell("\n  ".join(["Left for you to do:", *_next_steps(store.root, chosen, parts, allow)]))
    if mcp and not find_spec("mcp"):
        tell(f"The MCP server needs an extra. Run: {install_command('mcp')}")


def _next_steps(root: str, chosen: list[Client], parts: list[Part], allow: bool) -> Iterator[str]:
    for client in chosen:
        yield f"{client.title}: {client.trust}."
        if unshared := doctor.not_shared(root, client):
            yield f"{client.title}: {unshared} until you run `init` there."
        if allow and not client.rules_file:
            yield f"{client.title} gets no rules: {client.instead_of_rules}."
    yield from formatters.advice(root, parts)
    if rule := doctor.ignoring_rule(root):
        yield f"Git ignores the memory, so it is private. To share it, remove the rule {rule}."
    elif git_dir(root):
        yield "Commit any new and changed files."
    else:
        yield "Outside git, the hook runs only if the package is on your agent's PATH."
    if any(client.rules_file and not install.has_rules(root, client.rules_file) for client in chosen):
        yield "`gv-memory init --allow` lets agents record a lesson without a permission prompt."
    yield "`gv-memory doctor` tests the wiring, and `gv-memory learn` lists the errors that keep coming back."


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
    click.echo(hook_mode(root))
    if mode and mode != hook_mode(root):
        tell(f"Saved {mode}, but GV_MEMORY_HOOK overrides it.")


@click.command("uninstall")
@_dry_run_option
@click.pass_obj
def uninstall_command(place: Place, dry_run: bool) -> None:
    """Undo the wiring. The memory stays.

    \b
    Example:
      gv-memory uninstall --dry-run
    """
    _apply(install.uninstall(place.open()), dry_run)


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
    else:
        for level, finding, fix in results:
            click.echo(click.style(level.ljust(8), fg=_COLOURS[level]) + inert(finding))
            if fix:
                click.echo(" " * 8 + inert(fix))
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
