"""Take out of a text what is personal, and what changes from one attempt to the next."""

import re

from goodvibes_memory.diagnosis.vocabulary import phrases, says
from goodvibes_memory.store.redact import home_as_tilde, redact_captured

# After a host, a number is a port and tells errors apart. After a file it is a line, and does not.
_NO_HOST = r"(?<!\.(?:com|org|net|dev|svc))(?<!\.io)(?<!\.local)(?<!localhost)(?<!\d)"
_MAX_TEXT = 20_000
_PATH_CHARACTER = r"[^\s'\"`:,;()\[\]<>]"
_TEMPORARY = rf"(?<![\w.])(?:(?:/private|/var)?/tmp/|(?:/private)?/var/folders/|~\S*/Temp/){_PATH_CHARACTER}*"
# It starts as only a path does, or ends in an extension. `App\Models\User` and `\xf1` do neither.
_WINDOWS_PATH = r"(?<![\w\\])(?:(?:[A-Za-z]:|\.\.?|[~\0])\\[^\s'\"]*|[\w.@-]+(?:\\+[\w.@-]+)+\.[a-z]\w{0,4}\b)"
_COLON_AND_DIGIT = tuple(f":{digit}" for digit in range(10))
_DIGITS = tuple("0123456789")
# As in redaction, a pattern is compiled only if one of its hints is in the text.
_VARYING = (
    (("-packages/",), rf"(?<!{_PATH_CHARACTER}){_PATH_CHARACTER}*/(?:site|dist)-packages/", ""),
    (("#<",), r"#<(\w+(?:::\w+)*)[ :][^<>]{0,400}>", r"#<\1>"),
    ((" (",), r" \((?:at [^()\s]{1,200}|\d+:\d+)\)", ""),
    ((":(.", ".o:", "<tmp>:"), r"(?<!\S)(?:<tmp>|[^\s:]+\.[oc]):\S+: ", ""),  # where a linker was
    (("0x",), r"\b0x[0-9a-fA-F]{6,}", "0x…"),
    (
        _COLON_AND_DIGIT,
        r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?(?<![\d.:])\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?",
        "…",
    ),
    ((*_COLON_AND_DIGIT, ","), rf"(\.[A-Za-z]\w{{0,5}}\b)(?::\d+:\d+|{_NO_HOST}:\d+|\(\d+,\d+\))", r"\1"),
    (
        ("#", "]:", "==", *_COLON_AND_DIGIT),
        r"(?<!\S)(?:\d+#\d+:|==\d+==|\d+:\d+(?:-\d+)?(?!\S))|(?<=\w)\[\d+\](?=:)",
        "",
    ),
    (("->",), r":\d+->", "->"),
    (("] ",), r"^[IWEF]\d{4} … +\d+ ", ""),  # the day and the process in a Kubernetes or glog line
    (_DIGITS, r"(?<![\w.'\"-])\d+(?:\.\d+)? ?(?:[mµn]?s|sec|(?:milli)?seconds)\b", "…"),
    (
        phrases("line|col|pos|char|offset|pid|PID|process|attempt|row|LINE"),
        r"(?i)(?:,? (?:at|on|near|in))? ?\b(?:line|row|col|column|position|char|character|offset|pid|process|attempt)"
        r":?[ =]\d+(?:[:/]\d+)?",
        "",
    ),
)


def impersonal(text: str, root: str, here: str = ".") -> str:
    """Text without secrets, and with paths that mean the same in every clone."""
    if len(text) > _MAX_TEXT:  # cut between words: half a secret would not be recognised as one
        text = text[:_MAX_TEXT].rpartition(" ")[0]
    text = redact_captured(text)
    for spelling in _spellings(root):
        if spelling in text:  # but not as the start or end of another folder's name
            text = re.sub(rf"(?<![^\W_]){re.escape(spelling)}(?![\w-])", here, text)
    text = home_as_tilde(text)
    return text.replace(f"file://{here}/", f"{here}/").replace(f"file:///{here}/", f"{here}/")


def steady(text: str, root: str) -> str:
    """An error's text as every attempt would give it."""
    text = slashed(impersonal(text.replace("\0", ""), root, "\0")).replace("\0/", "").replace("\0", ".")
    if says(text, ("/tmp/", "/var/folders/", "/Temp/")):
        text = re.sub(_TEMPORARY, _temporary, text)
    for hints, pattern, replacement in _VARYING:
        if says(text, hints):
            text = re.sub(pattern, replacement, text)
    return " ".join(text.split()).replace(" () ", " ")


def slashed(text: str) -> str:
    """Text whose Windows paths have forward slashes."""
    if "\\" not in text:
        return text
    return re.sub(_WINDOWS_PATH, lambda path: path[0].replace("\\\\", "/").replace("\\", "/"), text)


def _spellings(folder: str) -> list[str]:
    """The ways in which programs write a folder. On Windows: either slash, escaped, either case, and as Git Bash."""
    if folder[1:2] != ":":
        return [folder] if len(folder) > 1 else []
    path = folder[2:].replace("\\", "/")
    drives = (f"{folder[0].upper()}:", f"{folder[0].lower()}:", f"/{folder[0].lower()}")
    return [drive + path.replace("/", slash) for drive in drives for slash in ("/", "\\", "\\\\")]


def _temporary(match: re.Match[str]) -> str:
    name = match[0].rpartition("/")[2]
    is_random = re.search(r"^tmp|(?=\w{6})(?:[a-z]\w*[A-Z]|[A-Za-z]\d+[A-Za-z]|\d{4})", name)
    return "<tmp>" if is_random else f"<tmp>/{name}"
