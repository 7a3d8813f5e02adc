"""`check --fix`: finish a conflict that git's index holds, rewrite loose forms, and follow renames."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator

from goodvibes_memory.commands.history import file_at
from goodvibes_memory.errors import StoreError
from goodvibes_memory.recall.by_file import is_gone, plain_part
from goodvibes_memory.store import Entry
from goodvibes_memory.store.document import Document, has_foreign_bytes
from goodvibes_memory.store.draft import array_in
from goodvibes_memory.store.entries import field_names, strings
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.findings import in_strict_form, loose_forms
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import as_typed, comments, decode, dump, same
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.store.merge import Merge
from goodvibes_memory.store.writing import editing, locked


def repair(store: Store, kind: Kind) -> Iterator[str]:
    """Yields what was done. Raises StoreError, with the file untouched, where only a person can decide."""
    if not store.data(kind):
        return
    with locked(store):
        old = store.data(kind)
        document = Document(_finished_merge(store, kind, old), store.name(kind))
        new = _strict(kind, document)
        if new != old:
            backup = f"backups/{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}-{kind.filename}"
            store.state.write(old, backup)
            if not store.replace(kind, old, new):
                raise StoreError("it changed meanwhile. Run this again.")
            done = "rewrote its loose forms" if document.data == old else "merged both sides; `git add` it to go on"
            yield f"{done}. The file as it was is {store.state.path(backup)}"
    with editing(store, kind) as drafts:
        for entry in drafts[kind].entries:
            for named in strings(entry, "files"):
                if is_gone(named, store.root) and (renamed := _new_name(named, store.root)):
                    entry["files"] = [renamed if path == named else path for path in entry["files"]]
                    yield f"{named} is now {renamed}"


def _finished_merge(store: Store, kind: Kind, data: bytes) -> bytes:
    stages = [file_at(store, kind, f":{stage}") for stage in (1, 2, 3)]
    # Without markers, git may have left just our side, as it does with a file that it takes for binary.
    if not (stages[1] and stages[2] and (b"<<<<<<<" in data or data == stages[1])):
        return data
    base, ours, theirs = (Document(stage, "a side of the conflict") for stage in stages)
    merge = Merge(kind, base, ours, theirs)
    known = {line.strip(" \t\r,") for side in (base, ours, theirs) for line in side.text.split("\n")}
    lines = [line for line in decode(data, "").split("\n") if not re.match(r"[<=>|]{7}", line)]
    if not known.issuperset(line.strip(" \t\r,") for line in lines):  # the index knows nothing of that
        merge.conflicts.append("somebody has typed in the file since git stopped")
    if merge.conflicts:
        raise StoreError(
            f"{'; '.join(merge.conflicts[:5])}. Settle the conflict by hand, and keep both sides' entries."
        )
    return ours.encode(merge.our_way)


def _strict(kind: Kind, document: Document) -> bytes:
    """Plain UTF-8 JSON in today's shape. What has no place there goes to a `comments` field."""
    values = [_upgraded(kind, value) for value in document.values]
    distinct = {as_typed(value): value for value in values if value is not None}
    if has_foreign_bytes(document.text) or not (
        loose_forms(document) or not same([*distinct.values()], document.values)
    ):
        return document.data
    array = array_in(document)
    texts = ["\n".join(slot) for slot in array.slots]
    beside = {key: value for key, value in document.top.items() if key != document.wrapper} if document.wrapper else {}
    left = comments(f"{array.opening}\n{array.closing}") + [dump(beside, None)] * bool(beside)
    for value, text in zip(values, texts, strict=True):
        left += comments(text)
        if left and isinstance(value, dict):
            kept = distinct[as_typed(value)]
            kept["comments"] = [*_as_list(kept.get("comments", [])), *left]
            left = []
    if left:
        raise StoreError("it has a comment, and no entry to hold it. Take the comment out.")
    return Document(b"", "").encode(dump(list(distinct.values())) + "\n")


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _upgraded(kind: Kind, stored: Entry) -> Entry:
    """Where today's shape says less, as with a time of day, the original stays beside it."""
    if not isinstance(stored, dict):
        return stored
    strict = in_strict_form(kind, stored)
    for name, value in zip(field_names(kind, tuple(stored)), stored.values(), strict=True):
        if name in ("date", "status") and strict.get(name, value) != value:
            strict.setdefault(f"original_{name}", value)
    return strict


def _new_name(named: str, root: str) -> str:
    """What a missing path is called now; empty if git does not know. A glob moves with its folder."""
    start = path = plain_part(named)
    for _ in range(10):  # it may have moved several times
        last = git(root, "log", "-1", "--format=%H", "--", f":(literal){path}")
        path = _moved(path, root, "HEAD") or _moved(path, root, f"{last}^!")
        if not path:
            break
        if not is_gone(path, root):
            return named.replace(start, path, 1)
    return ""


def _moved(path: str, root: str, change: str) -> str:
    """Where one change took a file, or most of the files that it took from a folder."""
    words = git(root, "diff", "-z", "--name-status", "--relative", "-M", "--diff-filter=R", change, "--").split("\0")
    places: Counter[str] = Counter()
    for old, new in zip(words[1::3], words[2::3], strict=False):
        rest = old.removeprefix(path)
        if f"{old}/".startswith(f"{path}/") and new.endswith(rest):
            places[new.removesuffix(rest)] += 1
    return max(places, key=places.__getitem__, default="")
