"""Judge one line of output by its shape: how likely is it to be the root error, and what does it say?"""

from __future__ import annotations

import re

# From "says nothing" to "the tool itself marked it as the cause".
NOISE, PLAIN, SUMMARY, WARNING, HINTED, LOGGED, REPORTED, LABELLED, MARKED = range(9)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABELS = _words("error fatal panic err emerg crit critical exception conflict abort failure severe")
_ASIDES = _words("warning warn note hint help info debug trace notice deprecated deprecation verbose tip style")
_GRAVE = _words(
    "error failed failure fail fails cannot can't couldn't unable denied refused invalid unknown undefined missing "
    "unexpected unrecognized unrecognised unsupported unresolved unbound undeclared illegal fatal timed aborted "
    "killed segmentation corrupt malformed forbidden unauthorized rejected mismatch duplicate exceeded died "
    "unterminated"
)
_TROUBLE = _GRAVE | _words(
    "bad timeout requires required must not no doesn't don't isn't already conflict wrong attempt expected"
)
# A complaint that goes on to say how the program coped is not what stopped it.
_COPING = _words("assuming falling fallback skipping retrying ignoring defaulting continuing")
_COMPLAINTS = ("Cannot ", "Can't ", "Could not ", "Couldn't ", "Unable to ", "Failed to ", "No such ", "Unknown ")
_HOST_ENDINGS = ("", "com", "org", "net", "io", "local", "localhost")  # what follows these is a port, not a line
_PASSING = ("✓", "✔", "√", "ok ", "PASS", "--- PASS", "=== RUN", "=== PAUSE", "=== CONT", "# Subtest")
# Stack frames, source excerpts, shell traces and the echo of a script.
_SCENERY = (
    "at ", 'File "', "from ", "In file included", "Traceback ", "+ ", "++", "> ", "$ ", "|", "-->", "= ", "❯", "raise ",
    "throw ", "│", "╷", "╵", "Require stack", "Stack trace", "stack backtrace", "During handling", "The above exception",
    "For more information", "See ", "Try ", "(Use ", "on ", "Usage:", "usage:", "Did you mean",
)  # fmt: skip
# What a wrapper or a closing line says: that something failed, but not what.
_CLOSING = (
    "(0 errors|exit code|exit status|exited with|non-zero|previous error|command failed|build failed|build failure|"
    "build stopped|compilation failed|compilation terminated|compilation aborted|compilation error|test failed|"
    "tests failed|lifecycle|not remade|complete log|exiting|not recoverable|errors occurred|had errors|"
    "waiting for unfinished|] error |subprocess-exited|short test summary|error collecting|error at setup|"
    "error at teardown|failed to run|while importing|terminate called|core dumped|no tests ran|failed to push|re-run|rerun"
).split("|")

_LOCATION = (
    r"(?:[\w-]+: ?)?(?P<file>(?:[A-Z]:|<\w+:)?[^\s:()]+)(?::\d+(?::\d+)?(?::in [`'][^']*')?(?::| -| (?=[A-Z]+\d))"
    r"|: (?:line )?\d+:|:?\((?:\d+(?:,\d+)?|\.\S+)\) ?:|:\[\d+,\d+\]) *|\d+:\d+:? +"
)
_EXCEPTION = r"(?:^|[ (\[])[\w.:\\$]*(?:[a-z]|[A-Z]{2})(?:Error|Exception|Exit|Fault|Failure)(?: \[\w+\])?(?::|$|\))"
_COUNT = (
    r"(?:^|[^\w\s.:-] ?|[ :] |(?:found|with|tests|files|and|generated|to) )([1-9]\d*) (?:\w+ )?(?:fail|error|problem)"
    r"|\b(?:fail(?:ed|ures)?|errors)(?:[:=] ?| )([1-9]\d*)\b(?![.:])"
)
_HEADINGS = _words("errors error error: failures failures: failure: fail failed")


