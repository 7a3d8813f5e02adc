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
_ANSWER_WITH_ANY_CODE = words("pg_isready systemctl getent mountpoint command type gh")
# From these, "no such file" is an answer too.
_PROBES = words("ls stat find du wc file tree grep egrep fgrep rg ag")
# These show text that is already there, so an error in their output is somebody else's.
_READERS = words(
    "cat tac head tail less more bat nl sed awk gawk cut sort uniq tr wc tee jq yq strings zcat column find xargs "
    "journalctl dmesg fold rev paste xxd od man base64 read"
)
_PRINT_NO_OLD_TEXT = words("test [ [[ wc")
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
    "output-format message-format nocapture capture fdiagnostics disable-warnings maxfail bail exitfirst fail-fast "
    "failfast fmax-errors".split()
)
_TAKE_A_VALUE = words("--tb --reporter --format --output-format --maxfail --durations --log-level")
_TEST_RUNNERS = words("pytest jest vitest mocha rspec phpunit")
_SCRIPT_RUNNERS = words("npm pnpm yarn")


def program_name(word: str) -> str:
    """A program's name on every system: without its folder, `.exe`, or the version of Python."""
    name = word.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        name = name[:-4].lower()
    return "python" if name.rstrip("0123456789.") in ("python", "py") else name


class Step:
    """One program in a command line, without its launchers, environment and redirections."""

    def __init__(self, command: list[str], shell: str) -> None:
        path, *arguments = command
        program = program_name(path)
        if shell != POSIX and "/" not in path:
            program = _posix_name(program)
        self.program = program
        self.arguments = arguments
        # These four depend on the steps around it.
        self.then = ""  # the operator after it
        self.writes: list[str] = []  # files that its output goes to
        self.is_filter = False  # reads from a pipe
        self.is_hidden = False  # the shell can report success although this step failed

        is_own_script = "/" in path and not path.startswith(("/bin/", "/usr/", "/opt/homebrew/"))
        standard = "" if is_own_script else program  # `bin/test` is not the shell's `test`
        asking = _ANSWERING_ARGUMENTS.get(program, "").split()
        if program == "git" and "--quiet" in arguments:
            asking += words("diff diff-index diff-files rev-parse symbolic-ref")
        shows_records = program in _HAVE_READING_ARGUMENTS and not _READING_ARGUMENTS.isdisjoint(arguments[:5])
        self.is_ours = program in _OURS
        self.answers = standard in _ANSWERS or any(word.partition("=")[0] in asking for word in arguments)
        self.probes = standard in _PROBES
        self.reads_files = standard in _READERS or standard in _ANSWERS or self.is_ours
        self.reads = self.reads_files or self.answers or shows_records
        self.works = not self.reads and standard not in _CHORES

    def answers_with(self, exit_code: int) -> bool:
        """Whether this exit code means "no" rather than "I failed"."""
        return self.answers and (exit_code == 1 or self.program in _ANSWER_WITH_ANY_CODE)

    @property
    def shows_old_text(self) -> bool:
        """Whether it prints text that anyone may have written, errors included."""
        program, arguments = self.program, set(self.arguments)
        if self.is_ours:  # our other output can be told by its form
            return bool(arguments & {"--json", "export"})
        if (program == "gh" and "api" in arguments) or any(word.endswith((".log", ".log.gz")) for word in arguments):
            return True
        is_listing = program == "git" and arguments & {"status", "--stat"}
        is_editing = program == "sed" and any(word.startswith("-i") for word in arguments)
        return self.reads and not (is_listing or is_editing or program in _PRINT_NO_OLD_TEXT)

    def key(self) -> list[str]:
        """What it runs, apart from how the output looks."""
        kept = [
            comparable(word)
            for before, word in pairwise(["", *self.arguments])
            if before not in _TAKE_A_VALUE and not self._shapes_output(word)
        ]
        if self.program in _SCRIPT_RUNNERS and kept[:1] in (["run"], ["run-script"]):
            del kept[0]
        return [self.program, *kept]

    def _shapes_output(self, word: str) -> bool:
        name = word.lstrip("-")
        if name == word or word == "-":
            return False
        is_runner = self.program in _TEST_RUNNERS
        is_report = is_runner and word.startswith("-r")  # pytest's -ra
        is_short = not name.strip("xvqsl" if is_runner else "vq")
        return is_report or is_short or name.removeprefix("no-").startswith(_OUTPUT_FLAGS)


def _posix_name(name: str) -> str:
    if name.startswith("$"):  # a variable is set or shown
        return "set"
    return next((posix for posix, names in _WINDOWS_NAMES.items() if name.lower() in names.split()), name)


def comparable(word: str) -> str:
    if len(word) > 200:  # a whole script can be one argument, and keys are kept in the session's log
        return short_hash(word)
    return word.removeprefix("./").rstrip("/") or word


def targets(steps: list[Step]) -> list[list[str]]:
    """What must run cleanly for this command line to count as passed."""
    work = [step for step in steps if step.works] or [step for step in steps if not step.is_filter][-1:]
    return [step.key() for step in work if step is work[-1] or _PREPARING_ARGUMENTS.isdisjoint(step.arguments)]


def covers(passed: list[str], failed: list[str]) -> bool:
    """Whether a clean run of `passed` shows that `failed` is mended: the same target, or a suite that holds it."""
    runner, *suites = passed
    if runner != failed[0] or runner not in _TEST_RUNNERS or any(word.startswith("-") for word in suites):
        return passed == failed
    starts = tuple(suite + joint for suite in suites for joint in ("/", "::"))
    # With no path, a runner runs everything.
    return not suites or all(f"{path}/".startswith(starts) for path in failed[1:] or [""])
