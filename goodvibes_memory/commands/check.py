"""check, and git's merge driver. What they cannot settle for certain, they leave to a person."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click

from goodvibes_memory.commands.common import Place, json_option, print_result, tell
from goodvibes_memory.commands.repair import in_strict_form, is_plain, repair
from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.given import fits_no_file
from goodvibes_memory.recall.by_words import tag_key
from goodvibes_memory.recall.digest import crowding
from goodvibes_memory.recall.sources import live_entries
from goodvibes_memory.store import Entry, disk
from goodvibes_memory.store.dates import is_ambiguous
from goodvibes_memory.store.draft import faults
from goodvibes_memory.store.entries import is_live, read_entries, read_fields, strings
from goodvibes_memory.store.files import NOT_UTF8, Store
from goodvibes_memory.store.git import run_git
from goodvibes_memory.store.jsontext import Document, as_typed, comments, dump
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind
from goodvibes_memory.store.layout import array_in
from goodvibes_memory.store.merge import Merge
from goodvibes_memory.store.redact import redact, redact_field
from goodvibes_memory.store.writing import refuse_hidden_store

_FIX = "`gv-memory check --fix` rewrites it."
_Fault = tuple[str, str | None, str]  # level, field, message


class Finding(NamedTuple):
    """An `error` fails `check`; a `warning` is a form that reads fine; a `note` is advice about content."""

    file: str
    line: int
    level: str
    field: str | None
    message: str


@click.command("check")
@click.option("--fix", is_flag=True, help="Finish a git conflict, rewrite loose forms and follow renames.")
@click.option("--strict", is_flag=True, help="Fail on loose forms too.")
@json_option
@click.pass_obj
def check_command(place: Place, fix: bool, strict: bool, as_json: bool) -> None:
    """Validate the four files. Exits 1 on damage, an invalid entry, a secret, or a rule that cannot arrive.

    --fix keeps a backup of each file that it rewrites.

    \b
    Examples:
      gv-memory check
      gv-memory check --fix
    """
    store = place.open()
    store.tell = lambda level, text: None  # the findings say the same
    refuse_hidden_store(store)
    findings = [finding for kind in KINDS for finding in _check(store, kind, fix)]
    for level, advice in crowding(live_entries(store)):
        findings.append(Finding(store.name(PREFERENCE), 1, level, None, advice))
    texts = [f"{file}:{line}: {level}: {message}" for file, line, level, _, message in findings]
    print_result([finding._asdict() for finding in findings], texts, as_json, "All is well.")
    levels = {finding.level for finding in findings}
    if "error" in levels or (strict and "warning" in levels):
        raise SystemExit(1)


def _check(store: Store, kind: Kind, fix: bool) -> Iterator[Finding]:
    name = store.name(kind)
    try:
        if fix:
            tell(quoted=[f"{name}: {done}." for done in repair(store, kind)])
    except DamagedFileError:
        pass  # it is named below
    except StoreError as error:
        yield Finding(name, 1, "error", None, f"not repaired: {error}")
    try:
        for line, fault in _file_faults(store, kind):
            yield Finding(name, line, *fault)
    except DamagedFileError as error:
        yield Finding(name, error.line, "error", None, f"{error.cause}, at column {error.column}. Mend it there.")
    except StoreError as error:
        yield Finding(name, 1, "error", None, str(error))


def _file_faults(store: Store, kind: Kind) -> Iterator[tuple[int, _Fault]]:
    document = store.document(kind)
    text, array = document.text, array_in(document)
    if not document.is_utf:
        yield 1, ("warning", None, NOT_UTF8)
    if not is_plain(document):
        yield 1, ("warning", None, f"it is not a plain array of distinct entries in UTF-8 JSON; {_FIX}")
    for comment in comments(text):
        if redact(comment) != comment:
            yield text.partition(comment)[0].count("\n") + 1, ("error", None, "a comment seems to hold a secret.")
    keys: dict[str, Entry] = {}  # the first live preference, by its key in any spelling
    line, counted = 1, 0
    for place, entry in enumerate(read_entries(kind, document.values)):
        stored, own_text = document.values[place], array.slots[place].text
        line += text.count("\n", counted, array.starts[place])
        counted = array.starts[place]
        for fault in [*_entry_faults(kind, stored), *_advice(store.root, entry, keys)]:
            field_start = max(own_text.find(f'"{fault[1]}"'), 0)
            yield line + own_text.count("\n", 0, field_start), fault


def _entry_faults(kind: Kind, stored: Any) -> Iterator[_Fault]:
    if not isinstance(stored, dict):
        yield "error", None, f"{dump(stored)[:40]} is not an entry. Remove it, or make it an object."
        return
    fields = read_fields(kind, stored)
    for field, fault in faults(kind, fields).items():
        if field == "date" and is_ambiguous(fields.get(field)):
            yield "warning", field, f"{fault}: {fields[field]} is ambiguous."
        else:
            yield "error", field, f"{fault}."
    for field, value in fields.items():
        if redact_field(fields, field) != value:
            yield "error", field, f'"{field}" seems to hold a secret. Remove it, and revoke it.'
    if as_typed(stored) != as_typed(in_strict_form(kind, stored)):
        yield "warning", None, f"an earlier or loose form; {_FIX}"


def _advice(root: str, entry: Entry, keys: dict[str, Entry]) -> Iterator[_Fault]:
    if not (entry and is_live(entry)):
        return
    other = keys.setdefault(tag_key(entry["key"]), entry) if entry["kind"] == "preference" else entry
    if other.get("value") != entry.get("value"):
        level = "error" if other["key"] == entry["key"] else "warning"
        yield level, "key", f"{entry['id']} is a second live value, beside {other['id']}. Remove or supersede one."
    for named in strings(entry, "files"):
        if fits_no_file(named, root):
            yield "note", "files", f"{entry['id']}: {named} is gone. `check --fix` follows a rename."


@click.command("merge")
@click.argument("paths", metavar="BASE OURS THEIRS", nargs=3, type=click.Path(exists=True, resolve_path=True))
def merge_command(paths: tuple[str, ...]) -> None:
    """Git's merge driver, which init sets up. Leaves the result in OURS.

    \b
    Example:
      gv-memory merge base.json ours.json theirs.json
    """
    base, ours, theirs = map(Document, map(disk.read_bytes, paths), ("base", "ours", "theirs"))
    # Git hands over temporary files, whose names say nothing.
    sample = ours.values[:20] + theirs.values[:20] + base.values[:20]
    kind = max(KINDS, key=lambda kind: sum(kind.body in entry for entry in read_entries(kind, sample)))
    merge = Merge(kind, base, ours, theirs)
    text = _with_markers(*merge.ways) if merge.conflicts else merge.ways[0]
    disk.replace(paths[1], ours.encode(text))
    if merge.conflicts:
        tell(quoted=[f"gv-memory: both sides changed {what}" for what in merge.conflicts])
        raise SystemExit(1)


def _with_markers(ours: str, theirs: str) -> str:
    """With no ancestor, git marks exactly the lines that differ."""
    with tempfile.TemporaryDirectory() as folder:
        files = {"ours": ours, "base": "", "theirs": theirs}
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode(errors="surrogateescape"))
        marked = run_git(folder, "-c", "merge.conflictStyle=merge", "merge-file", "-p", *files).stdout
    if not marked:
        raise StoreError("git could not mark the conflict.")
    return marked.decode(errors="surrogateescape")
