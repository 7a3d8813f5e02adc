"""Export as a folder of Markdown notes with front matter and an index, as Obsidian opens them."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert, one_line
from goodvibes_memory.recall.words import unaccented
from goodvibes_memory.store import disk
from goodvibes_memory.store.entries import Entry, headline, is_live
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import KINDS, kind_named
from goodvibes_memory.store.location import inside

_MANIFEST = ".gv-memory-export.json"
_PROPERTIES = ("id", "kind", "date", "status", "pinned", "superseded_by", "tags", "files")


def export(entries: list[Entry], folder: str) -> None:
    """Replaces only what an earlier export wrote and nobody has edited since."""
    if os.path.isfile(folder):
        raise StoreError(f"{folder} is a file. Name a folder for the notes.")
    folder = os.path.realpath(folder)
    paths = {entry["id"]: _path(entry) for entry in entries}
    pages = {_path(entry): _page(entry, paths).encode() for entry in entries} | {"index.md": _index(entries).encode()}
    try:
        earlier = dict(json.loads(disk.read_bytes(inside(folder, _MANIFEST)) or b"{}"))
    except (ValueError, TypeError):
        earlier = {}
    found = {name: disk.read_bytes(inside(folder, name)) for name in {*pages, *earlier}}
    ours = {name for name, data in found.items() if earlier.get(name) == short_hash(repr(data))}
    for name, data in pages.items():
        if found[name] not in (b"", data) and name not in ours:
            raise StoreError(
                f"{os.path.join(folder, name)} holds somebody's own writing. Move it, or export elsewhere."
            )
    for name in ours - pages.keys():
        disk.discard(inside(folder, name))
    for name, data in pages.items():
        if found[name] != data:
            disk.replace(inside(folder, name), data)
    manifest = {name: short_hash(repr(data)) for name, data in pages.items()}
    disk.replace(inside(folder, _MANIFEST), json.dumps(manifest, indent=2).encode())


def _path(entry: Entry) -> str:
    words = "-".join(re.findall(r"[^\W_]+", unaccented(headline(entry)[:200]).lower()))[:48].strip("-")
    suffix = entry["id"] if re.fullmatch(r"[a-z0-9_-]{1,40}", entry["id"]) else short_hash(entry["id"], length=8)
    return f"{kind_named(entry['kind']).plural}/{words or entry['kind']}-{suffix}.md"


def _page(entry: Entry, paths: dict[str, str]) -> str:
    kind = kind_named(entry["kind"])
    properties = [f"{name}: {_yaml(entry[name])}" for name in _PROPERTIES if name in entry]
    parts = ["\n".join(["---", *properties, "---"]), f"# {_text(one_line(headline(entry), 2**20))}"]
    if successor := paths.get(str(entry.get("superseded_by"))):
        parts.append(f"Superseded by [{_text(entry['superseded_by'])}](../{successor}).")
    for name, value in entry.items():
        if name not in (*_PROPERTIES, kind.headline):
            items = value if isinstance(value, list) and name != "value" else None
            body = (
                _text(value) if items is None else "\n".join("- " + _text(item).replace("\n", "\n  ") for item in items)
            )
            parts += [f"## {_text(one_line(name.replace('_', ' ').capitalize(), 200))}", body]
    return "\n\n".join(parts) + "\n"


def _index(entries: list[Entry]) -> str:
    lines = ["# Project memory"]
    for kind in KINDS:
        links = [
            f"- [{_text(one_line(headline(entry), 200))}]({_path(entry)})" + ("" if is_live(entry) else " (superseded)")
            for entry in entries
            if entry["kind"] == kind.name
        ]
        lines += ["", f"## {kind.plural.capitalize()}", "", *links] if links else []
    return "\n".join(lines) + "\n"


def _yaml(value: Any) -> str:
    """JSON is YAML, once the characters that YAML forbids are escaped."""
    text = dump(value, indent=None)
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]",
        lambda match: f"\\u{ord(match[0]):04x}",
        text,
    )


def _text(value: Any) -> str:
    """Text that Markdown shows as it is: no links, embeds, HTML, headings or emphasis."""
    text = inert(value if isinstance(value, str) else dump(value, indent=None), keep="\n\t")
    return re.sub(r"(?m)[\\`*\[\]<#|~$]|&(?=#?\w{1,32};)|(?<!\w)_|_(?!\w)|%(?=%)|=(?==)|^[-+>=]", r"\\\g<0>", text)
