"""What is known about the programs in a command line: which work, which only look, and what counts as the same run."""

from itertools import pairwise

from goodvibes_memory.diagnosis.shell import Command, program_name, split
from goodvibes_memory.diagnosis.vocabulary import words
from goodvibes_memory.event import POSIX
from goodvibes_memory.store import short_hash

NOWHERE = words("/dev/null $null nul NUL")
_OURS = words("gv-memory goodvibes_memory")
_MAX_STEPS = 200
_KEYWORDS = words("if then elif else do while until ! {")
# Words that only start the real program, and those of their options that take a value.
_LAUNCHERS = words("time env sudo nice nohup exec timeout stdbuf npx pnpx bunx uvx xvfb-run rtk command")
_RUNNERS = words(
    "uv:run poetry:run pipenv:run pdm:run hatch:run pipx:run bundle:exec pnpm:exec npm:exec yarn:exec "
    "rtk:proxy rtk:test rtk:err mise:x mise:exec"
)
_INTERPRETERS = words("python sh bash zsh pwsh powershell")
_TAKE_A_VALUE = words(
    "-X -W -k -s -o -eo -euo --user --with --with-editable --group --extra --python --project -ExecutionPolicy"
)

# Exit 1 from these is an answer.
_ANSWERS = words(
    "grep egrep fgrep zgrep rg ag ack diff cmp test [ [[ which type command hash whereis pgrep pkill pidof lsof fuser "
    "ps printenv getent mountpoint pg_isready expr tty locate look diff3 sdiff"
)
_ANSWERING_ARGUMENTS = {
    "git": "grep check-ignore --exit-code --is-ancestor --no-index --get show-ref config --error-unmatch",
    "gh": "checks --exit-status",
    "jq": "-e -er -re -ce --exit-status",
    "tmux": "has-session",
    "make": "-q --question",
    "sort": "-c -C -cu --check",
    "rpm": "-q",
    "pip": "show",
    "openssl": "-checkend",
    "systemctl": "is-active is-enabled is-failed",
    "pkg-config": "--exists --atleast-version --exact-version --max-version",
    "dpkg": "--compare-versions -s -l",
    "nc": "-z",
    "kill": "-0",
    "npm": "outdated ls list",
    "pnpm": "outdated",
    "yarn": "outdated",
}
_ANSWER_WITH_ANY_CODE = words("pg_isready systemctl getent mountpoint command type gh")
# From these, "no such file" is an answer too.
_PROBES = words("ls stat find du wc file tree grep egrep fgrep rg ag")
# These show text that is already there, so an error in their output is somebody else's.
_READERS = (
    _ANSWERS
    | _OURS
    | words(
        "cat tac head tail less more bat nl sed awk gawk cut sort uniq tr wc tee jq yq strings zcat column find xargs "
        "journalctl dmesg fold rev paste xxd od man base64 read"
    )
)
_HAVE_READING_ARGUMENTS = words("git docker docker-compose podman kubectl gh hg svn systemctl pm2 heroku fly")
_READING_ARGUMENTS = words("log logs show diff blame status view describe reflog")
# These prepare or report, and are not what the agent is trying to get working.
_CHORES = words(
    "cd pushd popd export unset set source . echo printf true : sleep date ls pwd rm mkdir touch chmod clear done fi "
    "esac } for exit wait"
)
_PREPARING_ARGUMENTS = words("clean install ci sync --version")
# What PowerShell calls the programs above.
_WINDOWS_NAMES = {
    "cat": "get-content gc type out-string out-host",
    "grep": "select-string sls findstr where-object",
    "head": "select-object select",
    "cut": "foreach-object % out-null out-file format-table format-list measure-object sort-object",
    "tee": "tee-object",
    "which": "get-command gcm where",
    "test": "test-path",
    "ls": "get-childitem gci dir get-item",
    "cd": "set-location push-location pop-location",
    "echo": "write-host write-output",
    "rm": "remove-item del new-item start-sleep",
}
_OUTPUT_FLAGS = tuple(
    "verbose quiet silent color colour tb reporter pretty progress header durations show log-level loglevel format "
    "output-format message-format nocapture capture fdiagnostics disable-warnings maxfail bail exitfirst fail-fast "
    "failfast fmax-errors".split()
)
_OUTPUT_OPTIONS = words("--tb --reporter --format --output-format --maxfail --durations --log-level")
_TEST_RUNNERS = words("pytest jest vitest mocha rspec phpunit")


