"""The shell calls that each client's transcripts give."""

import json
import os

import pytest

from goodvibes_memory.clients.transcripts import folder_for
from goodvibes_memory.event import FAILED, POSIX, SHELL, SUCCEEDED
from tests.clients.transcripts import samples
from tests.clients.transcripts.samples import (
    FORMATS,
    RUNS,
    STAMP,
    TIME,
    claude_call,
    codex_call,
    codex_item,
    codex_line,
    copilot_call,
    events,
    gemini_message,
    named,
    runs,
    save,
    skipped,
    write,
)


@pytest.fixture
def history(tmp_path):
    """Reads the records as one transcript."""
    return lambda *records: named([write(tmp_path / "one.jsonl", records)])


@pytest.mark.parametrize("form", FORMATS)
def test_calls_come_in_order_with_their_time_session_and_folder(home, form):
    history = named([save(home, form, "one", "/shop")])
    (transcript,) = history.transcripts
    transcript.folder = folder_for(transcript, ["/shop"])
    calls = list(history.calls(transcript))
    assert [(event.attempt, event.exit_code, event.output.strip()) for _, event in calls] == RUNS
    assert [event.what for _, event in calls] == [FAILED, SUCCEEDED]
    assert {(time, e.session, e.cwd, e.tool, e.shell) for time, e in calls} == {(TIME, "one/", "/shop", SHELL, POSIX)}
    assert skipped(history) == (0, [])


@pytest.mark.parametrize("form", FORMATS)
def test_a_fork_adds_only_its_own_calls(home, form):
    os.utime(save(home, form, "origin", "/shop"), (TIME, TIME))
    save(home, form, "fork", "/shop", runs=[*RUNS, RUNS[0]], ids="origin")
    assert [event.session for event in events(named([home]))] == ["origin/", "origin/", "fork/"]


@pytest.mark.parametrize("stamps", [(None, None), (STAMP, "2026-07-03T10:00:00Z")])
def test_sessions_that_number_their_calls_alike_are_not_forks(tmp_path, stamps):
    for name, stamp in zip("ab", stamps, strict=True):
        write(tmp_path / name / "log.jsonl", claude_call("call_1", "make", "ok", timestamp=stamp))
    assert len({event.session for event in events(named([tmp_path]))}) == 2


