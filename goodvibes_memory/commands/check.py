"""check, and git's merge driver. What they cannot settle for certain, they leave to a person."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from goodvibes_memory.commands.common import Place, json_option, print_result, tell
from goodvibes_memory.commands.repair import repair
from goodvibes_memory.errors import StoreError
from goodvibes_memory.given import fits_no_file
from goodvibes_memory.recall.digest import crowding
from goodvibes_memory.recall.sources import Found, found_in, live_entries
from goodvibes_memory.recall.words import tag_key
from goodvibes_memory.store import disk
from goodvibes_memory.store.dates import is_iso, utc_day
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.entries import is_live, read_entries, strings
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.findings import Finding, check_file, lines_of
from goodvibes_memory.store.git import run_git
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.location import home
from goodvibes_memory.store.merge import Merge
from goodvibes_memory.store.writing import refuse_hidden_store


@click.command("check")
@click.option(
    "--fix", is_flag=True, help="Finish a git conflict, rewrite loose forms and follow renames, with a backup."
)
@click.option("--strict", is_flag=True, help="Fail on loose forms too, although they read fine.")
@json_option
@click.pass_obj
def check_command(place: Place, fix: bool, strict: bool, as_json: bool) -> None:
    """Validate the four files. Exits 1 on damage, an invalid entry, a secret, or a rule that cannot arrive.

    \b
    Examples:
      gv-memory check
      gv-memory check --fix
    """
    store = place.open()
    store.tell = lambda level, text: None  # the findings say the same
    refuse_hidden_store(store)
    findings = []
    for kind in KINDS:
        try:
            tell(quoted=[f"{store.name(kind)}: {done}." for done in repair(store, kind)] if fix else [])
        except StoreError as error:
            findings.append(Finding("error", store.name(kind), 1, None, f"not repaired: {error}"))
        findings += check_file(store, kind)
        with suppress(StoreError):
            findings += _advice(store, kind)
    if crowded := crowding(live_entries(store)):
        findings.append(Finding(crowded[0], store.name(PREFERENCE), 1, None, crowded[1]))
    all_well = "All is well." if store.exists() else "There is no memory here yet."
    print_result([finding._asdict() for finding in findings], list(map(str, findings)), as_json, otherwise=all_well)
    if any(finding.level in ("error", "warning" * strict) for finding in findings):
        raise SystemExit(1)


def _advice(store: Store, kind: Kind) -> Iterator[Finding]:
    document = store.document(kind)
    first: dict[str, Found] = {}  # the first live preference, by its key in any spelling
    for (line, _), stored in zip(lines_of(document), read_entries(kind, document.values), strict=True):
        if not (stored and is_live(stored)):
            continue
        (entry,) = found_in(store, [stored])
        other = first.setdefault(tag_key(entry["key"]), entry) if kind is PREFERENCE else entry
        if other.get("value") != entry.get("value"):
            level = "error" if other["key"] == entry["key"] else "warning"
            advice = f"a second live value, beside {other['id']}. Remove the wrong one, or supersede it."
            yield Finding(level, document.name, line, "key", f"{entry['id']}: {advice}")
        for named in strings(entry, "files"):
            if store.root != home() and fits_no_file(named, store.root):
                advice = f"{named} is gone. `check --fix` follows a rename. Else edit the entry."
                yield Finding("note", document.name, line, "files", f"{entry['id']}: {advice}")
        if is_iso(date := str(entry.get("date"))) and date > utc_day():
            yield Finding("note", document.name, line, "date", f"{entry['id']}: its date is in the future.")


@click.command("merge")
@click.argument("paths", metavar="BASE OURS THEIRS", nargs=3, type=click.Path(exists=True))
def merge_command(paths: tuple[str, str, str]) -> None:
    """Git's merge driver, which init sets up. Leaves the result in OURS.

    \b
    Example:
      gv-memory merge base.json ours.json theirs.json
    """
    base, ours, theirs = map(Document, map(disk.read_bytes, paths), ("the ancestor", "our side", "their side"))
    # Git hands over temporary files, whose names say nothing.
    sample = ours.values[:20] + theirs.values[:20] + base.values[:20]
    merge = Merge(
        max(KINDS, key=lambda kind: sum(kind.body in one for one in read_entries(kind, sample))), base, ours, theirs
    )
    disk.replace(paths[1], ours.encode(_with_markers(merge) if merge.conflicts else merge.our_way))
    if merge.conflicts:
        tell(quoted=[f"gv-memory: conflict: {conflict}" for conflict in merge.conflicts])
        raise SystemExit(1)


def _with_markers(merge: Merge) -> str:
    """With no ancestor, git marks exactly the lines that differ."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"ours": merge.our_way, "base": "", "theirs": merge.their_way}.items():
            Path(folder, name).write_bytes(text.encode(errors="surrogateescape"))
        done = run_git(folder, "-c", "merge.conflictStyle=merge", "merge-file", "-p", "ours", "base", "theirs")
    if not done.stdout:
        raise StoreError("git could not mark the conflict.")
    return done.stdout.decode(errors="surrogateescape")
