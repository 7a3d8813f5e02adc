"""One agent leaves a lesson and a rule. The next, in another clone, gets each when it matters.

The commands, the hook and git are real. The agents are scripted.
"""

import json
import os
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path


class Agent:
    """Stands in for Claude Code: runs commands, and calls the hook before and after each."""

    def __init__(self, folder):
        self.folder = folder
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        # `init` writes to the home folder, so the agents get one of their own.
        self.env = {"PATH": path, "HOME": str(folder.parent)}

    def shell(self, command, stdin=""):
        options = {"cwd": self.folder, "env": self.env, "input": stdin, "text": True}
        return subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)

    def hear(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.folder.name, "cwd": str(self.folder), **fields}
        reply = self.shell("gv-memory-hook", json.dumps(payload)).stdout
        if not reply:
            return ""
        output = json.loads(reply)["hookSpecificOutput"]
        text = output.get("additionalContext") or output["permissionDecisionReason"]
        print(text)
        return text

    def run(self, command):
        """Returns what the hook said."""
        print(f"$ {command}")
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if hold := self.hear("PreToolUse", **call):
            return hold
        done = self.shell(command)
        print(done.stdout, end="")
        if done.returncode:
            return self.hear("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        return self.hear("PostToolUse", **call, tool_response={"stdout": done.stdout})


LESSON = "Run ./check: only the script is in the repository"
RULE = "Never push to main; open a pull request"

with tempfile.TemporaryDirectory() as scratch:
    first, second = Agent(Path(scratch, "first")), Agent(Path(scratch, "second"))
    first.folder.mkdir()
    (first.folder / "check").write_text("#!/bin/sh\necho 3 passed\n")
    first.shell("chmod +x check && git init -q && gv-memory init --client claude").check_returncode()

    print("# One agent stumbles, finds the way, and is asked for a lesson.")
    first.run("shoptest")
    request = first.run("./check")
    first.run(re.findall("`(.*?)`", request)[0].replace("...", "shoptest: not found", 1).replace("...", LESSON))

    print("\n# Its user states a rule.")
    first.run(f'gv-memory add rule "{RULE}" --hold "git push"')
    commit = "git -c user.name=demo -c user.email=demo@example.com commit -qm memory"
    first.shell(f"git add -A && {commit} && git clone -q . ../second").check_returncode()
    second.shell("gv-memory init").check_returncode()

    print("\n# The next agent, in another clone, has the lesson before it runs anything.")
    if LESSON not in second.hear("SessionStart"):
        raise SystemExit("The lesson did not arrive.")

    print("\n# It is about to push, and is stopped once to read the rule.")
    if RULE not in second.run("git push origin main"):
        raise SystemExit("The rule did not arrive.")
