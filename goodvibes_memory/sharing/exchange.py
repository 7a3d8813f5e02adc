"""Export as JSON Lines, and import that or another store."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from goodvibes_memory.errors import DamagedFileError, InvalidEntryError, StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.draft import Draft
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, content, is_automatic, is_live, read_entries
from goodvibes_memory.store.jsontext import JsonText, canonical, dump
from goodvibes_memory.store.kinds import KINDS, PREFERENCE, Kind, kind_named
from goodvibes_memory.store.location import MEMORY, named_root
from goodvibes_memory.store.store import Store

Incoming = list[tuple[Kind, Entry, str]]  # each entry with the place that it came from


class Outcome(NamedTuple):
    added: list[Entry]
    present: list[Entry]  # here already
    differing: list[Entry]  # here already with other content, which is kept


def everything(store: Store) -> list[Entry]:
    """Every entry. An export that quietly left out a damaged file would pass for a backup."""
    return [entry for kind in KINDS for entry in store.read(kind)]


def json_lines(entries: list[Entry]) -> str:
    text = "".join(dump({"kind": entry["kind"], "id": entry["id"], **entry}, indent=None) + "\n" for entry in entries)
    # JSON allows these unescaped, but some readers end a line at them.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def write_json_lines(entries: list[Entry], path: str) -> None:
    data = json_lines(entries).encode()
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, "wb") as file:
            file.write(data)
    elif disk.read_bytes(path)[:9] in (b"", b'{"kind": '):
        disk.replace(os.path.realpath(path), data)
    else:
        raise StoreError(f"{path} exists, and is not an earlier export. Remove it, or name another file.")


def import_entries(store: Store, path: str, *, apply: bool) -> Outcome:
    if os.path.basename(path) in [kind.filename for kind in KINDS]:
        raise StoreError(f"{path} is one file of a store. Name its folder instead.")
    incoming = _from_store(path) if os.path.isdir(path) else _from_lines(path)
    kinds = [kind for kind in KINDS if any(kind is theirs for theirs, _, _ in incoming)]

    def rehearse() -> list[Outcome]:
        outcomes, problems = [], []
        for kind in kinds:
            draft = Draft(kind, store.document(kind))
            try:
                outcomes.append(_take(draft, incoming))
            except InvalidEntryError as error:
                problems.append(str(error))
            else:
                disk.refuse_oversize(store.name(kind), len(draft.render()))
        if problems:
            raise InvalidEntryError("Nothing was imported. Mend these and try again:\n" + "\n".join(problems))
        return outcomes

    outcomes = rehearse()
    if apply:
        with store.locked():
            outcomes = [store.update(kind, lambda draft: _take(draft, incoming)) for kind in kinds]
    return Outcome(*([entry for outcome in outcomes for entry in outcome[part]] for part in range(3)))


def _take(draft: Draft, incoming: Incoming) -> Outcome:
    outcome = Outcome([], [], [])
    contents = {canonical(content(entry)) for entry in draft.entries}
    by_id = {entry["id"]: entry for entry in draft.entries}
    draft.keeps_ambiguous_dates = True
    live = list(filter(is_live, draft.entries))
    errors = {str(entry["fingerprint"]) for entry in live if "fingerprint" in entry}
    current = {entry["key"]: entry["id"] for entry in live if draft.kind is PREFERENCE}
    problems = []
    for kind, raw, place in incoming:
        if kind is not draft.kind:
            continue
        if canonical(content(raw)) in contents:
            outcome.present.append(raw)
            continue
        try:
            entry = {**draft.admit(raw), "kind": kind.name}
        except InvalidEntryError as error:
            problems.append(f"{place}: {str(error).removesuffix(' Nothing was written.')}")
            continue
        namesake = by_id.get(entry.get("id"), {})
        retired = {**entry, "status": "superseded", "superseded_by": namesake.get("superseded_by")}
        if any(canonical(content(version)) in contents for version in (entry, retired)):
            outcome.present.append(entry)
        elif _is_version_of(kind, entry, namesake) or (is_automatic(entry) and entry.get("fingerprint") in errors):
            outcome.differing.append(entry)
        else:
            contents.add(canonical(content(entry)))
            if namesake:  # two projects numbered their entries alike
                del entry["id"]
            draft.name(entry)
            by_id[entry["id"]] = entry
            if kind is PREFERENCE and is_live(entry) and entry["key"] in current:  # ours stays the live value
                entry.update(status="superseded", superseded_by=current[entry["key"]])
            draft.entries.append(entry)
            outcome.added.append(entry)
    if problems:
        raise InvalidEntryError("\n".join(problems[:20]))
    return outcome


def _is_version_of(kind: Kind, entry: Entry, ours: Entry) -> bool:
    return bool(ours) and any(entry.get(name) == ours.get(name) for name in (kind.headline, kind.body))


def _from_store(path: str) -> Incoming:
    is_project = os.path.isdir(os.path.join(path, MEMORY))
    other = Store(named_root(path))
    files = {kind: other.path(kind) if is_project else os.path.join(path, kind.filename) for kind in KINDS}
    if not is_project and not any(map(os.path.exists, files.values())):
        raise StoreError(f"{path} holds no memory. Name a project, a memory folder, or a JSON Lines export.")
    incoming = []
    for kind, file in files.items():
        document = Document(disk.read_bytes(file), file)
        incoming += _entries(kind, document.values, [f"{file}:{line}" for line, _ in document.lines()])
    return incoming


def _from_lines(path: str) -> Incoming:
    rows: dict[Kind, dict[str, Entry]] = {kind: {} for kind in KINDS}
    for number, line in enumerate(Decoded(disk.read_bytes(path), path).text.split("\n"), 1):
        try:
            if line.strip():
                value = JsonText(line, path).value
                if not isinstance(value, dict) or not isinstance(value.get("kind"), str):
                    raise StoreError('it is not an object with a "kind".')
                kind = kind_named(value.pop("kind"))
                own = {key[1:] if key.lstrip("_") == "kind" else key: item for key, item in value.items()}
                rows[kind][f"{path}:{number}"] = own
        except StoreError as error:
            cause = f"{error.cause}." if isinstance(error, DamagedFileError) else error
            advice = "Nothing was imported. Give a file written by `gv-memory export`, or a project's folder."
            raise StoreError(f"{path}:{number}: {cause} {advice}") from None
    return [row for kind, found in rows.items() for row in _entries(kind, list(found.values()), list(found))]


def _entries(kind: Kind, values: list[Any], places: list[str]) -> Incoming:
    """A value that is no entry goes on as it is, to be refused with the rest."""
    rows = zip(read_entries(kind, values), values, places, strict=True)
    return [
        (kind, entry or (value if isinstance(value, dict) else {}), place)
        for entry, value, place in rows
        if value is not None
    ]
