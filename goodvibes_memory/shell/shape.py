"""The shape of a captured command: enough to tell what ran, and no value that could be a secret.

It keeps programs, the names of flags and variables, paths that exist in the project, and the first two words after
a program if they are lower-case. Those two can leak. Whatever cannot be read with certainty goes.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice

from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.store.location import is_within, real

GAP = "…"
_MAX_TEXT = 50_000
_MAX_TOKENS = 300
_MAX_DOCUMENTS = 20
_ESCAPES = {POSIX: "\\", POWERSHELL: "`", CMD: "^"}
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "{": "}"}
_HEREDOC = r"""(?<!<)<<(?!<)-? *([^\s;&|<>()]+)(.*)\n"""
_HERE_STRING = r"""(?s)@(["']) *\n.*?(?:\n\1@|\Z)|<#.*?(?:#>|\Z)"""  # PowerShell's, and its long comment
_SPACE = r"(?:[^\S\n]|#.*|{}\n)*"
_REDIRECTION = r"\d?>&\d\b|[\d*&]?[<>]+[&|]?"
_SEPARATOR = r"&&|\|[|&]?|[;&\n)]"
_PRINTERS = ("echo", "printf", "write-output", "write-host")


def shape(command: str, root: str, cwd: str = "", shell: str = POSIX) -> str:
    """`twine upload -p hunter2` becomes `twine upload -p …`."""
    reader = _Reader(root, real(cwd or root), shell)
    parts = [";"]
    command = _without_documents(command[:_MAX_TEXT].replace("\r\n", "\n") + "\n")
    for token in islice(_tokens(command, shell), _MAX_TOKENS):
        part = reader.kept(token)
        is_repeat = part == parts[-1] == GAP or (part == ";" and parts[-1] in (";", "&&", "||", "|"))
        if not is_repeat:
            parts.append(part)
    return " ".join(parts).replace(" ;", ";").strip("; ")


class _Reader:
    """Goes through a command line, and knows where in a command each word stands."""

    def __init__(self, root: str, cwd: str, shell: str) -> None:
        self._root = root
        self._cwd = cwd
        self._shell = shell
        self._words: list[str] = []  # of this command so far, without its flags
        self._last = ""

    def kept(self, token: str) -> str:
        last, self._last = self._last, token
        if re.fullmatch(rf"{_SEPARATOR}|\(", token):
            self._words = []
            return token.replace("\n", ";")
        if re.fullmatch(_REDIRECTION, token):
            return token
        if re.fullmatch(_REDIRECTION, last) and not last[-1].isdigit():
            return token if token == "/dev/null" else self._value(token)
        if flag := re.match(r"--[a-z][a-z-]*(?:=|$)|-[A-Za-z]|--?$", token):
            rest = token[flag.end() :]
            return flag[0] + (rest and self._value(rest))
        if not self._words:
            return self._first(token, is_called=last == "&")
        self._words.append(token)
        is_module = last == "-m" and any("python" in word or word == "py" for word in self._words[:-1])
        if last.startswith("-") and not is_module:
            return self._value(token)
        return self._argument(token)

    def _first(self, word: str, *, is_called: bool) -> str:
        if variable := re.match(r"[A-Za-z_]\w*=", word):
            return variable[0] + GAP
        self._words.append(word)
        value = self._value(word)
        is_text = self._shell == POWERSHELL and word[0] in "\"'" and not is_called  # as in `'text' | program`
        name = re.split(r"[/\\]", word.strip("\"'"))[-1]
        if value == GAP and not is_text and re.fullmatch(r"\d?[A-Za-z][\w.+-]*|\[", name):
            return name
        return value

    def _argument(self, word: str) -> str:
        is_printed = any(earlier.lower().rpartition("/")[2] in _PRINTERS for earlier in self._words[:-1])
        value = self._value(word)
        if self._words[0] == "cd" and value != GAP:
            self._cwd = os.path.join(self._cwd, word.strip("\"'"))
        if is_printed:
            return value
        if variable := re.match(r"[A-Z][A-Z_]*=(?=[^=])", word):
            return variable[0] + GAP
        is_subcommand = len(self._words) <= 3 and re.fullmatch(r"[a-z]+(?:[:_-][a-z]+)*", word)
        return word if is_subcommand else value

    def _value(self, word: str) -> str:
        """A variable, or a path that exists in the project."""
        if re.fullmatch(r'"?\$(?:env:)?\{?[A-Za-z_]\w*\}?"?', word):
            return word
        typed, selector, _ = word.strip("\"'").replace("\\", "/").partition("::")  # a test runner's FILE::TEST
        path = os.path.join(self._cwd, typed)
        if not typed or not is_within(os.path.normpath(path), self._root) or not os.path.exists(path):
            return GAP
        if os.path.isabs(typed):
            typed = os.path.relpath(path, self._root).replace(os.sep, "/")
        if selector:
            typed += selector + GAP
        return f'"{typed}"' if " " in typed else typed


def _without_documents(command: str) -> str:
    """Their lines would pass for commands, and their quotes need not pair up."""
    command = re.sub(_HERE_STRING, "''", command)
    for _ in range(_MAX_DOCUMENTS):
        start = re.search(_HEREDOC, command)
        if not start:
            return command
        delimiter = re.escape(re.sub(r"""['"\\]""", "", start[1]))
        rest = re.sub(rf"(?ms).*?(?:^\t*{delimiter}$|\Z)", "", command[start.end() :], count=1)
        command = f"{command[: start.start()]} <<< '' {start[2]}{rest}\n"
    return command.partition("<<")[0]


def _tokens(command: str, shell: str) -> Iterator[str]:
    escape = _ESCAPES[shell]
    if shell == CMD:
        command = re.sub("[;(]", r"^\g<0>", command)
    # After a space, a bracket opens a subshell. As in `list=(a b)`, it is part of a word.
    lead = re.compile(rf"{_SPACE.format(re.escape(escape))}({_REDIRECTION}|{_SEPARATOR}|(?<![^;&|\s])\()?")
    at = 0
    while (match := lead.match(command, at)) and at < len(command):
        at = match.end() if match[1] else _word_end(command, match.end(), escape)
        if token := match[1] or command[match.end() : at]:
            yield token


def _word_end(command: str, at: int, escape: str) -> int:
    """A quote or bracket that is never closed takes the rest."""
    closers = [""]
    while at < len(command):
        character, inside = command[at], closers[-1]
        follows_dollar = command[at - 1 : at] == "$"
        if character == escape and inside != "'":
            at += 1
        elif character == inside[-1:]:
            closers.pop()
        elif not inside and (character.isspace() or character in ";&|<>)"):
            break
        elif inside == '"':
            if character == "`" or (follows_dollar and character in "({"):
                closers.append(_CLOSERS[character])
        elif character in _CLOSERS and not inside.endswith("'"):
            is_escaping = follows_dollar and character == "'"  # in $'…', a backslash can hide a quote
            closers.append("$'" if is_escaping else _CLOSERS[character])
        at += 1
    return at
