"""What the verbs share: the chosen store, kinds as arguments, and the two output streams."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO, TextIO

import click

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import for_a_model, inert, inert_json
from goodvibes_memory.recall.sources import first_day
from goodvibes_memory.store import disk, location
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import Kind, kind_named
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.store import Store

_ABOUT_NO_ENTRIES = ("init", "hook", "doctor", "uninstall", "merge", "mcp")


def _since(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        if value:
            first_day(value)
    except StoreError as error:
        raise click.BadParameter(str(error)) from None
    return value


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
since_option = click.option("--since", metavar="WHEN", callback=_since, help="Only since a date, or a span such as 7d.")


class Place:
    """The options that choose a store. It is opened late, so that --help works anywhere."""

    def __init__(self, root: str | None, is_global: bool, is_local: bool) -> None:
        self.root = root
        self.is_global = is_global
        self.is_local = is_local
        self._warnings: list[str] = []

    def open(self, start: str = ".") -> Store:
        if self.is_global and (self.root or self.is_local):
            raise click.UsageError(f"Give {'--root' if self.root else '--local'} or --global, not both.")
        root = location.home() if self.is_global else location.choose_root(self.root, os.path.abspath(start))
        return (LocalStore if self.is_local else Store)(root, warn=self._warnings.append)

    def tell_warnings(self) -> None:
        if self._warnings:
            click.echo(for_reader(sys.stderr, [f"Warning: {text}" for text in dict.fromkeys(self._warnings)]), err=True)


def with_store_options(command: click.Command) -> click.Command:
    """Let --local and --global stand after the command too. The first page of the help describes them."""
    if not any(option.name == "is_global" for option in command.params):
        for flag in ("local", "global"):
            names = [f"--{flag}", f"is_{flag}"]
            command.params.append(click.Option(names, is_flag=True, hidden=True, expose_value=False, callback=_choose))
    return command


def _choose(ctx: click.Context, option: click.Parameter, is_given: bool) -> None:
    if is_given:
        setattr(ctx.obj, str(option.name), True)
    if ctx.obj and ctx.obj.is_local and ctx.info_name in _ABOUT_NO_ENTRIES:
        raise click.UsageError(f"`{ctx.info_name}` takes no --local, which chooses where entries are kept.")


def kind_argument(name: str) -> Kind:
    try:
        return kind_named(name)
    except StoreError as error:
        raise click.UsageError(str(error)) from None


def typed(text: str) -> str:
    """An argument as it was typed. Under an ASCII locale, Python hands over UTF-8 bytes undecoded."""
    with suppress(UnicodeError):
        return text.encode("utf-8", "surrogateescape").decode()
    return text


def read_input(file: BinaryIO) -> bytes:
    data = file.read(disk.MAX_FILE + 1)
    disk.refuse_oversize("The input", len(data))
    return data


def for_reader(stream: TextIO, messages: Sequence[str], quoted: Sequence[str] = ()) -> str:
    """Our messages and the stored text that they quote. What is no terminal may be a model, which needs the block."""
    text = "\n".join([*messages, *quoted]) if stream.isatty() else for_a_model(messages, quoted)
    return inert(text, keep="\n\t")


def tell(*messages: str, quoted: Sequence[str] = ()) -> None:
    """Everything but a result goes to stderr."""
    if messages or quoted:
        click.echo(for_reader(sys.stderr, messages, quoted), err=True)


def print_quoted(lines: Sequence[str]) -> None:
    click.echo(for_reader(sys.stdout, [], lines))


def print_json(value: Any) -> None:
    click.echo(inert_json(dump(value)))
