"""remove, and restore, which undoes it."""

import os
import shutil

import click

from goodvibes_memory.api import Memory
from goodvibes_memory.commands.common import Place, json_option, print_json, print_result, tell
from goodvibes_memory.commands.history import commits, entries_at
from goodvibes_memory.hook import MODE
from goodvibes_memory.quoting import inert
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.sources import found_in
from goodvibes_memory.store import undo
from goodvibes_memory.store.dates import utc_day
from goodvibes_memory.store.entries import differing, matching
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.location import find_root, home, other_worktrees
from goodvibes_memory.store.state import LOCAL, State, clone_state
from goodvibes_memory.store.writing import locked

_KEPT_BY_A_PURGE = (".gitignore", "lock", MODE, LOCAL, "net-")
_MAX_COMMITS = 200  # of a file, on all branches, that are searched for a version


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
    store = place.open()
    if not purge:
        Memory(store).remove(id)
        return
    is_in_the_files = matching(store.read_all(), id)
    entry = Memory(store).remove(id) if is_in_the_files else undo.named(store, id).entry
    place.notes.clear()  # they quote the entry
    with locked(store):
        undo.drop(store, entry)
    roots = {store.root, find_root("."), home()}
    for state in [*map(clone_state, roots), *map(State, roots.union(*map(other_worktrees, roots)))]:
        for path in (state.path(name) for name in state.names() if not name.startswith(_KEPT_BY_A_PURGE)):
            (shutil.rmtree if os.path.isdir(path) else os.unlink)(path)
    tell("Purged. Commits, other clones and your agents' transcripts may still hold it, so revoke any secret in it.")


@click.command("restore")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@json_option
@click.pass_obj
def restore_command(place: Place, ids: tuple[str, ...], as_json: bool) -> None:
    """List the versions that neither the files nor any commit holds, or put back those named.

    This clone keeps a copy of what gv-memory writes, replaces or removes, which outlives a git reset.

    \b
    Examples:
      gv-memory restore
      gv-memory restore 3f9a
    """
    store = place.open()
    if ids:
        entries = list(map(Memory(store).restore, ids))
        if as_json:
            print_json(entries)
        else:
            click.echo("\n".join(inert(entry["id"]) for entry in entries))
        return
    rows, texts = [], []
    for version in _held_nowhere(store):
        (entry,) = found_in(store, [version.entry | {"id": version.reference}])
        fields = differing(version.other, version.entry) if version.other else []
        rows.append(entry | {"gone": {"why": version.why, "date": utc_day(version.time), "fields": fields}})
        texts.append(f"{lines.brief(entry)} [{' '.join([version.why, *fields])}]")
    print_result(rows, texts, as_json, "Nothing has gone from the files.")


def _held_nowhere(store: Store) -> list[undo.Version]:
    versions = undo.missing(store)
    for root in other_worktrees(store.root):
        versions = undo.not_in(type(store)(root).read_all(), versions)
    for kind in {version.kind for version in versions}:
        for commit, *_ in commits(store, kind, "--all", f"-{_MAX_COMMITS}"):
            versions = undo.not_in(entries_at(store, kind, commit), versions)
    return versions
