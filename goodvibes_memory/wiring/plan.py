"""The pieces that wiring is made of. Each can add itself to a file's text, and take itself out again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from goodvibes_memory.errors import DamagedFileError, StoreError
from goodvibes_memory.store.jsontext import JsonText, canonical, dump, is_blank
from goodvibes_memory.store.splice import splice

SERVER = "goodvibes-memory"
# Where this clone's copy is installed is nobody else's business, so it is kept in the local git settings, or in
# local state outside git. The setting's name also marks a command as ours.
BIN_SETTING = "gv-memory.bin"
_BEGIN, _END = "# goodvibes-memory: begin\n", "# goodvibes-memory: end\n"


def _locate(program: str) -> str:
    recorded = f"git config {BIN_SETTING} 2>/dev/null || cat .goodvibes/state/gv-memory/bin 2>/dev/null"
    return f'gvm="$({recorded})/{program}"; [ -x "$gvm" ] || gvm=$(command -v {program})'


def hook_command(client: str) -> str:
    """A shell command for a shared file: it holds no personal path, and does nothing without the package."""
    return f'{_locate("gv-memory-hook")} || exit 0; exec "$gvm" --client {client}'


def mcp_server(folder: str = ".") -> dict[str, Any]:
    script = f'cd "$1" && {_locate("gv-memory")} || gvm=gv-memory; exec "$gvm" mcp --project .'
    return {SERVER: {"command": "sh", "args": ["-c", script, "sh", folder]}}


@dataclass(frozen=True)
class JsonPart:
    """Settings merged into a JSON file that may hold other people's."""

    path: str
    settings: dict[str, Any]
    base: dict[str, Any] = field(default_factory=dict)  # what the file needs, whoever else uses it

    def added(self, text: str) -> str:
        if is_blank(text):
            return text + dump({**self.base, **self.settings}) + "\n"
        source = self.parse(text)
        missing = {key: value for key, value in self.base.items() if key not in source.value}
        return splice(source, self._merged({**source.value, **missing}, self.settings), keep_trailing_comma=True)

    def removed(self, text: str) -> str:
        if BIN_SETTING not in text:
            return text
        source = self.parse(text)
        rest = _without_ours(source.value, self.settings)
        return (
            "" if rest in ({}, self.base) and not source.comments() else splice(source, rest, keep_trailing_comma=True)
        )

    def parse(self, text: str) -> JsonText:
        try:
            source = JsonText(text, self.path)
        except DamagedFileError as error:
            where = f"{self.path}:{error.line}:{error.column}"
            raise StoreError(f"{where}: {error.cause}. Nothing was changed; mend it and try again.") from None
        self._expect(source.value, self.settings, "the file")
        return source

    def _merged(self, theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
        merged = dict(theirs)
        for key, value in ours.items():
            if key not in theirs:
                merged[key] = value
            elif key != SERVER:
                self._expect(theirs[key], value, f'"{key}"')
                if isinstance(value, dict):
                    merged[key] = self._merged(theirs[key], value)
                elif not _is_ours(theirs[key]):  # a hook that is there keeps its edits, and its approval
                    merged[key] = theirs[key] + value
        return merged

    def _expect(self, theirs: Any, ours: Any, what: str) -> None:
        if type(theirs) is not type(ours):
            shape = "an object" if isinstance(ours, dict) else "a list"
            raise StoreError(f"{self.path}: {what} should be {shape}. Nothing was changed; mend it and try again.")


@dataclass(frozen=True)
class TextPart:
    """Lines between two marker comments, at the end of a text file."""

    path: str
    lines: str

    def added(self, text: str) -> str:
        if self.lines in text.replace("\r\n", "\n"):
            return text
        rest = self.removed(text)
        if self.lines.partition("\n")[0] in rest:  # somebody wrote their own
            return text
        block = ("\n" if rest and not rest.endswith("\n") else "") + _BEGIN + self.lines + _END
        added = rest + (block.replace("\n", "\r\n") if "\r\n" in text else block)
        if self.path.endswith(".toml"):
            self._check_toml(added)
        return added

    def removed(self, text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        before, _, inside = text.partition(_BEGIN.replace("\n", newline))
        _, found, after = inside.partition(_END.replace("\n", newline))
        return before + after if found else text

    def _check_toml(self, text: str) -> None:
        try:
            import tomllib

            tomllib.loads(text)
        except ImportError:  # Python 3.10
            return
        except ValueError as error:
            raise StoreError(f"{self.path}: {error}. Nothing was changed; mend it and try again.") from None


@dataclass(frozen=True)
class OwnFile:
    """A whole file of ours. One that somebody has edited is left alone."""

    path: str
    text: str

    def added(self, text: str) -> str:
        return text or self.text

    def removed(self, text: str) -> str:
        return "" if text.replace("\r\n", "\n") == self.text else text


Part = JsonPart | TextPart | OwnFile


@dataclass(frozen=True)
class Wiring:
    title: str
    signs: tuple[str, ...]  # paths that show that a project uses this client
    programs: tuple[str, ...]
    hooks: JsonPart | OwnFile
    mcp: Part
    trust: str  # what the user must still do
    sample: Callable[[str, str, str], dict[str, Any]]  # a failure's payload, from a folder, a command and its output
    skills: str = ".agents/skills"


def _is_ours(value: Any) -> bool:
    return BIN_SETTING in canonical(value)


def _without_our_hooks(items: list[Any]) -> list[Any]:
    kept = []
    for item in items:
        if not _is_ours(item):
            kept.append(item)
        elif (
            isinstance(item, dict)
            and isinstance(item.get("hooks"), list)
            and (rest := _without_our_hooks(item["hooks"]))
        ):
            kept.append({**item, "hooks": rest})  # somebody added theirs to our group
    return kept


def _without_ours(theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    rest = dict(theirs)
    for key, value in ours.items():
        if type(theirs.get(key)) is type(value) and _is_ours(theirs[key]):
            if key != SERVER:
                rest[key] = (
                    _without_ours(theirs[key], value) if isinstance(value, dict) else _without_our_hooks(theirs[key])
                )
            if key == SERVER or not rest[key]:
                del rest[key]
    return rest
