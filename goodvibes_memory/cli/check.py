"""check: validate the four files, repair them, and point out what has gone stale."""

import click

from goodvibes_memory.cli.common import Place, json_option, print_json, print_quoted, tell
from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import renames
from goodvibes_memory.upkeep.advice import advice
from goodvibes_memory.upkeep.findings import check_file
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
    is_failing = fix and not _mend(store)
    findings = [finding for kind in KINDS for finding in check_file(store, kind)]
    findings += advice(store)
    if as_json:
        print_json([finding._asdict() for finding in findings])
    elif findings:
        print_quoted([inert(str(finding)) for finding in findings])
    else:
        tell("All is well." if store.exists() else "There is no memory here yet.")
    levels = {finding.level for finding in findings}
    if is_failing or "error" in levels or (strict and "warning" in levels):
        raise SystemExit(1)


def _mend(store: Store) -> bool:
    """Whether every file could be mended."""
    is_mended = True
    for kind in KINDS:
        try:
            for mend in (repair, renames.follow):
                tell(quoted=[f"{store.name(kind)}: {done}." for done in mend(store, kind)])
        except StoreError as error:
            is_mended = False
            tell(f"Not repaired: {error}")
    return is_mended