class Step:
    """One program in a command line, apart from the launchers and variables before it."""

    is_filter = False  # reads from a pipe
    is_hidden = False  # the shell can report success although this step failed
    may_be_skipped = False  # the shell can report success although this step never ran

    def __init__(self, command: Command, start: int, shell: str) -> None:
        self.command = command
        self.launch = command.words[:start]
        self.path, *self.arguments = command.words[start:]
        self.program = program_name(self.path)
        if shell != POSIX:
            self.program = _posix_name(self.program)
        is_script = bool(_INTERPRETERS.intersection(map(program_name, self.launch)))
        is_own_script = "/" in self.path and not self.path.startswith(("/bin/", "/usr/", "/opt/homebrew/"))
        # `bin/test` is not the shell's `test`.
        standard = self.program
        if (is_own_script or is_script) and self.program not in _OURS:
            standard = ""
        self.probes = standard in _PROBES
        self.answers = standard in _ANSWERS or self._asks_a_question()
        self.reads_files = standard in _READERS
        self.reads = self.reads_files or self.answers or self._shows_records()
        self.works = not self.reads and standard not in _CHORES

    def answers_with(self, exit_code: int) -> bool:
        """Whether this exit code means "no" rather than "I failed"."""
        return self.answers and (exit_code == 1 or self.program in _ANSWER_WITH_ANY_CODE)

    def edits_in_place(self) -> bool:
        return self.program in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in self.arguments)

    def shows_old_text(self) -> bool:
        """Whether it prints text that anyone may have written, errors included."""
        given = {self.program, *self.arguments}
        if self.program in _OURS:  # our other output can be told by its form
            return bool(given & {"--json", "export", "list"})
        if given >= {"gh", "api"} or any(word.endswith((".log", ".log.gz")) for word in given):
            return True
        if self.program in ("test", "[", "[[", "wc") or self.edits_in_place():
            return False
        return self.reads and not any(given >= {"git", word} for word in ("status", "--stat"))

    def key(self) -> list[str]:
        """What it runs, apart from how the output looks."""
        kept = [self.program]
        for before, word in pairwise(["", *self.arguments]):
            if before not in _OUTPUT_OPTIONS and not self._shapes_output(word):
                kept.append(word.removeprefix("./").rstrip("/") or word)
        if self.program in ("npm", "pnpm", "yarn") and kept[1:2] == ["run"]:
            del kept[1]
        if self.command.heredoc:
            kept.append(self.command.heredoc)
        return list(map(_hashed_if_long, kept))

    def _asks_a_question(self) -> bool:
        asking = _ANSWERING_ARGUMENTS.get(self.program, "").split()
        if {self.program, *self.arguments} >= {"git", "--quiet"}:
            asking += words("diff diff-index diff-files rev-parse symbolic-ref")
        return any(word.partition("=")[0] in asking for word in self.arguments)

    def _shows_records(self) -> bool:
        return self.program in _HAVE_READING_ARGUMENTS and not _READING_ARGUMENTS.isdisjoint(self.arguments[:5])

    def _shapes_output(self, word: str) -> bool:
        name = word.lstrip("-")
        if word in (name, "-"):
            return False
        if self.program in _TEST_RUNNERS and (word.startswith("-r") or not name.strip("xvqsl")):  # pytest's -ra
            return True
        return not name.strip("vq") or name.removeprefix("no-").startswith(_OUTPUT_FLAGS)


