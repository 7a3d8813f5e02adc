"""Take one entry's text out of all local state in a clone, and find the stores that still have it."""

import json
import os
import re

from goodvibes_memory.errors import StoreError
from goodvibes_memory.store import disk
from goodvibes_memory.store.encoding import Decoded
from goodvibes_memory.store.entries import PLACEHOLDER, Entry, headline, is_automatic, kind_of
from goodvibes_memory.store.git import git_text
from goodvibes_memory.store.jsontext import JsonText
from goodvibes_memory.store.local import LocalStore
from goodvibes_memory.store.location import MEMORY, home, real, stores_above, top_level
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
_NO_TEXT = ("id", "kind", "date", "status", "superseded_by", "tool")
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
        others = "\n".join(_strings(store.read_all() + [version.entry for version in restore.gone(store)]))
        texts = {text for text in _texts(entry, history) if text not in others}
        roots = _roots([store.root, project])
        for state in _states(roots):
            _clear(state, re.compile("|".join(map(_pattern, sorted(texts, key=len, reverse=True))) or "(?!)"), entry)
    stores = [Store(root) for own in roots for root in checkouts(own)] + list(map(LocalStore, set(roots) - {home()}))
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


def _texts(entry: Entry, history: list[restore.Version]) -> list[str]:
    entries = [entry, *(version.entry for version in history)]
    texts = _strings([[value for name, value in one.items() if name not in _NO_TEXT] for one in entries])
    texts += [headline(one).partition(" failed: ")[2] for one in entries]  # the hook's logs have only the error
    texts += [comment.strip() for one in history if one.text for _, comment in JsonText(one.text, "").comments()]
    return [text for text in texts if text not in ("", PLACEHOLDER)]


def _strings(value: Any) -> list[str]:
    if isinstance(value, (dict, list)):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def _pattern(text: str) -> str:
    """Finds a text in every way that JSON can spell it."""
    pattern = ""
    for character in text:
        units = re.findall("....", character.encode("utf-16-be", "surrogatepass").hex())
        escaped = "".join(rf"\\u(?i:{unit})" for unit in units)
        spellings = dict.fromkeys([json.dumps(character, ensure_ascii=False)[1:-1].replace("/", r"\/"), character])
        pattern += f"(?:{'|'.join([escaped, *map(re.escape, spellings)])})"
    return f'(?<="){pattern}(?="(?!:))' if len(text) < _SHORT else pattern


def _roots(roots: list[str]) -> list[str]:
    """These, the user's own store, and each store in their repositories."""
    found = [home()]
    for root in roots:
        found += [root, *stores_above(root)]
        if top := top_level(root):
            names = git_text(top, "ls-files", "-zco", "--exclude-standard", "--", "*.goodvibes/memory/*").split("\0")
            found += [real(os.path.join(top, name).partition(MEMORY)[0]) for name in map(os.path.normpath, names)]
    return list(dict.fromkeys(filter(os.path.isdir, found)))


def _states(roots: list[str]) -> list[State]:
    states = [state for own in roots for state in (clone_state(own), *map(State, checkouts(own)))]
    return list({state.path(): state for state in states}.values())


def _clear(state: State, pattern: re.Pattern[str], entry: Entry) -> None:
    state.path(BACKUPS)  # refuses a link, which would be passed over
    for folder, _, names in os.walk(state.path()):
        for path in (os.path.join(folder, name) for name in names):
            name = os.path.relpath(path, state.path()).replace(os.sep, "/")
            if re.fullmatch(_STAYS, name):
                continue
            if name.endswith((".log", ".jsonl")):
                state.drop_lines(lambda line: bool(pattern.search(line.decode(errors="replace"))), name)
            elif name.startswith((BACKUPS, WAITING)) and name != f"{WAITING}/{entry['id']}":
                _blank(state, name, pattern)
            else:
                disk.discard(path)
                if os.path.lexists(path):
                    raise StoreError(f"Cannot delete {path}, which may hold the text. Delete it, to finish the purge.")


def _blank(state: State, name: str, pattern: re.Pattern[str]) -> None:
    data = disk.read_bytes(state.path(name))
    decoded = Decoded(data + b" " * (-len(data) % 4), name)  # it may be cut off inside a character
    exact = decoded.exact
    found = list(pattern.finditer(decoded.text))
    for match in reversed(found):
        exact = exact[: match.start()] + REDACTED + exact[match.end() :]
    if found:
        state.write(decoded.encode(exact), name)


def _copies(stores: list[Store], entry: Entry) -> list[str]:
    kind = kind_of(entry)
    names = ["suggestion"] if is_automatic(entry) else ["suggestion", kind.body]
    texts = [headline(entry), *(text for text in _strings([entry.get(name) for name in names]) if text != PLACEHOLDER)]

    def is_copy(other: Entry) -> bool:
        said = "\n".join(_strings(other))
        return headline(other) == texts[0] or any(len(text) >= _SHORT and text in said for text in texts)

    commands: dict[object, str] = {}
    for store in stores:
        held = [(entry, safe_id(entry["id"]), store.root) for entry in store.read_all()]
        held += [(version.entry, version.reference, "") for version in restore.gone(store)]
        for other, reference, where in held:
            if is_copy(other):
                key = where, Net(store).folder, restore.key_of(other)
                commands.setdefault(key, f"{store.program()} remove {reference} --purge")
    return list(commands.values())
