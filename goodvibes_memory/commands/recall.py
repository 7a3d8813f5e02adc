"""recall, list and show."""

from difflib import get_close_matches
from typing import Any

import click

from goodvibes_memory import api
from goodvibes_memory.commands.common import (
    Place,
    json_option,
    print_json,
    print_result,
    print_row,
    read_input,
    since_option,
    tell,
)
from goodvibes_memory.commands.history import history
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.search import Query
from goodvibes_memory.recall.sources import found_in
from goodvibes_memory.store.entries import fix_of, is_live
from goodvibes_memory.store.kinds import kind_named
from goodvibes_memory.store.location import has_store
from goodvibes_memory.store.writing import refuse_hidden_store

_all_option = click.option("--all", "superseded", is_flag=True, help="Include superseded entries.")


@click.command("recall", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1)
@click.option("--error", metavar="TEXT", help="What the hook would show for this output; - is stdin.")
@click.option("--file", metavar="PATH", help="Only entries about this file.")
@click.option("--kind", "kinds", metavar="KIND", multiple=True, help="Only this kind.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only entries with this tag.")
@since_option
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Default for a query: 10.")
@click.option("--budget", type=click.IntRange(min=1), metavar="CHARS", help="Default: 4000, unless --limit is given.")
@_all_option
@click.option("--semantic", is_flag=True, help="Rank by meaning as well (needs the semantic extra).")
@json_option
@click.pass_obj
def recall_command(place: Place, /, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the memory. With no query, print the standing rules and the digest.

    \b
    Examples:
      gv-memory recall why not redis
      gv-memory recall --file src/db.py
      gv-memory recall --kind failure --since 7d
      gv-memory recall --no-verify
      make 2>&1 | gv-memory recall --error -
    """
    _refuse_slips(query)
    if options["error"] == "-":
        options["error"] = read_input("-").decode("utf-8-sig", "replace")
    store = place.open()
    entries, texts, rest = api.recall(store, Query(" ".join(query).strip(), also=place.also, **options))
    if not has_store(store.root):
        refuse_hidden_store(store)
    print_result(entries, texts, as_json, rest or "No match.")
    if texts and rest and not as_json:
        click.echo(rest)


def _refuse_slips(query: tuple[str, ...]) -> None:
    """`--no-verify` is part of a query. A word that is nearly an option of ours is a slip."""
    for word in query:
        close = get_close_matches(word, [option.opts[0] for option in recall_command.params], cutoff=0.85)
        if close and word.startswith("--"):
            raise click.NoSuchOption(word, possibilities=close)


@click.command("list")
@click.argument("kind", required=False)
@_all_option
@json_option
@click.pass_obj
def list_command(place: Place, kind: str | None, superseded: bool, as_json: bool) -> None:
    """List this store's entries, one a line.

    \b
    Examples:
      gv-memory list
      gv-memory list failures --all --json
    """
    store = place.open()
    entries = found_in(store, store.read(kind_named(kind)) if kind else store.read_all())
    entries = [entry for entry in entries if superseded or is_live(entry)]
    if not entries:
        refuse_hidden_store(store)
        tell("No entries to show.")
    if as_json:
        print_json(entries)
        return
    for entry in entries:
        title = " ".join([lines.title(entry), *map("[{}]".format, lines.marks(entry) + lines.moments(entry))])
        if fix_of(entry) not in ("", entry.get("approach")):
            title += f" | Fix: {fix_of(entry)}"
        print_row(entry["id"], entry["kind"], str(entry.get("date", "")), title)


@click.command("show")
@click.argument("id")
@click.option("--history", "with_history", is_flag=True, help="Who added, changed or removed it, from git.")
@json_option
@click.pass_obj
def show_command(place: Place, id: str, with_history: bool, as_json: bool) -> None:
    """Show one entry in full. A unique prefix of its id will do.

    \b
    Examples:
      gv-memory show 3f9a
      gv-memory show 3f9a --history
    """
    if with_history:
        changes = history(place.open(), id)
        print_result([change._asdict() for change in changes], list(map(str, changes)), as_json)
        return
    entry = api.look_up(place.open(), id)
    rows = [f"{name}: {lines.as_text(value)}".replace("\n", "\n  ") for name, value in entry.items()]
    print_result(entry, rows + [f"[{mark}]" for mark in lines.marks(entry)], as_json)
