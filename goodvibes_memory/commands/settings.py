"""Put our parts into a client's settings, or take them out, and keep all of the user's own text."""

import re
from typing import Any

from goodvibes_memory.errors import StoreError
from goodvibes_memory.quoting import NAME
from goodvibes_memory.store.jsontext import comments, dump, parse, uncommented
from goodvibes_memory.store.layout import rewritten

# By these we know our own work: a hook's command, as this release or 0.3.0 wrote it, and a permission rule.
OUR_HOOK = re.compile(r"goodvibes_memory\.hook|\bgit .* gv-memory-hook --client")
OUR_RULE = re.compile(
    r"\w+\(.*(gv-memory(\.exe)?'?|goodvibes_memory) ((--local )?(recall|show|add|resolve):|\*--\w+)\*\)"
)
_OUR_LINES = re.compile(rf"(?s)# {NAME}: begin\r?\n.*?# {NAME}: end\r?\n")


def with_lines(text: str, lines: str) -> str:
    """A text file with these lines between our two marker comments. With none, the markers go too."""
    marked = f"# {NAME}: begin\n{lines}# {NAME}: end\n" if lines else ""
    if "\r\n" in text:
        marked = marked.replace("\n", "\r\n")
    if _OUR_LINES.search(text):
        return _OUR_LINES.sub(lambda _: marked, text)
    if not lines or lines.partition("\n")[0] in text.splitlines():  # the user has written it
        return text
    return re.sub(r"(?<=[^\n])\Z", "\n", text) + marked


def with_settings(text: str, ours: dict[str, Any], name: str) -> str:
    """A JSON file that has these settings of ours, and no others. Empty if nothing else is left in it."""
    if not (ours or re.search("gv-memory|goodvibes", text)):
        return text
    if not uncommented(text).strip():
        return text + dump(ours, "  ") + "\n"
    theirs = parse(text, name)
    merged = _merged(theirs, ours, name)
    if merged in ({}, {"version": 1}) and merged != theirs and not comments(text):
        return ""
    return rewritten(text, merged)


def _merged(theirs: Any, ours: Any, name: str) -> Any:
    if type(theirs) is not type(ours):
        raise StoreError(f"{name} has {dump(theirs)[:40]} where {dump(type(ours)())} belongs. Mend it.")
    if isinstance(ours, list):
        return _merged_list(theirs, ours)
    merged = {}
    for key, value in (theirs | ours).items():
        if key.partition("@")[0] == NAME:  # our MCP server, or the plugin's switch, which 0.3.0 turned off
            if key in ours:
                merged[key] = theirs.get(key, {}) | value
            elif value is True:
                merged[key] = value
        elif key in theirs and isinstance(value, dict | list):
            merged[key] = _merged(theirs[key], ours.get(key, type(value)()), name)
            if theirs[key] and not merged[key]:
                del merged[key]
        else:
            merged[key] = value
    return merged


def _merged_list(theirs: list[Any], ours: list[Any]) -> list[Any]:
    """Codex approves a hook by its position, so ours takes the place of the one before it."""
    merged, waiting = [], list(ours)
    for item in theirs:
        rest = _without_our_hook(item)
        if rest is not None:
            merged.append(rest)
        elif waiting:
            merged.append(waiting.pop(0))
    return merged + waiting


def _without_our_hook(item: Any) -> Any:
    """None if all of a list's item is ours. Somebody may have added their own hook to our group."""
    if isinstance(item, str):
        return None if OUR_RULE.fullmatch(item) else item
    if not OUR_HOOK.search(dump(item)):
        return item
    rest = _merged_list(item.get("hooks", []), [])
    return item | {"hooks": rest} if rest else None
