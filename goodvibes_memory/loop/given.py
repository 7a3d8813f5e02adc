"""Fields as a person or an agent gives them, made fit to be shared and to be matched."""

from __future__ import annotations

import os
from typing import Any

from goodvibes_memory.store.entries import Entry
from goodvibes_memory.store.kinds import FAILURE, Kind
from goodvibes_memory.store.location import is_within


def prepared(kind: Kind, fields: Entry, root: str) -> Entry:
    """Paths are made relative to the project. A failure's `error` is cut to its root error, and fingerprinted."""
    fields = dict(fields)
    if isinstance(fields.get("files"), list):
        fields["files"] = [_relative(path, root) for path in fields["files"]]
    text = fields.get("error")
    if kind is FAILURE and isinstance(text, str) and text.strip():
        from goodvibes_memory.diagnosis.headline import MAX_HEADLINE
        from goodvibes_memory.diagnosis.root_error import Diagnosis
        from goodvibes_memory.diagnosis.scrub import clipped, steady
        from goodvibes_memory.diagnosis.signature import Signature

        fields["error"] = Diagnosis(text, root).headline or clipped(steady(text, root), MAX_HEADLINE)
        fields.setdefault("fingerprint", Signature(fields["error"]).fingerprint)
    return fields


def _relative(path: Any, root: str) -> Any:
    is_absolute = isinstance(path, str) and os.path.isabs(path) and path.isprintable()
    if is_absolute and is_within(os.path.realpath(path), root):
        return os.path.relpath(os.path.realpath(path), root).replace(os.sep, "/")
    return path
