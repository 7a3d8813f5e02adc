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
        done.clear()
        repaired = _Repair(store, kind, done).run(data)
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


class _Repair:
    def __init__(self, store: Store, kind: Kind, done: list[str]) -> None:
        self.kind = kind
        self.path = store.path(kind)
        self.name = store.name(kind)
        self.done = done

    def run(self, data: bytes) -> bytes:
        text = _text(data, self.name)
        has_markers = re.search(CONFLICT_MARKER, text) is not None
        versions = conflicts.stages(self.path)
        # Without markers, git may have left just our side, as it does with a file that it takes for binary.
        if versions and (has_markers or data == versions[1].data):
            merged = conflicts.from_stages(self.kind, text, versions)
            if merged:
                self.done.append(_MERGED)
                return self._strict(Document(merged, self.name))
        if has_markers:
            self.done.append(_MERGED)
            return self._afresh(*conflicts.from_text(self.kind, text, self.name, versions[0] if versions else None))
        try:
            return self._strict(Document(data, self.name))
        except DamagedFileError:
            salvage = Salvage(self.kind, text, self.name, cache(lambda: recent_values(self.path)))
        self.done += salvage.repairs or ["mended its commas, brackets or repeated keys"]
        return self._afresh(salvage.values, salvage.comments)

    def _strict(self, document: Document) -> bytes:
        if forms := loose_forms(document):
            self.done.append(f"rewrote it as plain UTF-8 JSON, since {'; '.join(forms)}")
            comments = document.comments()
            comments += [(0, f"{key}: {dump(value, indent=None)}") for key, value in document.extras().items()]
            return self._afresh(document.values, comments)
        return document.with_values(self._tidied(document.values))

    def _afresh(self, values: list[Any], comments: list[tuple[int, str]]) -> bytes:
        items = [(place, dict(value) if isinstance(value, dict) else value) for place, value in self._tidied(values)]
        entries = {place: value for place, value in items if isinstance(value, dict)}
        if comments:
            self._keep_comments(entries, comments)
        data = (dump([value for _, value in items]) + "\n").encode()
        return Document(data, self.name).data  # nothing is written that does not read back

    def _keep_comments(self, entries: dict[int, Entry], comments: list[tuple[int, str]]) -> None:
        if not entries:
            self.done.append(
                "kept the text that stood outside the entries in the backup, as there is no entry to hold it"
            )
            return
        places = list(entries)
        for place, comment in comments:
            nearest = places[max(0, bisect_right(places, place) - 1)]
            add_comment(entries[nearest], comment)
        self.done.append('kept the text that stood outside the entries in a "comments" field of the nearest entry')

    def _tidied(self, values: list[Any]) -> list[tuple[int, Any]]:
        kept: dict[str, tuple[int, Any]] = {}
        for place, value in enumerate(values):
            tidy = _upgraded(self.kind, value) if isinstance(value, dict) else value
            if value is not None:
                kept.setdefault(as_typed(tidy), (place, tidy))
        counts = {
            "removed empty values (null)": values.count(None),
            "removed exact duplicates": len(values) - values.count(None) - len(kept),
            "rewrote entries in today's shape": sum(not same(tidy, values[place]) for place, tidy in kept.values()),
        }
        self.done += [f"{what}: {count}" for what, count in counts.items() if count]
        return list(kept.values())


def _text(data: bytes, name: str) -> str:
    try:
        return Decoded(data, name).text
    except DamagedFileError:  # UTF-16, cut off inside a character
        return Decoded(data[: (len(data) - 1) // 4 * 4], name).text


def _upgraded(kind: Kind, stored: dict[str, Any]) -> dict[str, Any]:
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
