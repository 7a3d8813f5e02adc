"""What is known about the programs in a command line: which answer, which read, and what counts as the same run."""

from __future__ import annotations

import re

from goodvibes_memory.store.hashing import short_hash


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Exit 1 from these is an answer.
_ANSWERS = words("grep egrep fgrep zgrep rg ag ack diff cmp test [ [[ which type command hash whereis pgrep pkill")
_ANSWERS |= words(
    "pidof lsof fuser ps printenv getent mountpoint pg_isready expr tty locate look diff3 sdiff colordiff"
)
_ANSWERING_ARGUMENTS = {
    "git": words(
        "grep check-ignore --exit-code --quiet --is-ancestor --no-index --get show-ref config --error-unmatch"
    ),
    "jq": words("-e -er -re -ce --exit-status"),
    "tmux": words("has-session"),
    "make": words("-q --question"),
    "sort": words("-c -C -cu --check"),
    "rpm": words("-q"),
    "pip": words("show"),
    "openssl": words("-checkend"),
    "systemctl": words("is-active is-enabled is-failed"),
    "pkg-config": words("--exists --atleast-version --exact-version --max-version"),
    "dpkg": words("--compare-versions -s -l"),
    "nc": words("-z"),
    "kill": words("-0"),
    "npm": words("outdated ls list"),
}
# These show text that is already there, so an error in their output is somebody else's.
_READERS = words("cat tac head tail less more bat nl sed awk gawk cut sort uniq tr wc tee jq yq strings zcat column")
_READERS |= words("find xargs journalctl dmesg fold rev paste xxd od man gv-memory goodvibes_memory")
_READING_ARGUMENTS = words("log logs show diff blame status view describe reflog")
_HAVE_READING_ARGUMENTS = words("git docker docker-compose podman kubectl gh hg svn systemctl pm2 heroku fly")
# These prepare or report, and are not what the agent is trying to get working.
_CHORES = words("cd pushd popd export unset set source . echo printf true : sleep date ls pwd rm mkdir touch chmod")
_CHORES |= words("clear done fi } for exit wait")
_PREPARING_ARGUMENTS = words("clean install ci sync --version")
_OUTPUT_FLAG = (
    r"-[vq]+$|--?(?:no-)?(?:verbose|quiet|silent|colou?r|tb|reporter|pretty|progress|header|durations|show|log-?level"
    r"|(?:output-|message-)?format|nocapture|capture|fdiagnostics|disable-warnings)|--$"
)
_TAKE_A_VALUE = words("--tb --reporter --format --output-format --maxfail --durations --log-level")
_STOP_EARLY = ("--maxfail", "--bail", "--exitfirst", "--fail-fast", "--failfast", "-failfast", "-fmax-errors")
_TEST_RUNNERS = words("pytest jest vitest mocha rspec phpunit")


class Step:
    """One program in a command line, without its launchers, environment and redirections."""

    def __init__(self, command: list[str], *, is_filter: bool, then: str, writes: list[str]) -> None:
        self.program = re.split(r"[/\\]", command[0])[-1]
        self.arguments = command[1:]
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
                # A whole script can be one argument, and keys are kept in the session's log.
                key.append(short_hash(word) if len(word) > 200 else word.removeprefix("./").rstrip("/") or word)
            takes_value = word in _TAKE_A_VALUE
        if self.program in ("npm", "pnpm", "yarn") and key[1:2] in (["run"], ["run-script"]):
            del key[1]
        return key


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
