"""Make a tool's output ready to be read by lines. What is known about single tools stands in two tables."""

import json
import re
from collections import Counter
from itertools import islice

from goodvibes_memory.diagnosis.vocabulary import SEVERITIES
from goodvibes_memory.quoting import without_our_words
from goodvibes_memory.store import short_hash
from goodvibes_memory.store.redact import redact

_MAX_LINE = 2000
_MAX_JSON = 200
_EDGE = 50_000  # of a long output, this much of each end is read in full
_MAX_EXCERPTS = 20
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(B)"
_TELLING = r"(?:rror|xception|ERROR|FAIL|FATAL|fatal|panic)(?::|\[| [A-Z]+\d)|undefined ref|not found|No such"
# concurrently and mise: `[web]`. Turborepo: `@shop/web:build:`. pnpm and Bun: `apps/web build:`.
_TASK_NAME = r"^(?:\[[^\sA-Z]*[a-z][^\sA-Z]*\]|\S*:[^\W\d][\w-]*:|\S*/[^\s./:]* \S*:) "
_JSON_MESSAGE = (
    r'"(level|severity|event|message|msg|error|err|exception|reason|summary|detail|Output)": ?'
    r'("[^"\\]*(?:\\.[^"\\]*)*")'
)

_NPM = r"npm (?:error|ERR!)"
# A hint, a pattern and its replacement. Each gathers a cause onto one line, or drops a wrapper's lines.
# Some keep a vaguer line after it, since stored entries may quote that one.
_LAYOUTS = (
    # Gradle nests its causes, the root last.
    ("* What went wrong:", r"^\* What went wrong:\n(?:.+\n){0,30} *> (.+)", r"error: \1"),
    # npm and pip open every conflict with the same banner.
    ("ERESOLVE", rf"^{_NPM} ERESOLVE .*\n(?:.*\n){{0,60}}?({_NPM} Could not resolve dependency:)\n{_NPM}", r"\1"),
    ("npm ", rf"^{_NPM} (?:path|workspace|location|command|cwd|errno|syscall|signal|\S+@\S+ \S+: `).*\n?", ""),
    (
        "The conflict is caused by:",
        r"^(ERROR: Cannot install .*)\n+The conflict is caused by:\n +(.*)\n +(.*)",
        r"ERROR: conflicting dependencies: \2, but \3\n\1",
    ),
    ("Exception \n", r"^ +([\w\\]+Exception) \n\n +", r"\1: "),  # Laravel
    ("   1: ", r"^Error: *\n +0: (.*)(?:\n +[1-9]: (.*))+", r"Error: \1: \2"),  # Rust's eyre
    ("Diff in ", r"^Diff in (\S+?)(?::\d+| at line \d+):(?:\n[ +-].*)*", r"error: \1 is not formatted"),  # rustfmt
    ("Sanitizer: ", r"^==\d+==(ERROR: \w+Sanitizer: .*)((?:\n.*){1,4}?\n +#0 \S+ in (\w+))", r"\1 in '\3'\n\1\2"),
    ("import cycle not", r"^\timports (\S+).*\n\t(imports .*: import cycle.*)", r"error: \1 \2\n\2"),  # Go
    ("Unexpected token", r"^ *(\S+:\d+)\n.*\n *\^+\n\n *(SyntaxError: Unexpected token)", r"\1: \2"),  # Node
    ("No test files", r"^(?:filter: (.*)\n(?:.*\n){1,4})?(No test files found), .*", r"error: \2\1"),  # Vitest
    ("_FailedTest", r"^(ERROR: .*_FailedTest.*\n)-+\nImportError: Failed to import test.*\n((?:.+\n)+)", r"\2\1"),
    # A pre-commit hook's only line is its complaint, whatever its words.
    ("- hook id: ", r"^- hook id: (\S+)\n(?:- .*\n)+\n(.+)$(?!\n.)", r"\2\n\1: Failed with: \2"),
    (": commands[", r"^\S+: (?:commands\[\d+\]> .*|exit \d+ \(.* pid=\d+)$", ""),  # tox echoes each command
    ("linking with", r"^ += note: (?=\S*ld: )", ""),  # rustc quotes the linker in a note
    ("\n  x ", r"^  x (?=[A-Z])", "  × "),  # Turborepo, Biome and oxc, with no terminal
    ("[STARTED] ", r"^(?:✖ .*:|\[(?:STARTED|FAILED|SKIPPED|COMPLETED)\] .*)$", ""),  # lint-staged
    # Docker numbers each line of a build step, and repeats the last ones with their times.
    ("did not complete", r"^(?:#\d+ )?\d+\.\d+ |^#\d+ ", ""),
    # PowerShell wraps its message beside a gutter, under an excerpt.
    ("\nLine |\n", r"(?<!~)\n {5}\| (?=\S)", " "),
    ("\nLine |\n", r"^.*\nLine \|\n.*\n +\| +~+\n +\| ", "error: "),
)

