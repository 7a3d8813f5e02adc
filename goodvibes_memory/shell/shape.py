"""The shape of a captured command: enough to tell what ran, and no value that could be a secret.

It keeps programs, the names of flags and variables, paths that exist in the project, and the first two words after
a program if they are lower-case. Those two can leak. Whatever cannot be read with certainty goes.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.store.location import is_within, real

GAP = "…"
_MAX_TEXT = 50_000
_MAX_TOKENS = 300
_ESCAPES = {POSIX: r"\\", POWERSHELL: "`", CMD: r"\^"}  # each takes the place of E in the patterns below
_SYNTAX = frozenset("\n;&|<>(){}'\"`\\^#")
_PRINTERS = ("echo", "printf", "write-output", "write-host")

# Their lines would pass for commands, and their quotes need not pair up.
_HEREDOC = (
    r"""(?m)(?<!<)<<(-)? *['"\\]?([\w-]+)['"]?(?=\s)"""
    r"""((?:"[^"<\n]*"|[^<\n\\'"])*\n)(?:.*\n)*?(?:(?(1)\t*)\2$|\Z)"""
)
_HERE_STRING = r"""(?s)@(["']) *\n.*?(?:\n\1@|\Z)|<#.*?(?:#>|\Z)"""  # PowerShell's, and its long comment

_SPACE = r"(?:[^\S\n]|#.*|E\n)*"
_REDIRECTION = r"\d?>&\d\b|[\d*&]?(?:<<<|<(?!<)|>+)[&|]?"
_SEPARATOR = r"&&|\|[|&]?|[;&\n)]|(?<![^;&|\s])\("  # as in `list=(a b)`, a bracket can also be part of a word
# Brackets are followed one deep. That is all that a pattern can be sure of.
_INSIDE = r"""(?:<<<|'[^']*'|"[^"`(){}E]*"|[^'"`(){}<#E])*"""
_BRACKETS = rf"\({_INSIDE}\)|\{{{_INSIDE}\}}"
_QUOTES = rf"""'[^']*'|\$'(?:\\.|[^'\\])*'|"(?:E[\s\S]|(?<=\$)(?:{_BRACKETS})|(?<!\$)[({{]|[^"`({{E])*\""""
_WORD = rf"""(?:E[\s\S]|{_QUOTES}|{_BRACKETS}|(?!\$')[^\s;&|<>(){{'"`E])+(?![^\s;&|<>)])"""


def shape(command: str, root: str, cwd: str = "", shell: str = POSIX) -> str:
    """`twine upload -p hunter2` becomes `twine upload -p …`."""
    cwd = real(cwd or root)
    parts = [";"]
    words: list[str] = []  # of this command so far, without its flags
    for last, token in pairwise(["", *islice(_tokens(command, shell), _MAX_TOKENS)]):
        part = _value(token, root, cwd)
        if re.fullmatch(_SEPARATOR, token):
            words = []
            part = token.replace("\n", ";")
        elif re.fullmatch(f"{_REDIRECTION}|/dev/null", token):
            part = token
        elif re.fullmatch(_REDIRECTION, last) and not last[-1].isdigit():
            pass
        elif flag := re.match(r"--[a-z][a-z-]*(?:=|$)|-[A-Za-z]|--?$", token):
            rest = token[flag.end() :]
            part = flag[0] + (rest and _value(rest, root, cwd))
        elif not words and (variable := re.match(r"[A-Za-z_]\w*=", token)):
            part = variable[0] + GAP
        else:
            if part != GAP and words == ["cd"]:
                cwd = os.path.join(cwd, token.strip("\"'"))
            elif part == GAP:
                part = _argument(token, words, last) if words else _program(token, shell, last)
            words.append(token)
        is_repeat = part == parts[-1] == GAP or (part == ";" and parts[-1] in (";", "&&", "||", "|"))
        if not is_repeat:
            parts.append(part)
    return " ".join(parts).replace(" ;", ";").strip("; ")


def _program(word: str, shell: str, last: str) -> str:
    is_text = shell == POWERSHELL and word[0] in "\"'" and last != "&"  # as in `'text' | program`
    name = re.split(r"[/\\]", word.strip("\"'"))[-1]
    return name if not is_text and re.fullmatch(r"\d?[A-Za-z][\w.+-]*|\[", name) else GAP


def _argument(word: str, before: list[str], last: str) -> str:
    is_module = last == "-m" and any("python" in earlier or earlier == "py" for earlier in before)
    is_printed = any(earlier.lower().rpartition("/")[2] in _PRINTERS for earlier in before)
    if is_printed or (last.startswith("-") and not is_module):
        return GAP
    if variable := re.match(r"[A-Z][A-Z_]*=(?=[^=])", word):
        return variable[0] + GAP
    return word if len(before) <= 2 and re.fullmatch(r"[a-z]+(?:[:_-][a-z]+)*", word) else GAP


def _value(word: str, root: str, cwd: str) -> str:
    """A variable, or a path that exists in the project."""
    if re.fullmatch(r'"?\$(?:env:)?\{?[A-Za-z_]\w*\}?"?', word):
        return word
    typed, selector, _ = word.strip("\"'").replace("\\", "/").partition("::")  # a test runner's FILE::TEST
    path = os.path.join(cwd, typed)
    if not typed or not is_within(os.path.normpath(path), root) or not os.path.exists(path):
        return GAP
    if os.path.isabs(typed):
        typed = os.path.relpath(path, root).replace(os.sep, "/")
    if selector:
        typed += selector + GAP
    return f'"{typed}"' if " " in typed else typed


def _tokens(command: str, shell: str) -> Iterator[str]:
    """From the first thing that cannot be read with certainty, the rest is one gap."""
    if _SYNTAX.isdisjoint(command):  # most commands, for which compiling would be the whole cost
        return iter(command[:_MAX_TEXT].split())
    command = re.sub(_HERE_STRING, "''", command[:_MAX_TEXT].replace("\r\n", "\n") + "\n")
    if "<<" in command:
        command = re.sub(_HEREDOC, r" <<< '' \3", command)
    if shell == CMD:
        command = re.sub("[;(]", r"^\g<0>", command)
    pattern = rf"{_SPACE}(?:({_REDIRECTION}|{_SEPARATOR}|{_WORD})|[\s\S]+)".replace("E", _ESCAPES[shell])
    return (match[1] or GAP for match in re.finditer(pattern, command))
