"""A command line's steps; did it fail; its root error; is it the same one. All of it is pure.

This file has the first look, which every command gets. The rest loads only if that finds something.
"""

from collections.abc import Iterable


def phrases(text: str) -> tuple[str, ...]:
    return tuple(text.split("|"))


def says(text: str, any_of: Iterable[str]) -> bool:
    for phrase in any_of:  # noqa: SIM110 (twice as fast as `any`, and it runs for every line of output)
        if phrase in text:
            return True
    return False


# How a shell or a program refuses the command line that it was given.
REFUSALS = phrases(
    "command not found|: not found|is not recognized as|no module named|no such command|unknown command|unknown flag|"
    "unknown option|unknown json field|illegal option|invalid option|unrecognized option|unrecognized argument|"
    "unrecognized subcommand|unexpected argument|missing script|script not found|cannot be found that matches param|"
    "no matches found|syntax error near|parse error near|(http 4"
)

_SIGNS = phrases(
    "error|err!|err |fail|exception|not |no |n't|fatal|panic|unknown|refused|denied|undefined|invalid|unable|conflict"
    "|unbound|unexpected|fault|missing|unset|requires|rejected|abort|emerg|✘|✗|×|✖|err_|unsupported|illegal|unrecognized"
    "|:1|:2|:3|:4|:5|:6|:7|:8|:9"
)


def is_suspicious(output: str) -> bool:
    """A first look that costs next to nothing: is there a word that errors have, or a position such as `a.py:3`?"""
    return says(output.lower(), _SIGNS)


def could_hide_failure(command: str, output: str) -> bool:
    """Whether a command that exited with 0 is worth a closer look."""
    if says(command, ("|", ";", "&", "\n")):
        return says(command, ("$?", "$LASTEXITCODE")) or is_suspicious(output)
    return says(output[:2000].lower(), REFUSALS)
