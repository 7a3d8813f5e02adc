"""Read a shell command line well enough to tell what it ran, and whose exit code the shell reported."""

from __future__ import annotations

import re

from goodvibes_memory.shell.steps import Step
from goodvibes_memory.store.hashing import short_hash

_TOKEN = (
    r"""#[^\n]*|\d*[<>]&[\d-]+|&>>?|\d*(?:>>?|<<?<?)(?!\()|&&|\|[|&]?|[;&\n()]"""
    r"""|(?:[$<>]\([^()]*\)?|[^\s"'\\;&|<>()]|\\[\s\S]|'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?)+"""
)
_MAX_STEPS = 100


# Words that only start the real program, and those of their options that take a value.
_LAUNCHERS = frozenset(
    "time env sudo nice nohup exec timeout stdbuf npx bunx uvx xvfb-run if then else do while until ! {".split()
)
_LAUNCHER_VALUES = frozenset("-u -X -W -k -s --with --python --project".split())
_RUNNERS = {"uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "hatch": "run", "pipx": "run"}
_RUNNERS |= {"bundle": "exec", "pnpm": "exec", "npm": "exec", "yarn": "exec"}
_SHELLS = frozenset("sh bash zsh dash".split())


def parse(command: str, depth: int = 0) -> list[Step]:
    command = command.replace("\\\n", " ")
    if "<<" in command:
        command = re.sub(
            r"""(?<!<)<<-? ?['"]?(\w+)['"]?([^\n]*)\n[\s\S]*?(?:\n\s{0,16}\1(?=\n|\Z)|\Z)""",
            _heredoc,
            command,
        )
    steps: list[Step] = []
    words: list[str] = []
    writes: list[str] = []
    redirect = before = ""
    for token in [*re.findall(_TOKEN, command), ";"]:
        if token in ("&&", "||", "|", "|&", ";", "&", "\n", "(", ")"):
            then = {"|&": "|", "\n": ";", "(": "", ")": ""}.get(token, token)
            if words := _unlaunched(words):
                script = words[2] if words[0] in _SHELLS and len(words) > 2 and depth < 3 and words[1] == "-c" else ""
                steps += parse(script, depth + 1) or [Step(words, is_filter=before == "|", then="", writes=writes)]
                steps[-1].then = ""
            if steps and not steps[-1].then:
                steps[-1].then = before = then
            words, writes, redirect = [], [], ""
        elif re.fullmatch(r"&>>?|\d*[<>]+(?:&[\d-]+)?", token):
            redirect = token if token[-1] in "<>" else ""
        elif redirect:
            writes += [_unquoted(token)] * (">" in redirect)
            redirect = ""
        elif token[0] != "#":
            words.append(_unquoted(token))
    return _mark_hidden(steps[-_MAX_STEPS:])


def _mark_hidden(steps: list[Step]) -> list[Step]:
    """A failure before `&&` skips the next pipeline, and is as hidden as that pipeline's own exit code."""
    end_is_hidden = False
    for step in reversed(steps):
        if step is steps[-1] or step.then == "&":
            step.is_hidden = step.then == "&"
        else:
            step.is_hidden = step.then != "&&" or end_is_hidden
        end_is_hidden = end_is_hidden if step.then == "|" else step.is_hidden
    return steps


def _heredoc(match: re.Match[str]) -> str:
    """A here-document is data: one word that tells two of them apart."""
    return f" {short_hash(match[0], length=6)} {match[2]}"


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'" else word


def _unlaunched(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        name = words[at].rpartition("/")[2]
        if words[at].partition("=")[0].isidentifier() and "=" in words[at]:
            at += 1
            continue
        is_interpreter = name.rstrip("0123456789.") == "python" or name in _SHELLS
        is_runner = words[at + 1 : at + 2] == [_RUNNERS.get(name)]
        if not (is_interpreter or is_runner or name in _LAUNCHERS):
            break
        at += 1 + is_runner
        while at < len(words) and (words[at].startswith("-") or (name == "timeout" and words[at][:1].isdigit())):
            if is_interpreter and words[at] in ("-c", "-lc", "-ec", "-"):
                return [name.rstrip("0123456789."), "-c", *words[at + 1 :]]
            at += 2 if words[at] in _LAUNCHER_VALUES and (words[at] != "-u" or not is_interpreter) else 1
        if is_interpreter and at >= len(words):
            return [name, *words[-1:]]
    return words[at:]
