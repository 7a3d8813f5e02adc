import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import BIN, Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Without cached bytecode, each process that a test starts would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the real home, its git settings and any agent that is running the tests."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GV_MEMORY", "GIT_", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "XDG_")) or name == "UV":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    return folder


@pytest.fixture
def project(tmp_path, request):
    """A git repository with an empty store and no wiring. Its commands run with the package off PATH."""
    project = Project.create(tmp_path / "shop")
    yield project
    assert "fault" in request.node.name or project.faults() == ""  # the hook hides its own


@pytest.fixture
def on_path():
    return {"PATH": f"{BIN}{os.pathsep}{os.defpath}"}


@pytest.fixture
def shared():
    """Data sets that belong to other people, if GV_TEST_SHARED names their folder."""
    if not os.environ.get("GV_TEST_SHARED"):
        pytest.skip("GV_TEST_SHARED does not name the folder of outside data sets")
    return Path(os.environ["GV_TEST_SHARED"])
