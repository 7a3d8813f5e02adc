"""Take one entry's text out of all local state in a clone, and find the stores that still have it."""

import json
import os
import re

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import Entry, fix_of, headline, is_automatic, kind_of
from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.jsontext import JsonText
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.location import MEMORY, home, real, top_level
from goodvibes_memory.store.redact import REDACTED
from goodvibes_memory.store.safety_net import LOGS, Net
from goodvibes_memory.store.state import BACKUPS, MODE, WAITING, State, clone_state
from goodvibes_memory.store.store import Store, find, matching, safe_id
from goodvibes_memory.store.transaction import locked, update
from goodvibes_memory.store.typing_names import Any
from goodvibes_memory.store.unsettled import LOCAL
from goodvibes_memory.store.worktrees import checkouts
from goodvibes_memory.upkeep import restore

# Locks, settings and stores stay. Logs, backups and waiting entries lose the text. Anything else is a cache, and goes.
_STAYS = rf"\.gitignore|(logs\.)?lock|{MODE}|wiring\.json|bin|driver-mentioned|{LOCAL}/.*|net-.*"
_NOT_TYPED = ("id", "kind", "date", "status", "superseded_by", "tool", "reason", "suggestion")  # or not always
_SHORT = 8  # a text with fewer characters could be part of anything, so it counts only as a whole string


def purge(store: Store, reference: str, project: str) -> list[str]:
    """Remove an entry, unless it has gone already, and its copies here and in `project`.

    Returns a command for each other entry that may say the same.
    """
    with locked(store):
        entry = _take_out(store, reference)
        history = _history(store, entry)
        keys = {version.record["key"] for version in history}
        for state in _states([store.root]):
            for log in LOGS:
                state.drop_lines(lambda line: _is_to_go(line, keys), Net(store).folder, log)
        entries = [entry, *(version.entry for version in history)]
        own = [text for one in entries for text in _own_texts(one)]
        rest = _strings([value for one in entries for name, value in one.items() if name not in _NOT_TYPED])
        rest += [comment for one in history if one.text for _, comment in JsonText(one.text, "").comments()]
        # What another entry says too is not this one's to take away.
        others = "\n".join(_strings(store.read_all() + [version.entry for version in restore.gone(store)]))
        roots = _roots([store.root, project])
        for state in _states(roots):
            _clear(state, _pattern(own, others), _pattern(own + rest, others))
    stores = [Store(root) for one in roots for root in checkouts(one)] + list(map(LocalStore, set(roots) - {home()}))
    return _copies(stores, entry)


def _take_out(store: Store, reference: str) -> Entry:
    entries = store.read_all()
    if not matching(entries, reference):
        return restore.named(restore.gone(store), reference).entry
    entry = find(entries, reference)
    update(store, kind_of(entry), lambda draft: draft.entries.remove(find(draft.entries, entry["id"])))
    return entry


def _history(store: Store, entry: Entry) -> list[restore.Version]:
    """The entry's versions, also from before a hand changed its headline."""
    key = restore.key_of(entry)
    history = next((version.history for version in restore.versions(store, kind_of(entry)) if version.key == key), [])
    if not history or history[0].why == restore.LOST:  # we added it
        return history
    rest = restore.untitled(history[0].entry)
    lost = [version for version in restore.gone(store) if version.why == restore.LOST]
    earlier = [version for version in lost if restore.untitled(version.entry) == rest]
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
    texts = _strings([headline(entry), error, body, fix_of(entry), entry.get("error"), entry.get("errors")])
    return texts + [line for text in texts for line in text.splitlines() if len(line) >= _SHORT]


def _strings(value: Any) -> list[str]:
    if isinstance(value, (dict, list)):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _pattern(texts: list[str], others: str) -> re.Pattern[str]:
    """Finds each text that `others` lacks, in every way that JSON can spell it."""
    patterns = []
    for text in sorted({text for text in texts if text not in others}, key=len, reverse=True):
        pattern = "".join(map(_spellings, text))
        patterns.append(f'(?<="){pattern}(?="(?!:))' if len(text) < _SHORT else pattern)
    return re.compile("|".join(patterns) or "(?!)")


def _spellings(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex("u", 2).replace("u", r"\\u")
    escaped = json.dumps(character, ensure_ascii=False)[1:-1].replace("/", r"\/")
    plain = "|".join(map(re.escape, dict.fromkeys([escaped, character])))
    return rf"(?:\\u(?i:{units})|{plain})"


def _roots(roots: list[str]) -> list[str]:
    """These, the user's own store, and each store in their repositories."""
    found = [home()]
    for root in roots:
        found.append(root)
        if top := top_level(root):
            names = git_text(top, "ls-files", "-zco", "--exclude-standard", "--", "*.goodvibes/memory/*").split("\0")
            found += [real(os.path.join(top, name).partition(MEMORY)[0]) for name in map(os.path.normpath, names)]
    return list(dict.fromkeys(filter(os.path.isdir, found)))


def _states(roots: list[str]) -> list[State]:
    states = [state for own in roots for state in (clone_state(own), *map(State, checkouts(own)))]
    return list({state.path(): state for state in states}.values())


def _clear(state: State, own: re.Pattern[str], every: re.Pattern[str]) -> None:
    state.path(BACKUPS)  # refuses a link, which would be passed over
    for folder, _, names in os.walk(state.path()):
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.relpath(path, state.path()).replace(os.sep, "/")
            if re.fullmatch(_STAYS, name):
                continue
            if name.endswith((".log", ".jsonl")) or name.startswith(WAITING):
                state.drop_lines(lambda line: bool(own.search(line.decode(errors="replace"))), name)
            elif not name.startswith(BACKUPS):
                _delete(path)
            _blank(state, name, every)


def _delete(path: str) -> None:
    disk.discard(path)
    if os.path.lexists(path):
        raise StoreError(f"Cannot delete {path}, which may hold the text. Delete it, to finish the purge.")


def _blank(state: State, name: str, pattern: re.Pattern[str]) -> None:
    data = disk.read_bytes(state.path(name))
    padding = b" " * (-len(data) % 4)  # it may be cut off inside a character
    decoded = Decoded(data + padding, name)
    exact = decoded.exact
    found = list(pattern.finditer(decoded.text))
    for match in reversed(found):
        exact = exact[: match.start()] + REDACTED + exact[match.end() :]
    if found:
        state.write(decoded.encode(exact).removesuffix(padding), name)


def _copies(stores: list[Store], entry: Entry) -> list[str]:
    texts = [text for text in _own_texts(entry) if len(text) >= _SHORT]
    commands: dict[object, str] = {}
    for store in stores:
        held = [(other, safe_id(other["id"]), store.root) for other in store.read_all()]
        held += [(version.entry, version.reference, "") for version in restore.gone(store)]  # worktrees share these
        for other, reference, where in held:
            said = "\n".join(_strings(other))
            if headline(other) == headline(entry) or any(text in said for text in texts):
                key = where, Net(store).folder, restore.key_of(other)
                commands.setdefault(key, f"{store.program()} remove {reference} --purge")
    return list(commands.values())
