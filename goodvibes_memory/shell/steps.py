"""What is known about the programs in a command line: which answer, which read, and what counts as the same run."""

from itertools import pairwise

from goodvibes_memory.event import POSIX
from goodvibes_memory.store.hashing import short_hash


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Exit 1 from these is an answer.
_ANSWERS = words(
    "grep egrep fgrep zgrep rg ag ack diff cmp test [ [[ which type command hash whereis pgrep pkill pidof lsof fuser "
    "ps printenv getent mountpoint pg_isready expr tty locate look diff3 sdiff colordiff"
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
_QUIET_QUESTIONS = ("diff", "rev-parse", "show-ref", "symbolic-ref")  # git answers these by its exit code
_ANSWER_WITH_ANY_CODE = words("pg_isready systemctl getent mountpoint command type gh")
# From these, "no such file" is an answer too.
_PROBES = words("ls stat find du wc file tree grep egrep fgrep rg ag")
# These show text that is already there, so an error in their output is somebody else's.
_READERS = words(
    "cat tac head tail less more bat nl sed awk gawk cut sort uniq tr wc tee jq yq strings zcat column find xargs "
    "journalctl dmesg fold rev paste xxd od man base64 read"
)
_OURS = words("gv-memory goodvibes_memory")
_READING_ARGUMENTS = words("log logs show diff blame status view describe reflog")
_HAVE_READING_ARGUMENTS = words("git docker docker-compose podman kubectl gh hg svn systemctl pm2 heroku fly")
# These prepare or report, and are not what the agent is trying to get working.
_CHORES = words(
    "cd pushd popd export unset set source . echo printf true : sleep date ls pwd rm mkdir touch chmod clear done fi "
    "esac } for exit wait"
)
_PREPARING_ARGUMENTS = words("clean install ci sync --version")
# What PowerShell and cmd call the programs above.
_WINDOWS_NAMES = {
    "cat": "get-content gc type out-string out-host",
    "grep": "select-string sls findstr where-object",
    "head": "select-object select",
    "cut": "foreach-object % out-null out-file format-table format-list measure-object sort-object",
    "tee": "tee-object",
    "diff": "compare-object fc",
    "which": "get-command gcm where",
    "test": "test-path exist",
    "ls": "get-childitem gci dir get-item",
    "cd": "set-location sl push-location pop-location chdir",
    "echo": "write-host write-output rem",
    "rm": "remove-item del",
    "mkdir": "new-item md",
    "sleep": "start-sleep",
}

_OUTPUT_FLAGS = tuple(
    "verbose quiet silent color colour tb reporter pretty progress header durations show log-level loglevel format "
    "output-format message-format nocapture capture fdiagnostics disable-warnings".split()
)
_TAKE_A_VALUE = words("--tb --reporter --format --output-format --maxfail --durations --log-level")
_STOP_EARLY = ("--maxfail", "--bail", "--exitfirst", "--fail-fast", "--failfast", "-failfast", "-fmax-errors")
_TEST_RUNNERS = words("pytest jest vitest mocha rspec phpunit")
_SCRIPT_RUNNERS = words("npm pnpm yarn")


def program_name(word: str) -> str:
    """A program's name on every system: without its folder, `.exe`, or the version of Python."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    return "python" if name.rstrip("0123456789.") in ("python", "py") else name


def _posix_name(name: str) -> str:
    if name.startswith("$"):  # a variable is set or shown
        return "set"
    return next((posix for posix, names in _WINDOWS_NAMES.items() if name.lower() in names.split()), name)


class Step:
    """One program in a command line, without its launchers, environment and redirections."""

    def __init__(self, command: list[str], shell: str = POSIX) -> None:
        self.program = program_name(command[0])
        if shell != POSIX and "/" not in command[0]:
            self.program = _posix_name(self.program)
        self.arguments = command[1:]
        self.is_filter = False  # reads from a pipe
        self.then = ""  # the operator after it
        self.writes: list[str] = []  # files that its output goes to
        self.is_hidden = False  # the shell can report success although this step failed
        self.may_be_skipped = False  # the shell can report success although this step never ran
        is_own_script = "/" in command[0] and not command[0].startswith(("/bin/", "/usr/", "/opt/homebrew/"))
        self._standard = "" if is_own_script else self.program  # `bin/test` is not the shell's `test`

    @property
    def decides(self) -> bool:
        """Whether the exit code that the shell reports can be its own."""
        return self.then != "|" and not self.is_hidden

    @property
    def answers(self) -> bool:
        """Whether its exit code can mean "no" rather than "I failed"."""
        if self.program == "git" and "--quiet" in self.arguments:
            return any(argument.startswith(_QUIET_QUESTIONS) for argument in self.arguments)
        asking = _ANSWERING_ARGUMENTS.get(self.program, "").split()
        return self._standard in _ANSWERS or any(word.partition("=")[0] in asking for word in self.arguments)

    def answers_with(self, exit_code: int) -> bool:
        return self.answers and (exit_code == 1 or self.program in _ANSWER_WITH_ANY_CODE)

    @property
    def probes(self) -> bool:
        """Whether it is a way to ask if a file is there."""
        return self._standard in _PROBES

    @property
    def reads_files(self) -> bool:
        return self._standard in _READERS or self._standard in _ANSWERS or self.program in _OURS

    @property
    def reads(self) -> bool:
        if self.program in _HAVE_READING_ARGUMENTS and not _READING_ARGUMENTS.isdisjoint(self.arguments[:5]):
            return True
        return self.reads_files or self.answers

    @property
    def shows_old_text(self) -> bool:
        """Whether it prints text that anyone may have written, errors included."""
        is_fetching = self.program == "gh" and "api" in self.arguments
        if is_fetching or any(word.endswith((".log", ".log.gz")) for word in self.arguments):
            return True
        is_listing = self.program == "git" and ("status" in self.arguments or "--stat" in self.arguments)
        return self.reads and not is_listing

    @property
    def works(self) -> bool:
        return not self.reads and self._standard not in _CHORES

    @property
    def stops_early(self) -> bool:
        return any(word.startswith(_STOP_EARLY) or (_has_only(word, "vqsx") and "x" in word) for word in self.arguments)

    def key(self) -> list[str]:
        """What it runs, apart from how the output looks."""
        kept = [
            _keyword(word)
            for before, word in pairwise(["", *self.arguments])
            if before not in _TAKE_A_VALUE and not self._shapes_output(word)
        ]
        if self.program in _SCRIPT_RUNNERS and kept[:1] in (["run"], ["run-script"]):
            del kept[0]
        return [self.program, *kept]

    def _shapes_output(self, word: str) -> bool:
        if not word.startswith("-"):
            return False
        name = word.lstrip("-").removeprefix("no-")
        if word == "--" or word.startswith(_STOP_EARLY) or name.startswith(_OUTPUT_FLAGS):
            return True
        if self.program in _TEST_RUNNERS:
            return _has_only(word, "xvqsl") or (word.startswith("-r") and word[2:].isalpha())
        return _has_only(word, "vq")


def _has_only(word: str, letters: str) -> bool:
    """Whether a word is a cluster of short options, all from `letters`."""
    return len(word) > 1 and word.startswith("-") and not word[1:].strip(letters)


def _keyword(word: str) -> str:
    if len(word) > 200:  # a whole script can be one argument, and keys are kept in the session's log
        return short_hash(word)
    return word.removeprefix("./").rstrip("/") or word


def targets(steps: list[Step]) -> list[list[str]]:
    """What must run cleanly for this command line to count as passed."""
    work = [step for step in steps if step.works] or [step for step in steps if not step.is_filter][-1:]
    return [step.key() for step in work if step is work[-1] or _PREPARING_ARGUMENTS.isdisjoint(step.arguments)]


def covers(passed: list[str], failed: list[str]) -> bool:
    """Whether a clean run of `passed` shows that `failed` is mended: the same target, or a suite that holds it."""
    if passed == failed:
        return True
    is_same_runner = passed[0] == failed[0] and passed[0] in _TEST_RUNNERS
    if not is_same_runner or any(word.startswith("-") for word in passed):
        return False
    if len(passed) == 1:  # with no path, a runner runs everything
        return True
    return len(failed) > 1 and all(_is_within(path, passed[1:]) for path in failed[1:])


def _is_within(path: str, suites: list[str]) -> bool:
    return any(path == suite or path.startswith((f"{suite}/", f"{suite}::")) for suite in suites)
