import pytest

from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.shell.parse import parse, typed_steps


@pytest.mark.parametrize(
    ("shell", "command", "keys"),
    [
        (POSIX, "CI=1 timeout 5s uv run --with x python3.12 -u -m pytest -q a/ > out 2>&1", ["pytest a"]),
        (POSIX, r"cat app/\[id\]/my\ page.tsx 'a\|b'", [r"cat app/[id]/my page.tsx a\|b"]),
        (POSIX, "sudo -u db 7z x a.7z", ["7z x a.7z"]),
        (POSIX, "rtk proxy cargo test; mise x -- go vet", ["cargo test", "go vet"]),
        (POSIX, "command cat a; command -v cat", ["cat a", "command cat"]),
        (POSIX, "bash -euo pipefail -c 'make && ./app' # a | b", ["make", "app"]),
        (POSIX, ".venv/Scripts/python.exe -m pytest", ["pytest"]),
        (POSIX, "pwsh -NoProfile -Command 'Get-Content a'; cmd /d /c type b", ["cat a", "cat b"]),
        (
            POWERSHELL,
            r'$env:CI = "1"; & "C:\Program Files\Python\python.exe" -m pytest tests\a.py',
            ["set = 1", "pytest tests/a.py"],
        ),
        (POWERSHELL, "npm.cmd run `\r\n  test 2>$null | select-string x", ["npm test", "grep x"]),
        (POWERSHELL, r'Set-Location src\; py -3 .\a.py "b\"', ["cd src", "a.py b"]),
        (CMD, r"cd /d C:\shop & call NPM.CMD test ^& x >nul", ["cd /d C:/shop", "npm test & x"]),
        (CMD, "echo it's a;b && dir", ["echo it's a;b", "ls"]),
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
    steps = parse(command)
    assert "".join(step.program for step in steps if step.is_hidden) == hidden


def test_type_reads_on_windows_and_answers_elsewhere():
    assert [parse("type a", shell)[0].answers for shell in (POSIX, POWERSHELL, CMD)] == [True, False, False]


def test_an_ampersand_starts_a_background_job_except_in_cmd():
    assert [parse("a & b", shell)[0].then for shell in (POSIX, CMD)] == ["&", ";"]


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("cd api && CI=1 uv run pytest -q 2>&1 | tail", [["cd", "api"], ["uv", "run", "pytest", "-q"], ["tail"]]),
        ("if true; then git push 'my fork' > log; fi", [["true"], ["git", "push", "my fork"], ["fi"]]),
        ("echo 'git push; ls' # git push", [["echo", "git push; ls"]]),
        ("A=1", []),
    ],
)
def test_steps_as_typed(command, steps):
    assert typed_steps(command) == steps


@pytest.mark.parametrize("opener", ["END", "'END'", "\\END", '"END-1"'])
def test_a_here_document_holds_no_steps(opener):
    command = f"cat > a <<{opener}\ngit push, it's said\n" + opener.strip("\\'\"") + "\nmake"
    assert [step[0] for step in typed_steps(command)] == ["cat", "make"]
