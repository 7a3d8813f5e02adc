"""Small transcripts in each client's format. A run is a command, its exit code and its output."""

import hashlib
import json
import sqlite3
from contextlib import closing

from goodvibes_memory.clients.transcripts import Archive

STAMP = "2026-07-02T10:00:00.000Z"
TIME = 1782986400
RUNS = [("pnpm test", 127, "bash: pnpm: command not found"), ("npm test", 0, "3 passed ✓")]


def call_id(name, number):
    return f"call_{hashlib.sha256(f'{name}{number}'.encode()).hexdigest()[:24]}"


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return path


def claude_call(call, command, shown, *, is_error=False, tool="Bash", response=None, **fields):
    use = {"type": "tool_use", "id": call, "name": tool, "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call, "content": shown, "is_error": is_error}
    return [
        {"type": "assistant", "message": {"content": [use]}, **fields},
        {"type": "user", "message": {"content": [result]}, "toolUseResult": response, **fields},
    ]


def claude(session, folder, runs=RUNS, ids=None):
    common = {"sessionId": session, "cwd": folder, "timestamp": STAMP}
    records = [{"type": "queue-operation", "content": "go"}, {"type": "user", "message": {"content": "go"}, **common}]
    for number, (command, code, output) in enumerate(runs):
        shown = f"Exit code {code}\n{output}" if code else output
        response = f"Error: {shown}" if code else {"stdout": output, "stderr": ""}
        call = call_id(ids or session, number)
        records += claude_call(call, command, shown, is_error=bool(code), response=response, **common)
    return records


def codex_line(kind, **payload):
    return {"timestamp": STAMP, "type": kind, "payload": payload}


def codex_call(call, name, arguments, output):
    return [
        codex_line("response_item", type="function_call", name=name, arguments=json.dumps(arguments), call_id=call),
        codex_line("response_item", type="function_call_output", call_id=call, output=output),
    ]


def codex_item(call, words, code, output, **fields):
    item = {"type": "CommandExecution", "id": call, "command": words, "exit_code": code, "aggregated_output": output}
    return codex_line("event_msg", type="item_completed", item={**item, **fields})


def codex(session, folder, runs=RUNS, ids=None):
    records = [codex_line("session_meta", id=session, session_id=session, cwd=folder)]
    for number, (command, code, output) in enumerate(runs):
        call, result = (
            call_id(ids or session, number),
            f"Chunk ID: 1\nProcess exited with code {code}\nOutput:\n{output}",
        )
        asked, answered = codex_call(call, "exec_command", {"cmd": command}, result)
        records += [asked, codex_item(call, ["/bin/bash", "-lc", command], code, output), answered]
    return records


def codex_without_items(*arguments, **options):
    return [record for record in codex(*arguments, **options) if record["type"] != "event_msg"]


def codex_shell_command(session, folder, runs=RUNS, ids=None):
    records = [codex_line("session_meta", id=session, cwd=folder)]
    for number, (command, code, output) in enumerate(runs):
        result = f"Exit code: {code}\nWall time: 0.1 seconds\nOutput:\n{output}"
        records += codex_call(call_id(ids or session, number), "shell_command", {"command": command}, result)
    return records


def gemini_message(call, command, content, status="success"):
    made = {"id": call, "name": "run_shell_command", "args": {"command": command}, "status": status}
    if content is not None:
        made["result"] = [{"functionResponse": {"response": {"output": content}}}]
    return {"id": f"message-{call}", "type": "gemini", "timestamp": STAMP, "toolCalls": [made]}


def gemini(session, folder, runs=RUNS, ids=None):
    records = [{"sessionId": session, "projectHash": hashlib.sha256(folder.encode()).hexdigest()}]
    for number, (command, code, output) in enumerate(runs):
        call, trailer = call_id(ids or session, number), f"\nExit Code: {code}" if code else ""
        content = f"<untrusted_context>\nOutput: {output}{trailer}\nProcess Group PGID: 7\n</untrusted_context>"
        ended = gemini_message(call, command, content)
        records += [gemini_message(call, command, None, "scheduled"), ended, ended, {"$set": {"lastUpdated": STAMP}}]
    return records


def copilot_call(call, tool, arguments, content, data=None, **fields):
    started = {"toolCallId": call, "toolName": tool, "arguments": arguments}
    ended = {"toolCallId": call, "success": True, "result": {"content": content}, **(data or {})}
    return [
        {"type": "tool.execution_start", "data": started, "timestamp": STAMP, **fields},
        {"type": "tool.execution_complete", "data": ended, "timestamp": STAMP, **fields},
    ]


def copilot(session, folder, runs=RUNS, ids=None, is_old=False):
    records = [{"type": "session.start", "data": {"sessionId": session, "context": {"cwd": folder}}}]
    for number, (command, code, output) in enumerate(runs):
        content = f"{output}\n<{'exited' if is_old else 'shellId: 0 completed'} with exit code {code}>"
        data = {} if is_old else {"shellExecution": {"exitCode": code}}
        records += copilot_call(call_id(ids or session, number), "bash", {"command": command}, content, data)
    return records


def copilot_old(*arguments, **options):
    return copilot(*arguments, **options, is_old=True)


def opencode(session, folder, runs=RUNS, ids=None):
    parts = [{"type": "text", "text": "bash"}]
    for number, (command, code, output) in enumerate(runs):
        state = {"status": "completed", "input": {"command": command}, "output": output, "metadata": {"exit": code}}
        state["time"] = {"end": TIME * 1000}
        parts.append({"type": "tool", "tool": "bash", "callID": call_id(ids or session, number), "state": state})
    return parts


def write_database(path, session, folder, parts, updated=TIME):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE IF NOT EXISTS session (id, directory, time_updated);
            CREATE TABLE IF NOT EXISTS part (session_id, data text);
            CREATE TABLE IF NOT EXISTS credential (secret);
        """)
        database.execute("INSERT INTO session VALUES (?, ?, ?)", (session, folder, updated * 1000))
        rows = [(session, part if isinstance(part, bytes) else json.dumps(part)) for part in parts]
        database.executemany("INSERT INTO part VALUES (?, CAST(? AS TEXT))", rows)
    return path


# Each format's writer, and its place under the home.
FORMATS = {
    claude: ".claude/projects/-shop/{}.jsonl",
    codex: ".codex/sessions/2026/07/02/rollout-{}.jsonl",
    codex_without_items: ".codex/archived_sessions/rollout-{}.jsonl",
    codex_shell_command: ".codex/sessions/2026/01/02/rollout-{}.jsonl",
    gemini: ".gemini/tmp/{0}/chats/session-{0}.jsonl",
    copilot: ".copilot/session-state/{}/events.jsonl",
    copilot_old: ".copilot/session-state/{}/events.jsonl",
    opencode: ".local/share/opencode/opencode.db",
}


def save(home, form, session, folder, records=None, **options):
    """Put a session where its client would."""
    path, folder = home / FORMATS[form].format(session), str(folder)
    records = records or form(session, folder, **options)
    if form is opencode:
        return write_database(path, session, folder, records)
    write(path, records)
    if form is gemini:
        (path.parent.parent / ".project_root").write_text(folder, "utf-8")
    return path


def named(paths):
    return Archive([file for path in paths for file in (path, *path.rglob("[!.]*"))])


def skipped(history):
    """The lines, and the files."""
    return sum(found.skipped for found in history.transcripts), sorted(history.unreadable)


def events(history):
    return [event for transcript in history.transcripts for _, event in history.calls(transcript)]


def runs(history):
    return [(event.attempt, event.exit_code, event.output.strip()) for event in events(history)]
