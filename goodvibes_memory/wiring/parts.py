"""The pieces that wiring is made of. Each can add itself to a file's text, upgrade itself, and take itself out."""

import re
from typing import Any, NamedTuple

from goodvibes_memory.clients.record import SERVER
from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.store.hashing import short_hash
from goodvibes_memory.store.jsontext import JsonText, canonical, dump, is_blank
from goodvibes_memory.store.splice import splice

_BLOCK = re.compile(r"# goodvibes-memory: begin\r?\n(.*?)# goodvibes-memory: end\r?\n", re.DOTALL)
_COMMAND_KEYS = ("command", "commandWindows", "bash", "powershell", "args")
# What the two earlier releases wrote; then this one's hooks, and its MCP server.
OUR_HOOK = re.compile(r"gv-memory\.bin|\.goodvibes/hook\.|git .* gv-memory-hook|=explicit\W+gv-memory")
_OUR_RULE = re.compile(r"\w+\((.*/)?gv-memory(\.exe)?'? ((--\w+ )?(recall|show|add|resolve):|\*--\w+)\*\)")
_WITHDRAWN_RULE = " --global resolve:"
# The essence of each command and file that an earlier release wrote. When a release changes one, add its old essence.
_EARLIER = """
0177595d212f 026bd5b03074 03f47de6670d 0c314bc35fee 15480574a529 2e978498c577 3e98fa32a61e 3f56e71eb2b2
510f45b746a6 58b5ceae793c 5c5a7220c2f9 5ca5dd8b04d6 6216cea3d0d5 649f3c3c81e3 6f7666ceed5e 74bee6276c50
7be8656a1cc5 7c48fbc13f29 7d342084a8c6 837cf967c5d8 86bd41262575 8aab6ead1dad 8e05f2662bd4 9a62dd9c2aa0
9b4f6b013a9b ae80a3098247 bbf96cf8b967 bd86d9b179ef cbcbf0a3ae46 d08106baf1db d24f2d9ebcf5 d34303821932
d5fea92206b0 d8b5e20f0171 de8ef2a9e912 dfcbaa62ba20 f0ca7a9e987b f92e6a24e307
""".split()


def essence(text: str) -> str:
    """A hash of the words alone, which no formatter changes."""
    unnumbered = re.sub(r"(?m)^\s*\d+[.)] ", "", text)
    return short_hash("".join(filter(str.isalnum, unnumbered)), length=12)


class OwnFile(NamedTuple):
    """A whole file of ours, or with no text, one that we no longer want. One that somebody has edited is left alone."""

    path: str
    text: str

    def added(self, text: str) -> str:
        if text and essence(text) == essence(self.text):  # a formatter may have been at it
            return text
        return self.removed(text) or self.text

    def removed(self, text: str) -> str:
        return "" if essence(text) in (essence(self.text), *_EARLIER) else text

    def is_edited(self, text: str) -> bool:
        return bool(self.text and self.removed(text))


class TextPart(NamedTuple):
    """Lines between two marker comments, at the end of a text file."""

    path: str
    lines: str

    def added(self, text: str) -> str:
        has_their_own = self.lines.partition("\n")[0] in self.removed(text).splitlines()
        if has_their_own or self.is_edited(text):
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        block = f"# goodvibes-memory: begin\n{self.lines}# goodvibes-memory: end\n".replace("\n", newline)
        if _BLOCK.search(text):
            return _BLOCK.sub(lambda _: block, text)
        if text and not text.endswith("\n"):
            text += newline
        if self.path.endswith(".toml"):
            self._check_toml(text + block)
        return text + block

    def removed(self, text: str) -> str:
        return _BLOCK.sub("", text)

    def is_edited(self, text: str) -> bool:
        return any(map(OwnFile(self.path, self.lines).is_edited, _BLOCK.findall(text)))

    def _check_toml(self, text: str) -> None:
        try:
            import tomllib

            tomllib.loads(text)
        except ImportError:  # Python 3.10
            return
        except ValueError as error:
            raise _refusal(f"{self.path}: {error}") from None


