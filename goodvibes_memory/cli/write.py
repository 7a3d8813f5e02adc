"""add, edit, resolve and remove. There is one flag a field, described by the field's schema."""

from __future__ import annotations

import json
from typing import Any, BinaryIO

import click

from goodvibes_memory.cli.common import Place, kind_argument, tell, typed
from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.loop.given import prepared
from goodvibes_memory.quoting import inert, one_line
from goodvibes_memory.recall.upkeep import near_duplicate
from goodvibes_memory.store import changes, disk
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, headline
from goodvibes_memory.store.jsontext import JsonText, dump
from goodvibes_memory.store.kinds import KINDS, LIST_FIELDS, Kind, kind_named
from goodvibes_memory.store.schema import entry_schema
from goodvibes_memory.store.store import find

_NO_FLAG = ("id", "pinned", "status", "superseded_by", "fingerprint", "fix_did_not_help")
_EXAMPLES = {
    "decision": '--title "Use Postgres" --rationale "One less service" --alternative Redis',
    "pattern": '--name "Thin handlers" --description "Logic lives in services/" --file src/api',
    "failure": '--approach "Tests on SQLite" --reason "No SKIP LOCKED" --suggestion "Run make db"',
    "preference": "--key test_runner --value vitest",
}


def _flag(field: str) -> str:
    return "--" + (field.removesuffix("s") if field in LIST_FIELDS else field)


def _field_options(*kinds: Kind) -> list[click.Parameter]:
    rules = {name: rule for kind in kinds for name, rule in entry_schema(kind)["properties"].items()}
    return [
        click.Option(
            [_flag(name), name],
            multiple=name in LIST_FIELDS,
            help=rule["description"] + (" Repeat it for more." if name in LIST_FIELDS else ""),
        )
        for name, rule in rules.items()
        if name not in _NO_FLAG
    ]


def _given(flags: dict[str, Any]) -> Entry:
    fields: Entry = {
        name: list(map(typed, value)) if name in LIST_FIELDS else typed(value)
        for name, value in flags.items()
        if value not in (None, ())
    }
    if "value" in fields:
        fields["value"] = _json_or_text(fields["value"])
    return fields


def _json_or_text(text: str) -> Any:
    """`true`, `4` and `[1]` are JSON. `3.10` and `007` would not come back as typed, so they stay text."""
    try:
        value = JsonText(text, "--value")
    except DamagedFileError:
        return text
    is_respelled = isinstance(value.value, (int, float)) and json.dumps(value.value) != text
    return text if value.is_loose or is_respelled else value.value


def _from_file(file: BinaryIO) -> list[Any]:
    data = file.read(disk.MAX_FILE + 1)
    disk.refuse_oversize("The input", len(data))
    try:
        value = JsonText(Decoded(data, "").text, "").value
    except DamagedFileError as error:
        where = f"line {error.line}, column {error.column}"
        raise StoreError(f"--from, {where}: {error.cause}. Give a JSON object, or an array of them.") from None
    return value if isinstance(value, list) else [value]


