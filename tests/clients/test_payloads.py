"""Payloads captured from the real clients, or built from their documents."""

import json

import pytest

from goodvibes_memory import clients
from goodvibes_memory.event import (
    BEFORE,
    DETACHED,
    EDITED,
    FAILED,
    POSIX,
    POWERSHELL,
    PROMPTED,
    READ,
    SHELL,
    START,
    SUCCEEDED,
    UNKNOWN,
)
from tests.support import DATA, REPO, YAML, decision, posix_only


def read(name, payload):
    return clients.sender(name, payload).read(payload)


def captured(name):
    return json.loads((DATA / f"payloads/{name}.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "what", "exit_code"),
    [
        ("claude-SessionStart", START, None),
        ("claude-SubagentStart", START, None),
        ("claude-PostToolUse-edit", EDITED, None),
        ("claude-PostToolUse-grep-no-match", FAILED, 1),
        ("claude-PostToolUse-shell", SUCCEEDED, 0),
        ("claude-PostToolUse-shell-backgrounded", DETACHED, None),
        ("claude-PostToolUseFailure-read", FAILED, None),
        ("claude-PostToolUseFailure-shell-long", FAILED, 3),
        ("claude-PostToolUseFailure-shell-silent", FAILED, 1),
        ("codex-SessionStart", START, None),
        ("codex-PostToolUse-sandbox-denied", UNKNOWN, None),
        ("codex-PostToolUse-shell-failure-ephemeral", UNKNOWN, None),
        ("gemini-SessionStart", START, None),
        ("gemini-AfterTool-shell-failure", FAILED, 3),
        ("gemini-AfterTool-shell-failure-silent", FAILED, 1),
        ("gemini-AfterTool-shell-success", SUCCEEDED, 0),
        ("gemini-AfterTool-read-failure", FAILED, None),
        ("gemini-AfterTool-mcp-failure", FAILED, None),
        ("copilot-sessionStart", START, None),
        ("copilot-postToolUse-shell-failure", FAILED, 3),
        ("copilot-postToolUse-shell-success", SUCCEEDED, 0),
        ("copilot-postToolUseFailure-view", FAILED, None),
        ("copilot-claude-style-SessionStart", START, None),
        ("copilot-claude-style-PostToolUse-shell-failure", FAILED, 3),
        ("opencode-session.created", START, None),
        ("opencode-tool.execute.after-shell-failure", FAILED, 3),
        ("opencode-tool.execute.after-shell-success", SUCCEEDED, 0),
        ("opencode-message.part.updated-read-failure", FAILED, None),
    ],
)
def test_each_payload_is_the_right_event(name, what, exit_code):
    event = read("claude" if "claude" in name else name.split("-")[0], captured(name))
    assert (event.what, event.exit_code) == (what, exit_code)
    assert event.session.strip("/")


@pytest.mark.parametrize(("outcome", "what"), [("failure", FAILED), ("success", SUCCEEDED)])
def test_codex_exit_codes_come_from_its_rollout(tmp_path, outcome, what):
    rollout = tmp_path / "rollout.jsonl"
    rollout.write_text(
        "".join(json.dumps(captured(f"codex-rollout-shell-{n}")) + "\n" for n in ("failure", "success")) + "{"
    )
    payload = {**captured(f"codex-PostToolUse-shell-{outcome}"), "transcript_path": str(rollout)}
    assert read("claude", payload).what == what  # as from the plugin


@pytest.mark.parametrize(
    ("fields", "what"),
    [
        ({"hook_event_name": "postToolUse", "tool_output": '{"exitCode": 0, "stdout": "ok"}'}, SUCCEEDED),
        ({"hook_event_name": "postToolUse", "tool_output": '{"exitCode": 2, "output": "no"}'}, FAILED),
        ({"hook_event_name": "postToolUse", "tool_output": "text"}, UNKNOWN),
        ({"hook_event_name": "postToolUseFailure", "error_message": "no", "failure_type": "error"}, FAILED),
        ({"hook_event_name": "postToolUseFailure", "failure_type": "permission_denied"}, None),
    ],
)
def test_cursor_as_documented(fields, what):
    payload = {"cursor_version": "1", "workspace_roots": ["/p"], "tool_name": "Shell", **fields}
    event = read("claude", payload)
    assert (event and event.what) == what


@pytest.mark.parametrize("name", clients.NAMES)
def test_an_event_delivered_twice_counts_once(project, name):
    for n in range(3):
        payload = json.loads((REPO / "hooks/samples.json").read_text())[name]
        payload.get("input", {})["callID"] = str(n)
        payload |= {"timestamp": str(n)} if name in ("gemini", "copilot") else {"tool_use_id": str(n)}
        assert ("three times" in str(project.send(payload, "--client", name))) == (n == 2)
        assert project.send(payload, "--client", name) == {}


@posix_only
def test_copilots_two_spellings_of_an_event_are_one():
    names = ("copilot-postToolUse-shell-failure", "copilot-claude-style-PostToolUse-shell-failure")
    own, borrowed = (vars(clients.load("copilot").read(captured(name))) for name in names)
    assert own == borrowed


PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+*** Add File: no\n*** Add File: c d.py\n"


def tool_call(name, tool, arguments):
    if name == "copilot":
        return {"toolName": tool, "toolArgs": arguments, "toolResult": {}}
    if name == "opencode":
        return {"input": {"tool": tool, "args": arguments}}
    event = {"gemini": "AfterTool", "cursor": "postToolUse"}.get(name, "PostToolUse")
    return {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}


@pytest.mark.parametrize(
    ("name", "key", "reads", "edits"),
    [
        ("claude", "file_path", "Read", "Edit MultiEdit Write"),
        ("gemini", "file_path", "read_file", "replace write_file"),
        ("copilot", "path", "view", "edit create"),
        ("opencode", "filePath", "read", "edit write"),
        ("cursor", "file_path", "Read", "Write"),
        ("vscode", "filePath", "read_file", "create_file replace_string_in_file"),
    ],
)
def test_reads_and_edits_name_their_file(name, key, reads, edits):
    for tool, what in {reads: READ, **dict.fromkeys(edits.split(), EDITED)}.items():
        event = read(name, tool_call(name, tool, {key: "src/a.py"}))
        assert (event.what, event.files) == (what, ("src/a.py",))


@pytest.mark.parametrize(
    ("name", "key"), [("codex", "command"), ("opencode", "patchText"), ("copilot", None), ("vscode", "input")]
)
def test_a_patch_names_its_files(name, key):
    payload = tool_call(name, "apply_patch", {key: PATCH} if key else PATCH)
    assert read(name, payload).files == ("a.py", "b.py", "c d.py")


@pytest.mark.parametrize(("source", "what"), [("resume", None), ("fork", None), ("compact", START), ("clear", START)])
@pytest.mark.parametrize("wired_for", ["codex", "claude"])
def test_codex_starts_only_where_it_has_no_digest(wired_for, source, what):
    event = read(wired_for, {**captured("codex-SessionStart"), "source": source})
    assert (event and event.what) == what


@pytest.mark.parametrize(
    ("name", "payload", "what"),
    [
        ("copilot", {"timestamp": 1, "transcriptPath": "t", "trigger": "auto"}, START),
        ("copilot", {"timestamp": "t", "hookEventName": "PreCompact"}, START),
        ("cursor", {"hook_event_name": "preCompact"}, START),
        ("gemini", {"hook_event_name": "PreCompress", "trigger": "manual"}, START),
        ("gemini", {"hook_event_name": "PreCompress", "trigger": "auto"}, None),
        ("claude", {"hook_event_name": "UserPromptSubmit", "prompt": "it failed with exit code 1"}, PROMPTED),
        ("claude", {"hook_event_name": "SomethingNew"}, None),
    ],
)
def test_events_without_a_tool(name, payload, what):
    event = read(name, payload)
    assert (event and event.what) == what


def test_a_copilot_subagent_has_one_session_from_its_start():
    agent = {"agentId": "sub", "parentAgentId": "main"}
    start = read("copilot", {"sessionId": "main", "agentName": "explore", **agent})
    call = read("copilot", {**captured("copilot-postToolUse-shell-failure"), "sessionId": "sub", **agent})
    assert (start.what, start.session, call.session) == (START, "main/sub", "main/sub")


@pytest.mark.parametrize(
    ("summary", "file", "ending"),
    [
        ("failed with exit code 3", "j1.output", (FAILED, 3, "Error: no\n", False)),
        ("completed (exit code 0)", "j1.output", (SUCCEEDED, 0, "Error: no\n[exited with code 3]", False)),
        ("failed with exit code 3", "gone/j1.output", (FAILED, 3, "", True)),
        ("failed with exit code 3", "another.txt", None),
        ("was stopped", "j1.output", None),
    ],
)
def test_claude_reports_a_background_commands_end_as_a_prompt(tmp_path, summary, file, ending):
    for name in ("j1.output", "another.txt"):
        (tmp_path / name).write_text("Error: no\n[exited with code 3]", newline="")
    prompt = f"<task-notification>\n<task-id>j1</task-id>\n<output-file>{tmp_path / file}</output-file>\n"
    prompt += f'<summary>Background command "echo exit code 9" {summary}</summary>\n</task-notification>'
    event = read("claude", {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    assert (event and (event.what, event.exit_code, event.output, event.is_cut)) == ending
    assert not event or (event.job, event.tool) == ("j1", SHELL)


def copilot_result(tool, result, **arguments):
    return read("copilot", {"toolName": tool, "toolArgs": arguments, "toolResult": {"textResultForLlm": result}})


@pytest.mark.parametrize(("tool", "shell"), [("bash", POSIX), ("powershell", POWERSHELL)])
def test_copilots_slow_command_ends_when_it_is_read(tool, shell):
    running = "early\n<command with shellId: 7 is still running after 30 seconds. Use stop_bash to stop it.>"
    began = copilot_result(tool, running, command="make")
    assert (began.what, began.job, began.attempt, began.shell) == (DETACHED, "7", "make", shell)
    assert copilot_result(f"read_{tool}", running, shellId="7") is None
    ended = copilot_result(f"read_{tool}", "no\n<shellId: 7 completed with exit code 2>", shellId="7")
    assert (ended.what, ended.job, ended.attempt, ended.output, ended.tool) == (FAILED, "7", "", "no\n", SHELL)


@pytest.mark.parametrize(
    ("file", "output", "is_cut"),
    [("1-copilot-tool-output.txt", YAML, False), ("gone-copilot-tool-output", "", True), (".env", "", True)],
)
def test_copilots_long_output_comes_from_its_own_file_only(tmp_path, file, output, is_cut):
    for name in ("1-copilot-tool-output.txt", ".env"):
        (tmp_path / name).write_text(YAML, newline="")
    notice = f"Output too large to read at once (42 KB). Saved to: {tmp_path / file}\n\nPreview (first 500 chars):\n"
    event = copilot_result("bash", notice + "com\n<shellId: 3 completed with exit code 2>", command="make")
    assert (event.what, event.output, event.is_cut) == (FAILED, output, is_cut)


@pytest.mark.parametrize(("dropped", "is_cut"), [("20012", True), ("19000", False)])
def test_claude_drops_the_end_only_of_very_long_output(dropped, is_cut):
    payload = captured("claude-PostToolUseFailure-shell-long")
    assert read("claude", {**payload, "error": payload["error"].replace("[20012", f"[{dropped}")}).is_cut == is_cut


@pytest.mark.parametrize("name", ["PostToolUse-shell", "PostToolUseFailure-shell", "PostToolUse-shell-backgrounded"])
def test_claudes_powershell_tool_differs_from_bash_only_in_its_language(name):
    payload = captured(f"claude-{name}")
    as_bash, as_powershell = read("claude", payload), read("claude", {**payload, "tool_name": "PowerShell"})
    assert vars(as_powershell) == vars(as_bash) | {"shell": POWERSHELL}


def test_cursor_on_windows_writes_a_slash_before_the_drive():
    event = read("cursor", {"hook_event_name": "sessionStart", "workspace_roots": ["/c:/Users/a/shop"]})
    assert event.cwd == event.project == "c:/Users/a/shop"


@pytest.mark.parametrize("wired_for", ["claude", "copilot"])
@pytest.mark.parametrize(("session", "name"), [("sessionId", "hookEventName"), ("session_id", "hook_event_name")])
def test_vs_code_is_read_and_answered_under_its_own_key(project, wired_for, session, name):
    def send(event, **fields):
        payload = {"timestamp": "t", "cwd": str(project.root), session: "s", name: event, **fields}
        return project.send(payload, "--client", wired_for).get("hookSpecificOutput", {})

    project.write("decisions", [decision("Use Postgres")])
    assert "Use Postgres" in send("SessionStart", source="new")["additionalContext"]
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "pytest"}}
    outputs = [YAML, YAML, f"{YAML}\n\nCommand exited with code 1"]
    replies = [send("PostToolUse", tool_use_id=str(n), tool_response=text, **call) for n, text in enumerate(outputs)]
    assert replies[2]["hookEventName"] == "PostToolUse" and "three times" in replies[2]["additionalContext"]


def test_a_command_that_copilot_never_ran_is_no_failure():
    assert read("copilot", {"toolName": "bash", "toolArgs": {"command": "make"}, "error": "Denied by the user"}) is None


QUESTION = "Why does the job queue use Postgres?"


@pytest.mark.parametrize(
    ("name", "fields", "prompt"),
    [
        ("claude-UserPromptSubmit", {}, QUESTION),
        ("codex-UserPromptSubmit", {}, QUESTION),
        ("codex-UserPromptSubmit-subagent", {}, "a side task"),
        ("copilot-userPromptSubmitted", {}, QUESTION),
        ("copilot-claude-style-UserPromptSubmit", {}, "Why Postgres"),
        ("gemini-BeforeAgent", {}, QUESTION),
        ("gemini-BeforeAgent-with-digest", {}, "Why Postgres"),
        ("opencode-chat.message", {"type": "chat.message"}, f'"{QUESTION}"'),
    ],
)
def test_a_prompt_comes_without_the_clients_envelope(name, fields, prompt):
    event = read("claude" if "claude" in name else name.split("-")[0], captured(name) | fields)
    assert (event.what, event.prompt) == (PROMPTED, prompt)


def test_a_file_that_opencode_attaches_is_no_part_of_the_prompt():
    parts = [{"text": "Why"}, {"text": "import yaml", "synthetic": True}]
    assert read("opencode", {"type": "chat.message", "output": {"parts": parts}}).prompt == "Why"


@pytest.mark.parametrize(
    "name",
    [
        "claude-PreToolUse",
        "codex-PreToolUse",
        "copilot-preToolUse",
        "gemini-BeforeTool",
        "opencode-tool.execute.before",
    ],
)
def test_five_clients_announce_a_command_and_take_a_denial(name):
    client, payload = clients.load(name.split("-")[0]), captured(name) | {"type": "tool.execute.before"}
    event = client.read(payload)
    assert (event.what, event.attempt[:9]) == (BEFORE, "echo ran-")
    denial = json.dumps(client.denial(payload, "Not yet"))
    assert "Not yet" in denial and '"den' in denial and "allow" not in denial


@pytest.mark.parametrize("wired_for", ["claude", "copilot"])
@pytest.mark.parametrize(
    "fields",
    [
        {"cursor_version": "1", "tool_name": "Shell"},
        {"cursor_version": "1", "tool_name": "Bash"},
        {"timestamp": "t", "tool_name": "run_in_terminal", "tool_use_id": "1"},
        {"timestamp": "t", "tool_name": "run_in_terminal"},
        {"turn_id": "1", "tool_name": "Bash", "review_only": True},
    ],
    ids=str,
)
def test_no_command_is_announced_by_a_client_that_was_never_run_or_for_a_review(wired_for, fields):
    assert read(wired_for, {"hook_event_name": "PreToolUse", "tool_input": {"command": "git push"}, **fields}) is None