def parse(line: str, shell: str) -> list[Step]:
    steps = _steps_of(split(line, shell)[0][-_MAX_STEPS:], shell)
    if steps and steps[-1].command.then != "&":
        steps[-1].command.then = ""
    # A failure before `&&` skips the next pipeline, and is as hidden as that pipeline's own exit code.
    end_is_hidden = False
    for step in reversed(steps):
        step.is_hidden = step.command.then not in ("", "&&") or end_is_hidden
        if step.command.then != "|":
            end_is_hidden = step.is_hidden
    return steps


def _steps_of(commands: list[Command], shell: str) -> list[Step]:
    steps: list[Step] = []
    before = Command()
    open_branches = 0
    for command in commands:
        open_branches += command.words[:1].count("then") - command.words[:1].count("fi")
        start = _program_start(command.words)
        if start < len(command.words):
            step = Step(command, start, shell)
            step.is_filter = before.then == "|"
            step.may_be_skipped = before.then == "||" or open_branches > 0
            steps.append(step)
            before = command
        elif not before.then:  # after a parenthesis, the next operator counts
            before.then = command.then
    return steps


def targets(steps: list[Step]) -> list[list[str]]:
    """What must run cleanly for this command line to count as passed."""
    work = [step for step in steps if step.works] or [step for step in steps if not step.is_filter][-1:]
    return [step.key() for step in work if step is work[-1] or _PREPARING_ARGUMENTS.isdisjoint(step.arguments)]


def edited_by(steps: list[Step]) -> list[str]:
    paths = [path for step in steps for path in step.command.writes]
    return paths + [step.arguments[-1] for step in steps if step.edits_in_place()]


def covers(passed: list[str], failed: list[str]) -> bool:
    """Whether a clean run of `passed` shows that `failed` is mended: the same target, or a suite that holds it."""
    runner, *suites = passed
    if runner != failed[0] or runner not in _TEST_RUNNERS or any(word.startswith("-") for word in suites):
        return passed == failed
    starts = tuple(suite + joint for suite in suites for joint in ("/", "::"))
    # With no path, a runner runs everything.
    return not suites or all(f"{path}/".startswith(starts) for path in failed[1:] or [""])


def _hashed_if_long(word: str) -> str:
    if len(word) > 200 or "\n" in word:
        return short_hash(word)
    return word


def _program_start(typed: list[str]) -> int:
    """Where the real program stands: after variables and launchers, and for an interpreter its module or file."""
    at = 0
    while at < len(typed):
        name, following = program_name(typed[at]), "".join(typed[at + 1 : at + 2])
        if name in _KEYWORDS or ("=" in typed[at] and typed[at].partition("=")[0].isidentifier()):
            at += 1
        elif f"{name}:{following}" in _RUNNERS:
            at = _after_options(typed, at + 2)
        elif name in _LAUNCHERS and following.lower() != "-v":  # `command -v` only looks
            at = _after_options(typed, at + 1)
        else:
            break
    script = _after_options(typed, at + 1)
    has_file = script < len(typed) and words("-c -lc -ec - -Command").isdisjoint(typed[at:script])
    return script if has_file and name in _INTERPRETERS else at


def _after_options(typed: list[str], at: int) -> int:
    """Where a launcher's options end. A number is one too, as in `timeout 60`."""
    while at < len(typed) and (typed[at].startswith("-") or typed[at].rstrip("smh").isdigit()):
        if typed[at] in _TAKE_A_VALUE or typed[at - 1 : at + 1] == ["sudo", "-u"]:
            at += 1
        at += 1
    return at


def _posix_name(name: str) -> str:
    if name.startswith("$"):  # a variable is set or shown
        return "set"
    return next((posix for posix, names in _WINDOWS_NAMES.items() if name.lower() in names.split()), name)
