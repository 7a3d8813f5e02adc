"""The shells that clients give a hook's command to."""

import os
import shutil
from pathlib import Path

import pytest

from goodvibes_memory import clients
from goodvibes_memory.wiring import doctor


def powershell():
    found = os.environ.get("GV_TEST_PWSH") or shutil.which("pwsh")
    if not found:
        pytest.skip("needs PowerShell: run `.ci/install-powershell DIR` and set GV_TEST_PWSH=DIR/bin/pwsh")
    return Path(found)


def run_in(shell, project, command, **options):
    if shell != "powershell":
        return project.run(shutil.which(shell), "-c", command, **options)
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", **options.pop("env", {})}
    return project.run(powershell(), "-NoProfile", "-NonInteractive", "-Command", command, env=env, **options)


def sample(name, project, moment="failure"):
    """One of the payloads that `doctor` sends, as from this project."""
    return doctor.samples(clients.load(name))[moment] | {"cwd": str(project.root), "directory": str(project.root)}
