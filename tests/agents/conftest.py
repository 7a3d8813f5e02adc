import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def real_clients():
    """Skips before any project is set up."""
    if not os.environ.get("GV_TEST_CLIENTS"):
        pytest.skip("needs the real clients: run `.ci/install-clients DIR` and set GV_TEST_CLIENTS=DIR")
