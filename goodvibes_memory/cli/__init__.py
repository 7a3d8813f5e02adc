"""The gv-memory command. Each verb's module is loaded only when it runs."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from goodvibes_memory import __version__
from goodvibes_memory.cli.common import Place, for_reader, with_store_options
from goodvibes_memory.errors import StoreError

_VERBS = {
    "init": "setup",
    "hook": "setup",
    "doctor": "setup",
    "uninstall": "setup",
    "add": "write",
    "edit": "write",
    "resolve": "write",
    "remove": "remove",
    "restore": "remove",
    "recall": "read",
    "list": "read",
    "show": "read",
    "learn": "learn",
    "stats": "learn",
    "check": "check",
    "export": "share",
    "import": "share",
    "merge": "share",
    "mcp": "setup",
}


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERBS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_VERBS[cmd_name]}"), f"{cmd_name}_command")
        return with_store_options(command)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except click.NoSuchOption as error:
            if error.option_name != "--root":
                raise
            form = f"gv-memory --root DIR {ctx.invoked_subcommand} ..."
            raise click.UsageError(f"--root goes before the command: {form}") from None
        except (StoreError, OSError) as error:
            raise click.ClickException(for_reader(sys.stderr, [str(error)])) from None


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--root", metavar="DIR", help="The project's folder. Default: GV_MEMORY_ROOT, else found from here.")
@click.option("--local", "is_local", is_flag=True, help="Use this clone's own entries, which are never committed.")
@click.option("--global", "is_global", is_flag=True, help="Use your own store, in ~/.goodvibes/memory.")
@click.version_option(__version__, prog_name="gv-memory")
@click.pass_context
def cli(ctx: click.Context, root: str | None, is_local: bool, is_global: bool) -> None:
    """Project memory for coding agents: four JSON files in .goodvibes/memory.

    --local and --global may also follow the command.

    \b
    Examples:
      gv-memory init
      gv-memory add decision --title "Use Postgres" --rationale "One less service"
      gv-memory add lesson --error "pytest: command not found" --fix "Run uv run pytest"
      gv-memory recall postgres
    """
    ctx.obj = Place(root, is_global, is_local)
    ctx.call_on_close(ctx.obj.tell_warnings)


def main() -> None:
    gc.freeze()  # what is loaded by now stays, so no collection need look at it
    gc.set_threshold(100_000)  # entries hold no cycles, and a large file has a great many
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the files are UTF-8, whatever the console's code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="gv-memory", windows_expand_args=False)
    finally:
        gc.freeze()  # spares the collection at exit