def test_a_fork_with_short_ids_is_known_by_its_times(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", claude_call("call_1", "make", "ok", timestamp=STAMP, sessionId=name))
    assert runs(named([tmp_path])) == [("make", 0, "ok")]


def test_a_fork_may_give_its_copies_new_times(tmp_path):
    for name, stamp in {"a": STAMP, "b": "2026-07-03T10:00:00Z"}.items():
        write(tmp_path / f"{name}.jsonl", claude_call(samples.call_id("a", 0), "make", "ok", timestamp=stamp))
    assert runs(named([tmp_path])) == [("make", 0, "ok")]


def test_one_id_may_serve_several_commands(history):
    found = history(*(line for command in ("make", "ls") for line in claude_call("call_0", command, "")))
    assert runs(found) == [("make", 0, ""), ("ls", 0, "")]


def test_a_stray_line_does_not_change_the_format(history):
    assert runs(history(*claude_call("a", "make", "ok"), {"type": "note", "payload": {}})) == [("make", 0, "ok")]


def test_claude_leaves_out_what_never_ran_or_never_ended(history):
    background = claude_call("e", "serve", "Command running in background with ID: b1")
    background[0]["message"]["content"][0]["input"]["run_in_background"] = True
    found = history(
        *claude_call("a", "rm -r x", "The user doesn't want to proceed with this tool use.", is_error=True),
        *claude_call("b", "rm -r y", "PreToolUse:Bash hook error: not here", is_error=True),
        *claude_call("c", "sleep 9", "Exit code 137\n[Request interrupted by user for tool use]", is_error=True),
        *claude_call("d", "make", "", response={"stdout": "", "backgroundTaskId": "b2"}),
        *background,
        claude_call("f", "make", "")[0],
        *claude_call("g", "/review", "Exit code 1", is_error=True, tool="SlashCommand"),
        *claude_call("h", "false", "Exit code 1", is_error=True),
    )
    assert runs(found) == [("false", 1, "")]


def test_claude_joins_parallel_calls_and_takes_each_form_of_result(history):
    first = claude_call("a", "make", [{"type": "text", "text": "Exit code 2\nno rule"}], is_error=True)
    second = claude_call("b", "grep x y", "(no output)", response={"stdout": "", "exitMeaning": "no_match"})
    third = claude_call("c", "make | tail", "<persisted-output>", response={"stdout": "out", "stderr": "err"})
    found = history(first[0], second[0], third[0], second[1], first[1], third[1])
    assert runs(found) == [("grep x y", 1, ""), ("make", 2, "no rule"), ("make | tail", 0, "out\nerr")]


def test_codex_leaves_out_what_never_ran_and_believes_only_the_header(history):
    found = history(
        codex_item("a", ["bash", "-lc", "rm x"], -1, "", status="declined"),
        *codex_call("b", "exec_command", {"cmd": "rm y"}, "Command blocked by PreToolUse hook: no"),
        *codex_call(
            "c", "exec_command", {"cmd": "tail log"}, "Process running with session ID 1\nOutput:\nExit code: 1"
        ),
        *codex_call("d", "apply_patch", {"command": "patch"}, "Exit code: 1\nOutput:\nno"),
        *codex_call("e", "exec_command", {"cmd": "cat log"}, "Process exited with code 0\nOutput:\nExit code: 1"),
    )
    assert runs(found) == [("cat log", 0, "Exit code: 1")]


def test_a_codex_subagent_belongs_to_its_session(history):
    found = history(codex_line("session_meta", id="child", session_id="s", cwd="/shop"), codex_item("a", ["ls"], 0, ""))
    assert [event.session for event in events(found)] == ["s/"]


def test_a_gemini_subagent_belongs_to_its_session(home, tmp_path):
    chats = save(home, samples.gemini, "parent", tmp_path, runs=[]).parent
    header, *messages = samples.gemini("child", str(tmp_path))
    path = write(chats / "parent/child.jsonl", [{**header, "kind": "subagent"}, *messages])
    assert {(event.session, event.cwd) for event in events(named([path]))} == {("parent/", str(tmp_path))}


def test_gemini_reads_past_a_notice_of_size_and_leaves_out_what_never_ended(history):
    large = "Output too large. See: x.txt\n<untrusted_context>\nOutput: end\nExit Code: 2\n</untrusted_context>"
    found = history(
        {"projectHash": "a"},
        gemini_message("a", "rm x", "Output: (empty)\nExit Code: 1", "cancelled"),
        gemini_message("b", "rm y", "Tool execution blocked: no", "error"),
        gemini_message("c", "make", "Output: so far", "executing"),
        gemini_message("c", "make", large),
    )
    assert runs(found) == [("make", 2, "end")]


def test_copilots_notice_of_long_output_is_not_the_output_and_its_file_is_not_opened(history, tmp_path):
    saved = write(tmp_path / "1-copilot-tool-output-2.txt", [b"private"])
    notice = f"Output too large to read at once (30 KB). Saved to: {saved}\n\nPreview (first 500 chars):\nstart"
    (event,) = events(history(*copilot_call("a", "bash", {"command": "make"}, f"{notice}\n<exited with exit code 2>")))
    assert (event.output.strip(), event.is_cut) == ("", True)


def test_opencode_leaves_out_other_tools_and_what_never_ended(home):
    _, failed, passed = samples.opencode("one", "/shop")
    declined = {**failed, "state": {**failed["state"], "status": "error"}}
    other = {**failed, "tool": "task", "title": "bash"}
    assert runs(named([save(home, samples.opencode, "one", "/shop", [declined, other, passed])])) == RUNS[1:]


@pytest.mark.parametrize("form", [samples.claude, samples.codex, samples.gemini, samples.copilot])
def test_lines_about_other_things_are_not_parsed(home, monkeypatch, form):
    records = form("one", "/shop")
    other = [{"type": "attachment", "text": "unrelated"}, claude_call("x", "", "unrelated")[1]]
    history = named([save(home, form, "one", "/shop", [*records, *other])])
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda line: parsed.append(str(line)) or loads(line))
    assert runs(history) == RUNS
    assert parsed and "unrelated" not in "".join(parsed)