# A hint, and a pattern whose group is the name of a failing test.
_FAILED_TESTS = (
    ("___", r"^_{2,} (?:ERROR at \w+ of )?(?:\w+\.)?(\S+) _{2,}$"),  # pytest
    ("::", r"^(?:FAILED|ERROR) \S+?::(?:\w+::)*(\S+)"),
    (": test", r"^(?:FAIL|ERROR): (test\w*) \("),  # unittest
    ("--- FAIL", r"^ *--- FAIL: (\S+)"),  # go
    ("panicked", r"^(?:test \S+ \.\.\. )?\n?thread '(?!main')(?:\w+::)*(\w+)'.* panicked"),  # cargo
    ("● ", r"^ *● (?!Console|Test suite failed|Validation|Deprecation)(.+)"),  # jest
    ("FAIL ", r"^ *FAIL +\S+ > (.+)"),  # vitest
    ("#test", r"^(?:\w+::)*\w+#(test\w+)(?: \[.*\])?:$"),  # minitest
    ("not ok ", r"^ *not ok \d+ (?:- )?(?!- |\S+\.[jt]sx? )([^#\n]+)(?:$|#(?! ?TODO))"),  # TAP
    ("Failed test '", r"^# +Failed test '(.+)'"),
    ("<<< ", r"^(?:\[ERROR\] )?(?:\w+\.)*(\w+)(?:\(\S*\))? .*Time elapsed.*<<< (?:FAILURE|ERROR)!$"),  # surefire
    ("  Failed ", r"^ +Failed (?:\w+\.)*(\w+).* \[[<\d].*s\]$"),  # dotnet
    (" FAILED", r"^\w+ > (.+) FAILED$"),  # gradle
    (" failing", r"^ +1\) (.+(?:\n {5,}\S.*){0,5}):$"),  # mocha
    ("1) ", r"^ *1\) (?!Failure:|Error:)(?:[\w\\]+::|test )?(.+)"),  # rspec, phpunit, exunit
    ("<failure", r'<testcase [^<>]{0,300}?\bname="([^"<]+)"[^<>]{0,300}>\s*<failure'),  # JUnit's XML
    ("✖ ", r"^ *✖ (?!failing tests|\d+ problem)(.+?) \([\d.]+ms\)"),  # node
    ("[  FAILED  ] ", r"^\[  FAILED  \] (?:\w+\.)?([A-Za-z_][\w/]*)"),  # googletest
    ("(fail) ", r"^\(fail\) (.+)"),  # bun
    # Most other runners mark the test with a cross.
    *((cross, rf"^ *{cross} (?:\[fail\]: )?(?!\[ERROR)(.+)$(?!\n  \n)") for cross in "✕✗✘×"),
)
_NEED_A_TALLY = ("1) ", *"✕✗✘×")  # other programs number and cross their lines too
_REPORT_OPENERS = {"[  FAILED  ] ": "\n[", "(fail) ": "\nerror: "}
_TALLY = r"(?i)\d+ (?:tests? )?fail|Failures:"
_DURATION = r" (?:in |\(|\[)?[\d.]+ ?m?s[)\]]?$"


