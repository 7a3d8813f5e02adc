"""recall, list and show."""

from __future__ import annotations

import sys
from typing import Any

import click

from goodvibes_memory.cli.common import Place, json_option, kind_argument, print_json, tell, typed
from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import block, inert, one_line
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.query import recall
from goodvibes_memory.recall.sources import first_day, gather
from goodvibes_memory.store.entries import Entry, is_live
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.store import Store, find, matching

_all_option = click.option("--all", "superseded", is_flag=True, help="Include superseded entries.")


def _since(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        return value and first_day(value)
    except StoreError as error:
        raise click.BadParameter(str(error)) from None


def _refuse_misspelt_options(query: tuple[str, ...]) -> None:
    """A word such as --no-verify is part of the query. One that is nearly an option of ours is a slip."""
    for word in query:
        if word.startswith("--"):
            from difflib import get_close_matches

            names = [name for option in recall_command.params for name in option.opts]
            if close := get_close_matches(word, names, cutoff=0.85):
                raise click.NoSuchOption(word, possibilities=close)


@click.command("recall", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1)
@click.option("--file", metavar="PATH", help="Only entries that name this file, its folder or a glob for it.")
@click.option("--kind", "kinds", metavar="KIND", multiple=True, help="Only this kind.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only entries with this tag.")
@click.option("--since", metavar="WHEN", callback=_since, help="Only entries since a date, or a span such as 7d.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most this many. Default for a query: 10.")
@click.option("--budget", type=click.IntRange(min=1), metavar="CHARS", help="At most this much text. Default: 4000.")
@_all_option
@click.option("--also", metavar="DIR", multiple=True, help="Search another project too.")
@click.option("--semantic", is_flag=True, help="Rank by meaning as well (needs the semantic extra).")
@json_option
@click.pass_obj
def recall_command(place: Place, /, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the memory. With no query, print the digest.

    \b
    Examples:
      gv-memory recall why not redis
      gv-memory recall --file src/db.py
      gv-memory recall --kind failure --since 7d
      gv-memory recall --no-verify
    """
    if len(query) > 1:
        _refuse_misspelt_options(query)
    for kind in options["kinds"]:
        kind_argument(kind)
    found = recall(place.open(), typed(" ".join(query)), **options)
    if as_json:
        print_json(found.entries)
    elif not found.text:
        tell("No match." if query or any(options.values()) else "No entries to show.")
    elif sys.stdout.isatty():  # a person needs no warning label
        click.echo("\n".join(line for line in found.text.split("\n") if line not in block([]).split("\n")))
    else:
        click.echo(found.text)


@click.command("list")
@click.argument("kind", required=False)
@_all_option
@json_option
@click.pass_obj
def list_command(place: Place, kind: str | None, superseded: bool, as_json: bool) -> None:
    """List entries, one a line.

    \b
    Examples:
      gv-memory list
      gv-memory list failures --all --json
    """
    store = place.open()
    entries = store.read(kind_argument(kind)) if kind else store.read_all()
    entries = [entry for entry in entries if superseded or is_live(entry)]
    if as_json:
        print_json(entries)
    elif not entries:
        tell("No entries to show.")
    else:
        click.echo("\n".join(_table(entries) if sys.stdout.isatty() else ("\t".join(_row(entry)) for entry in entries)))


@click.command("show")
@click.argument("id")
@click.option("--history", is_flag=True, help="Who added, changed or removed it, from git.")
@json_option
@click.pass_obj
def show_command(place: Place, id: str, history: bool, as_json: bool) -> None:
    """Show one entry in full. A unique prefix of its id will do.

    \b
    Examples:
      gv-memory show 3f9a
      gv-memory show 3f9a --history
    """
    store = place.open()
    if history:
        return _show_history(store, id, as_json)
    # Recall also shows entries from the user's own store.
    entry = find(matching(store.read_all(), id) or gather(store, superseded=True), id)
    if as_json:
        return print_json(entry)
    return click.echo(_fields(entry) if sys.stdout.isatty() else block([_fields(entry)]))


def _show_history(store: Store, reference: str, as_json: bool) -> None:
    from goodvibes_memory.sharing.history import history

    changes = history(store, reference)
    if as_json:
        return print_json([change._asdict() for change in changes])
    rows = [
        one_line(f"{c.commit[:8]} {c.date[:10]} {c.author} {c.action} {', '.join(c.fields)} ({c.subject})", 400)
        for c in changes
    ]
    text = "\n".join([*(_fields(change.entry) for change in changes[-1:]), "", *rows])
    return click.echo(text if sys.stdout.isatty() else block([text]))


def _fields(entry: Entry) -> str:
    rows = []
    for name, value in {"id": entry["id"], "kind": entry["kind"], **entry}.items():
        items = value if isinstance(value, list) and value and name != "value" else [value]
        texts = (item if isinstance(item, str) else dump(item, indent=None) for item in items)
        label = one_line(name, 200) + ": "
        body = inert("\n".join(texts).replace("\r\n", "\n"), keep="\n\t").replace("\n", "\n" + " " * len(label))
        rows.append(click.style(label, bold=sys.stdout.isatty() or None, reset=sys.stdout.isatty()) + body)
    return "\n".join(rows)


def _row(entry: Entry) -> list[str]:
    title = " ".join([lines.title(entry), *(f"[{mark}]" for mark in lines.marks(entry))])
    return [one_line(text, 2000) for text in (entry["id"], entry["kind"], str(entry.get("date", "")), title)]


def _table(entries: list[Entry]) -> list[str]:
    import shutil

    rows = [_row(entry) for entry in entries]
    widths = [min(24, max(len(row[column]) for row in rows)) for column in range(3)]
    room = max(30, shutil.get_terminal_size().columns - sum(widths) - 6)
    return [
        f"{click.style(id.ljust(widths[0]), fg='yellow')}  "
        f"{click.style(f'{kind:{widths[1]}}  {date:{widths[2]}}', dim=True)}  {one_line(title, room)}"
        for id, kind, date, title in rows
    ]