class JsonPart(NamedTuple):
    """Settings merged into a JSON file that may hold other people's."""

    path: str
    settings: dict[str, Any]
    base: dict[str, Any] = {}  # what the file needs, whoever else uses it

    def added(self, text: str) -> str:
        ours = self.base | self.settings
        if is_blank(text):
            return text + dump(ours) + "\n"
        source = self.parse(text)
        return splice(source, self._merged(source.value, ours, "the file"), keep_trailing_comma=True)

    def removed(self, text: str) -> str:
        if "gv-memory" not in text and "goodvibes" not in text:
            return text
        source = self.parse(text)
        rest = _without_ours(source.value, self.settings)
        if rest in ({}, self.base) and not source.comments():
            return ""
        return splice(source, rest, keep_trailing_comma=True)

    def is_edited(self, text: str) -> bool:
        return any(_is_edited(hook, self.settings["hooks"].get(name)) for name, hook in self.hooks(text))

    def hooks(self, text: str) -> list[tuple[str, dict[str, Any]]]:
        """Our hooks in the file, each with its event."""
        events = self.parse(text).value.get("hooks") if OUR_HOOK.search(text) else None
        if not isinstance(events, dict):
            return []
        return [(name, hook) for name in self.settings.get("hooks", ()) for hook in _our_hooks(events.get(name))]

    def parse(self, text: str) -> JsonText:
        try:
            source = JsonText(text, self.path)
        except DamagedFileError as error:
            raise _refusal(f"{self.path}:{error.line}:{error.column}: {error.cause}") from None
        if not isinstance(source.value, dict):
            raise _refusal(f"{self.path}: the file should be an object")
        return source

    def _merged(self, theirs: Any, ours: Any, key: str) -> Any:
        if type(ours) not in (dict, list):
            return theirs
        if type(theirs) is not type(ours):
            raise _refusal(f'{self.path}: "{key}" should be {"an object" if isinstance(ours, dict) else "a list"}')
        if key == SERVER:
            return theirs | ours if _is_earlier(theirs) else theirs
        if isinstance(ours, dict):
            both = {name: self._merged(theirs[name], ours[name], name) for name in ours if name in theirs}
            return theirs | ours | both
        if isinstance(ours[0], str):
            kept = [rule for rule in theirs if not (_is_ours(rule) and _WITHDRAWN_RULE in rule)]
            return kept + [rule for rule in ours if rule not in theirs]
        return _with_our_hook(theirs, ours[0])


Part = JsonPart | TextPart | OwnFile


def _refusal(cause: str) -> StoreError:
    return StoreError(f"{cause}. Nothing was changed; mend it and try again.")


def _is_ours(value: Any) -> bool:
    return bool(_OUR_RULE.fullmatch(value) if isinstance(value, str) else OUR_HOOK.search(canonical(value)))


def _commands(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: entry[key] for key in _COMMAND_KEYS if key in entry}


def _is_earlier(entry: dict[str, Any]) -> bool:
    return essence(canonical(_commands(entry))) in _EARLIER


def _is_edited(hook: dict[str, Any], ours: list[Any]) -> bool:
    return _commands(hook) != _commands(_our_hooks(ours)[0]) and not _is_earlier(hook)


def _our_hooks(items: Any) -> list[dict[str, Any]]:
    """From an event's list, whose items are hooks or groups of hooks."""
    found: list[dict[str, Any]] = []
    for item in items if isinstance(items, list) else []:
        if isinstance(item, dict) and _is_ours(item):
            found += _our_hooks(item["hooks"]) if "hooks" in item else [item]
    return found


def _with_our_hook(items: list[Any], ours: dict[str, Any]) -> list[Any]:
    """An event's list, with our hook in it once and up to date."""
    present, (new,) = _our_hooks(items), _our_hooks([ours])
    if not present:
        return [*items, ours]
    if any(_is_edited(hook, [ours]) for hook in present):
        return items
    place = next(index for index, item in enumerate(items) if _our_hooks([item]))
    if [_commands(hook) for hook in present] == [_commands(new)] and items[place].get("matcher") == ours.get("matcher"):
        return items
    kept = {key: value for key, value in present[0].items() if key not in (*_COMMAND_KEYS, "matcher")}
    upgraded = new | kept
    if "hooks" in ours:
        upgraded = ours | {"hooks": [upgraded]}
    # Codex approves a hook by its position, so the others keep theirs.
    rest = _without_our_items(items)
    is_shared = _without_our_items([items[place]])
    rest.insert(len(rest) if is_shared else place, upgraded)
    return rest


def _without_our_items(items: list[Any]) -> list[Any]:
    kept = []
    for item in items:
        group = item.get("hooks") if isinstance(item, dict) else None
        if not _is_ours(item):
            kept.append(item)
        elif isinstance(group, list) and (rest := _without_our_items(group)):
            kept.append({**item, "hooks": rest})  # somebody added theirs to our group
    return kept


def _without_ours(theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    rest = dict(theirs)
    for key, value in ours.items():
        if type(theirs.get(key)) is not type(value):
            continue
        if theirs[key] == value or (key == SERVER and _is_ours(theirs[key])):
            del rest[key]
        elif key != SERVER and isinstance(value, dict | list):
            rest[key] = (
                _without_ours(theirs[key], value) if isinstance(value, dict) else _without_our_items(theirs[key])
            )
            if theirs[key] and not rest[key]:
                del rest[key]
    return rest
