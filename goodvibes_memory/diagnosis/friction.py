"""Is an error about the set-up, or about the task in hand? Only the first kind waits for the next agent too."""

import re

from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.diagnosis.vocabulary import says
from goodvibes_memory.shell.steps import Step

SETUP = "setup"  # the environment, or how a tool is used
TASK = "task"  # a test or lint failure, a probe, or an error that names no cause
OTHER = "other"  # only its recurrence can tell

# A set-up error says that something which runs or steers a program is absent or wrong.
_TOOLING = frozenset(
    "command subcommand program executable binary interpreter script task target recipe goal rule option options "
    "flag flags switch argument arguments arg args module package packages plugin preset gem crate library "
    "toolchain sdk jdk shim workspace repository manifest lockfile environment "
    "makefile justfile gemfile package.json go.mod cargo.toml pyproject.toml pom.xml".split()
)
_REFUSALS = frozenset(
    "unknown unrecognized unrecognised unexpected invalid illegal unsupported bad missing no "
    "find found locate resolve recognized installed exist contain accepts many few".split()
)
_REACH = 3  # words from the one to the other
# Or it is about the machine and the project: their runtimes, services, accounts, variables and rules.
_MACHINE = (
    "not installed|is not recognized as|not a git repository|no matches found|"
    "bad substitution|bad interpreter|exec format|"
    "externally-managed|externally managed|unsupported engine|ebadengine|err_require_esm|unknown file extension|"
    "node_module_version|glibc|shared librar|shared object|library not loaded|class file|codec can't|locale|"
    "connection refused|econnrefused|eaddrinuse|already in use|already allocated|daemon|permission denied|eacces|"
    "operation not permitted|read-only file system|not logged in|not authenticated|credentials|certificate|"
    "environment variable|is not set|not a tty|not a terminal|could not resolve host|out of memory|not trusted|"
    "policy prohibits|by policy|protected branch|not allowed on|not allowed to|rule violation"
).split("|")
_RUNTIMES = frozenset("node nodejs python java node.js go ruby rustc php perl bash npm pnpm yarn net engine".split())
_DEMANDS = frozenset("version requires required require incompatible unsupported support supported newer".split())
_PLACES = frozenset("directory directories config configuration".split())
_NO_LESSON = ("Merge conflict", "gv-memory")  # the skill says where to find our own command
_SHELL_COULD_NOT_START_IT = (126, 127)
_USAGE_MARKS = ("\nusage:", "try '--help'", "--help' for more", '--help" for more', "for usage")
_REJECTIONS = frozenset("unknown unrecognized unrecognised invalid illegal unsupported".split())
_CHECKS = frozenset(
    "test tests spec check checks lint fmt format typecheck verify validate quality vet clippy tsc mypy pyright "
    "pytest unittest jest vitest mocha rspec phpunit eslint biome prettier ruff flake8 pylint rubocop golangci".split()
)


def friction(failure: Failure, output: str, exit_code: int | None) -> str:
    error = signature(failure.headline)
    if not error.names_cause or _is_probe(error.message, failure.steps) or says(error.message, _NO_LESSON):
        return TASK
    if (
        exit_code in _SHELL_COULD_NOT_START_IT
        or missing_tool(error.headline)
        or _is_misuse(error, failure.steps, output)
    ):
        return SETUP
    if error.test and error.is_assertion:
        return TASK
    if _is_about_setup(error.message) and not _is_finding(error, output):
        return SETUP
    return _friction_of_the_rest(error, failure.steps)


def missing_tool(headline: str) -> str:
    """The program or top-level Python module that an error says is not there. One lesson answers either wording."""
    after = headline.partition("No module named ")[2] or headline.partition("command not found: ")[2]
    before = headline.removesuffix(": command not found").removesuffix(": not found")
    name = after.strip("'") or before
    return name if name.replace("-", "").replace("_", "").isalnum() and name != headline else ""


def _friction_of_the_rest(error: Signature, steps: list[Step]) -> str:
    if error.test or error.is_assertion:
        return TASK
    if error.classes:  # a crash, also of a test runner. One that names nothing could be any slip
        return OTHER if error.names else TASK
    return TASK if any(_is_check(step) for step in steps if step.works) else OTHER


def _words(text: str) -> list[str]:
    """Paths and other names stay whole, so that their parts are not taken for words."""
    return [word.strip("'\"`.,:;()[]") for word in text.lower().split()]


def _is_misuse(error: Signature, steps: list[Step], output: str) -> bool:
    """Whether a program stopped at once to print how it is used, or to reject a word that was typed."""
    typed = {word for step in steps for argument in step.arguments for word in argument.split(",")}
    if error.test or "--help" in typed or "help" in typed:
        return False
    opening = f"\n{output[:600].lower()}"
    if any(mark in opening for mark in _USAGE_MARKS):
        return True
    return not error.classes and not typed.isdisjoint(error.names) and not _REJECTIONS.isdisjoint(_words(error.message))


def _is_about_setup(message: str) -> bool:
    lowered = message.lower()
    if any(phrase in lowered for phrase in _MACHINE):
        return True
    words = _words(message)
    if _is_wrong_folder(words):
        return True
    if not _RUNTIMES.isdisjoint(words) and not _DEMANDS.isdisjoint(words):
        return True
    for at, word in enumerate(words):
        nearby = words[max(0, at - _REACH) : at + _REACH + 1]
        if word in _TOOLING and not _REFUSALS.isdisjoint(nearby):
            return True
    return False


def _is_finding(error: Signature, output: str) -> bool:
    """Compilers and linters also speak of arguments and modules, but of those in the code, and point at a line."""
    if "TypeError" in error.classes or "AttributeError" in error.classes or "'./" in error.message:
        return True
    opening = error.message[:30]
    line = next((line for line in output.split("\n") if opening in line), "")
    return line != error.message and re.search(r"\.\w{1,4}[:(]\d+[:,]\d", line) is not None


def _is_wrong_folder(words: list[str]) -> bool:
    is_sought = "found" in words or "find" in words
    return _is_cd(words) or (is_sought and not _PLACES.isdisjoint(words))


def _is_probe(message: str, steps: list[Step]) -> bool:
    """A look at the files, whose failure is its answer."""
    if "no matches found" in message:  # zsh. Without a star, it took a URL or a name in brackets for a pattern
        return "*" in message
    if "no such file" not in message.lower():
        return False
    idle = [step.program for step in steps if not step.works]
    is_theirs = len(idle) == len(steps) or message.partition(":")[0] in idle
    return is_theirs and not _is_cd(_words(message))


def _is_cd(words: list[str]) -> bool:
    return any("cd" in word.split(":") for word in words[:3])


def _is_check(step: Step) -> bool:
    return not _CHECKS.isdisjoint(re.findall("[a-z0-9]+", " ".join([step.program, *step.arguments[:2]])))
