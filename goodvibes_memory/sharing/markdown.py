"""Export as a folder of Markdown notes with front matter and an index, as Obsidian opens them."""

import json
import os
import re
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import inert, one_line
from goodvibes_memory.store import disk
from goodvibes_memory.store.entries import Entry, headline, is_live, kind_of
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import KINDS
from goodvibes_memory.store.location import inside
from goodvibes_memory.words import unaccented

_MANIFEST = ".gv-memory-export.json"
_PROPERTIES = ("id", "kind", "date", "status", "pinned", "superseded_by", "tags", "files")
_NOT_YAML = "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
# An underscore is plain only between two letters or digits.
_MARKUP = r"(?m)[\\`*\[\]<#|~$]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])|%(?=%)|=(?==)|^[-+>=]"


def export(entries: list[Entry], folder: str) -> None:
    """Replaces only what an earlier export wrote and nobody has edited since."""
    if os.path.isfile(folder):
        raise StoreError(f"{folder} is a file. Name a folder for the notes.")
    folder = os.path.realpath(folder)
    paths = [_path(entry) for entry in entries]
    by_id = {entry["id"]: path for entry, path in zip(entries, paths, strict=True)}
    pages = {path: _page(entry, by_id).encode() for entry, path in zip(entries, paths, strict=True)}
    pages["index.md"] = _index(entries, paths).encode()
    _write(pages, folder)


def _write(pages: dict[str, bytes], folder: str) -> None:
    earlier = _manifest(folder)
    places = {name: inside(folder, name) for name in pages.keys() | earlier.keys()}
    found = {name: disk.read_bytes(place) for name, place in places.items()}
    ours = {name for name, digest in _hashes(found).items() if earlier.get(name) == digest}
    for name in pages.keys() - ours:
        if found[name] not in (b"", pages[name]):
            raise StoreError(f"{places[name]} holds somebody's own writing. Move it, or export elsewhere.")
    for name in ours - pages.keys():
        disk.discard(places[name])
    for name, data in pages.items():
        if found[name] != data:
            disk.replace(places[name], data, is_durable=False)  # an export can be made again
    disk.replace(inside(folder, _MANIFEST), json.dumps(_hashes(pages), indent=2).encode())


def _manifest(folder: str) -> dict[str, str]:
    try:
        return dict(json.loads(disk.read_bytes(inside(folder, _MANIFEST))))
    except (ValueError, TypeError):
        return {}


def _hashes(pages: dict[str, bytes]) -> dict[str, str]:
    return {name: short_hash(repr(data)) for name, data in pages.items()}


def _path(entry: Entry) -> str:
    words = "-".join(re.findall(r"[^\W_]+", unaccented(headline(entry)[:200]).lower()))[:48].strip("-")
    suffix = entry["id"] if re.fullmatch(r"[a-z0-9_-]{1,40}", entry["id"]) else short_hash(entry["id"], length=8)
    return f"{kind_of(entry).plural}/{words or entry['kind']}-{suffix}.md"


def _page(entry: Entry, paths: dict[str, str]) -> str:
    kind = kind_of(entry)
    properties = [f"{name}: {_yaml(entry[name])}" for name in _PROPERTIES if name in entry]
    parts = ["\n".join(["---", *properties, "---"]), f"# {_text(one_line(headline(entry), 2**20))}"]
    if successor := paths.get(str(entry.get("superseded_by"))):
        parts.append(f"Superseded by [{_text(entry['superseded_by'])}](../{successor}).")
    for name, value in entry.items():
        if name not in (*_PROPERTIES, kind.headline):
            body = _text(value)
            if isinstance(value, list) and name != "value":
                body = "\n".join("- " + _text(item).replace("\n", "\n  ") for item in value)
            parts += [f"## {_text(one_line(name.replace('_', ' ').capitalize(), 200))}", body]
    return "\n\n".join(parts) + "\n"


def _index(entries: list[Entry], paths: list[str]) -> str:
    lines = ["# Project memory"]
    for kind in KINDS:
        links = [
            f"- [{_text(one_line(headline(entry), 200))}]({path})" + ("" if is_live(entry) else " (superseded)")
            for entry, path in zip(entries, paths, strict=True)
            if entry["kind"] == kind.name
        ]
        if links:
            lines += ["", f"## {kind.plural.capitalize()}", "", *links]
    return "\n".join(lines) + "\n"


def _yaml(value: Any) -> str:
    """JSON is YAML, once the characters that YAML forbids are escaped."""
    return re.sub(_NOT_YAML, lambda match: f"\\u{ord(match[0]):04x}", dump(value, indent=None))


def _text(value: Any) -> str:
    """Text that Markdown shows as it is: no links, embeds, HTML, headings or emphasis."""
    text = inert(value if isinstance(value, str) else dump(value, indent=None), keep="\n\t")
    return re.sub(_MARKUP, r"\\\g<0>", text)
