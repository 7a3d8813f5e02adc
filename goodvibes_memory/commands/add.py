"""add, edit and resolve. There is one flag a field, described by the field's schema."""

import json
import os
from contextlib import suppress
from typing import Any

import click

from goodvibes_memory.api import UNSET, Memory, add_all
from goodvibes_memory.commands.common import Place, print_row, read_rows, with_store_options
from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import Entry, location
from goodvibes_memory.store.entries import content, kind_of
from goodvibes_memory.store.jsontext import load
from goodvibes_memory.store.kinds import KINDS, LIST_FIELDS, Kind, entry_schema, kind_named, singular

_NO_FLAG = "id pinned status superseded_by errors fingerprint fix_did_not_help".split()
_FLAGS = {"suggestion": ["--fix", "--suggestion"], "notes": ["--notes"]}
_NAMES = "rule lesson decision pattern failure preference".split()
_supersedes_option = click.option("--supersedes", metavar="ID", help="The entry that this one replaces.")


def _field_options(*kinds: Kind) -> list[click.Parameter]:
    options: dict[str, click.Parameter] = {}
    for name, rule in (item for kind in kinds for item in entry_schema(kind)["properties"].items()):
        is_repeated = name in (*LIST_FIELDS, "error")
        flags = _FLAGS.get(name, [f"--{name.removesuffix('s')}"])
        options[name] = click.Option([*flags, name], multiple=is_repeated, help=rule["description"])
    return [option for name, option in options.items() if name not in _NO_FLAG]


def _given(flags: dict[str, Any]) -> Entry:
    fields = {name: value for name, value in flags.items() if value not in (None, ())}
    fields |= {name: list(fields[name]) for name in fields.keys() & LIST_FIELDS}
    if "value" in fields:
        fields["value"] = _json_or_text(fields["value"])
    if "error" in fields:
        fields["error"], *further = fields["error"]
        if further:
            fields["errors"] = further
    return fields


def _json_or_text(text: str) -> Any:
    """`true`, `4` and `[1]` are JSON. `3.10` and `007` would not come back as typed, so they stay text."""
    with suppress(ValueError):
        value = load(text)
        if not isinstance(value, int | float) or json.dumps(value) == text:
            return value
    return text


class _Kinds(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if singular(cmd_name) not in _NAMES:
            return None
        return with_store_options(_add_command(singular(cmd_name)))


@click.group("add", cls=_Kinds, subcommand_metavar="KIND [FLAGS]...")
def add_command() -> None:
    """Add an entry, and print its id. Add --local to what is true of this machine only.

    Repeat --file, --hold, --tag, --error, --alternative or --tried to give several.

    \b
    Examples:
      gv-memory add rule "Never push to main; open a pull request" --hold "git push"
      gv-memory add lesson --error "pytest: command not found" --fix "Run uv run pytest"
      gv-memory add decision --title "Use Postgres" --rationale "One less service" --alternative Redis
      gv-memory add pattern --name "Thin handlers" --description "Logic lives in services/" --file src/api
      gv-memory add failure --approach "Tests on SQLite" --reason "No SKIP LOCKED" --fix "Run make db"
      gv-memory add preference --key test_runner --value vitest
    """


def _add_command(name: str) -> click.Command:
    kind = kind_named(name)
    options = _field_options(kind)
    needed = {"rule": {"text"}, "lesson": {"suggestion"}}.get(name, {kind.headline, kind.body})
    if name == "rule":
        options = [click.Argument(["text"], required=False), *options[2:]]

    @click.command(name, params=options, help=f"Add a {name}. Examples: gv-memory add --help")
    @click.option("--pin", "pinned", flag_value=True, default=None, help="Tell it whole at the start of every session.")
    @_supersedes_option
    @click.option(
        "--from", "source", metavar="FILE", help="Read JSON or JSON Lines from a file in the project; - is stdin."
    )
    @click.pass_obj
    def command(place: Place, /, supersedes: str | None, source: str | None, **flags: Any) -> None:
        store, fields = place.open(), _given(flags)
        if source:
            _refuse_outside_file(source, location.find_root(".") if place.is_global else store.root)
            rows = [row | fields if isinstance(row, dict) else row for row in read_rows(source)]
        else:
            rows = [fields]
            for option in options:
                if option.name in needed.difference(fields):
                    raise click.MissingParameter(param=option)
        for entry in add_all(store, name, rows, supersedes, bool(source)):
            print_row(entry["id"])

    return command


def _refuse_outside_file(path: str, root: str) -> None:
    """`add` may run without a prompt, and must not copy the user's other files into git."""
    if path != "-" and not (os.path.isfile(path) and location.is_within(location.real(path), root)):
        raise StoreError(f"{path} is no file in the project. For one outside it, write: --from - < {path}")


@click.command("edit", params=_field_options(*KINDS))
@click.argument("id")
@click.option("--pin/--unpin", "pinned", default=None, help="Tell it at the start of every session, or stop that.")
@click.option("--status", type=click.Choice(["active", "superseded", "resolved"]), help="Retire it, or revive it.")
@_supersedes_option
@click.option("--unset", metavar="FIELD", multiple=True, help="Take a field out.")
@click.pass_obj
def edit_command(place: Place, /, id: str, supersedes: str | None, unset: tuple[str, ...], **flags: Any) -> None:
    """Set fields of an entry. Its id stays. A list flag sets the whole list.

    A rule's text is its --value.

    \b
    Examples:
      gv-memory edit 3f9a --rationale "SKIP LOCKED is fast enough" --pin
      gv-memory edit 3f9a --unset tags
      gv-memory edit 3f9a --supersedes 7c1e
    """
    memory, fields = Memory(place.open()), _given(flags)
    if not (fields or unset or supersedes):
        raise click.UsageError("Name at least one field to change.")
    entry = memory.get(id)
    unknown = fields.keys() - kind_of(entry).fields
    unknown |= unset - content(entry).keys()
    if unknown:
        raise click.UsageError(f"That {entry['kind']} has no field {min(unknown)}.")
    if "error" in fields:
        fields.setdefault("errors", UNSET)
    if fields.get("pinned") is False:
        fields["pinned"] = UNSET
    print_row(memory.update(id, dict.fromkeys(unset, UNSET) | fields, supersedes=supersedes)["id"])


@click.command("resolve")
@click.argument("id")
@click.option("--fix", required=True, help="What works. It becomes the entry's suggestion.")
@click.pass_obj
def resolve_command(place: Place, id: str, fix: str) -> None:
    """Give a failure its fix, or correct a lesson. The id is an entry's, or one that learn lists.

    \b
    Example:
      gv-memory resolve 7c1e --fix "Install the dev extra: pip install -e '.[dev]'"
    """
    print_row(Memory(place.open()).resolve(id, fix)["id"])
