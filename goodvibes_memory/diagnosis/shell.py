"""Split a command line into simple commands, well enough to tell what it runs and names.

A script that is handed to another shell, as in `sh -c '...'`, stays one word.
"""

from goodvibes_memory.event import POSIX

_MAX_DEPTH = 20  # of substitutions
# The longer of two that start alike comes first.
_REDIRECTIONS = ("<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", ">", "<")
_SEPARATORS = {"&&": "&&", "||": "||", "|&": "|", "|": "|", ";": ";", "\n": ";", "&": "&", "(": "", ")": ""}


class Command:
    def __init__(self) -> None:
        self.words: list[str] = []  # without quotes and redirections
        self.reads: list[str] = []  # what its input comes from
        self.writes: list[str] = []  # the files that its output goes to
        self.heredoc = ""
        self.then = ""  # the operator after it
        self.is_glued = False  # to the operator before it, as the end of an unquoted password may be: `a&b`


def split(line: str, shell: str) -> tuple[list[Command], list[Command]]:
    """The line's own commands, and those in its substitutions."""
    line = line.replace("\r\n", "\n")
    if shell != POSIX:  # in PowerShell a backslash is part of a path, and a backtick escapes
        line = line.replace("\\", "/").replace("`", "\\")
    scanner = _Scanner(line.replace("\\\n", " "))
    return scanner.read_commands(""), scanner.substituted


def program_name(word: str) -> str:
    """A program's name on every system: without its folder, `.exe`, or the version of Python."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    return "python" if name.rstrip("0123456789.") in ("python", "py") else name


class _Scanner:
    def __init__(self, text: str) -> None:
        self.substituted: list[Command] = []
        self._text = text
        self._at = 0
        self._depth = 0
        self._heredocs: list[tuple[Command, str]] = []  # each with its last line; they begin at the next line

    def read_commands(self, closer: str) -> list[Command]:
        commands = [Command()]
        brackets = 0
        while self._at < len(self._text):
            if brackets <= 0 and self._take(closer):
                break
            if self._take(" ", "\t") or self._read_redirection(commands[-1], closer):
                continue
            if operator := self._take(*_SEPARATORS):
                brackets += (operator == "(") - (operator == ")")
                commands[-1].then = _SEPARATORS[operator]
                commands.append(Command())
                commands[-1].is_glued = operator in "&;|" and not self._take(" ")
                if operator == "\n":
                    self._read_heredocs()
            elif self._take("#"):
                self._read_up_to("\n")
            else:
                commands[-1].words.append(self._read_word(closer))
        return commands

    def _read_redirection(self, command: Command, closer: str) -> bool:
        start = self._at
        self._take("1", "2", "*")
        operator = self._take(*_REDIRECTIONS)
        if not operator or self._take("("):  # `<(...)` is a word
            self._at = start
            return False
        while self._take(" "):
            pass
        target = self._read_word(closer)
        if operator in ("<<", "<<-"):
            self._heredocs.append((command, target.lstrip("\\")))
        elif operator == "<":
            command.reads.append(target)
        elif operator.endswith((">", "|")):
            command.writes.append(target)
        return True

    def _read_heredocs(self) -> None:
        for command, last in self._heredocs:
            start = self._at
            while self._at < len(self._text):
                if self._read_up_to("\n", skip=1).strip() == last:
                    break
            command.heredoc = self._text[start : self._at]
        self._heredocs.clear()

    def _read_word(self, closer: str) -> str:
        parts = []
        is_quoted = False
        while character := self._text[self._at : self._at + 1]:
            if not is_quoted and character == closer:
                break
            if substitution := self._read_substitution(is_quoted):
                parts.append(substitution)
                continue
            if not is_quoted and character in " \t\n;&|<>()":
                break
            self._at += 1
            if character == '"':
                is_quoted = not is_quoted
            elif character == "'" and not is_quoted:
                parts.append(self._read_up_to("'", skip=1))
            elif character == "\\":  # before a letter, it is more likely part of a Windows path
                parts.append(self._take(*" \"'`\\$&;|<>()[]*?#!") or character)
            else:
                parts.append(character)
        return "".join(parts)

    def _read_substitution(self, is_quoted: bool) -> str:
        start = self._at
        if self._text[start] not in ("$`" if is_quoted else "$`<>="):
            return ""
        opener = self._take("$(", "`", "<(", ">(", "=(")
        if opener == "=(" or (opener and self._depth >= _MAX_DEPTH):  # the first opens a list of values
            self._read_up_to(")", skip=1)
        elif opener:
            self._depth += 1
            commands = self.read_commands(opener[-1].replace("(", ")"))
            self.substituted += commands
            self._depth -= 1
        return self._text[start : self._at]

    def _take(self, *options: str) -> str:
        """Pass over the first of these that comes next, and return it."""
        if self._text.startswith(options, self._at):
            for option in options:
                if self._text.startswith(option, self._at):
                    self._at += len(option)
                    return option
        return ""

    def _read_up_to(self, end: str, skip: int = 0) -> str:
        start = self._at
        found = self._text.find(end, start)
        if found < 0:
            found = len(self._text)
        self._at = found + skip
        return self._text[start:found]
