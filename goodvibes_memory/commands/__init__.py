"""The gv-memory command. A verb's module is loaded only when it runs."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from goodvibes_memory import __version__
from goodvibes_memory.commands.common import Place, for_reader, with_store_options
from goodvibes_memory.errors import BadArgumentError, StoreError

# Each module with its verbs, in the order of the help.
_MODULES = {
    "init": "init hook uninstall mcp",
    "doctor": "doctor",
    "add": "add edit resolve",
    "remove": "remove restore",
    "recall": "recall list show",
    "learn": "learn",
    "stats": "log stats",
    "check": "check merge",
    "export": "export",
    "import_": "import",
}
_VERBS = {verb: module for module, verbs in _MODULES.items() for verb in verbs.split()}


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERBS:
            return None
        return with_store_options(getattr(import_module(f"{__name__}.{_VERBS[cmd_name]}"), f"{cmd_name}_command"))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly on this one
            raise
        except BadArgumentError as error:
            raise click.UsageError(str(error)) from None
        except (StoreError, OSError) as error:
            raise click.ClickException(for_reader(sys.stderr, [str(error)])) from None


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--root", metavar="DIR", help="The project's folder. Default: GV_MEMORY_ROOT, else found from here.")
@click.option("--local", "is_local", is_flag=True, help="Use this clone's own entries, which are never committed.")
@click.option("--global", "is_global", is_flag=True, help="Use your own store, in ~/.goodvibes/memory.")
@click.option("--also", metavar="DIR", multiple=True, help="Let recall search another project too.")
@click.version_option(__version__, prog_name="gv-memory")
@click.pass_context
def cli(ctx: click.Context, /, **options: Any) -> None:
    """Project memory for coding agents: four JSON files in .goodvibes/memory.

    Of these options, only --local may also follow the command.

    \b
    Examples:
      gv-memory init
      gv-memory add rule "Never push to main" --hold "git push"
      gv-memory add lesson --error "pytest: command not found" --fix "Run uv run pytest"
      gv-memory recall postgres
    """
    ctx.obj = Place(**options)
    ctx.call_on_close(ctx.obj.tell_notes)


def main() -> None:
    gc.set_threshold(100_000)  # entries hold no cycles, and a large file has a great many
    atexit.register(gc.freeze)  # the last collection would be a tenth of a command's time
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the files are UTF-8, whatever the console's code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    cli(prog_name="gv-memory", windows_expand_args=False)
