"""Merge three versions of a memory file, keeping our side's bytes wherever nothing changed."""

import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.sharing.merge import ABSENT, Merge, add_comment
from goodvibes_memory.store import disk
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import copied, read_fields
from goodvibes_memory.store.jsontext import same
from goodvibes_memory.store.kinds import KINDS, Kind


def run_driver(*paths: str) -> list[str]:
    """Git's merge driver: of the ancestor, our side and theirs, leave the result in ours. Returns the conflicts."""
    for path in paths:
        if not os.path.exists(path):
            raise StoreError(f"{path} does not exist. Git runs this command with three versions of a file.")
    versions = list(map(disk.read_bytes, paths))
    try:
        base, ours, theirs = map(Document, versions, ("the common ancestor", "our side", "their side"))
        data, their_data, conflicts = merge_documents(_kind_of([base, ours, theirs]), base, ours, theirs)
    except StoreError as error:
        data = _merge_lines(versions) or versions[1]
        why = str(error)
        if isinstance(error, DamagedFileError):
            why = f"{error.path} is damaged at line {error.line} ({error.cause})"
        conflicts = [f"merged by lines, since {why}. Look the file over, then run `gv-memory check`."]
    else:
        if conflicts:  # with no ancestor, git marks exactly the lines that differ
            texts = [Decoded(side, "").exact.encode("utf-8", "surrogateescape") for side in (data, their_data)]
            marked = _merge_lines([b"", *texts], "-c", "merge.conflictStyle=merge")
            data = ours.decoded.encode(marked.decode("utf-8", "surrogateescape")) or data
    disk.replace(paths[1], data)
    return conflicts


def merge_documents(kind: Kind, base: Document, ours: Document, theirs: Document) -> tuple[bytes, bytes, list[str]]:
    """The merged file with each conflict settled our way, the same settled their way, and the conflicts."""
    merge = Merge(kind, base.values, ours.values, _with_new_comments(base, theirs))
    extras = _their_extras(base, ours, theirs)

    def render(side: str) -> bytes:
        items = [(slot.our_place, getattr(slot, side)) for slot in merge.slots]
        return ours.with_values([item for item in items if item[1] is not ABSENT], extras)

    data = render("ours")
    return data, render("theirs") if merge.conflicts else data, merge.conflicts


def _their_extras(base: Document, ours: Document, theirs: Document) -> dict[str, Any]:
    """What their side changed beside the array of a wrapped file."""
    old, mine = base.extras(), ours.extras()
    changed = {key: value for key, value in theirs.extras().items() if not same(value, old.get(key, ABSENT))}
    for key in changed.keys() - {"last_updated"}:
        own = mine.get(key, ABSENT)
        if not ours.wrapper or not (same(own, old.get(key, ABSENT)) or same(own, changed[key])):
            raise StoreError(f'both sides changed "{key}", which stands beside the entries')
    return changed


def _with_new_comments(base: Document, theirs: Document) -> list[Any]:
    """Their values. The result has our file's layout, so a comment that they added moves into its entry."""
    values: list[Any] = copied(theirs.values)
    added = Counter(text for _, text in theirs.comments()) - Counter(text for _, text in base.comments())
    for place, text in theirs.comments():
        if text in added:
            entries = [value for value in values[: place + 1] if isinstance(value, dict)]
            if not entries:
                raise StoreError("their side has a comment, and no entry to hold it")
            add_comment(entries[-1], text)
    return values


def _kind_of(documents: list[Document]) -> Kind:
    """Git hands the driver temporary files, whose names say nothing."""
    sample = [value for document in documents for value in document.values[:20] if isinstance(value, dict)]
    return max(
        KINDS,
        key=lambda kind: sum(len({kind.headline, kind.body} & read_fields(kind, value).keys()) for value in sample),
    )


def _merge_lines(versions: list[bytes], *options: str) -> bytes:
    """Git's own merge by lines. Empty if it declines, as for UTF-16."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in zip(("base", "ours", "theirs"), versions, strict=True):
            Path(folder, name).write_bytes(data)
        command = ["git", *options, "merge-file", "-p", "ours", "base", "theirs"]  # the files' names label the markers
        return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
