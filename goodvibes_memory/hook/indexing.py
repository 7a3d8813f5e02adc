"""Fill the index from the stores, and make entries of its lines again."""

from goodvibes_memory.quoting import inert
from goodvibes_memory.recall import lines
from goodvibes_memory.recall.sources import Found, current, gather
from goodvibes_memory.store.entries import phrases_of, strings
from goodvibes_memory.store.files import Store
from goodvibes_memory.store.jsontext import dump, load


def build(root: str, field: str) -> str:
    rows = []
    for entry, live in current(gather(Store(root))):
        if field == "errors":
            triggers = phrases_of(entry)
            is_indexed = entry is live and entry["kind"] == "failure"
        else:
            triggers = strings(entry, field)
            # The files of a superseded entry lead to its successor. Its holds do not.
            is_indexed = bool(triggers) and (entry is live or field == "files")
        if is_indexed and (field == "errors" or not lines.is_unexplained(live)):
            if field == "files":
                triggers = [entry.base, *triggers]
            rows.append("\t".join(map(inert, [*triggers, dump([vars(live), live], None)])))
    return "\n".join(rows)


def unpack(text: str) -> Found:
    origin, fields = load(text)
    entry = Found(fields)
    vars(entry).update(origin)
    return entry
