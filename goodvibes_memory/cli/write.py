"""add, edit and resolve. There is one flag a field, described by the field's schema."""

import json
import os
from contextlib import suppress
from typing import Any, BinaryIO

import click

from goodvibes_memory.cli.common import Place, kind_argument, read_input, tell, typed, with_store_options
from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.operations import writing
from goodvibes_memory.quoting import inert
from goodvibes_memory.recall.packages import package_at
from goodvibes_memory.store import location
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, kind_of
from goodvibes_memory.store.jsontext import JsonText
from goodvibes_memory.store.kinds import KINDS, LESSON_NAMES, LIST_FIELDS, Kind
from goodvibes_memory.store.schema import entry_schema

_NO_FLAG = ("id", "pinned", "status", "superseded_by", "errors", "fingerprint", "fix_did_not_help")
_REPEATED = LIST_FIELDS | {"error"}
_EXAMPLES = {
    "decision": '--title "Use Postgres" --rationale "One less service" --alternative Redis',
    "pattern": '--name "Thin handlers" --description "Logic lives in services/" --file src/api',
    "failure": '--approach "Tests on SQLite" --reason "No SKIP LOCKED" --fix "Run make db"',
    "lesson": '--error "pytest: command not found" --fix "Run uv run pytest"',
    "preference": "--key test_runner --value vitest",
}


def _flag(field: str) -> str:
    return "--" + (field.removesuffix("s") if field in LIST_FIELDS else field)


def _field_options(*kinds: Kind) -> list[click.Parameter]:
    rules = {name: rule for kind in kinds for name, rule in entry_schema(kind)["properties"].items()}
    return [
        click.Option(
            ["--fix", _flag(name), name] if name == "suggestion" else [_flag(name), name],
            multiple=name in _REPEATED,
            help=rule["description"] + (" Repeat it for more." if name in _REPEATED else ""),
        )
        for name, rule in rules.items()
        if name not in _NO_FLAG
    ]


def _given(flags: dict[str, Any]) -> Entry:
    fields: Entry = {}
    for name, value in flags.items():
        if isinstance(value, str):
            fields[name] = _json_or_text(typed(value)) if name == "value" else typed(value)
        elif value:
            fields[name] = list(map(typed, value)) if name in _REPEATED else value
    if "error" in fields:
        fields["error"], *further = fields["error"]
        if further:
            fields["errors"] = further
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
    text = Decoded(read_input(file), "--from").text
    rows = [line for line in text.split("\n") if line.strip()]
    if len(rows) > 1 and rows[0].lstrip().startswith("{") and rows[0].rstrip().endswith("}"):  # JSON Lines
        return [_parsed(row, f"row {number}") for number, row in enumerate(rows, 1)]
    value = _parsed(text, "")
    return value if isinstance(value, list) else [value]


def _parsed(text: str, row: str) -> Any:
    try:
        return JsonText(text, "").value
    except DamagedFileError as error:
        where = f"{row or f'line {error.line}'}, column {error.column}"
        advice = "Nothing was written. Give a JSON object, an array of them, or one on each line."
        raise StoreError(f"--from, {where}: {error.cause}. {advice}") from None


class _Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_EXAMPLES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        name = "lesson" if cmd_name.lower() in LESSON_NAMES else kind_argument(cmd_name).name
        return with_store_options(_add_command(name))


@click.group("add", cls=_Kinds, subcommand_metavar="KIND [FLAGS]...")
def add_command() -> None:
    """Add an entry, and print its id. Add --local to what is true of this machine only.

    \b
    Examples:
      gv-memory add lesson --error "pytest: command not found" --fix "Run uv run pytest"
      gv-memory add preference --key test_runner --value vitest
      gv-memory add decision --help
    """


