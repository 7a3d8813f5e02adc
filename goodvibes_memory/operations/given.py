"""Fields as a person or an agent gives them, made fit to be shared and to be matched."""

import re
from collections.abc import Mapping
from typing import Any

from goodvibes_memory.errors import InvalidEntryError
from goodvibes_memory.recall.gone import warn_of_missing_files
from goodvibes_memory.store.entries import NO_REASON, PLACEHOLDER, Entry, errors_of, is_live, kind_of
from goodvibes_memory.store.kinds import FAILURE, Kind
from goodvibes_memory.store.location import home
from goodvibes_memory.store.paths import with_portable_paths
from goodvibes_memory.store.store import Store, safe_id


def as_lesson(fields: Entry) -> Entry:
    """A lesson needs only its fix. What a failure requires follows from that, and from its error."""
    if "suggestion" not in fields:
        raise InvalidEntryError("A lesson needs a fix. Nothing was written.")
    refuse_placeholder(fields["suggestion"])
    approach = [*errors_of(fields), fields["suggestion"]][0]
    return {"approach": approach, "reason": NO_REASON, **fields}


def prepared(kind: Kind, given: Mapping[str, Any], root: str) -> Entry:
    fields = with_portable_paths(dict(given), root)
    if kind is FAILURE and "fix" in fields and "suggestion" not in fields:
        fields["suggestion"] = fields.pop("fix")
    texts = _errors_in(kind, given)
    if not texts:
        return fields
    stored = [_recognisable(text, root) for text in texts]
    if isinstance(given.get("error"), str) and given["error"].strip():
        fields["error"], fingerprint = stored.pop(0)
        fields.setdefault("fingerprint", fingerprint)
    if stored and all(isinstance(item, str) for item in fields["errors"]):  # else the schema refuses it
        fields["errors"] = [text for text, _ in stored]
    return fields


def refuse_placeholder(fix: object) -> None:
    """A command that was run as printed must not replace somebody's fix with its placeholder."""
    if not isinstance(fix, str):
        return  # the schema refuses it
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^\s*<[^<>]*>\s*$", "", fix))).lower()
    if words in ("", "text", "fix", "todo", "tbd", "unresolved", PLACEHOLDER.lower()):
        advice = "Nothing was written. Say what ended the failure."
        raise InvalidEntryError(f'"{fix}" is a placeholder, not a fix. {advice}')


def _errors_in(kind: Kind, given: Mapping[str, Any]) -> list[str]:
    return list(filter(None, map(str.strip, errors_of(dict(given))))) if kind is FAILURE else []


def warn_of_weak_fields(store: Store, entry: Entry, given: Mapping[str, Any]) -> None:
    """Try a stored entry as the hook would, on the files and the errors that it was given."""
    if "files" in given:
        warn_of_missing_files(store, entry)
    texts = _errors_in(kind_of(entry), given)
    if not texts or not is_live(entry):
        return
    from goodvibes_memory.recall.by_error import for_output, is_too_general

    advice = f"Quote the line that names the cause: {store.program()} edit {safe_id(entry['id'])} --error TEXT"
    for text, stored in zip(texts, errors_of(entry), strict=False):
        found = for_output(store, text)
        if is_too_general(stored):
            store.warn(f"That error is too general to tell one failure from another. {advice}")
        elif entry["id"] not in [other["id"] for other in found]:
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
