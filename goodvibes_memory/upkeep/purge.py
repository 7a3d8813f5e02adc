"""Take one entry's text out of all local state in a clone, and find the stores that still have it."""

import json
import os
import re

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, errors_of, fix_of, headline, is_automatic, kind_of
from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.jsontext import JsonText
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.location import MEMORY, home, real, top_level
from goodvibes_memory.store.redact import REDACTED
from goodvibes_memory.store.safety_net import Net
from goodvibes_memory.store.state import BACKUPS, MODE, WAITING, State, clone_state
from goodvibes_memory.store.store import Store, find, matching, safe_id
from goodvibes_memory.store.transaction import locked, update
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.unsettled import LOCAL
from goodvibes_memory.store.worktrees import checkouts
from goodvibes_memory.upkeep.restore import gone, named
from goodvibes_memory.upkeep.versions import LOST, Version, key_of, untitled, versions

# Locks, settings and stores stay. Logs, backups and waiting entries lose the text. Anything else is a cache, and goes.
_STAYS = rf"\.gitignore|(logs\.)?lock|{MODE}|undo/.*|wiring\.json|bin|driver-mentioned|{LOCAL}/.*|net-.*"
_NOT_TYPED = ("id", "kind", "date", "status", "superseded_by", "tool", "reason", "suggestion")  # or not always
_SHORT = 8  # a text with fewer characters could be part of anything, so it counts only as a whole string


def purge(store: Store, reference: str, project: str) -> list[str]:
    """Remove an entry, unless it has gone already, and its copies here and in `project`.

    Returns a command for each other entry that may say the same.
    """
    roots = {home(), *_stores_beside(store.root), *_stores_beside(project)}
    stores = [Store(checkout) for root in roots for checkout in checkouts(root)]
    with locked(store):
        entry = _take_out(store, reference)
        history = _history(store, entry)
        keys = {version.record["key"] for version in history}
        Net(store).drop(lambda line: _is_to_go(line, keys))
        entries = [entry, *(version.entry for version in history)]
        own = _strings(list(map(_own_texts, entries)))
        rest = _strings([value for one in entries for name, value in one.items() if name not in _NOT_TYPED])
        rest += [comment for version in history for _, comment in JsonText(version.text, "").comments()]
        # What another entry says too is not this one's to take away.
        others = "\n".join(_strings([other for other, _ in _held(store)]))
        for state in [*map(clone_state, roots), *(other.state for other in stores)]:
            _clear(state, _pattern(own, others), _pattern(own + rest, others))
    return _copies(stores + list(map(LocalStore, roots - {home()})), entry)


def _stores_beside(root: str) -> list[str]:
    """This one, and each store in its repository."""
    top = top_level(root) or root
    names = git_text(top, "ls-files", "-zco", "--exclude-standard", "--", "*.goodvibes/memory/*").split("\0")
    folders = (real(os.path.join(top, os.path.normpath(name)).partition(MEMORY)[0]) for name in names)
    return [root, *filter(os.path.isdir, folders)]


def _take_out(store: Store, reference: str) -> Entry:
    entries = store.read_all()
    if not matching(entries, reference):
        return named(gone(store), reference).entry
    entry = find(entries, reference)
    update(store, kind_of(entry), lambda draft: draft.entries.remove(find(draft.entries, entry["id"])))
    return entry


def _history(store: Store, entry: Entry) -> list[Version]:
    """The entry's versions, also from before a hand changed its headline."""
    kind = kind_of(entry)
    history = next((version.history for version in versions(store, kind) if version.key == key_of(entry)), [])
    if not history or history[0].why == LOST or len(str(entry.get(kind.body))) < _SHORT:  # as when we added it
        return history
    rest = untitled(kind, history[0].entry)
    earlier = [version for version in gone(store) if version.why == LOST and untitled(kind, version.entry) == rest]
    return history + earlier[0].history if len(earlier) == 1 else history


def _is_to_go(line: bytes, keys: set[str]) -> bool:
    try:
        return str(json.loads(line).get("key")) in keys
    except (ValueError, AttributeError):  # a torn line may hold any entry's text
        return bool(line)


def _own_texts(entry: Entry) -> list[str]:
    """What an entry is known by. Unlike its commands, paths and tags, they mark a line of a log as being about it."""
    error = headline(entry).partition(" failed: ")[2]
    body = None if is_automatic(entry) else entry.get(kind_of(entry).body)
    texts = _strings([headline(entry), error, body, fix_of(entry), errors_of(entry)])
    return texts + [line for text in texts for line in text.splitlines() if len(line) >= _SHORT]


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _pattern(texts: list[str], others: str) -> str:
    """Finds each text that `others` lacks, in every way that JSON can spell it."""
    patterns = []
    for text in sorted({text for text in texts if text not in others}, key=len, reverse=True):
        pattern = "".join(map(_spellings, text))
        patterns.append(f'(?<="){pattern}(?="(?!:))' if len(text) < _SHORT else pattern)
    return "|".join(patterns) or "(?!)"


def _spellings(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex("u", 2).replace("u", r"\\u")
    escaped = json.dumps(character, ensure_ascii=False)[1:-1].replace("/", r"\/")
    plain = "|".join(map(re.escape, dict.fromkeys([escaped, character])))
    return rf"(?:\\u(?i:{units})|{plain})"


def _clear(state: State, own: str, every: str) -> None:
    state.path(BACKUPS)  # refuses a link, which would be passed over
    for folder, _, names in os.walk(state.path()):
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.relpath(path, state.path()).replace(os.sep, "/")
            if re.fullmatch(_STAYS, name):
                continue
            if name.endswith((".log", ".jsonl")) or name.startswith(WAITING):
                state.drop_lines(lambda line: bool(re.search(own, line.decode(errors="replace"))), name)
            elif not name.startswith(BACKUPS):
                disk.discard(path)
                if os.path.lexists(path):
                    raise StoreError(f"Cannot delete {path}, which may hold the text. Delete it, to finish the purge.")
            data = disk.read_bytes(state.path(name))
            decoded = Decoded(data + b" " * (-len(data) % 4), name)  # it may be cut off inside a character
            text, count = re.subn(every, REDACTED, decoded.text)
            if count:
                state.write(decoded.encode(text), name)


def _held(store: Store) -> list[tuple[Entry, str]]:
    """What is in a store's files or its net, each with the id that `remove` takes."""
    held = [(entry, safe_id(entry["id"])) for entry in store.read_all()]
    return held + [(version.entry, version.reference) for version in gone(store)]


def _copies(stores: list[Store], entry: Entry) -> list[str]:
    # A preference shares its key with the value that replaced it.
    texts = [text for text in _own_texts(entry) if len(text) >= _SHORT and text != entry.get("key")]
    commands: dict[object, str] = {}
    for store in stores:
        in_files = store.read_all()
        for other, reference in _held(store):
            said = "\n".join(_strings(other))
            is_namesake = headline(other) == headline(entry) and other.get("value") == entry.get("value")
            if is_namesake or any(text in said for text in texts):
                where = store.root if other in in_files else "", Net(store).folder  # worktrees share a net
                commands.setdefault((where, key_of(other)), f"{store.program()} remove {reference} --purge")
    return list(commands.values())
