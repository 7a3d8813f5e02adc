"""The advice for a missing extra is run as printed. These need a package index."""

import os
import sys

import pytest

from tests.support import BIN, PATH, REPO

INSTALLERS = {
    "venv": "{python} -m venv 'my env' && 'my env/bin/pip' install -q {repo} && ln -s \"$PWD/my env/bin\" bin",
    "pipx": "uv tool install -q --python {python} pipx && pipx install -q {repo}",
}


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.slow
def test_the_advice_installs_the_extra_where_the_command_lives(project, installer):
    commands = project.root / "bin"
    (project.root / "uv").symlink_to(BIN / "uv")
    path = os.pathsep.join([str(commands), str(project.root), PATH])
    env = {"PATH": path, "UV_TOOL_BIN_DIR": str(commands), "PIPX_BIN_DIR": str(commands)}
    project.run("sh", "-c", INSTALLERS[installer].format(python=sys.executable, repo=REPO), env=env)
    plain, with_pipx = project.run(commands / "gv-memory", "mcp", code=1).stderr.splitlines()
    project.run("sh", "-c", (with_pipx if installer == "pipx" else plain).rpartition(": ")[2], env=env)
    project.run(commands / "gv-memory", "mcp")
