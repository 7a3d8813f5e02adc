"""remove, and restore, which undoes it."""

import click

from goodvibes_memory.cli.common import Place, json_option, print_json, print_quoted, tell
from goodvibes_memory.operations import writing
from goodvibes_memory.quoting import inert, one_line
from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.location import find_root
from goodvibes_memory.telling import lines
from goodvibes_memory.upkeep import restore
from goodvibes_memory.upkeep.versions import Version


@click.command("remove")
@click.argument("id")
@click.option("--purge", is_flag=True, help="Also erase what restore could bring back, as for a secret.")
@click.pass_obj
def remove_command(place: Place, id: str, purge: bool) -> None:
    """Delete an entry. To replace one and keep it on record, use add --supersedes.

    \b
    Example:
      gv-memory remove 3f9a
    """
    if purge:
        from goodvibes_memory.upkeep import purge as purging

        copies = purging.purge(place.open(), id, find_root("."))
        tell(
            "Purged. Commits, other clones and your agents' transcripts may still hold it, so revoke any secret in it."
        )
        if copies:
            tell(f"Other entries that may say the same: {len(copies)}. To purge them too:", *copies[:20])
    else:
        done = writing.remove(place.open(), id)
        tell(*done.remarks, quoted=done.quoted)


@click.command("restore")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@json_option
@click.pass_obj
def restore_command(place: Place, ids: tuple[str, ...], as_json: bool) -> None:
    """List what has gone from the files, or put back the entries named.

    This clone keeps a copy of what gv-memory writes, replaces or removes, which outlives a git reset.

    \b
    Examples:
      gv-memory restore
      gv-memory restore 3f9a
    """
    store = place.open()
    entries = restore.put_back(store, list(ids)) if ids else list(map(_offered, restore.gone(store)))
    if as_json:
        print_json(entries)
    elif ids:
        click.echo("\n".join(inert(entry["id"]) for entry in entries))
    elif entries:
        print_quoted(list(map(_offer_line, entries)))
        tell("To put one back: gv-memory restore ID")
    else:
        tell("Nothing has gone from the files.")


def _offered(version: Version) -> Entry:
    """Of several versions of an entry, each has an id of its own."""
    gone = {"why": version.why, "date": version.date, "fields": version.fields}
    return {**version.entry, "id": version.reference, "gone": gone}


def _offer_line(entry: Entry) -> str:
    gone = entry["gone"]
    edit = "".join(f"; {name}: {lines.as_text(entry.get(name))}" for name in gone["fields"])
    return f"{lines.line(entry)} [{one_line(gone['why'] + edit, 300)}]"
