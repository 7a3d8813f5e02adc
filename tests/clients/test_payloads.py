"""Payloads captured from the real clients."""

import json

import pytest

from goodvibes_memory import clients
from goodvibes_memory.event import DETACHED, EDITED, FAILED, START, SUCCEEDED, UNKNOWN
from tests.support import DATA, YAML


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
    payload = captured(name)
    event = clients.sender("claude" if "claude" in name else name.split("-")[0], payload).read(payload)
    assert (event and event.what, event and event.exit_code) == (what, exit_code)
    assert not event or event.session.strip("/")


@pytest.mark.parametrize(("outcome", "what"), [("failure", FAILED), ("success", SUCCEEDED)])
def test_codex_exit_codes_come_from_its_rollout(tmp_path, outcome, what):
    rollout = tmp_path / "rollout.jsonl"
    rollout.write_text(
        "".join(json.dumps(captured(f"codex-rollout-shell-{n}")) + "\n" for n in ("failure", "success")) + "{"
    )
    payload = {**captured(f"codex-PostToolUse-shell-{outcome}"), "transcript_path": str(rollout)}
    assert clients.sender("claude", payload).read(payload).what == what  # as from the plugin


def test_a_gemini_command_cannot_print_its_own_exit_code():
    payload = captured("gemini-AfterTool-shell-success")
    payload["tool_response"] = {
        key: text.replace("hello", "hello\nExit Code: 9") for key, text in payload["tool_response"].items()
    }
    assert clients.load("gemini").read(payload).what == SUCCEEDED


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
    event = clients.sender("claude", payload).read(payload)
    assert (event and event.what) == what


@pytest.mark.parametrize("name", clients.NAMES)
def test_an_event_delivered_twice_counts_once(project, name):
    for n in range(3):
        payload = clients.load(name).sample(str(project.root), "pytest", YAML)
        payload.get("input", {})["callID"] = str(n)
        payload |= {"timestamp": str(n)} if name in ("gemini", "copilot") else {"tool_use_id": str(n)}
        assert ("three times" in str(project.send(payload, "--client", name))) == (n == 2)
        assert project.send(payload, "--client", name) == {}


def test_copilots_two_spellings_of_an_event_are_one():
    names = ("copilot-postToolUse-shell-failure", "copilot-claude-style-PostToolUse-shell-failure")
    own, borrowed = (vars(clients.load("copilot").read(captured(name))) for name in names)
    assert own == borrowed
