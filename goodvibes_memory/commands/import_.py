"""import: add the entries of an export or of another project. This project's own entries win."""

import os
from typing import Any

import click

from goodvibes_memory.commands.common import Place, print_row, read_rows, tell
from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry
from goodvibes_memory.store.adding import essence
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.entries import headline, is_live, kind_of, read_entry
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.location import has_store, named_root
from goodvibes_memory.store.writing import editing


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
    store, rows = place.open(), _rows_in(path)
    if apply:
        with editing(store, *KINDS) as drafts:
            added = _take_all(drafts, rows)
    else:
        added = _take_all({kind: Draft(store, kind, store.document(kind)) for kind in KINDS}, rows)
    for entry in added:
        print_row(entry["id"], entry["kind"], headline(entry))
    counts = f"{len(added)}; already here: {len(rows) - len(added)}."
    tell(f"Added: {counts}" if apply else f"Would add: {counts} This was a dry run; --apply writes.")


def _rows_in(path: str) -> list[Any]:
    if not os.path.isdir(path):
        return read_rows(path)
    other = Store(named_root(path))
    if not has_store(other.root):
        raise StoreError(f"{path} holds no memory. Name a project's folder, or an export.")
    return [entry for kind in KINDS for entry in other.read(kind)]


def _take_all(drafts: dict[Kind, Draft], rows: list[Any]) -> list[Entry]:
    known = {key: entry for draft in drafts.values() for entry in draft.entries for key in _identities(entry)}
    values = {entry["key"]: entry["id"] for entry in filter(is_live, drafts[PREFERENCE].entries)}
    ids = {}  # each incoming id, and what that entry is called here
    added = []
    for number, row in enumerate(rows, 1):
        entry = _admitted(drafts, row, number)
        id, draft = entry["id"], drafts[kind_of(entry)]
        ours = next(filter(None, map(known.get, _identities(entry))), entry)
        if ours is entry:
            if id in draft.taken:  # two projects numbered their entries alike
                del entry["id"]
            draft.append(entry)
            added.append(entry)
            known[essence(entry)] = entry
        ids[id] = ours["id"]
    for entry in added:
        _link(entry, ids, values)
    return added


def _admitted(drafts: dict[Kind, Draft], row: Any, number: int) -> Entry:
    try:
        if not (isinstance(row, dict) and "kind" in row):
            raise StoreError('it has no "kind". Entries of one kind go in with `gv-memory add KIND --from FILE`.')
        draft = drafts[kind_named(str(row.pop("kind")))]
        draft.takes_ambiguous_dates = True
        return draft.admit(read_entry(draft.kind, row) or row, {}) | {"kind": draft.kind.name}
    except StoreError as error:
        raise StoreError(f"Row {number}: {error}") from None


def _link(entry: Entry, ids: dict[str, str], values: dict[str, str]) -> None:
    """A reference follows its entry's new id, and a preference gives way to our own value."""
    if entry.get("superseded_by") in ids:
        entry["superseded_by"] = ids[entry["superseded_by"]]
    elif kind_of(entry) is PREFERENCE and is_live(entry) and entry["key"] in values:
        entry.update(status="superseded", superseded_by=values[entry["key"]])


def _identities(entry: Entry) -> list[str]:
    """An entry with any of these in common is a version of this one."""
    return [essence(entry), f"{entry['kind']} {entry['id']} {headline(entry)}"]