class _Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [kind.name for kind in KINDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return _add_command(kind_argument(cmd_name))


@click.group("add", cls=_Kinds, subcommand_metavar="KIND [FLAGS]...")
def add_command() -> None:
    """Add an entry, and print its id.

    \b
    Examples:
      gv-memory add preference --key test_runner --value vitest
      gv-memory add decision --help
    """


def _add_command(kind: Kind) -> click.Command:
    text = f"Add a {kind.name}.\n\n\b\nExample:\n  gv-memory add {kind.name} {_EXAMPLES[kind.name]}"

    @click.command(kind.name, params=_field_options(kind), help=text)
    @click.option("--pin", "pinned", flag_value=True, default=None, help="Show it first in every session's digest.")
    @click.option("--supersedes", metavar="ID", help="The entry that this one replaces.")
    @click.option("--from", "source", type=click.File("rb"), help="Read an entry, or an array, as JSON; - is stdin.")
    @click.pass_obj
    def command(place: Place, /, supersedes: str | None, source: BinaryIO | None, **flags: Any) -> None:
        given = _given({**flags, "pinned": flags["pinned"] or None})
        if not source and (missing := [_flag(name) for name in (kind.headline, kind.body) if name not in given]):
            raise click.UsageError(f"A {kind.name} needs {' and '.join(missing)}.")
        store = place.open()
        batch = [
            prepared(kind, {**fields, **given}, store.root) if isinstance(fields, dict) else fields
            for fields in (_from_file(source) if source else [{}])
        ]
        for added in changes.add_all(store, kind, batch, supersedes=supersedes):
            click.echo(inert(added.entry["id"]))
            if given.get("error", added.entry.get("error")) != added.entry.get("error"):
                tell(f"Of the error, this is kept: {added.entry.get('error')}")
            for old in added.superseded:
                tell(f"It supersedes {_name(old)}.")
            if not added.is_new:
                tell("That is already recorded, so nothing was added.")
            elif len(batch) == 1 and kind.name != "preference" and (twin := near_duplicate(added.entry, added.others)):
                tell(f"It is a near-duplicate of {_name(twin)}. Both are kept.")

    return command


@click.command("edit", params=_field_options(*KINDS))
@click.argument("id")
@click.option("--pin/--unpin", "pinned", default=None, help="Show it first in every session's digest, or stop that.")
@click.option("--status", type=click.Choice(["active", "superseded", "resolved"]), help="Retire it, or revive it.")
@click.option("--unset", metavar="FIELD", multiple=True, help="Take a field out.")
@click.pass_obj
def edit_command(place: Place, /, id: str, unset: tuple[str, ...], **flags: Any) -> None:
    """Set fields of an entry. Its id stays. A list flag sets the whole list.

    \b
    Examples:
      gv-memory edit 3f9a --rationale "SKIP LOCKED is fast enough" --pin
      gv-memory edit 3f9a --unset tags
    """
    fields = _given(flags)
    if not fields and not unset:
        raise click.UsageError("Name at least one field to change.")
    store = place.open()
    before = find(store.read_all(), id)
    kind = kind_named(before["kind"])
    if foreign := [_flag(name) for name in fields if name not in kind.fields]:
        raise click.UsageError(f"{id} is a {kind.name}, which takes no {foreign[0]}.")
    if absent := [name for name in unset if name not in before or name in ("id", "kind")]:
        raise click.UsageError(f"{id} has no field {absent[0]} to take out.")
    if fields.get("pinned") is False:
        del fields["pinned"]
        unset += ("pinned",)
    unset += ("superseded_by",) if "status" in unset else ()
    after = changes.edit(store, id, prepared(kind, fields, store.root), unset)
    click.echo(inert(after["id"]))
    for name, value in before.items():
        if after.get(name) != value:
            tell(f"Its {name} was: {dump(value, indent=None)}")


@click.command("resolve")
@click.argument("id")
@click.option("--fix", required=True, help="What ended the failure. It becomes the entry's suggestion.")
@click.pass_obj
def resolve_command(place: Place, id: str, fix: str) -> None:
    """Record what ended a failure, for whoever meets it next.

    \b
    Example:
      gv-memory resolve 3f9a --fix "Install the dev extra: pip install -e '.[dev]'"
    """
    from goodvibes_memory.loop import recording

    entry, replaced = recording.resolve(place.open(), id, typed(fix))
    if not any(map(str.isalnum, fix)):
        tell("That fix says nothing. Run this again with what you did.")
    click.echo(inert(entry["id"]))
    if replaced:
        tell(f"It replaces this fix: {replaced}")


@click.command("remove")
@click.argument("id")
@click.pass_obj
def remove_command(place: Place, id: str) -> None:
    """Delete an entry. To replace one and keep it on record, use add --supersedes.

    \b
    Example:
      gv-memory remove 3f9a
    """
    tell(f"Removed: {dump(changes.remove(place.open(), id), indent=None)}")


def _name(entry: Entry) -> str:
    return f'{entry["id"]} "{one_line(headline(entry), 80)}"'