class Line:
    def __init__(self, raw: str) -> None:
        self.raw = raw = raw[2:] if raw.startswith("│ ") else raw  # a frame around the whole message
        self.indent = len(raw) - len(raw.lstrip())
        self.text = raw.strip()
        self.file = ""
        self.prefix = ""  # a mark that the tool repeats on each line of one message
        self.is_exception = False
        self.is_aside = False
        self.is_grave = False
        self.rank = self._judge() if self.text else NOISE

    def _judge(self) -> int:
        text = self.text
        if (
            text.startswith(_PASSING)
            or text.endswith((" ok", " PASSED"))
            or "TODO" in text
            or "XFAIL" in text
            or " PASSED " in text
            or _is_excerpt(text)
        ):
            return NOISE
        is_frame = (
            self.indent and text[-1] != "." and re.match(r"[\w./-]+\.\w+(?: \d+:\d+ |:\d+(?: \+0x|$))|#\d+ ", text)
        )
        if text.startswith(_SCENERY) or is_frame or "Bash failed: " in text:  # the latter is one of our own entries
            return NOISE
        if self.raw.startswith("E  "):
            self.prefix, self.text = "E", text[1:].strip()
            self.is_exception = re.search(_EXCEPTION, self.text) is not None
            return NOISE if self.text.startswith(_SCENERY) or _is_excerpt(self.text) else MARKED
        is_logged = self._drop_prefixes()
        is_located = self._drop_location()
        text, lowered = self.text, self.text.lower()
        words = re.findall(r"[a-z]+(?:'t)?", lowered)
        label = _label(text)
        if label in _ASIDES or label.endswith("warning"):
            self.is_aside = True
            if "Warning: " in text and "Error: " in text:
                return HINTED
            return WARNING if is_located and label in ("warning", "style", "info", "note") else NOISE
        if not words:
            return (
                LABELLED if is_located and not text and self.raw.rstrip().endswith(":") and not self.indent else NOISE
            )
        self.is_exception = ("rror" in text or "xception" in text or "Exit" in text or "ure" in text) and bool(
            re.search(_EXCEPTION, text)
        )
        if self.is_exception and not text.startswith(("except", "catch", "class ", "FAILED ", "ERROR ")):
            return LOGGED if is_logged else REPORTED if is_located and " " not in text else LABELLED
        if not is_located and (failures_counted(text) or any(phrase in lowered for phrase in _CLOSING)):
            return SUMMARY
        if text.strip("=-_⎯!*) 0123456789").lower() in _HEADINGS and is_located:
            self.text = ""  # only says where; the message follows
            return LABELLED
        if text.strip("=-_⎯!*) 0123456789").lower() in _HEADINGS or text.split()[0] == "FAIL":
            return SUMMARY
        if "usage:" in lowered[:20] or (not label and not _COPING.isdisjoint(words)):
            return NOISE
        has_trouble = not _TROUBLE.isdisjoint(words)
        self.is_grave = not _GRAVE.isdisjoint(words) or "not found" in lowered
        if (
            label
            or (self.prefix and (has_trouble or is_located or self.prefix == "FAILED"))
            or text[0] in "✘×✖╰"
            or text.startswith(("! ", "!\t", "*** "))
            or "panicked at" in text
        ):
            return LOGGED if is_logged else LABELLED
        if lowered.startswith(("assert", "expect", "failed asserting")) or (is_located and " want" in lowered):
            return LABELLED if self.indent < 12 else HINTED
        first = text.split()[0].strip("[]():").partition("(")[0]
        if first[:1].isupper() and first[-3:].isdigit() and first.isalnum() and len(first) < 9:  # a linter's code
            return LABELLED if first[0] in "EF" else REPORTED
        if is_located:
            is_frame = words[0] in ("in", "required") or text.endswith(":")
            return NOISE if is_frame and not has_trouble else REPORTED if has_trouble else HINTED
        if (
            has_trouble
            and not is_logged
            and (text.split()[0].endswith(":") or " line " in text or text.startswith(_COMPLAINTS))
        ):
            return REPORTED
        names_something = (
            text.split()[0].endswith(":")
            and text.split()[0].islower()
            and " In " not in text
            and ("'" in text or "’" in text)
        )
        return HINTED if has_trouble or names_something else PLAIN

    def _drop_prefixes(self) -> bool:
        """Drop what a logger or a wrapper puts before each line. True if it is a log line."""
        is_logged = False
        if self.text.startswith("#  "):  # TAP's diagnostics
            self.text = self.text.lstrip("# ") or "#"
        self.text = self.text.lstrip("^~- ") if self.text[0] == "^" else self.text
        if self.text[0].isdigit() or self.text[0] == "[":
            stamp = re.match(r"\[?(?:[\d/-]{8,10}[T ])?\d\d:\d\d:\d\d[\d.,:+Z]*\]? *", self.text)
            if stamp:
                is_logged, self.text = True, self.text[stamp.end() :]
        for prefix in ("npm error", "npm ERR!", "[ERROR]"):
            if self.text.startswith(prefix):
                self.prefix, self.text = prefix, self.text[len(prefix) :].strip()
        if self.text.startswith(("::error", "::warning")):  # GitHub's annotations
            self.text = f"{self.text[2:].split()[0].partition(':')[0]}: {self.text[2:].partition('::')[2]}"
        if self.text.startswith(("FAILED ", "ERROR ")) and self.text.split()[2:3] == ["-"]:  # pytest's summary
            self.prefix, self.text = "FAILED", self.text.partition(" - ")[2]
        if self.text.startswith("Exception in thread"):
            self.text = self.text.partition('" ')[2] or self.text
        return is_logged

    def _drop_location(self) -> bool:
        match = re.match(_LOCATION, self.text) if ":" in self.text else None
        if match and (match["file"] or "").rpartition(".")[2].rstrip("0123456789") in _HOST_ENDINGS and match["file"]:
            return False
        if match:
            self.file = match["file"] or ""
            self.text = self.text[match.end() :]
        return match is not None


def failures_counted(text: str) -> int:
    """How many failures a summary line reports."""
    lowered = text.lower()
    if "fail" not in lowered and "error" not in lowered and "problem" not in lowered:
        return 0
    lowered = lowered.replace("problem", "") if "(0 errors" in lowered else lowered
    return max((int((a or b)[:9]) for a, b in re.findall(_COUNT, lowered)), default=0)


def _label(text: str) -> str:
    """The severity that a line opens with, perhaps after a program's name: `error:`, `[WARN]`, `npm warn`."""
    words = text.split(None, 4)[:4]
    for index, word in enumerate(words):
        bare = word.lstrip("[(*").partition("[")[0].partition(":")[0].rstrip("])!,").removeprefix("level=")
        name = bare.lower()
        if name in _LABELS or name in _ASIDES or name.endswith("warning"):
            is_marked = bare != word or bare.isupper() or (index + 1 < len(words) and words[index + 1].endswith(":"))
            if (
                is_marked
                or index == 0
                or (
                    index == 1
                    and (
                        words[0].endswith(":")
                        or (words[0].isalpha() and name in ("error", "warn", "warning", "notice"))
                    )
                )
            ):
                return name
    return ""


def _is_excerpt(text: str) -> bool:
    """A numbered line of source, or the marks under one."""
    rest = text.lstrip("0123456789> ")
    return rest.startswith(("|", "│")) or (rest != text and rest.startswith(":  ")) or not text.strip("^~-_=. ")
