"""check: validate the four files, repair them, and point out what has gone stale."""

from collections.abc import Iterator
from contextlib import suppress

import click

from goodvibes_memory.cli.common import Place, json_option, print_json, print_quoted, tell
from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert
from goodvibes_memory.store.entries import Entry, read_entries
from goodvibes_memory.store.kinds import KINDS, Kind
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import renames
from goodvibes_memory.upkeep.advice import advice
from goodvibes_memory.upkeep.findings import Finding, check_file
from goodvibes_memory.upkeep.repair import repair


@click.command("check")
@click.option("--fix", is_flag=True, help="Repair merges, damage and loose forms, with a backup. Follow renames.")
@click.option("--strict", is_flag=True, help="Fail on loose forms too, although they read fine.")
@json_option
@click.pass_obj
def check_command(place: Place, fix: bool, strict: bool, as_json: bool) -> None:
    """Validate the four files. Exits 1 on damage, an invalid entry or a secret.

    \b
    Examples:
      gv-memory check
      gv-memory check --fix
    """
    store = place.open()
    is_stuck = fix and not _repair(store)
    findings = [finding for kind in KINDS for finding in check_file(store, kind)]
    findings += _advice(store)
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        _print(store, findings)
    failing = ("error", "warning") if strict else ("error",)
    if is_stuck or any(finding.level in failing for finding in findings):
        raise SystemExit(1)


def _repair(store: Store) -> bool:
    """Whether every file could be repaired."""
    is_whole = True
    for kind in KINDS:
        try:
            for mend in (repair, renames.follow):
                tell(quoted=[f"{store.name(kind)}: {done}." for done in mend(store, kind)])
        except StoreError as error:
            is_whole = False
            tell(f"Not repaired: {error}")
    return is_whole


def _print(store: Store, findings: list[Finding]) -> None:
    if findings:
        print_quoted([inert(str(finding)) for finding in findings])
    else:
        tell("All is well." if store.exists() else "There is no memory here yet.")


def _advice(store: Store) -> Iterator[Finding]:
    entries: dict[Kind, list[Entry]] = {}
    lines: dict[int, int] = {}
    for kind in KINDS:
        with suppress(StoreError):  # reported by check_file
            document = store.document(kind)
            read = read_entries(kind, document.values)
            entries[kind] = list(filter(None, read))
            lines |= {id(entry): line for entry, (line, _) in zip(read, document.lines(), strict=True)}
    ids = {entry["id"] for found in entries.values() for entry in found}
    for kind, found in entries.items():
        for entry, field, text, level in advice(store, kind, found, ids):
            yield Finding(level, store.name(kind), lines[id(entry)], field, f"{entry['id']}: {text}")
