"""What the verbs share: the chosen store, rows from a file, and the two output streams."""

import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TextIO

import click

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.quoting import for_a_model, inert, one_line
from goodvibes_memory.store import disk, location
from goodvibes_memory.store.files import QUOTE, REMARK, WARNING, LocalStore, Store
from goodvibes_memory.store.jsontext import decode, dump, parse

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
since_option = click.option("--since", metavar="WHEN", help="Only since a date, or a span such as 7d.")


@dataclass
class Place:
    """The options that choose a store. It is opened late, so that --help works anywhere."""

    root: str | None
    is_global: bool
    is_local: bool
    also: tuple[str, ...]
    notes: dict[str, int] = field(default_factory=dict)  # each text with its level

    def open(self, start: str = ".") -> Store:
        if self.is_global and (self.root or self.is_local):
            raise click.UsageError("--global goes with neither --root nor --local.")
        root = location.home() if self.is_global else location.choose_root(self.root, start)
        return (LocalStore if self.is_local else Store)(root, lambda level, text: self.notes.setdefault(text, level))

    def tell_notes(self) -> None:
        def at(wanted: int) -> list[str]:
            return [text for text, level in self.notes.items() if level == wanted]

        tell(*map("Warning: {}".format, at(WARNING)), *at(REMARK), quoted=at(QUOTE))


def with_store_options(command: click.Command) -> click.Command:
    """Let --local follow the verb. The options that leave the project may not, so that a verb is safe to allow."""
    command = copy(command)
    command.params = copy(command.params)
    for flag in ("--local", "--global", "--also", "--root"):
        is_flag = flag in ("--local", "--global")
        command.params.append(click.Option([flag], is_flag=is_flag, hidden=True, expose_value=False, callback=_choose))
    return command


def _choose(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value and option.name != "local":
        flag = f"{option.opts[0]} {value}".removesuffix(" True")
        raise click.UsageError(f"It goes before the command: {ctx.command_path.replace(' ', f' {flag} ', 1)} ...")
    ctx.obj.is_local |= bool(value)


def read_input(path: str) -> bytes:
    with click.open_file(path, "rb") as file:
        data: bytes = file.read(disk.MAX_FILE + 1)
    disk.refuse_oversize("The input", len(data))
    return data


def read_rows(path: str) -> list[Any]:
    """One JSON value, an array of them, or one on each line."""
    text = decode(read_input(path), path)
    lines = text.strip().split("\n")
    if lines[0].startswith("{") and lines[0].rstrip().endswith("}"):
        text = "[" + "\n".join(line and f"{line}," for line in map(str.strip, lines)) + "]"
    try:
        value = parse(text)
    except DamagedFileError as error:
        raise StoreError(
            f"{path}, line {error.line}: {error.cause}. Give JSON or JSON Lines. Nothing was written."
        ) from None
    return value if isinstance(value, list) else [value]


def for_reader(stream: TextIO, messages: Sequence[str], quoted: Sequence[str] = ()) -> str:
    """Our messages and the stored text that they quote. What is no terminal may be a model, which needs the block."""
    text = "\n".join([*messages, *quoted]) if stream.isatty() else for_a_model(messages, quoted)
    return inert(text, keep="\n\t")


def tell(*messages: str, quoted: Sequence[str] = ()) -> None:
    """Everything but a result goes to stderr."""
    if messages or quoted:
        click.echo(for_reader(sys.stderr, messages, quoted), err=True)


def print_row(*cells: str) -> None:
    click.echo("\t".join(one_line(cell, 2000) for cell in cells))


def print_json(value: Any) -> None:
    click.echo(inert(dump(value, "  "), keep="\n"))


def print_result(value: Any, lines: Sequence[str], as_json: bool, otherwise: str = "") -> None:
    """The value as JSON, or else the lines, which quote stored text."""
    if as_json:
        print_json(value)
    elif lines:
        click.echo(for_reader(sys.stdout, [], lines))
    elif otherwise:
        tell(otherwise)
