"""Merge three versions of a memory file, keeping our side's bytes wherever nothing changed."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections import Counter
from typing import Any

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.sharing.merge import ABSENT, Merge, Slot
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import read_entry, read_fields
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import KINDS, Kind


def run_driver(base_path: str, our_path: str, their_path: str) -> list[str]:
    """Git's merge driver: leave the result in `our_path`, and return the conflicts."""
    paths = (base_path, our_path, their_path)
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise StoreError(f"{missing[0]} does not exist. Git runs this command with three versions of a file.")
    try:
        names = ("the common ancestor", "our side", "their side")
        base, ours, theirs = (Document(disk.read_bytes(path), name) for path, name in zip(paths, names, strict=True))
        data, their_data, conflicts = merge_documents(_kind_of([base, ours, theirs]), base, ours, theirs)
    except StoreError as error:
        data = _merge_lines(*map(disk.read_bytes, paths), style=[]) or disk.read_bytes(our_path)
        why = (
            f"{error.path} is damaged at line {error.line} ({error.cause})"
            if isinstance(error, DamagedFileError)
            else error
        )
        conflicts = [f"merged by lines, since {why}. Look the file over, then run `gv-memory check`."]
    else:
        if conflicts:  # with no ancestor, git marks exactly the lines that differ
            texts = [Decoded(side, "").exact.encode("utf-8", "surrogateescape") for side in (data, their_data)]
            marked = _merge_lines(b"", *texts, style=["-c", "merge.conflictStyle=merge"])
            data = ours.decoded.encode(marked.decode("utf-8", "surrogateescape")) or data
    disk.replace(our_path, data)
    return conflicts


def merge_documents(kind: Kind, base: Document, ours: Document, theirs: Document) -> tuple[bytes, bytes, list[str]]:
    """The merged file with each conflict settled our way, the same settled their way, and the conflicts."""
    merge = Merge(kind, base.values, ours.values, theirs.values)
    old, mine = base.extras(), ours.extras()
    extras = {key: value for key, value in theirs.extras().items() if not same(value, old.get(key, ABSENT))}
    for key in extras.keys() - {"last_updated"}:
        if not ours.wrapper or not any(
            same(mine.get(key, ABSENT), value) for value in (old.get(key, ABSENT), extras[key])
        ):
            raise StoreError(f'both sides changed "{key}", which stands beside the entries')

    def render(items: list[tuple[Slot, Any]]) -> bytes:
        items = [(slot, value) for slot, value in items if value is not ABSENT]
        data = ours.with_values([(slot.our_place, value) for slot, value in items], extras)
        return _with_their_comments(kind, data, [slot for slot, _ in items], base, ours, theirs)

    data = render([(slot, slot.ours) for slot in merge.slots])
    return (
        data,
        render([(slot, slot.theirs) for slot in merge.slots]) if merge.conflicts else data,
        merge.conflicts,
    )


def _with_their_comments(
    kind: Kind, data: bytes, slots: list[Slot], base: Document, ours: Document, theirs: Document
) -> bytes:
    """Put each comment that their side added above the entry that it stood at."""
    seen = {(text, _id_at(kind, side, index)) for side in (base, ours) for index, text in side.comments()}
    added = Counter(text for _, text in theirs.source.comments())
    added.subtract(text for _, text in base.source.comments())
    comments = [
        (index, text)
        for index, text in theirs.comments()
        if added[text] > 0 and (text, _id_at(kind, theirs, index)) not in seen
    ]
    if not comments:
        return data
    merged = Document(data, ours.name)
    text = merged.decoded.exact
    starts = {slot.their_place: start for slot, (start, _, _) in zip(slots, merged.spans(), strict=True)}
    placed = sorted(((starts.get(index, 0), comment) for index, comment in comments), key=lambda pair: pair[0])
    parts, done = [], 0
    for start, comment in placed:
        line = text[text.rfind("\n", 0, start) + 1 : start]
        parts += [text[done:start], comment, "\r\n" if "\r\n" in text else "\n", "" if line.strip() else line]
        done = start
    return merged.decoded.encode("".join([*parts, text[done:]]))


def _id_at(kind: Kind, document: Document, index: int) -> str | None:
    entry = read_entry(kind, document.values[index]) if index < len(document.values) else None
    return entry["id"] if entry else None


def _kind_of(documents: list[Document]) -> Kind:
    """Git hands the driver temporary files, whose names say nothing."""
    sample = [value for document in documents for value in document.values[:20] if isinstance(value, dict)]
    return max(
        KINDS,
        key=lambda kind: sum(len({kind.headline, kind.body} & read_fields(kind, value).keys()) for value in sample),
    )


def _merge_lines(base: bytes, ours: bytes, theirs: bytes, *, style: list[str]) -> bytes:
    """Git's own merge by lines. Empty if it declines, as for UTF-16."""
    with tempfile.TemporaryDirectory() as folder:
        names = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in names.items():
            disk.replace(os.path.join(folder, name), data)
        labels = [word for name in names for word in ("-L", name)]
        command = [
            "git",
            *style,
            "merge-file",
            "-p",
            *labels,
            *(os.path.join(folder, name) for name in names),
        ]
        return subprocess.run(command, capture_output=True, check=False).stdout
