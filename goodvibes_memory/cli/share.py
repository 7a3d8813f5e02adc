"""export, import and merge."""

import os
from typing import BinaryIO, cast

import click

from goodvibes_memory.cli.common import Place, read_input, tell
from goodvibes_memory.quoting import one_line
from goodvibes_memory.sharing import exchange, markdown
from goodvibes_memory.sharing.merge_files import run_driver
from goodvibes_memory.store.entries import headline
from goodvibes_memory.store.kinds import KINDS


@click.command("export")
@click.option("--format", "form", type=click.Choice(["jsonl", "markdown"]), default="jsonl", show_default=True)
@click.option("--out", metavar="PATH", help="The file, or for Markdown the folder. Default: stdout.")
@click.pass_obj
def export_command(place: Place, form: str, out: str | None) -> None:
    """Write every entry as JSON Lines, or as a folder of Markdown notes.

    \b
    Examples:
      gv-memory export --out memory.jsonl
      gv-memory export --format markdown --out notes
    """
    if form == "markdown" and not out:
        raise click.UsageError("Markdown is a folder of notes. Name it with --out.")
    store = place.open()
    entries = [entry for kind in KINDS for entry in store.read(kind)]  # raises, so no backup lacks a damaged file
    if not out or out == "-":
        click.echo(exchange.json_lines(entries), nl=False)
        return
    if os.path.realpath(out) in map(store.path, KINDS):
        raise click.UsageError(f"{out} is one of the memory's own files. Name another.")
    if form == "markdown":
        markdown.export(entries, out)
    else:
        exchange.write_json_lines(exchange.json_lines(entries), out)
    tell(f"Exported to {out}. Entries: {len(entries)}.")


@click.command("import")
@click.argument("path", type=click.Path(exists=True, allow_dash=True))
@click.option("--apply", is_flag=True, help="Write the entries. Without this, only say what would be added.")
@click.pass_obj
def import_command(place: Place, path: str, apply: bool) -> None:
    """Add the entries of a JSON Lines export or of another project. Never overwrites.

    \b
    Examples:
      gv-memory import memory.jsonl
      gv-memory import memory.jsonl --apply
      gv-memory --root ../api export | gv-memory import - --apply
    """
    if os.path.isdir(path):
        incoming = exchange.from_store(path)
    else:
        with click.open_file(path, "rb") as file:
            incoming = exchange.from_export(read_input(cast(BinaryIO, file)), path)
    outcome = exchange.import_entries(place.open(), incoming, apply=apply)
    for entry in outcome.added:
        click.echo("\t".join(one_line(text, 200) for text in (entry["id"], entry["kind"], headline(entry))))
    if outcome.differing:
        skipped = [f'Skipped "{one_line(headline(entry), 80)}"' for entry in outcome.differing]
        tell("This project has its own version of these:", quoted=skipped)
    counts = f"{len(outcome.added)}; already here: {outcome.present + len(outcome.differing)}."
    tell(f"Added: {counts}" if apply else f"Would add: {counts} This was a dry run; --apply writes.")


@click.command("merge")
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
def merge_command(base: str, ours: str, theirs: str) -> None:
    """Git's merge driver, which init sets up. Leaves the result in OURS.

    \b
    Example:
      gv-memory merge base.json ours.json theirs.json
    """
    if conflicts := run_driver(base, ours, theirs):
        tell(quoted=[f"gv-memory: conflict: {conflict}" for conflict in conflicts])
        raise SystemExit(1)
