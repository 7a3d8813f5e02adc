"""What the two `learn` benchmarks share: lines as Claude Code writes them, and a project to run `learn` in."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path


class ClaudeTranscript:
    def __init__(self, file, session, cwd):
        self.file, self.session, self.cwd = file, session, cwd

    def write(self, kind, **fields):
        line = {"type": kind, **fields, "sessionId": self.session}
        self.file.write(json.dumps(line, separators=(",", ":")) + "\n")

    def message(self, role, content, **fields):
        ids = {"uuid": str(uuid.uuid4()), "parentUuid": str(uuid.uuid4()), "promptId": str(uuid.uuid4())}
        client = {"userType": "external", "entrypoint": "cli", "version": "2.1.358", "gitBranch": "main"}
        message = {"role": role, "content": content}
        if role == "assistant":
            tokens = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
            message |= {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "usage": dict.fromkeys(tokens, 1234)}
        self.write(role, message=message, cwd=self.cwd, **ids, **client, **fields)

    def tool(self, name, arguments, shown, response, is_error=False, **fields):
        call = f"toolu_{uuid.uuid4().hex}"
        self.message("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}], **fields)
        result = {"tool_use_id": call, "type": "tool_result", "content": shown, "is_error": is_error}
        self.message("user", [result], toolUseResult=response, **fields)

    def shell(self, command, exit_code, output, **fields):
        if exit_code:
            shown = f"Exit code {abs(exit_code)}\n{output}"
            self.tool("Bash", {"command": command}, shown, f"Error: {shown}", is_error=True, **fields)
        else:
            response = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            self.tool("Bash", {"command": command}, output, response, **fields)


def start_learn(home, *arguments, stderr=None):
    """Start `gv-memory learn --json` in a new project under `home`, which is also its only home."""
    project = Path(home, f"project-{uuid.uuid4().hex[:8]}")
    (project / ".goodvibes/memory").mkdir(parents=True)
    env = {"HOME": str(home), "PATH": os.defpath}
    subprocess.run(["git", "init", "-q"], cwd=project, env=env, check=True)
    command = [sys.executable, "-m", "goodvibes_memory", "learn", *arguments, "--json"]
    return subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.PIPE, stderr=stderr)
