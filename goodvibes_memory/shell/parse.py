"""Read a command line well enough to tell what it ran, and whose exit code the shell reported."""

import re
from itertools import dropwhile, pairwise

from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.shell.steps import Step, program_name, words
from goodvibes_memory.store.hashing import short_hash

_TOKEN = (
    r"""#[^\n]*|[\d*]*[<>]&[\d-]+|&>>?|[\d*]?(?:>>?|<<?<?)(?!\()|&&|\|[|&]?|[;&\n()]"""
    r"""|(?:[$<>]\([^()]*\)?|[^\s"'\\;&|<>()]|\\[\s\S]|'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?)+"""
)
_HEREDOC = r"""(?<!<)<<-? ?[\\'"]?([\w-]+)['"]?([^\n]*)\n[\s\S]*?(?:\n\s{0,16}\1(?=\n|\Z)|\Z)"""
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "\n": ";", "&": "&", "(": "", ")": ""}
# The replacements, in order, after which a command splits as it would in a POSIX shell.
_SPELLINGS = {
    POSIX: (("\\\n", " "),),
    POWERSHELL: (("\\", "/"), ("`\n", " "), ("`", "\\")),
    CMD: (("\\", "/"), ("^\n", " "), ("^", "\\"), (";", "\\;"), ("'", "\\'")),
}
_MAX_STEPS = 100
_MAX_DEPTH = 3

_KEYWORDS = words("if then elif else do while until ! {")
# Words that only start the real program, and those of their options that take a value.
_LAUNCHERS = words("time env sudo nice nohup exec timeout stdbuf npx pnpx bunx uvx xvfb-run rtk call command")
_RUNNERS = words("uv:run poetry:run pipenv:run pdm:run hatch:run pipx:run bundle:exec pnpm:exec npm:exec yarn:exec")
_RUNNERS |= words("rtk:proxy rtk:test rtk:err mise:x mise:exec")
_LOOKUPS = (["command", "-v"], ["command", "-V"])
_TAKE_A_VALUE = words("-X -W -k -s -o -eo -euo --with --python --project -ExecutionPolicy")
_SHELLS = {"sh": POSIX, "bash": POSIX, "zsh": POSIX, "dash": POSIX, "pwsh": POWERSHELL, "powershell": POWERSHELL}
_SHELLS |= {"cmd": CMD}
_INTERPRETERS = {"python", *_SHELLS}
_TAKE_A_SCRIPT = words("-c -lc -ec - -Command -command /c /C")


def parse(command: str, shell: str = POSIX) -> list[Step]:
    steps = _steps(command, shell, 0)[-_MAX_STEPS:]
    if steps and steps[-1].then != "&":
        steps[-1].then = ""
    # A failure before `&&` skips the next pipeline, and is as hidden as that pipeline's own exit code.
    end_is_hidden = False
    for step in reversed(steps):
        step.is_hidden = step.then not in ("", "&&") or end_is_hidden
        if step.then != "|":
            end_is_hidden = step.is_hidden
    return steps


def typed_steps(command: str, shell: str = POSIX) -> list[list[str]]:
    """The words of each step as they were typed, from its program on. Quotes and redirections are taken out."""
    steps = (list(dropwhile(_precedes_program, written)) for written, _, _ in split(command, shell))
    return list(filter(None, steps))


def _precedes_program(word: str) -> bool:
    variable, equals, _ = word.partition("=")
    return word in _KEYWORDS or bool(equals and variable.isidentifier())


def _steps(command: str, shell: str, depth: int) -> list[Step]:
    steps: list[Step] = []
    for written, writes, operator in split(command, shell)[-2 * _MAX_STEPS :]:
        is_filter = bool(steps) and steps[-1].then == "|"
        for step in _started_by(written, shell, depth):
            step.is_filter |= is_filter
            step.writes += writes
            steps.append(step)
        if steps and not steps[-1].then:  # after a parenthesis, the next operator counts
            steps[-1].then = operator
    return steps


def split(command: str, shell: str) -> list[tuple[list[str], list[str], str]]:
    """Each simple command: its words, the files that its output goes to, and the operator after it."""
    operators = _OPERATORS | {"&": ";"} if shell == CMD else _OPERATORS
    commands = []
    written: list[str] = []
    writes: list[str] = []
    redirection = ""
    for token in [*_tokens(command, shell), ";"]:
        if token in operators:
            commands.append((written, writes, operators[token]))
            written, writes, redirection = [], [], ""
        elif not token.strip("0123456789*&<>-") and token.strip("0123456789*-"):
            redirection = token if token.endswith(("<", ">")) else ""  # `2>&1` names no file
        elif redirection:
            if ">" in redirection:
                writes.append(_unquoted(token))
            redirection = ""
        else:
            written.append(_unquoted(token))
    return commands


def _tokens(command: str, shell: str) -> list[str]:
    for spelling, posix in (("\r\n", "\n"), *_SPELLINGS[shell]):
        command = command.replace(spelling, posix)
    if "<<" in command:  # a here-document is data: one word that tells two of them apart
        command = re.sub(_HEREDOC, lambda match: f" {short_hash(match[0], length=6)} {match[2]}", command)
    return [token for token in re.findall(_TOKEN, command) if not token.startswith("#")]


def _unquoted(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "\"'"
    if is_quoted:
        return word[1:-1]
    return re.sub(r"\\([^\w.\\])", r"\1", word)  # any other backslash is more likely part of a Windows path


def _started_by(written: list[str], shell: str, depth: int) -> list[Step]:
    """The step that a simple command comes to, or the steps of the script that it hands to a shell."""
    command = _unlaunched(written)
    if not command:
        return []
    if command[0] in _SHELLS and command[1:2] == ["-c"] and depth < _MAX_DEPTH:
        inner = _SHELLS[command[0]]
        script = command[2:3] if inner == POSIX else command[2:]
        if steps := _steps(" ".join(script), inner, depth + 1):
            steps[-1].then = ""
            return steps
    return [Step(command, shell)]


def _unlaunched(written: list[str]) -> list[str]:
    """A command without the variables and launchers before it."""
    at = 0
    while at < len(written):
        name = program_name(written[at])
        if _precedes_program(written[at]):
            at += 1
        elif ":".join([name, *written[at + 1 : at + 2]]) in _RUNNERS:
            at = _after_options(written, at + 2)
        elif name in _LAUNCHERS and written[at : at + 2] not in _LOOKUPS:
            at = _after_options(written, at + 1)
        elif name in _INTERPRETERS:
            return _interpreted(name, written[at + 1 :])
        else:
            break
    return written[at:]


def _after_options(written: list[str], at: int) -> int:
    """Where a launcher's options end. A number is one too, as in `timeout 60`."""
    while at < len(written) and (written[at].startswith("-") or written[at].rstrip("smh").isdigit()):
        at += 2 if written[at] in _TAKE_A_VALUE or written[at] == "-u" else 1
    return at


def _interpreted(interpreter: str, arguments: list[str]) -> list[str]:
    """The module, file or script that an interpreter runs."""
    for at, (before, word) in enumerate(pairwise(["", *arguments])):
        if word in _TAKE_A_SCRIPT:
            return [interpreter, "-c", *arguments[at + 1 :]]
        is_option = word.startswith("-") or word in ("/d", "/s") or before in _TAKE_A_VALUE
        if not is_option:
            return [word if before == "-m" else f"./{word}", *arguments[at + 1 :]]
    return [interpreter, *arguments[-1:]]
