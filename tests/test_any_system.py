"""What must hold on Windows too, with no git and no sh. `.ci/wine` runs these there."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Project, offered

SHELL = "powershell" if os.name == "nt" else "posix"


@pytest.mark.slow
def test_200_parallel_adds_lose_none_and_a_polling_reader_never_fails(project):
    project.write("decisions", [])
    sizes = []
    with ThreadPoolExecutor(8) as pool:
        adds = [pool.submit(project.gv, "add", "decision", "--title", str(n), "--rationale", "r") for n in range(200)]
        while not all(add.done() for add in adds):
            sizes.append(len(project.memory.read("decisions")))
    assert len({add.result().stdout for add in adds}) == len(project.stored("decisions")) == 200
    assert sizes == sorted(sizes) and len(set(sizes)) > 10


def test_the_hooks_whole_story_in_the_systems_own_shell(tmp_path):
    project = Project.create(tmp_path / "Zoë María/my shop")

    def tell(session, **event):
        payload = {"session": session, "cwd": str(project.root), "shell": SHELL, **event}
        return project.send(payload, "--client", "generic").get("context", "")

    def run(session, command):
        env = {**os.environ, "PYTHONUTF8": "1"}
        done = subprocess.run(command, shell=True, cwd=project.root, env=env, capture_output=True, encoding="utf-8")
        output = done.stdout + done.stderr
        return tell(session, event="shell", command=command, output=output, exit_code=done.returncode)

    (project.root / "app.py").write_text("import shop_settings\n")
    app = f'"{sys.executable}" app.py'
    assert [bool(run("one", app)) for _ in range(6)] == [False, False, True, False, True, True]
    (project.root / "shop_settings.py").touch()
    assert run("one", offered(run("one", app)).replace("...", "Copy the sample settings")) == ""
    project.gv("edit", project.gv_json("list")[0]["id"], "--error", "No module named 'shop_settings'")
    (project.root / "shop_settings.py").unlink()

    assert "Copy the sample settings" in tell("two", event="start")
    assert "Copy the sample settings" in run("two", app)
    project.gv("add", "pattern", "--name", "No ORM", "--description", "d", "--file", project.root / "src" / "db.py")
    assert "No ORM" in tell("two", event="read", target=str(project.root / "src" / "db.py"))
    assert project.stored("patterns")[0]["files"] == ["src/db.py"]
    assert "Zo" not in json.dumps(project.stored("failures")) and project.faults() == ""
