"""One agent stumbles and leaves a lesson, and the next, in another clone, starts with it.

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
    """Stands in for a coding agent: runs commands, and tells the hook how each ended."""

    def __init__(self, folder):
        self.folder = folder
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        self.env = {"PATH": path, "HOME": str(folder.parent)}
        self.heard = ""

    def shell(self, command, stdin=""):
        options = {"cwd": self.folder, "env": self.env, "input": stdin, "text": True}
        return subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)

    def tell_hook(self, **event):
        payload = json.dumps({"session": self.folder.name, "cwd": str(self.folder), **event})
        if reply := self.shell("gv-memory-hook --client generic", payload).stdout:
            self.heard = json.loads(reply)["context"]
            print(self.heard)

    def run(self, command):
        done = self.shell(command)
        print(f"$ {command}\n{done.stdout}", end="")
        self.tell_hook(event="shell", command=command, output=done.stdout, exit_code=done.returncode)


LESSON = "Run ./check, not shoptest: only the script is in the repository"

with tempfile.TemporaryDirectory() as scratch:
    first, second = Agent(Path(scratch, "first")), Agent(Path(scratch, "second"))
    first.folder.mkdir()
    (first.folder / "check").write_text("#!/bin/sh\necho 3 passed\n")
    first.shell("chmod +x check && git init -q && gv-memory init --client claude").check_returncode()

    print("# One agent stumbles, finds the way, and is asked for a lesson.")
    first.run("shoptest")
    first.run("./check")
    first.run(re.findall("`(.*?)`", first.heard)[0].replace("...", LESSON))
    commit = "git -c user.name=demo -c user.email=demo@example.com commit -qm memory"
    first.shell(f"git add -A && {commit} && git clone -q . ../second").check_returncode()
    second.shell("gv-memory init").check_returncode()

    print("\n# The next agent, in another clone, has it before it runs anything.")
    second.tell_hook(event="start")
    if LESSON not in second.heard:
        raise SystemExit("The lesson did not arrive.")
