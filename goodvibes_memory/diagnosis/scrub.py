"""Take out of an error's text what is secret or personal, and what changes from one attempt to the next."""

import re

from goodvibes_memory.diagnosis import phrases, says
from goodvibes_memory.store.redact import (
    HINTS,
    PLACE,
    REDACTED,
    SHAPES,
    Place,
    home_as_tilde,
    is_random,
    looks_secret,
    mentions,
    without,
    without_password_flags,
    without_shapes,
)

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

_CAPTURED_SHAPES = (
    (("@",), r"https?://(?P<secret>[^\s/@:]{1,512})(?::[^\s/@]{0,512})?@"),
    (("', '",), r"'--?[\w-]*(?:pass\w*|token|secret|key)', '(?P<secret>[^']+)'"),  # Python quotes a list of arguments
    # An error may quote a script's command, as in "Command failed: ...".
    (
        ("@",),
        r"""(?:(?<![^\s"'=])\w{1,64}:|sqlplus \w+/)(?P<secret>[^\s/@]{1,128})@(?!sha256|\d+(?:\.\d+){0,2}\b[^.])""",
    ),
    (
        (" -u", "-user", "-auth", " -a ", " -pass"),
        r"""(?:\s-[uU]|-user|--auth|https? -a|\s-pass\w*)[ =]["']?[\w.@-]{1,128}[:%](?!\d+\s)(?P<secret>[^\s"']+)""",
    ),
    (
        ("stdin", "sudo -s", "--with-token", "passwd"),
        r"""\b(?:echo|printf) (?:-n )?["']?(?P<secret>[^|\n"']{1,200}?)["']? ?\|[^|\n]{0,200}?"""
        r"(?:-stdin|sudo -S|--with-token|passwd)",
    ),
)
# A short word or number, a version, a relative path.
_HARMLESS = r"[A-Za-z]{1,5}\+*|\d{1,5}|v?\d+(?:\.\d+)+|[\w.-]+/[\w./$*-]*|\w+\.[a-z]{1,3}"
_SETTING_A_VALUE = r"(?:config(?:ure)?(?: set| --\w+)*|setx) \S+$"
_QUOTED_PASSWORD = r"(?i)(?:password|securestring|(?:user |['`] )\S* ?identified by)$"
_PROSE = "is was not must cannot requires missing invalid or and to for option flag argument".split()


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


def redact_captured(text: str) -> str:
    """For an error's text, in local state or pasted as an --error. The allow-list guards what the hook commits."""
    text = without_shapes(text, SHAPES + _CAPTURED_SHAPES)
    if mentions(text, ("=", "x-", "identified by", "securestring", *HINTS)):
        text = without(text, PLACE, _may_be_secret)
    return re.sub(r"[A-Za-z0-9_+-]{16,}", _unless_readable, without_password_flags(text, bool))


def _may_be_secret(place: Place) -> bool:
    if not place.is_assignment:
        return not place.value.startswith("-") and place.value not in _PROSE and _is_secret_in_prose(place)
    return _is_assigned_secret(place)


def _is_assigned_secret(place: Place) -> bool:
    is_code = place.words[-1] in ("pin", "otp", "sid", "sig", "salt")
    if place.is_about_credential or is_code or " secret" in place.before:
        return True
    if is_random(place.value, 8) and not re.fullmatch(r"\d+|.* .*", place.value):
        return True
    # Flags, keyword arguments and known settings take words. A variable or a query may take anything.
    is_known_setting = place.is_setting and not mentions(place.name, HINTS)
    takes_anything = place.name.isupper() or place.before.endswith(("?", "&"))
    return takes_anything and not is_known_setting and not re.fullmatch(_HARMLESS, place.value)


def _is_secret_in_prose(place: Place) -> bool:
    """An error that names a credential mostly goes on with what is wrong, and that must stay."""
    if _is_given_by_a_command(place):
        return True
    if place.joint and place.words[-1] in ("password", "passwd", "passphrase") and not place.is_in_sentence:
        return True
    if place.joint and place.is_credential and place.is_quoted:
        return not place.value.isupper()  # or it names the one that is missing
    if place.is_about_credential:
        return looks_secret(place.value) if place.is_credential else is_random(place.value, 8)
    is_near = place.name.lower().startswith("x-") or mentions(place.before, HINTS)
    return is_near and is_random(place.value, 16) and "/" not in place.value


def _is_given_by_a_command(place: Place) -> bool:
    lead = place.before + place.name
    if place.name.startswith("-") and (place.is_about_credential or "secret set" in lead):
        return True
    if place.is_about_credential and re.search(_SETTING_A_VALUE, lead):
        return True
    return place.is_quoted and bool(re.search(_QUOTED_PASSWORD, lead))


def _unless_readable(match: re.Match[str]) -> str:
    word = match[0]
    is_commit_or_symbol = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}|_+Z.*", word) is not None
    return REDACTED if is_random(word, 20) and not is_commit_or_symbol else word
