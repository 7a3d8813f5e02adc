"""Read a shell command line well enough to tell what it ran, and whose exit code the shell reported."""

from __future__ import annotations

import re

from goodvibes_memory.store.hashing import short_hash

_TOKEN = (
    r"""#[^\n]*|\d*[<>]&[\d-]+|&>>?|\d*(?:>>?|<<?<?)(?!\()|&&|\|[|&]?|[;&\n()]"""
    r"""|(?:[$<>]\([^()]*\)?|[^\s"'\\;&|<>()]|\\[\s\S]|'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?)+"""
)
_MAX_LENGTH = 20_000
_MAX_STEPS = 100


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that only start the real program, and those of their options that take a value.
_LAUNCHERS = _words(
    "time env sudo nice nohup exec timeout stdbuf npx bunx uvx xvfb-run if then else do while until ! {"
)
_LAUNCHER_VALUES = _words("-u -X -W -k -s --with --python --project")
_RUNNERS = {"uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "hatch": "run", "pipx": "run"}
_RUNNERS |= {"bundle": "exec", "pnpm": "exec", "npm": "exec", "yarn": "exec"}
_SHELLS = _words("sh bash zsh dash")
# Exit 1 from these is an answer.
_ANSWERS = _words("grep egrep fgrep zgrep rg ag ack diff cmp test [ [[ which type command hash whereis pgrep pkill")
_ANSWERS |= _words(
    "pidof lsof fuser ps printenv getent mountpoint pg_isready expr tty locate look diff3 sdiff colordiff"
)
_ANSWERING_ARGUMENTS = {
    "git": _words(
        "grep check-ignore --exit-code --quiet --is-ancestor --no-index --get show-ref config --error-unmatch"
    ),
    "jq": _words("-e -er -re -ce --exit-status"),
    "tmux": _words("has-session"),
    "make": _words("-q --question"),
    "sort": _words("-c -C"),
    "rpm": _words("-q"),
    "pip": _words("show"),
    "openssl": _words("-checkend"),
    "systemctl": _words("is-active is-enabled is-failed"),
    "pkg-config": _words("--exists --atleast-version --exact-version --max-version"),
    "dpkg": _words("--compare-versions -s -l"),
    "nc": _words("-z"),
    "kill": _words("-0"),
    "npm": _words("outdated"),
}
# These show text that is already there, so an error in their output is somebody else's.
_READERS = _words("cat tac head tail less more bat nl sed awk gawk cut sort uniq tr wc tee jq yq strings zcat column")
_READERS |= _words("find xargs journalctl dmesg fold rev paste xxd od man gv-memory goodvibes_memory")
_READING_ARGUMENTS = _words("log logs show diff blame status view describe reflog")
_HAVE_READING_ARGUMENTS = _words("git docker docker-compose podman kubectl gh hg svn systemctl pm2 heroku fly")
# These prepare or report, and are not what the agent is trying to get working.
_CHORES = _words("cd pushd popd export unset set source . echo printf true : sleep date ls pwd rm mkdir touch chmod")
_CHORES |= _words("clear done fi } for exit wait")
_PREPARING_ARGUMENTS = _words("clean install ci sync --version")
_OUTPUT_FLAG = (
    r"-[vq]+$|--?(?:no-)?(?:verbose|quiet|silent|colou?r|tb|reporter|pretty|progress|header|durations|show|log-?level"
    r"|(?:output-|message-)?format|nocapture|capture|fdiagnostics|disable-warnings)|--$"
)
_STOP_EARLY = ("--maxfail", "--bail", "--exitfirst", "--fail-fast", "--failfast", "-failfast", "-fmax-errors")
_TEST_RUNNERS = _words("pytest jest vitest mocha rspec phpunit")


class Step:
    """One program in a command line, without its launchers, environment and redirections."""

    def __init__(self, words: list[str], *, is_filter: bool, then: str, writes: list[str]) -> None:
        self.program = re.split(r"[/\\]", words[0])[-1]
        self.arguments = words[1:]
        self.is_filter = is_filter  # reads from a pipe
        self.then = then  # the operator after it
        self.writes = writes  # files that its output goes to
        self.is_hidden = False  # the shell can report success although this step failed

    @property
    def answers(self) -> bool:
        if self.program == "git" and "--quiet" in self.arguments:
            return any(
                argument.startswith(("diff", "rev-parse", "show-ref", "symbolic-ref")) for argument in self.arguments
            )
        return self.program in _ANSWERS or not _ANSWERING_ARGUMENTS.get(self.program, frozenset()).isdisjoint(
            argument.partition("=")[0] for argument in self.arguments
        )

    @property
    def has_error_code(self) -> bool:
        """Whether it tells its own failure from an answer, by an exit code above 1."""
        return self.program not in ("pg_isready", "systemctl", "getent", "mountpoint", "command", "type")

    @property
    def reads(self) -> bool:
        if self.program in _HAVE_READING_ARGUMENTS and not _READING_ARGUMENTS.isdisjoint(self.arguments[:5]):
            return True
        return self.program in _READERS or self.answers

    @property
    def works(self) -> bool:
        return not self.reads and self.program not in _CHORES

    @property
    def stops_early(self) -> bool:
        return any(word.startswith(_STOP_EARLY) or re.fullmatch("-[vqs]*x[vqs]*", word) for word in self.arguments)

    def key(self) -> list[str]:
        """What it runs, apart from how the output looks."""
        is_runner = self.program in _TEST_RUNNERS
        key = [self.program]
        takes_value = False
        for word in self.arguments:
            is_output_flag = re.match(_OUTPUT_FLAG, word) or (
                is_runner and re.fullmatch(r"-[xvqsl]+|-r[a-zA-Z]+", word)
            )
            if not (is_output_flag or takes_value or word.startswith(_STOP_EARLY)):
                key.append(word.removeprefix("./").rstrip("/") or word)
            takes_value = word in (
                "--tb",
                "--reporter",
                "--format",
                "--output-format",
                "--maxfail",
                "--durations",
            )
        if self.program in ("npm", "pnpm", "yarn") and key[1:2] in (["run"], ["run-script"]):
            del key[1]
        return key


def parse(command: str, depth: int = 0) -> list[Step]:
    command = command[:_MAX_LENGTH].replace("\\\n", " ")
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


def targets(steps: list[Step]) -> list[list[str]]:
    """What must run cleanly for this command line to count as passed."""
    work = [step for step in steps if step.works] or [step for step in steps if not step.is_filter][-1:]
    return [step.key() for step in work if step is work[-1] or _PREPARING_ARGUMENTS.isdisjoint(step.arguments)]


def covers(passed: list[str], failed: list[str]) -> bool:
    """Whether a clean run of `passed` shows that `failed` is mended: the same target, or a suite that holds it."""
    if passed == failed:
        return True
    if passed[0] != failed[0] or passed[0] not in _TEST_RUNNERS or any(word[0] == "-" for word in passed[1:] if word):
        return False
    scope = tuple(path + end for path in passed[1:] for end in ("/", "::"))
    return not scope or (len(failed) > 1 and all(word in passed or word.startswith(scope) for word in failed[1:]))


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
