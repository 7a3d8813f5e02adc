"""Two agents meet one error, in two clones of a scratch project. The commands, the hook and git are real."""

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

    def run(self, command, *, times=1):
        print(f"$ {command}" + (f"    # {times} times" if times > 1 else ""))
        for attempt in range(times):
            done = self.shell(command)
            if done.returncode and attempt == 0:
                print(done.stdout.splitlines()[-1])
            event = {"event": "shell", "session": "demo", "cwd": str(self.folder), "command": command}
            payload = json.dumps({**event, "output": done.stdout, "exit_code": done.returncode})
            if reply := self.shell("gv-memory-hook --client generic", payload).stdout:
                self.heard = json.loads(reply)["context"]
                print(self.heard)


with tempfile.TemporaryDirectory() as scratch:
    first, second = Agent(Path(scratch, "first")), Agent(Path(scratch, "second"))
    first.folder.mkdir()
    (first.folder / "app.py").write_text("import settings\n")
    (first.folder / "settings.sample").write_text("DEBUG = False\n")
    (first.folder / ".gitignore").write_text("settings.py\n__pycache__\n")
    first.shell("git init -q && gv-memory init --client claude").check_returncode()

    print("# One agent gets stuck, then finds the way out.")
    first.run("python app.py", times=6)
    first.run("cp settings.sample settings.py && python app.py")
    first.run(re.findall("`(.*?)`", first.heard)[0].replace("...", "cp settings.sample settings.py"))
    commit = "git -c user.name=demo -c user.email=demo@example.com commit -qm memory"
    first.shell(f"git add -A && {commit} && git clone -q . ../second").check_returncode()

    print("\n# Another agent, in another clone, fails once.")
    second.run("python app.py")
    if "Fix: cp settings.sample" not in second.heard:
        raise SystemExit("The fix did not arrive.")
