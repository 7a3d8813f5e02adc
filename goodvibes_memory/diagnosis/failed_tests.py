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
    ("not ok ", r"^ *not ok \d+ (?:- )?(?!- |\S+\.[jt]sx? )([^#\n]+)(?:$|#(?! ?TODO))"),  # TAP
    ("Failed test '", r"^# +Failed test '(.+)'"),
    (
        "<<< ",
        r"^(?:\[ERROR\] )?(?:\w+\.)*(\w+)(?:\(\S*\))? .*Time elapsed.*<<< (?:FAILURE|ERROR)!$",
    ),  # surefire
    ("  Failed ", r"^ +Failed (?:\w+\.)*(\w+).* \[[<\d].*s\]$"),  # dotnet
    (" FAILED", r"^\w+ > (.+) FAILED$"),  # gradle
    (" failing", r"^ +1\) (.+(?:\n {5,}\S.*){0,5}):$"),  # mocha
    ("1) ", r"^ *1\) (?!Failure:|Error:)(?:[\w\\]+::|test )?(.+)"),  # rspec, phpunit, exunit
    ("<failure", r'<testcase [^<>]{0,300}?\bname="([^"<]+)"[^<>]{0,300}>\s*<failure'),  # JUnit's XML
    ("✖ ", r"^ *✖ (?!failing tests|\d+ problem)(.+?) \([\d.]+ms\)"),  # node
    ("[  FAILED  ] ", r"^\[  FAILED  \] (?:\w+\.)?([A-Za-z_][\w/]*)"),  # googletest
    # Most other runners mark the test with a cross.
    *((f"{cross} ", rf"^ *{cross} (?:\[fail\]: )?(?!\[ERROR)(.+)") for cross in "✕✗✘×"),
)


def first_failed_test(output: str) -> tuple[str, int]:
    """Its name, with ` > ` after a suite's, and the line at which its report begins. No name if none is named."""
    has_tally = re.search(r"(?i)\d+ (?:tests? )?fail|Failures:", output) if "ail" in output else None
    start = max(0, output.find("\nFailures:\n"))  # skipped tests are listed in the same way, before this
    for hint, pattern in _HEADERS:
        if hint not in output or (hint[0] in "1✕✗✘×" and not has_tally):
            continue
        if match := re.compile(pattern, re.MULTILINE).search(output, start):
            name = " > ".join(part.strip() for part in match[1].replace(" › ", "\n").split("\n"))
            name = re.sub(r" (?:in |\(|\[)?[\d.]+ ?m?s[)\]]?$", "", name)
            # Some runners give the verdict after the report.
            began = output.find(f"=== RUN   {name}\n")
            if hint.startswith("[  FAILED"):
                began = output.rfind("\n[", 0, match.start() - 1) + 1
            return name, output.count("\n", 0, match.start(1) if began < 0 else began)
    return "", 0
