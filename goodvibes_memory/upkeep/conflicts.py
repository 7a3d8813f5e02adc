"""Finish a merge that git did by lines and left with conflict markers."""

import os
import re
from contextlib import suppress
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.sharing.merge import Merge
from goodvibes_memory.sharing.merge_files import merge_documents
from goodvibes_memory.store.document import Document
from goodvibes_memory.store.git import git
from goodvibes_memory.store.jsontext import CONFLICT_MARKER
from goodvibes_memory.store.kinds import Kind
from goodvibes_memory.upkeep.salvage import Salvage

_MARKER = r"(<{7,}|\|{7,}|>{7,})(?: .*)?|(={7,})"
_BY_HAND = "Remove the markers by hand, keeping both sides."
_FOLLOWS = {"<": " ", "|": "<", "=": "<|", ">": "="}


def stages(path: str) -> list[Document] | None:
    """The ancestor, our side and theirs, if git's index holds them and all three can be read."""
    folder, name = os.path.split(path)
    base, ours, theirs = (git(folder, "cat-file", "--filters", f":{stage}:./{name}") for stage in (1, 2, 3))
    if ours is None or theirs is None:
        return None
    try:
        return [Document(data, name) for data in (base or b"", ours, theirs)]
    except StoreError:
        return None


def from_stages(kind: Kind, text: str, versions: list[Document]) -> bytes | None:
    """None if the sides disagree, or if somebody has typed in the file since: the stages know nothing of that."""
    known = {_bare(line) for version in versions for line in version.decoded.text.split("\n")}
    if any(_bare(line) not in known and not re.fullmatch(_MARKER, line.rstrip("\r")) for line in text.split("\n")):
        return None
    data, _, conflicts = merge_documents(kind, *versions)
    if conflicts and not re.search(CONFLICT_MARKER, text):
        raise StoreError(
            f"{versions[1].name} holds only our side, and {'; '.join(conflicts[:5])}. Copy in what you want from "
            f"`git show :3:./.goodvibes/memory/{kind.filename}`, then `git add` it."
        )
    return None if conflicts else data


def from_text(kind: Kind, text: str, name: str, ancestor: Document | None) -> tuple[list[Any], list[tuple[int, str]]]:
    """The merged values, and the comments. Raises StoreError where the sides truly disagree."""
    base_text, our_text, their_text = _sides(text, name)
    ours, theirs = Salvage(kind, our_text, name), Salvage(kind, their_text, name)
    if ours.repairs or theirs.repairs:
        raise StoreError(f"{name}: a side of the conflict is itself damaged. {_BY_HAND}")
    base = ancestor.values if ancestor else None
    if "\n|||||||" in text and not ancestor:
        with suppress(StoreError):  # zdiff3 moves lines out of the sides, and the ancestor no longer fits between them
            base = Salvage(kind, base_text, name).values
    merge = Merge(kind, base, ours.values, theirs.values)
    if merge.conflicts:
        raise StoreError(
            f"{name}: {'; '.join(merge.conflicts[:5])}. Settle that between its markers, leave the other markers, "
            "and run this again."
        )
    our_places = {slot.our_place: place for place, slot in enumerate(merge.slots)}
    their_places = {slot.their_place: place for place, slot in enumerate(merge.slots)}
    comments = [(our_places.get(place, 0), comment) for place, comment in ours.comments]
    seen = {comment for _, comment in comments}
    comments += [(their_places.get(place, 0), comment) for place, comment in theirs.comments if comment not in seen]
    return [slot.ours for slot in merge.slots], comments


def _bare(line: str) -> str:
    return line.strip().rstrip(",")


def _sides(text: str, name: str) -> list[str]:
    """The ancestor (whole only if the markers show it), ours and theirs, each with the lines where they were."""
    sides: dict[str, list[str]] = {"|": [], "<": [], "=": []}
    inside = " "
    for number, line in enumerate(text.split("\n"), 1):
        is_marker = re.fullmatch(_MARKER, line.rstrip("\r")) is not None
        if is_marker:
            if inside not in _FOLLOWS[line[0]]:
                raise StoreError(f"{name}:{number}: conflict markers out of order. {_BY_HAND}")
            inside = " " if line[0] == ">" else line[0]
        for side, lines in sides.items():
            lines.append(line if not is_marker and inside in (" ", side) else "")
    if inside != " ":
        raise StoreError(f"{name}: a conflict is never closed. {_BY_HAND}")
    return list(map("\n".join, sides.values()))
