import pytest

from goodvibes_memory.diagnosis.steps import parse
from goodvibes_memory.event import POSIX, POWERSHELL


@pytest.mark.parametrize(
    ("shell", "command", "keys"),
    [
        (POSIX, "CI=1 timeout 5s uv run --with x python3.12 -u -m pytest -q a/ > out 2>&1", ["pytest a"]),
        (POSIX, r"cat app/\[id\]/my\ page.tsx 'a\|b'", [r"cat app/[id]/my page.tsx a\|b"]),
        (POSIX, "sudo -u db 7z x a.7z", ["7z x a.7z"]),
        (POSIX, "rtk proxy cargo test; mise x -- go vet", ["cargo test", "go vet"]),
        (POSIX, "command cat a; command -v cat", ["cat a", "command cat"]),
        (POSIX, "make && bash -euo pipefail ./app # a | b", ["make", "app"]),
        (POSIX, ".venv/Scripts/python.exe -m pytest", ["pytest"]),
        (
            POWERSHELL,
            r'$env:CI = "1"; & "C:\Program Files\Python\python.exe" -m pytest tests\a.py',
            ["set = 1", "pytest tests/a.py"],
        ),
        (POSIX, "uv run --group test pytest", ["pytest"]),
        (POWERSHELL, "npm.cmd run `\r\n  test 2>$null | select-string x", ["npm test", "grep x"]),
        (POWERSHELL, r'Set-Location src\; py -3 .\a.py "b\"', ["cd src", "a.py b"]),
    ],
)
def test_steps(shell, command, keys):
    assert [" ".join(step.key()) for step in parse(command, shell)] == keys


@pytest.mark.parametrize(
    ("command", "hidden"),
    [
        ("a && b", ""),
        ("a | b", "a"),
        ("a && b; c", "ab"),
        ("a && b | c", "b"),
        ("(a && b) || c | d", "abc"),
        ("a || b && c", "a"),
        ("a &", "a"),
        ("if a; then b; else c; fi; d", "abcfi"),
    ],
)
def test_what_a_reported_success_leaves_open(command, hidden):
    steps = parse(command, POSIX)
    assert "".join(step.program for step in steps if step.is_hidden) == hidden


@pytest.mark.parametrize("opener", ["END", "'END'", "\\END", '"END-1"'])
def test_a_here_document_holds_no_steps(opener):
    command = f"cat > a <<{opener}\ngit push, it's said\n" + opener.strip("\\'\"") + "\nmake"
    assert [step.program for step in parse(command, POSIX)] == ["cat", "make"]
