"""Fields as a person or an agent gives them, made fit to be shared and to be matched."""

import re
from collections.abc import Mapping
from typing import Any

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, is_live, kind_of
from goodvibes_memory.store.kinds import FAILURE, Kind
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import with_portable_paths
from goodvibes_memory.store.store import Store, safe_id


def prepared(kind: Kind, given: Mapping[str, Any], root: str) -> Entry:
    fields = with_portable_paths(dict(given), root)
    if text := _error_of(kind, given):
        fields["error"], fingerprint = _recognisable(text, root)
        fields.setdefault("fingerprint", fingerprint)
    return fields


def refuse_placeholder(fix: object) -> None:
    """A command that was run as printed must not replace somebody's fix with its placeholder."""
    if not isinstance(fix, str):
        return  # the schema refuses it
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^\s*<[^<>]*>\s*$", "", fix))).lower()
    if words in ("", "text", "fix", "todo", "tbd", "unresolved", PLACEHOLDER.lower()):
        advice = "Nothing was written. Say what ended the failure."
        raise InvalidEntryError(f'"{fix}" is a placeholder, not a fix. {advice}')


def _error_of(kind: Kind, given: Mapping[str, Any]) -> str:
    text = given.get("error")
    return text.strip() if kind is FAILURE and isinstance(text, str) else ""


def warn_of_weak_error(store: Store, entry: Entry, given: Mapping[str, Any]) -> None:
    """Try a stored failure as the hook would, on the text that it was given."""
    text = _error_of(kind_of(entry), given)
    if not text or not is_live(entry):
        return
    from goodvibes_memory.recall.by_error import for_output, is_too_general

    advice = f"Quote the line that names the cause: {store.program()} edit {safe_id(entry['id'])} --error TEXT"
    if is_too_general(entry["error"]):
        store.warn(f"That error is too general to tell one failure from another. {advice}")
    elif entry["id"] not in [found["id"] for found in for_output(store, text)]:
        store.warn(f"The hook would not show this entry for that error. {advice}")


def _recognisable(text: str, root: str) -> tuple[str, str]:
    """What to store of an error, and its fingerprint. A quoted line stays as typed; pasted output is cut down."""
    from goodvibes_memory.diagnosis.headline import MAX_HEADLINE
    from goodvibes_memory.diagnosis.root_error import Diagnosis
    from goodvibes_memory.diagnosis.scrub import clipped, steady
    from goodvibes_memory.diagnosis.signature import Signature

    headline = Diagnosis(text, root).headline or clipped(steady(text, root), MAX_HEADLINE)
    is_one_line = len(text) <= MAX_HEADLINE and text.isprintable()
    folders = [folder.replace("\\", "/") + "/" for folder in (root, home()) if len(folder) > 1]
    is_personal = any(folder in text.replace("\\", "/") for folder in folders)  # Windows takes either slash
    stored = text if is_one_line and not is_personal else headline
    return stored, Signature(headline).fingerprint
