"""No command or output crashes the diagnosis, or keeps it busy."""

import _thread
import signal
from contextlib import contextmanager
from functools import partial
from itertools import chain, count, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.event import FAILED, POSIX, POWERSHELL, SUCCEEDED
from tests.diagnosis.runs import failed, outcome

WORDS = [
    *"'\"`()[]{}:;|&<>^#$\\\n =",
    "error",
    "E   ",
    "a.py",
    "1",
    "FAILED ",
    "KeyError",
    "::",
    "npm error",
    "<<",
    "sh -c ",
]
SOUP = st.lists(st.sampled_from(WORDS), max_size=25).map("".join)


@given(SOUP, SOUP, st.sampled_from([FAILED, SUCCEEDED]), st.sampled_from([POSIX, POWERSHELL]))
def test_no_command_or_output_crashes_it(command, output, what, shell):
    found = outcome(f"run {command}", output, what, 1, shell=shell)
    if isinstance(found, Failure):
        assert len(found.error.headline) <= 280 and found.error.is_worded_as(found.error.headline)
        found.diagnosis.others()


@contextmanager
def work_limited_to(units):
    """Python looks for signals at each call and each turn of a loop, and a regex every 4,096 steps.

    So a signal that is always pending counts work, inside patterns too. The handler is made of built-ins, since
    Python code would set itself off. `max` passes each of its two arguments to `key`, which raises the signal again.
    """
    again = zip(count(), map(_thread.interrupt_main, repeat(signal.SIGUSR1, 2 * units)))
    ticks = chain(again, map(pytest.fail, ["too much work"]))
    before = signal.signal(signal.SIGUSR1, partial(max, key=partial(next, ticks)))
    try:
        _thread.interrupt_main(signal.SIGUSR1)
        yield
    finally:
        signal.signal(signal.SIGUSR1, lambda *_: None)  # takes the one that is pending
        signal.signal(signal.SIGUSR1, before)


@pytest.mark.skipif(not hasattr(signal, "SIGUSR1"), reason="needs a spare signal")
@pytest.mark.parametrize(
    ("command", "output", "units"),
    [
        ("a&& " * 7000, "x", 800_000),
        ("a", "<failure\n" + ("<testcase " * 190 + "\n") * 70, 80_000),  # Python 3.10 counts half as much again
        ("a", "INFO batch done errors=0\n" * 400_000, 600_000),
    ],
    ids=["steps", "xml", "10 MB"],
)
def test_input_that_once_took_minutes(command, output, units):
    with work_limited_to(units):
        found = failed(command, output)
    assert isinstance(found, Failure)
