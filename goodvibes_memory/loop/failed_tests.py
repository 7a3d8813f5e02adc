"""How test runners name a failing test: the one piece of per-tool knowledge that general rules cannot replace."""

from __future__ import annotations

import re

# A hint that must be in the output, and a pattern whose group is the test's name.
_HEADERS = (
    ("___", r"^_{2,} (?:ERROR at \w+ of )?(?:\w+\.)?(\S+) _{2,}$"),  # pytest
    ("::", r"^(?:FAILED|ERROR) \S+?::(?:\w+::)*(\S+)"),
    (": test", r"^(?:FAIL|ERROR): (test\w*) \("),  # unittest
    ("--- FAIL", r"^ *--- FAIL: (\S+)"),  # go
    ("panicked", r"^(?:test \S+ \.\.\. )?\n?thread '(?!main')(?:\w+::)*(\w+)'.* panicked"),  # cargo
    ("● ", r"^ *● (?!Console|Test suite failed|Validation|Deprecation)(.+)"),  # jest
    ("FAIL ", r"^ *FAIL +\S+ > (.+)"),  # vitest
    ("#test", r"^(?:\w+::)*\w+#(test\w+)(?: \[.*\])?:$"),  # minitest
    ("not ok ", r"^ *not ok \d+ (?:- )?([^#\n]+)"),  # TAP
    ("Failed test '", r"^# +Failed test '(.+)'"),
    (
        "<<< ",
        r"^(?:\[ERROR\] )?(?:\w+\.)*(\w+)(?:\(\S*\))? .*Time elapsed.*<<< (?:FAILURE|ERROR)!$",
    ),  # surefire
    ("  Failed ", r"^ +Failed (?:\w+\.)*(\w+).* \[[<\d].*s\]$"),  # dotnet
    (" FAILED", r"^\w+ > (.+) FAILED$"),  # gradle
    (" failing", r"^ +1\) (.+(?:\n {5,}\S.*){0,5}):$"),  # mocha
    ("1) ", r"^ *1\) (?!Failure:|Error:)(?:[\w\\]+::|test )?(.+)"),  # rspec, phpunit, exunit
    ("✖ ", r"^ *✖ (?!failing tests|\d+ problem)(.+?) \([\d.]+ms\)"),  # node
    ("✕ ", r"^ *✕ (.+?)(?: \(\d+ ms\))?$"),
    ("× ", r"^ *× (.+?) \d+ms$"),
)


def first_failed_test(output: str) -> str:
    """The name, with ` > ` between a suite and its test; empty if no test is named."""
    for hint, pattern in _HEADERS:
        if hint == "1) " and not re.search(r"(?i)\d+ fail|Failures:", output):
            continue
        if hint in output and (match := re.search(pattern, output, re.MULTILINE)):
            return " > ".join(part.strip() for part in match[1].replace(" › ", "\n").split("\n"))
    return ""
