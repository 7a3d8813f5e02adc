"""export: as JSON Lines, or as a folder of Markdown notes with an index, as Obsidian opens them."""

import os
import re

import click

from goodvibes_memory.commands.common import Place, tell
from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert, one_line
from goodvibes_memory.recall.lines import as_text, title
from goodvibes_memory.store import Entry, disk, short_hash
from goodvibes_memory.store.entries import safe_id
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import inside, real
from goodvibes_memory.store.state import json_or_none

_MANIFEST = ".gv-memory-export.json"  # the hash of each note as it was written
_PROPERTIES = "id kind date status pinned superseded_by tags files".split()
# An underscore is plain only between two letters or digits.
_MARKUP = r"(?m)[\\`*\[\]<#|~$]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])|%(?=%)|=(?==)|^[-+>=]"


@click.command("export")
@click.option("--format", "form", type=click.Choice(["jsonl", "markdown"]), default="jsonl", show_default=True)
@click.option("--out", metavar="PATH", default="-", help="The file, or for Markdown the folder. Default: stdout.")
@click.pass_obj
def export_command(place: Place, form: str, out: str) -> None:
    """Write every entry as JSON Lines, or as a folder of Markdown notes.

    \b
    Examples:
      gv-memory export --out memory.jsonl
      gv-memory export --format markdown --out notes
    """
    store = place.open()
    entries = [entry for kind in KINDS for entry in store.read(kind)]  # raises, so no backup lacks a damaged file
    text = "".join(inert(dump({"kind": entry["kind"], "id": entry["id"], **entry})) + "\n" for entry in entries)
    if form == "markdown":
        if out == "-":
            raise click.UsageError("Markdown is a folder of notes. Name it with --out.")
        _write_notes(_pages(entries), real(out))
    elif out == "-":
        click.echo(text, nl=False)
        return
    elif disk.read_bytes(out)[:9] in (b"", b'{"kind": '):
        disk.replace(real(out), text.encode())
    else:
        raise StoreError(f"{out} exists, and is not an earlier export. Remove it, or name another file.")
    tell(f"Exported to {out}. Entries: {len(entries)}.")


def _pages(entries: list[Entry]) -> dict[str, bytes]:
    links = [f"- {entry['kind']}: [{_text(one_line(title(entry), 200))}]({_path(entry)})\n" for entry in entries]
    index = "".join(["# Project memory\n\n", *links]).encode()
    return {_path(entry): _page(entry).encode() for entry in entries} | {"index.md": index}


def _write_notes(pages: dict[str, bytes], folder: str) -> None:
    """Replaces only what an earlier export wrote and nobody has edited since."""
    earlier = json_or_none(disk.read_bytes(inside(folder, _MANIFEST))) or {}
    found = {name: disk.read_bytes(inside(folder, name)) for name in [*pages, *earlier]}
    ours = {name for name, data in found.items() if earlier.get(name) == _hash(data)}
    for name in pages.keys() - ours:
        if found[name] not in (b"", pages[name]):
            raise StoreError(f"{name} in that folder holds somebody's own writing. Move it, or export elsewhere.")
    for name in ours - pages.keys():
        os.unlink(inside(folder, name))
    pages[_MANIFEST] = dump(dict(zip(pages, map(_hash, pages.values()), strict=True))).encode()
    for name, data in pages.items():
        if found.get(name) != data:
            disk.replace(inside(folder, name), data)


def _hash(data: bytes) -> str:
    return short_hash(repr(data))


def _path(entry: Entry) -> str:
    words = re.findall(r"[^\W_]+", title(entry)[:48].lower())
    return f"{entry['kind']}s/{'-'.join([*words, safe_id(entry)])}.md"


def _page(entry: Entry) -> str:
    properties = [inert(f"{name}: {dump(entry[name])}") for name in _PROPERTIES if name in entry]  # JSON is YAML
    parts = ["\n".join(["---", *properties, "---"]), f"# {_text(one_line(title(entry), 200))}"]
    for name, value in entry.items():
        if name not in _PROPERTIES:
            parts += [f"## {_text(one_line(name, 200))}", _text(as_text(value))]
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    """Text that Markdown shows as it is: no links, embeds, HTML, headings or emphasis."""
    return re.sub(_MARKUP, r"\\\g<0>", inert(text, keep="\n\t"))
