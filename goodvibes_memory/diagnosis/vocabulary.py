"""The words and marks by which tools say that something went wrong, or that it did not."""

from __future__ import annotations


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LABELS = words("error fatal panic err emerg crit critical exception conflict abort failure severe")
ASIDES = words("warning warn note hint help info debug trace notice deprecated deprecation verbose tip style")
HEADINGS = words("errors error error: failures failures: failure: fail failed")
ERROR_MARKS = ("✘", "×", "✖", "╰", "! ", "!\t", "*** ")
REPEATED_PREFIXES = ("npm error", "npm ERR!", "[ERROR]")
COMPLAINTS = ("Cannot ", "Can't ", "Could not ", "Couldn't ", "Unable to ", "Failed to ", "No such ", "Unknown ")
GRAVE = words(
    "error failed failure fail fails cannot can't couldn't unable denied refused invalid unknown undefined missing "
    "unexpected unrecognized unrecognised unsupported unresolved unbound undeclared illegal fatal timed aborted "
    "killed segmentation corrupt malformed forbidden unauthorized rejected mismatch duplicate exceeded died "
    "unterminated"
)
TROUBLE = GRAVE | words(
    "bad timeout requires required must not no doesn't don't isn't already conflict wrong attempt expected"
)
# A complaint that goes on to say how the program coped is not what stopped it.
COPING = words("assuming falling fallback skipping retrying ignoring defaulting continuing")
# What a wrapper or a closing line says: that something failed, but not what.
CLOSING = (
    "(0 errors|exit code|exit status|exited with|non-zero|previous error|command failed|build failed|build failure|"
    "build stopped|compilation failed|compilation terminated|compilation aborted|compilation error|test failed|"
    "tests failed|lifecycle|not remade|complete log|exiting|not recoverable|errors occurred|had errors|*** [|"
    "waiting for unfinished|subprocess-exited|short test summary|error collecting|error at setup|error at teardown|"
    "failed to run|while importing|terminate called|core dumped|no tests ran|failed to push|re-run |to rerun"
).split("|")

PASSING_STARTS = ("✓", "✔", "√", "ok ", "PASS ", "PASSED ", "--- PASS", "=== RUN", "=== PAUSE", "=== CONT", "# Subtest")
PASSING_MARKS = ("... ok", " PASSED", "XFAIL", "# TODO", "(TODO)")
# Stack frames, source excerpts, shell traces, the echo of a script, and advice.
SCENERY = (
    "at ", "on ", 'File "', "from ", "In file included", "Traceback ", "+ ", "++", "> ", "$ ", "|", "-->", "= ", "❯",
    "raise ", "throw ", "│", "╷", "╵", "Require stack", "Stack trace", "stack backtrace", "During handling",
    "The above exception", "For more information", "See ", "Try ", "(Use ", "Usage:", "usage:", "Did you mean",
)  # fmt: skip
UNUSABLE = [f"{verb} {act}" for verb in ("failed to", "could not") for act in ("parse", "load", "read", "compile")]
ADVICE = (" Did you mean", " did you mean", " (did you mean", " (@INC", " (from versions")

# Labels and filler, which one output format has and the next has not.
FILLER = words(
    "error errors err fatal failed failure fail exception uncaught unhandled parse runtime php warning stop a an "
    "the at in on near of to for is was by caused tmp errno 0x"
)
# Every tool has its own way to say that something is not there, and some have two.
ABSENCE = words("undefined undeclared unresolved unknown unbound missing defined declared found find locate such exist")
COMMON = words("command not no file directory cannot could can invalid absent")
# A message with one of these is about the test that gave it, whatever names it has.
ASSERTING = ("assert", "expect", "want", " got ", "should", "!=", "mismatch", "timeout of", "test timed out")

_SIGNS = (
    "error|err!|err |fail|exception|not |no |n't|fatal|panic|unknown|refused|denied|undefined|invalid|unable|conflict"
    "|unbound|unexpected|fault|missing|unset|requires|rejected|abort|emerg|✘|✗|×|✖"
).split("|")


def is_suspicious(output: str) -> bool:
    """A first look that costs next to nothing: is there a word that errors have, or a position such as `a.py:3`?"""
    lowered = output.lower()
    return any(sign in lowered for sign in _SIGNS) or any(f":{digit}" in lowered for digit in "123456789")
