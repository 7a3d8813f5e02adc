"""Export as JSON Lines, and import that or another store."""

import os
from pathlib import Path
from typing import Any

from goodvibes_memory.errors import DamagedFileError, InvalidEntryError, StoreError
from goodvibes_memory.quoting import inert_json
from goodvibes_memory.sharing.pairing import error_key
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, content, is_automatic, is_live, read_entries, stored_key
from goodvibes_memory.store.jsontext import JsonText, as_typed, dump
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.location import has_store, named_root
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import update_all

Rows = list[tuple[str, Any]]  # each value with the place that it came from

_ADVICE = "Nothing was imported. Give a file written by `gv-memory export`, or a project's folder."


def json_lines(entries: list[Entry]) -> bytes:
    lines = (dump({"kind": entry["kind"], "id": entry["id"], **entry}, indent=None) + "\n" for entry in entries)
    return inert_json("".join(lines)).encode()  # some readers end a line at characters that JSON allows unescaped


def write_json_lines(data: bytes, path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        Path(path).write_bytes(data)
    elif disk.read_bytes(path)[:9] in (b"", b'{"kind": '):
        disk.replace(os.path.realpath(path), data)
    else:
        raise StoreError(f"{path} exists, and is not an earlier export. Remove it, or name another file.")


def import_entries(store: Store, incoming: dict[Kind, Rows], *, apply: bool) -> "Import":
    kinds = list(filter(incoming.get, KINDS))
    if apply:
        return update_all(store, kinds, lambda drafts: Import(drafts, incoming))
    return Import({kind: Draft(kind, store.document(kind)) for kind in kinds}, incoming)


class Import:
    """Adds to the drafts what they lack. Raises InvalidEntryError if any incoming entry is invalid."""

    def __init__(self, drafts: dict[Kind, Draft], incoming: dict[Kind, Rows]) -> None:
        self.added: list[Entry] = []
        self.present = 0  # how many were here already
        self.differing: list[Entry] = []  # here already with other content, which is kept
        self._problems: list[str] = []
        self._ids: dict[str, str] = {}  # each incoming id, and what that entry is called here
        own = drafts[PREFERENCE].entries if PREFERENCE in drafts else []
        preferred = {entry["key"]: entry["id"] for entry in filter(is_live, own)}  # these values stay the live ones
        for kind, draft in drafts.items():
            self._take_all(draft, incoming[kind])
        if self._problems:
            raise InvalidEntryError(
                "\n".join(["Nothing was imported. Mend these and try again:", *self._problems[:20]])
            )
        for entry in self.added:
            if entry.get("superseded_by") in self._ids:
                entry["superseded_by"] = self._ids[entry["superseded_by"]]
            if entry["kind"] == PREFERENCE.name and is_live(entry) and entry["key"] in preferred:
                entry.update(status="superseded", superseded_by=preferred[entry["key"]])

    def _take_all(self, draft: Draft, rows: Rows) -> None:
        draft.keeps_ambiguous_dates = True
        self._by_content = {_essence(entry): entry for entry in draft.entries}
        self._by_id = {entry["id"]: entry for entry in draft.entries}
        self._errors = {error_key(ours): ours for ours in filter(is_live, draft.entries) if "fingerprint" in ours}
        entries = read_entries(draft.kind, [value for _, value in rows])
        for (place, value), entry in zip(rows, entries, strict=True):
            try:
                if entry:
                    self._ids[entry["id"]] = self._take(draft, entry)["id"]
                elif value is not None:  # it is no entry, and this says why
                    draft.admit(value if isinstance(value, dict) else {})
            except InvalidEntryError as error:
                self._problems.append(f"{place}: {str(error).removesuffix(' Nothing was written.')}")

    def _take(self, draft: Draft, theirs: Entry) -> Entry:
        """Returns the entry that stands for it here."""
        entry = theirs if _essence(theirs) in self._by_content else {**draft.admit(theirs), "kind": draft.kind.name}
        for version in (entry, {**entry, "status": "superseded"}):
            if ours := self._by_content.get(_essence(version)):
                self.present += 1
                return ours
        if ours := self._own_version(draft.kind, entry):
            self.differing.append(entry)
            return ours
        if entry["id"] in self._by_id:  # two projects numbered their entries alike
            del entry["id"]
        draft.name(entry)
        draft.entries.append(entry)
        self._by_id[entry["id"]] = self._by_content[_essence(entry)] = entry
        self.added.append(entry)
        return entry

    def _own_version(self, kind: Kind, entry: Entry) -> Entry | None:
        namesake = self._by_id.get(entry["id"])
        if namesake and "fingerprint" in entry and entry.get("files") != namesake.get("files"):
            return None
        if namesake and any(entry.get(name) == namesake.get(name) for name in (kind.headline, kind.body)):
            return namesake
        return self._errors.get(error_key(entry)) if is_automatic(entry) else None


def _essence(entry: Entry) -> str:
    """What an entry says, without the ids, which an import may change."""
    return as_typed({**content(entry), "superseded_by": None})


def from_store(path: str) -> dict[Kind, Rows]:
    if has_store(path):
        files = list(map(Store(named_root(path)).path, KINDS))
    else:
        files = [os.path.join(path, kind.filename) for kind in KINDS]
        if not any(map(os.path.exists, files)):
            raise StoreError(f"{path} holds no memory. {_ADVICE}")
    return {kind: _array_rows(disk.read_bytes(file), file) for kind, file in zip(KINDS, files, strict=True)}


def _array_rows(data: bytes, name: str) -> Rows:
    document = Document(data, name)
    return [(f"{name}:{line}", value) for (line, _), value in zip(document.lines(), document.values, strict=True)]


def from_export(data: bytes, name: str) -> dict[Kind, Rows]:
    if os.path.basename(name) in [kind.filename for kind in KINDS]:
        raise StoreError(f"{name} is one file of a store. Name its folder instead.")
    incoming: dict[Kind, Rows] = {kind: [] for kind in KINDS}
    for place, value in _rows(data, name):
        try:
            kind = kind_named(value.pop("kind"))
        except (StoreError, AttributeError, KeyError, TypeError):
            raise StoreError(
                f'{place}: it has no "kind" that we know. {_ADVICE} '
                "Entries of one kind go in with `gv-memory add KIND --from FILE`."
            ) from None
        incoming[kind].append((place, {stored_key(key): item for key, item in value.items()}))
    return incoming


def _rows(data: bytes, name: str) -> Rows:
    """The values of JSON Lines, or of one array such as `list --json` prints."""
    text = Decoded(data, name).text
    number = 0
    try:
        if text.lstrip().startswith("["):
            return _array_rows(data, name)
        rows = []
        for number, line in enumerate(text.split("\n")):
            if line.strip():
                rows.append((f"{name}:{number + 1}", JsonText(line, name).value))
        return rows
    except DamagedFileError as error:
        place = f"{name}:{number + error.line}:{error.column}"
        raise StoreError(f"{place}: this is not JSON. Markdown and other text cannot be imported. {_ADVICE}") from None
