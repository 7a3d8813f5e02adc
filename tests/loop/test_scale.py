"""`learn` stays linear in the number of different errors that one session met."""

import cProfile
import pstats

import pytest

from tests.loop.test_learning import transcript
from tests.support import Project


@pytest.mark.slow
def test_the_work_grows_with_a_sessions_errors_alone(tmp_path):
    def calls(size):
        project = Project.create(tmp_path / str(size))
        names = ["lib" + "".join(chr(97 + int(digit)) for digit in f"{number:04}") for number in range(size)]
        runs = [(f"python {name}.py", 1, f"ModuleNotFoundError: No module named '{name}'") for name in names]
        transcript(tmp_path / f"past{size}", project.root, "one", *runs)
        with cProfile.Profile() as profile:
            project.gv("learn", tmp_path / f"past{size}")
        return pstats.Stats(profile).total_calls

    calls(1)  # loads the modules
    few = calls(200)
    assert calls(800) < 4.6 * few
