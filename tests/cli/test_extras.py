"""The advice for a missing extra is run as printed. These need a package index."""

import os
import sys
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement

from goodvibes_memory.extras import REQUIREMENTS
from tests.support import BIN, PATH, REPO

INSTALLERS = {
    "venv": "{python} -m venv 'my env' && 'my env/bin/pip' install -q {repo} && ln -s \"$PWD/my env/bin\" bin",
    "uv": "uv tool install -q --python {python} {repo}",
    "pipx": "uv tool install -q --python {python} pipx && pipx install -q {repo}",
}


@pytest.mark.parametrize("extra", REQUIREMENTS)
def test_the_advice_names_what_the_package_declares(extra):
    declared = [line.partition(";") for line in requires("goodvibes-memory")]
    expected = {Requirement(name) for name, _, marker in declared if extra in marker}
    assert set(map(Requirement, REQUIREMENTS[extra])) == expected


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.slow
def test_the_advice_installs_the_extra_where_the_command_lives(project, installer):
    commands = project.root / "bin"
    (project.root / "uv").symlink_to(BIN / "uv")
    path = os.pathsep.join([str(commands), str(project.root), PATH])
    env = {"PATH": path, "UV_TOOL_BIN_DIR": str(commands), "PIPX_BIN_DIR": str(commands)}
    project.run("sh", "-c", INSTALLERS[installer].format(python=sys.executable, repo=REPO), env=env)
    advice = project.run(commands / "gv-memory", "mcp", code=1).stderr.partition("Run: ")[2]
    assert installer.replace("venv", "-m pip") in advice
    project.run("sh", "-c", advice, env=env)
    project.run(commands / "gv-memory", "mcp")