def _add_command(name: str) -> click.Command:
    text = f"Add a {name}.\n\n\b\nExample:\n  gv-memory add {name} {_EXAMPLES[name]}"

    @click.command(name, params=_field_options(kind_argument(name)), help=text)
    @click.option("--pin", "pinned", flag_value=True, default=None, help="Show it first in every session's digest.")
    @click.option("--supersedes", metavar="ID", help="The entry that this one replaces.")
    @click.option("--from", "source", type=click.File("rb"), help="Read entries as JSON or JSON Lines; - is stdin.")
    @click.pass_obj
    def command(place: Place, /, supersedes: str | None, source: BinaryIO | None, **flags: Any) -> None:
        given = _given(flags)
        batch = [_with_flags(item, given) for item in _from_file(source)] if source else [_typed_in(place, name, given)]
        store = place.open()
        results = writing.add(store, name, batch, supersedes=supersedes)
        for added in results:
            _report(writing.explained(store, added, compare=len(batch) == 1), given)
        undated = sum(added.is_new and "date" not in row for added, row in zip(results, batch, strict=True))
        if source and undated:
            tell(f"Rows that had no date, and are dated today: {undated}.")

    return command


def _typed_in(place: Place, name: str, given: Entry) -> Entry:
    kind = kind_argument(name)
    needed = ["suggestion"] if name == "lesson" else [kind.headline, kind.body]
    if missing := [_flag(field) for field in needed if field not in given]:
        raise click.UsageError(f"A {name} needs {' and '.join(missing).replace('suggestion', 'fix')}.")
    if name == "lesson" and not place.is_global and (package := package_at(".", place.open().root)):
        return {"files": [package], **given}
    return given


def _with_flags(item: Any, given: Entry) -> Any:
    return {**item, **given} if isinstance(item, dict) else item


def _report(done: writing.Done, given: Entry) -> None:
    click.echo(inert(done.entry["id"]))
    if "error" in given and given["error"] != done.entry.get("error"):
        done.quoted.append(f"Of the error, this is kept: {done.entry.get('error')}")
    tell(*done.remarks, quoted=done.quoted)


@click.command("edit", params=_field_options(*KINDS))
@click.argument("id")
@click.option("--pin/--unpin", "pinned", default=None, help="Show it first in every session's digest, or stop that.")
@click.option("--status", type=click.Choice(["active", "superseded", "resolved"]), help="Retire it, or revive it.")
@click.option("--supersedes", metavar="ID", help="The entry that this one replaces.")
@click.option("--unset", metavar="FIELD", multiple=True, help="Take a field out.")
@click.pass_obj
def edit_command(place: Place, /, id: str, supersedes: str | None, unset: tuple[str, ...], **flags: Any) -> None:
    """Set fields of an entry. Its id stays. A list flag sets the whole list.

    \b
    Examples:
      gv-memory edit 3f9a --rationale "SKIP LOCKED is fast enough" --pin
      gv-memory edit 3f9a --unset tags
      gv-memory edit 3f9a --supersedes 7c1e
    """
    fields = _given(flags)
    unpinned = ("pinned",) if flags["pinned"] is False else ()
    if not (fields or unset or unpinned or supersedes):
        raise click.UsageError("Name at least one field to change.")
    store = place.open()
    before = writing.own_entry(store, id)
    _refuse_fields_that_it_lacks(before, fields, unset)
    if "status" in unset:  # a successor alone would keep it retired
        unset += ("superseded_by",)
    if "error" in fields or "error" in unset:  # --error sets the whole list
        unset += ("errors",)
    _report(writing.edit(store, before, fields, unset + unpinned, supersedes), fields)


def _refuse_fields_that_it_lacks(entry: Entry, fields: Entry, unset: tuple[str, ...]) -> None:
    kind = kind_of(entry)
    for name in fields:
        if name not in kind.fields:
            raise click.UsageError(f"{writing.id_of(entry)} is a {kind.name}, which takes no {_flag(name)}.")
    for name in unset:
        if name not in entry or name in ("id", "kind"):
            raise click.UsageError(f"{writing.id_of(entry)} has no field {name} to take out.")


@click.command("resolve")
@click.argument("id")
@click.option("--fix", required=True, help="What ended the failure. It becomes the entry's suggestion.")
@click.pass_obj
def resolve_command(place: Place, id: str, fix: str) -> None:
    """Record what ended a failure, for whoever meets it next. Add --local if it is true of this machine only.

    \b
    Example:
      gv-memory resolve 7c1e --fix "Install the dev extra: pip install -e '.[dev]'"
    """
    project = None
    if place.is_global:  # the hook offered the id in this project
        with suppress(StoreError):
            project = location.choose_root(place.root, os.getcwd())
        place.root = None
    _report(writing.resolve(place.open(), id, typed(fix), {}, project, os.path.realpath(".")), {})
