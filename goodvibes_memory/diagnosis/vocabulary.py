"""The words and marks by which tools say that something went wrong, or that it did not."""

from goodvibes_memory.diagnosis import phrases


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MILD_LABELS = words("warning warn note hint help info debug trace notice deprecated deprecation verbose tip style")
SEVERITIES = MILD_LABELS | words("error fatal panic err emerg crit critical exception conflict abort failure severe")
HEADINGS = words("errors error error: failures failures: failure: fail failed")
ERROR_MARKS = ("✘", "×", "✖", "╰", "! ", "!\t", "*** ")
REPEATED_PREFIXES = ("npm error", "npm ERR!", "[ERROR]")
# A line that opens with one of these, or holds one of the next, is a complaint though it has no label.
COMPLAINTS = phrases("Cannot |Can't |Could not |Couldn't |Unable to |Failed to |No such |Unknown |No projects matched")
COMPLAINING = phrases(" line |is not recognized as|is not supported by|requires Node")
GRAVE = words(
    "error failed failure fail fails cannot can't couldn't unable denied refused invalid unknown undefined missing "
    "unexpected unrecognized unrecognised unsupported unresolved unbound undeclared illegal fatal timed aborted "
    "killed segmentation corrupt malformed forbidden unauthorized rejected mismatch duplicate exceeded died "
    "unterminated"
)
TROUBLE = GRAVE | words(
    "bad timeout requires required must not no doesn't don't isn't already conflict wrong attempt expected needed"
)
# What a wrapper or a closing line says: that something failed, but not what.
CLOSING = phrases(
    "exit code|exit status|exited with|non-zero|previous error|command failed|build failed|build failure|"
    "build stopped|compilation failed|compilation terminated|compilation aborted|compilation error|test failed|"
    "tests failed|lifecycle|not remade|complete log|exiting|not recoverable|errors occurred|had errors|*** [|"
    "waiting for unfinished|subprocess-exited|short test summary|error collecting|error at setup|error at teardown|"
    "failed to run|while importing|terminate called|core dumped|no tests ran|failed to push|re-run |to rerun|"
    "run successfully|exit successfully|complete successfully|were emitted|-generation-failed|.....failed|"
    "while generating package|failed building wheel|failed to build installable|failed-wheel-build|test failures|"
    "returned an error|occurred while installing|problem occurred|probably not a problem|failed with error|"
    "extconf.rb failed|unable to resolve dependency tree|eresolve could not resolve|.txt because these package|"
    "resolved to an installable set|held broken packages|run_first_fail|what went wrong|issues found|problems found|"
    "fail code |finished with status|tests finished|do *not* commit|returned with error|rake aborted|"
    "could not build wheels"
)
CLOSING_EXCEPTIONS = phrases("build gem native extension|NativeCommandError")
# A line that has one of these, and no worse word than "failed", is a wrapper's too.
UNITS_OF_WORK = words("task tasks script recipe target hook job step command build run check checks evaluation")
FAILING = words("error errors failed failure fail fatal exited")
REASONS = TROUBLE - FAILING - {"expected"}  # a tally has "2 expected to fail"
BARE = FAILING | words("an occurred something went wrong aborted aborting code exit with status caused by")
# A line of progress begins with a word in -ing, or has one of these.
NOT_PROGRESS = words("nothing something anything everything string refusing aborting")
DONE = words("done passed ok written wrote finished completed successful successfully succeeded saved")
# What a line holds that reports a passing test, or quotes an entry of ours.
ASIDES = phrases("... ok| PASSED|XFAIL| actionable task| # TODO|(TODO)|Bash failed: ")
# How a line starts that is a passing test, a stack frame, source code, a shell's trace, a script's echo, or advice.
BACKGROUND = phrases(
    "✓|✔|√|ok |PASS |PASSED |SUCCESS|?  |--- PASS|=== RUN|=== PAUSE|=== CONT|# Subtest|"
    'at |on |File "|from |In file included|Traceback |+ |++|> |$ |-->|= |❯|raise |throw |╷|╵|Require stack|Stack trace|'
    "stack backtrace|During handling|The above exception|For more information|See |(See |Try |(Use |Did you mean|• |"
    "Critical path:|or: |Checked |Ran |At line:|Error Trace:|[end of output]|╰─> [|╰─> See |- hook id:|--- stderr|"
    "Tasks: TOP|[stderr]|Usage:|usage:"
)
# The reason why a file could not be used follows on a later line.
UNUSABLE = phrases(
    "failed to parse|failed to load|failed to read|failed to compile|could not parse|could not load|could not read|"
    "could not compile|error parsing"
)
ADVICE = (" Did you mean", " did you mean", " (did you mean", " (@INC", " (from versions")

# Labels and filler, which one output format has and the next has not.
FILLER = words(
    "error errors err fatal failed failure fail exception uncaught unhandled parse runtime php warning stop a an "
    "the at in on near of to for is was by caused tmp errno 0x"
)
# Every tool has its own way to say that something is not there, and some have two.
ABSENCE = words("undefined undeclared unresolved unknown unbound missing defined declared found find locate such exist")
# A message with one of these is about the test that gave it, whatever names it has.
ASSERTING = phrases("assert|expect|want| got |should|!=|mismatch|timeout of|test timed out|]' failed")
