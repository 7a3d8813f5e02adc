"""recall, list and show."""

import sys
from typing import Any

import click

from goodvibes_memory.cli import common
from goodvibes_memory.cli.common import Place, json_option, kind_argument, print_json, tell, typed
from goodvibes_memory.operations import reading
from goodvibes_memory.quoting import CLOSE, OPEN, block, inert, one_line
from goodvibes_memory.store.entries import Entry, fix_of, is_lesson
from goodvibes_memory.store.store import Store
from goodvibes_memory.telling import lines

_all_option = click.option("--all", "superseded", is_flag=True, help="Include superseded entries.")


def _output(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value == "-":
        return common.read_input(sys.stdin.buffer).decode("utf-8-sig", "replace")
    return value and typed(value)


def _point_out_slip(word: str) -> None:
    """A word such as --no-verify is part of the query. One that is nearly an option of ours is a slip."""
    from difflib import get_close_matches

    if word == "--root":
        tell("--root is searched for as a word. To choose a store: gv-memory --root DIR recall ...")
    elif close := get_close_matches(word, [option.opts[0] for option in recall_command.params], cutoff=0.85):
        raise click.NoSuchOption(word, possibilities=close)


@click.command("recall", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1)
@click.option("--error", metavar="TEXT", callback=_output, help="What the hook would show for this output; - is stdin.")
@click.option("--file", metavar="PATH", help="Only entries about this file.")
@click.option("--kind", metavar="KIND", multiple=True, help="Only this kind.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only entries with this tag.")
@common.since_option
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Default for a query: 10.")
@click.option("--budget", type=click.IntRange(min=1), metavar="CHARS", help="Default: 4000, unless --limit is given.")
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
      make 2>&1 | gv-memory recall --error -
    """
    for word in query:
        if word.startswith("--") and len(query) > 1:
            _point_out_slip(word)
    for kind in options["kind"]:
        kind_argument(kind)
    found = reading.recall(place.open(), typed(" ".join(query)), **options)
    text = found.text
    if sys.stdout.isatty():  # a person needs no warning label
        text = text.replace(f"{OPEN}\n", "").replace(f"\n{CLOSE}", "")
    if as_json:
        print_json(found.entries)
    elif found.entries:
        click.echo(text)
    if not found.entries and (text or not as_json):
        click.echo(text or ("No match." if query or any(options.values()) else "No entries to show."), err=True)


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
    entries = reading.listing(place.open(), kind_argument(kind) if kind else None, superseded=superseded)
    if as_json:
        print_json(entries)
    elif not entries:
        tell("No entries to show.")
    elif sys.stdout.isatty():
        _print_table(entries)
    else:
        click.echo("\n".join("\t".join(_row(entry, 2000)) for entry in entries))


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
        _show_history(store, id, as_json)
    elif as_json:
        print_json(reading.show(store, id))
    else:
        _print_entry(reading.show(store, id), [])


def _show_history(store: Store, reference: str, as_json: bool) -> None:
    from goodvibes_memory.sharing.history import history

    changes = history(store, reference)
    rows = [f"{c.commit[:8]} {c.date[:10]} {c.author} {c.action} {', '.join(c.fields)} ({c.subject})" for c in changes]
    if as_json:
        print_json([change._asdict() for change in changes])
    elif changes:
        _print_entry(changes[-1].entry, ["", *(one_line(row, 400) for row in rows)])


def _print_entry(entry: Entry, below: list[str]) -> None:
    rows = []
    for name, value in {"id": entry["id"], "kind": entry["kind"], **entry}.items():
        label = one_line(name, 200) + ": "
        is_list_field = isinstance(value, list) and value and name != "value"
        text = "\n".join(map(lines.as_text, value if is_list_field else [value])).replace("\r\n", "\n")
        body = inert(text, keep="\n\t").replace("\n", "\n" + " " * len(label))
        rows.append(label + body)
    rows += reading.missing_note(entry) + below
    click.echo("\n".join(rows) if sys.stdout.isatty() else block(rows))


def _row(entry: Entry, room: int) -> list[str]:
    title = " ".join([lines.title(entry), *(f"[{mark}]" for mark in lines.marks(entry))])
    if is_lesson(entry) and fix_of(entry) != entry["approach"]:
        title = f"{one_line(title, room // 2)} | Fix: {fix_of(entry)}"
    return [one_line(text, room) for text in (entry["id"], entry["kind"], str(entry.get("date", "")), title)]


def _print_table(entries: list[Entry]) -> None:
    import shutil

    id_width = min(24, max(len(entry["id"]) for entry in entries))
    room = max(30, shutil.get_terminal_size().columns - id_width - 26)
    for entry in entries:
        id, kind, date, title = _row(entry, room)
        click.echo(f"{click.style(id.ljust(id_width), 'yellow')}  {kind:10}  {date:10}  {title}")
