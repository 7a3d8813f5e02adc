"""The errors that earn no request for a lesson. Only their structure tells: what an error means is for the agent."""

from goodvibes_memory.diagnosis.outcome import Failure
from goodvibes_memory.diagnosis.signature import Signature, signature
from goodvibes_memory.shell.steps import Step


def is_routine(failure: Failure) -> bool:
    error = signature(failure.headline)
    is_ours = "gv-memory" in error.message
    return not error.names_cause or is_failed_assertion(error) or _is_probe(error, failure.steps) or is_ours


def is_failed_assertion(error: Signature) -> bool:
    return "AssertionError" in error.classes or bool(error.test and error.is_assertion)


def _is_probe(error: Signature, steps: list[Step]) -> bool:
    """Whether it is about a path that the command only looked at. Then the failure is its answer."""
    speaker = error.message.partition(":")[0]
    for step in steps:
        if step.works or step.program == "cd":
            continue
        for word in step.arguments:
            # Where a pattern fits no file, it is the shell that complains.
            is_its_error = speaker == step.program or "*" in word
            if is_its_error and not word.startswith("-") and word.removeprefix("./") in error.message:
                return True
    return False
