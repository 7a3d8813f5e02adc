"""`check --fix`: make a file whole and strict, keeping every value."""

import re
import time
from bisect import bisect_right
from functools import cache
from typing import Any

from goodvibes_memory.errors import DamagedFileError
from goodvibes_memory.sharing.history import recent_values
from goodvibes_memory.sharing.merge import add_comment
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, field_names, read_fields
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import CONFLICT_MARKER, as_typed, dump, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.state import BACKUPS, STATE
from goodvibes_memory.store.store import Store
from goodvibes_memory.store.transaction import rewrite
from goodvibes_memory.upkeep import conflicts
from goodvibes_memory.upkeep.findings import as_stored, loose_forms
from goodvibes_memory.upkeep.salvage import Salvage

_MAX_BACKUPS = 40
_MERGED = "merged both sides of the conflict (`git add` the file to go on)"


def repair(store: Store, kind: Kind) -> list[str]:
    """Returns what was done. Raises StoreError, with the file untouched, where only a person can decide."""
    done: list[str] = []

    def change(data: bytes) -> bytes:
        repaired, done[:] = _repaired(store, kind, data)
        if repaired == data:
            done.clear()
        else:
            now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
            name = f"{now}-{short_hash(repr(data), length=6)}-{kind.filename}"
            store.state.write(data, BACKUPS, name)
            store.state.prune(BACKUPS, keep=_MAX_BACKUPS)
            done.append(f"the file as it was is in {STATE}/backups/{name}")
        return repaired

    if store.data(kind):
        rewrite(store, kind, change)
    return done


def _repaired(store: Store, kind: Kind, data: bytes) -> tuple[bytes, list[str]]:
    path, name = store.path(kind), store.name(kind)
    text = _text(data, name)
    has_markers = re.search(CONFLICT_MARKER, text)
    versions = conflicts.stages(path)
    done = []
    # Without markers, git may have left just our side, as it does with a file that it takes for binary.
    is_unmerged = versions and (has_markers or data == versions[1].data)
    if versions and is_unmerged and (merged := conflicts.from_stages(kind, text, versions)):
        data, done = merged, [_MERGED]
    elif has_markers:
        return _afresh(kind, *conflicts.from_text(kind, text, name, versions[0] if versions else None), [_MERGED])
    try:
        document = Document(data, name)
    except DamagedFileError:
        salvage = Salvage(kind, text, name, cache(lambda: recent_values(path)))
        return _afresh(kind, salvage.values, salvage.comments, salvage.repairs or ["mended its syntax"])
    if forms := loose_forms(document):
        done.append(f"rewrote it as plain UTF-8 JSON, since it {'; '.join(forms)}")
        extras = [(0, f"{key}: {dump(value, indent=None)}") for key, value in document.extras().items()]
        return _afresh(kind, document.values, document.comments() + extras, done)
    return document.with_values(_tidied(kind, document.values, done)), done


def _afresh(kind: Kind, values: list[Any], comments: list[tuple[int, str]], done: list[str]) -> tuple[bytes, list[str]]:
    items = _tidied(kind, values, done)
    entries = {place: value for place, value in items if isinstance(value, dict)}
    places = list(entries)
    for place, comment in comments if entries else ():
        nearest = places[max(0, bisect_right(places, place) - 1)]
        add_comment(entries[nearest], re.sub(r"^(?://|#|/\*)|\*/$", "", comment).strip())
    if comments:
        where = 'a "comments" field of the nearest entry' if entries else "the backup"
        done.append(f"kept the text that stood outside the entries in {where}")
    data = (dump([value for _, value in items]) + "\n").encode()
    return Document(data, kind.filename).data, done  # nothing is written that does not read back


def _tidied(kind: Kind, values: list[Any], done: list[str]) -> list[tuple[int, Any]]:
    """The values that stay, each with its place among those given."""
    kept: dict[str, tuple[int, Any]] = {}
    for place, value in enumerate(values):
        tidy = _upgraded(kind, value) if isinstance(value, dict) else value
        if value is not None:
            kept.setdefault(as_typed(tidy), (place, tidy))
    if removed := len(values) - len(kept):
        done.append(f"removed exact duplicates and nulls: {removed}")
    if changed := sum(not same(tidy, values[place]) for place, tidy in kept.values()):
        done.append(f"rewrote entries in today's shape: {changed}")
    return list(kept.values())


def _text(data: bytes, name: str) -> str:
    try:
        return Decoded(data, name).text
    except DamagedFileError:  # UTF-16, cut off inside a character
        return Decoded(data[: (len(data) - 1) // 4 * 4], name).text


def _upgraded(kind: Kind, stored: Entry) -> Entry:
    """Today's shape. Where that says less, as with a time of day, the original stays beside it."""
    fields = read_fields(kind, stored)
    upgraded = as_stored(fields)
    for name, value in zip(field_names(kind, tuple(stored)), stored.values(), strict=True):
        if name in ("date", "status") and name in fields and str(value).strip().lower() != str(fields[name]).lower():
            key = f"original_{name}"
            while key in upgraded:
                key += "_"
            upgraded[key] = value
    # One pass can uncover another name, as when an empty "title" stood beside a "what".
    return upgraded if same(upgraded, stored) else _upgraded(kind, upgraded)