def readable(output: str) -> str:
    if "\x1b" in output:
        output = re.sub(_ESCAPE, "", output)
    if "PRIVATE KEY" in output:  # spans lines, so it must go before any are picked
        output = redact(output)
    output = _shortened(without_our_words(output).replace("\r\n", "\n").replace("\r", "\n"))
    if '":' in output:
        output = "\n".join(map(_unpacked, output.split("\n")))
    lines = [_cut(line, _MAX_LINE) for line in output.split("\n")]
    return in_common_layout("\n".join(_without_task_names(lines)))


def _cut(line: str, limit: int) -> str:
    """Cut between words: half a secret would not be recognised as one."""
    if len(line) <= limit:
        return line
    return line[:limit].rpartition(" ")[0] or line[:limit].rpartition('":')[0]


def _shortened(output: str) -> str:
    """Both ends of a long output, and the first few lines in between that look like an error."""
    if len(output) <= 3 * _EDGE:
        return output
    middle = filter(re.compile(_TELLING).search, output[_EDGE:-_EDGE].split("\n")[1:-1])
    end = output[-_EDGE:].partition("\n")[2]
    return "\n".join([_cut(output, _EDGE), *islice(middle, _MAX_EXCERPTS), end])


def _unpacked(line: str) -> str:
    """A line of JSON as the messages in it."""
    if not line.lstrip().startswith(("{", "[{", '"')):
        return line
    try:
        fields = [(name, json.loads(value, strict=False)) for name, value in re.findall(_JSON_MESSAGE, line)]
    except ValueError:
        return line
    levels = [value for name, value in fields if name in ("level", "severity")]
    texts = [value.rstrip("\n") for _, value in fields if value not in levels]
    if len(levels) == 1 and texts:  # one record is a log line, and is given a timestamp so that it ranks as one
        return f"00:00:00 {levels[0].upper()} {': '.join(texts)}"
    if texts and len(line) <= _MAX_LINE:
        return "\n".join(texts)
    return _abridged(line, ": ".join(texts))


def _abridged(line: str, message: str) -> str:
    """A field is dropped. A long document keeps its message or its start, and a hash of all but its ids."""
    if not message and re.match(r' +"[\w-]+": ', line):
        return ""
    if len(line) <= _MAX_JSON:
        return line
    lasting = [word for word in re.findall(r"[\w:.-]+", line) if len(word) < 8 or not re.search(r"\d\D*\d", word)]
    return f"{_cut(message, _MAX_JSON) or _cut(line, _MAX_JSON)} #{short_hash(*lasting, length=6)}"


def _without_task_names(lines: list[str]) -> list[str]:
    """A wrapper that runs tasks side by side puts the task's name before each of its lines."""
    names = ["".join(re.findall(_TASK_NAME, line)) for line in lines]
    counts = Counter(name for name in names if name[1:-2] not in SEVERITIES)
    return [line.removeprefix(name) if counts[name] > 1 else line for name, line in zip(names, lines, strict=True)]


def in_common_layout(output: str) -> str:
    for hint, pattern, replacement in _LAYOUTS:
        if hint in output:
            output = re.sub(pattern, replacement, output, flags=re.MULTILINE)
    return output


def first_failed_test(output: str) -> tuple[str, int]:
    """Its name, with ` > ` after a suite's, and the line at which its report begins. No name if none is named."""
    start = max(0, output.find("\nFailures:\n"))  # skipped tests are listed in the same way, before this
    for hint, pattern in _FAILED_TESTS:
        if hint not in output or (hint in _NEED_A_TALLY and not re.search(_TALLY, output)):
            continue
        if match := re.compile(pattern, re.MULTILINE).search(output, start):
            name = re.sub(r" *(?: › |\n) *", " > ", match[1].strip())
            name = re.sub(_DURATION, "", name)
            began = output.find(f"=== RUN   {name}\n")  # Go, Bun and googletest give the verdict after the report
            if began < 0:
                began = match.start(1)
            if hint in _REPORT_OPENERS:
                began = output.rfind(_REPORT_OPENERS[hint], 0, match.start() - 1) + 1
            return name, output.count("\n", 0, began)
    return "", 0
