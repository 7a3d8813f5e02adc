"""What the verbs share: the chosen store, kinds as arguments, and the two output streams."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from typing import Any, TypeVar, cast

import click

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert
from goodvibes_memory.store import location
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import Kind, kind_named
from goodvibes_memory.store.store import Store

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Place:
    """The options that choose a store. It is opened late, so that --help works anywhere."""

    def __init__(self, root: str | None, is_global: bool) -> None:
        self.root = root
        self.is_global = is_global
        self._said: set[str] = set()

    def open(self, start: str = ".") -> Store:
        root = location.home() if self.is_global else location.choose_root(self.root, os.path.abspath(start))
        return Store(root, warn=self._warn)

    def _warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tell(f"Warning: {text}")


def kind_argument(name: str) -> Kind:
    try:
        return kind_named(name)
    except StoreError as error:
        raise click.UsageError(str(error)) from None


def typed(value: T) -> T:
    """An argument as it was typed. Under an ASCII locale, Python hands over UTF-8 bytes undecoded."""
    if isinstance(value, str) and not value.isascii():
        with suppress(UnicodeError):
            return cast(T, value.encode("utf-8", "surrogateescape").decode())
    return value


def tell(text: str) -> None:
    """Everything but a result goes to stderr."""
    click.echo(inert(text, keep="\n"), err=True)


def print_json(value: Any) -> None:
    text = dump(value)
    click.echo(inert_json(text) if sys.stdout.isatty() else text)


def inert_json(text: str) -> str:
    return "".join(c if c == "\n" or inert(c) == c else json.dumps(c)[1:-1].replace("\x7f", "\\u007f") for c in text)
