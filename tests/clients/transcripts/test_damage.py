"""What cannot be read is skipped and counted, whatever its shape."""

import copy
import json
import os

import pytest

from tests.clients.transcripts import samples
from tests.clients.transcripts.samples import FORMATS, RUNS, events, named, runs, save, skipped, write

LINE_FORMATS = [samples.claude, samples.codex, samples.codex_shell_command, samples.gemini, samples.copilot]
DEEP = b'{"command": "function_call", "run_shell_command": "tool.execution_start", "a": ' + b"[" * 100_000 + b"}"


@pytest.mark.parametrize("form", LINE_FORMATS)
@pytest.mark.parametrize("at", [0, 2])
@pytest.mark.parametrize(
    "line",
    [b'{"type": "us', b"\xff\xfe\x00", b"\0" * 99, b"{", b'{"a": {},', b"[1]", b"null", DEEP],
    ids=lambda line: repr(line[:12]),
)
def test_a_damaged_line_costs_only_itself(home, tmp_path, form, at, line):
    records = form("one", str(tmp_path))
    save(home, form, "one", tmp_path, [*records[:at], line, b"", b"  ", *records[at:]])
    history = named([home])
    assert runs(history) == RUNS
    assert skipped(history) == (1, [])


@pytest.mark.parametrize("form", LINE_FORMATS)
def test_a_byte_order_mark_and_windows_line_ends_are_no_damage(home, form):
    path = save(home, form, "one", "/shop")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    history = named([path])
    assert (runs(history), skipped(history)[0]) == (RUNS, 0)


def test_a_line_too_long_to_hold_is_skipped(tmp_path):
    records = [*samples.claude("one", "/shop"), *samples.claude_call("a", "yes", "y" * 2**25)]
    history = named([write(tmp_path / "one.jsonl", records)])
    assert runs(history) == RUNS
    assert skipped(history)[0]


def test_a_damaged_row_costs_only_itself(home):
    parts = [b'{"tool": "bash", ', b'{"tool": "bash\xff", "a": "bash"}', *samples.opencode("one", "/shop")]
    history = named([save(home, samples.opencode, "one", "/shop", parts)])
    assert (runs(history), skipped(history)[0]) == (RUNS, 2)


def test_files_that_cannot_be_read_are_listed_and_the_rest_are_read(home, tmp_path):
    bad = [
        write(tmp_path / "binary.jsonl", [bytes(range(256))]),
        write(tmp_path / "cut.db", [save(home, samples.opencode, "one", "/shop").read_bytes()[:300]]),
    ]
    (tmp_path / "dangling.jsonl").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.jsonl")
    write(tmp_path / "empty.jsonl", [])
    write(tmp_path / "good.jsonl", samples.claude("one", "/shop"))
    history = named([tmp_path, tmp_path / "missing"])
    assert runs(history) == RUNS
    assert skipped(history)[1] == sorted(bad)


def places(value):
    """The keys that lead to each value inside it."""
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (key,)
        yield from ((key, *rest) for rest in places(child))


def replaced(records, keys, value):
    changed = inner = copy.deepcopy(records)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    return changed


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("odd", [None, True, 1e999, "\ud800\0", [[]], {"type": {}}], ids=json.dumps)
def test_any_value_may_be_of_any_type(home, tmp_path, form, odd):
    records = form("one", str(tmp_path), RUNS[:1])
    for number, keys in enumerate(places(records)):
        save(home, form, f"odd{number}", tmp_path, replaced(records, keys, odd))
    save(home, form, "sound", tmp_path)
    found = events(named([home]))
    assert [event.attempt for event in found if event.session == "sound/"] == ["pnpm test", "npm test"]
    texts = [value for event in found for value in (event.session, event.cwd, event.attempt, event.output)]
    assert {type(value) for value in texts} == {str}
    assert {type(event.exit_code) for event in found} <= {int, type(None)}
