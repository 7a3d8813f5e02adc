"""The four kinds of entry. What makes an entry valid is in schemas/; this is what reading needs to know."""

from goodvibes_memory.errors import StoreError

SHARED_FIELDS = ("id", "tags", "files", "holds", "pinned", "status", "superseded_by")
LIST_FIELDS = frozenset({"alternatives", "tried", "errors", "tags", "files", "holds"})


class Kind:
    def __init__(self, name: str, headline: str, body: str, fields: str, earlier: dict[str, str]) -> None:
        self.name = name
        self.plural = f"{name}s"
        self.filename = f"{name}s.json"
        self.headline = headline
        self.body = body
        self.fields = (*fields.split(), *SHARED_FIELDS)  # in the order in which they are written
        self.earlier = earlier  # the GoodVibes plugin's earlier field names


DECISION = Kind(
    "decision",
    "title",
    "rationale",
    "title date rationale alternatives agent",
    {"what": "title", "why": "rationale", "scope": "files"},
)
PATTERN = Kind(
    "pattern", "name", "description", "name date description", {"example_files": "files", "keywords": "tags"}
)
FAILURE = Kind(
    "failure",
    "approach",
    "reason",
    "date approach reason suggestion tool tried error errors fingerprint fix_did_not_help",
    {"error": "approach", "root_cause": "reason", "resolution": "suggestion", "keywords": "tags"},
)
PREFERENCE = Kind("preference", "key", "value", "key value date notes", {"timestamp": "date", "reason": "notes"})
KINDS = (DECISION, PATTERN, FAILURE, PREFERENCE)
LESSON_NAMES = ("lesson", "lessons")  # a failure with its fix
_BY_NAME = {name: kind for kind in KINDS for name in (kind.name, kind.plural)} | dict.fromkeys(LESSON_NAMES, FAILURE)


def kind_named(name: str) -> Kind:
    try:
        return _BY_NAME[name.lower()]
    except KeyError:
        raise StoreError(f"{name!r} is not a kind. Use decision, pattern, failure, lesson or preference.") from None
