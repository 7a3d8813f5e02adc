"""The four kinds of entry. What makes an entry valid is in schemas/; this is what reading needs to know."""

import json
from functools import cache

from goodvibes_memory.errors import BadArgumentError
from goodvibes_memory.store import Json
from goodvibes_memory.store.location import resource

LIST_FIELDS = frozenset("alternatives tried errors tags files holds".split())
_SHARED_FIELDS = " id tags files holds pinned status superseded_by"
_SHARED_NAMES = {"tag": "tags", "file": "files", "hold": "holds", "pin": "pinned"}  # the flags' names, typed by hand


class Kind:
    def __init__(self, name: str, headline: str, body: str, fields: str, **other_names: str) -> None:
        self.name = name
        self.filename = f"{name}s.json"
        self.headline = headline
        self.body = body
        self.fields = (fields + _SHARED_FIELDS).split()  # in the order in which they are written
        self.other_names = other_names | _SHARED_NAMES  # most are the GoodVibes plugin's earlier ones


DECISION = Kind(
    "decision",
    "title",
    "rationale",
    "title date rationale alternatives agent",
    what="title",
    why="rationale",
    scope="files",
    alternative="alternatives",
)
PATTERN = Kind("pattern", "name", "description", "name date description", example_files="files", keywords="tags")
FAILURE = Kind(
    "failure",
    "approach",
    "reason",
    "date approach reason suggestion tool tried error errors fingerprint fix_did_not_help",
    error="approach",
    root_cause="reason",
    resolution="suggestion",
    fix="suggestion",
    keywords="tags",
)
PREFERENCE = Kind("preference", "key", "value", "key value date notes", timestamp="date", reason="notes")
KINDS = (DECISION, PATTERN, FAILURE, PREFERENCE)
_BY_NAME = {kind.name: kind for kind in KINDS} | {"lesson": FAILURE, "rule": PREFERENCE}


def singular(name: str) -> str:
    return name.lower().removesuffix("s")


@cache
def kind_named(name: str) -> Kind:
    try:
        return _BY_NAME[singular(name)]
    except KeyError:
        raise BadArgumentError(f"{name!r} is not a kind. Use one of: {', '.join(_BY_NAME)}.") from None


@cache
def entry_schema(kind: Kind) -> Json:
    with open(resource("schemas", f"{kind.name}s.schema.json"), encoding="utf-8") as file:
        return json.load(file)["items"]
