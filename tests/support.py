"""A project on disk, with real git.

`gv` and `send` call our entry points in this process. Where the process is the point, pass `process=True` or use `run`.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
import time
import uuid
from pathlib import Path

import pytest

from goodvibes_memory import Memory
from tests import inprocess

REPO = Path(__file__).parent.parent
DATA = REPO / "tests" / "data"
BIN = Path(sysconfig.get_path("scripts"))
GIT = shutil.which("git")
PATH = os.pathsep.join([os.defpath, os.path.dirname(GIT)]) if GIT else os.environ["PATH"]
YAML = """Traceback (most recent call last):
  File "app.py", line 1, in <module>
ModuleNotFoundError: No module named 'yaml'"""
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes, links or terminals")


def decision(title, **fields):
    return {"title": title, "date": "2026-07-02", "rationale": f"because of {title}", **fields}


def rule(text, **fields):
    return {"key": text[:20], "value": text, "date": "2026-07-02", **fields}


def failure(approach, **fields):
    return {"date": "2026-07-02", "approach": approach, "reason": "it broke", **fields}


def offered(text):
    """The last command that the hook printed for the agent to fill in."""
    return re.findall(r'`([^`]* --fix "\.\.\.")`', text)[-1]


def quoted(text):
    """The lines in a message's notes blocks."""
    return [
        line
        for block in re.findall(r"(?s)<project-notes>.*?\n(.*?)\n</project-notes>", text)
        for line in block.split("\n")
    ]


def blocks(path, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def example(page, start):
    """The one block in a page of the docs that starts like this."""
    (found,) = [block for block in blocks(REPO / "docs" / page, r"\w+") if block.startswith(start)]
    return found


def runs(name):
    return [json.loads(line) for line in (DATA / "runs" / name).read_text("utf-8").split("\n") if line]


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root):
        (root / ".goodvibes/memory").mkdir(parents=True)
        project = cls(root)
        if GIT:
            project.git("init", "-q")
        else:
            (root / ".git").mkdir()
            (root / ".git/HEAD").write_text("ref: refs/heads/main\n")
        return project

    @property
    def memory(self):
        return Memory(self.root)

    def run(self, *command, code=0, input="", env=None, cwd=None, **options):
        if os.name == "nt" and command[0] in ("git", "sh") and not shutil.which(command[0]):
            pytest.skip(f"needs {command[0]}")
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.root,
            env={**os.environ, "PATH": PATH, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def call(self, program, *arguments, code=0, input="", env=None, cwd=None, process=False, **options):
        env = env or {}
        if process or options or not inprocess.is_possible(env):
            return self.run(BIN / program, *arguments, code=code, input=input, env=env, cwd=cwd, **options)
        command = [str(word) for word in (BIN / program, *arguments)]
        done = inprocess.run(command, cwd=cwd or self.root, env={"PATH": PATH, **env}, input=input)
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def gv(self, *arguments, **options):
        done = self.call("gv-memory", *arguments, **options)
        assert "Traceback (most" not in done.stderr
        return done

    def gv_json(self, *arguments, **options):
        return json.loads(self.gv(*arguments, "--json", **options).stdout)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def clone(self, name):
        self.git("clone", "-q", ".", self.root.parent / name)
        return Project(self.root.parent / name)

    def file(self, kind):
        return self.root / f".goodvibes/memory/{kind}.json"

    def write(self, kind, content):
        text = content if isinstance(content, (str, bytes)) else json.dumps(content, indent=2) + "\n"
        self.file(kind).parent.mkdir(parents=True, exist_ok=True)
        self.file(kind).write_bytes(text if isinstance(text, bytes) else text.encode())

    def stored(self, kind):
        for _ in range(500):
            try:
                return json.loads(self.file(kind).read_bytes()) if self.file(kind).exists() else []
            except PermissionError:  # Windows, while the file is being replaced
                time.sleep(0.002)
        raise TimeoutError(kind)

    def create_files(self, *paths):
        for path in paths:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(f"the text of {path}\n", "utf-8")

    def track(self, text):
        """Put these words into the repository, so that an automatic entry may keep them."""
        (self.root / "source.txt").write_text(text, "utf-8")
        self.git("add", "source.txt")

    def holders(self, text):
        """The files that hold this text, git's own included."""
        return [path for path in self.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]

    def worktree(self, name="other"):
        self.commit()
        self.git("worktree", "add", "-q", f"../{name}")
        return Project(self.root.parent / name)

    def add(self, kind, *flags, **options):
        return self.gv("add", kind, *flags, **options).stdout.strip()

    def files(self):
        """Every file but git's own and the memory, with its bytes."""
        found = (path for path in self.root.rglob("*") if path.is_file())
        names = {str(path.relative_to(self.root)): path for path in found}
        return {name: path.read_bytes() for name, path in names.items() if not name.startswith((".git/", ".goodvibes"))}

    def send(self, payload, *arguments, **options):
        """Give the hook a payload, and return its reply."""
        done = self.call("gv-memory-hook", *arguments, input=json.dumps(payload), **options)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    def hook(self, event, *, session="one", env=None, **fields):
        """Act as Claude Code, and return what the model is told."""
        payload = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(self.root),
            "tool_use_id": uuid.uuid4().hex,
        }
        reply = self.send({**payload, **fields}, env={"CLAUDE_PROJECT_DIR": str(self.root), **(env or {})})
        assert set(reply) <= {"hookSpecificOutput"}  # nothing for the user's screen
        output = reply.get("hookSpecificOutput", {})
        assert output.get("permissionDecision", "deny") == "deny"  # we never answer "allow"
        text = output.get("additionalContext", output.get("permissionDecisionReason", ""))
        assert len(text.encode()) <= 9000
        return text

    def start(self, **fields):
        return self.hook("SessionStart", **fields)

    def prompt(self, text, **fields):
        return self.hook("UserPromptSubmit", prompt=text, **fields)

    def before(self, command, **fields):
        """Why the command is held; empty if it may run."""
        return self.hook("PreToolUse", **{"tool_name": "Bash", "tool_input": {"command": command}, **fields})

    def read(self, path, **fields):
        return self.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(self.root / path)}, **fields)

    def fail(self, output=YAML, command="pytest", *, exit_code=1, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code {exit_code}\n{output}"}
        return self.hook("PostToolUseFailure", **{**call, **fields})

    def succeed(self, command="pytest", output="", **fields):
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_response": {"stdout": output, "stderr": ""},
        }
        return self.hook("PostToolUse", **{**call, **fields})

    def edit(self, path, **fields):
        return self.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(self.root / path)}, **fields)

    def exhaust(self, *arguments, **fields):
        return [self.fail(*arguments, **fields) for _ in range(6)]

    def faults(self):
        log = self.root / ".goodvibes/state/gv-memory/faults.log"
        return log.read_text() if log.exists() else ""


def first_quick(values, count=1):
    """Parameters of which all but the first few run only with `-m slow`."""
    return [*values[:count], *(pytest.param(value, marks=pytest.mark.slow) for value in values[count:])]
