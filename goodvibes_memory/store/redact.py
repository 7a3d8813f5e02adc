"""Take credentials out of what someone types. It stays unless it is plainly one.

Compiling is what costs, so a pattern waits until one of its hints is in the text.
"""

import os
import re
from collections.abc import Callable

from goodvibes_memory.store import Entry, Json

REDACTED = "[REDACTED]"
_NOBODYS = r"\d|(?:node|linuxbrew|runner|app|vscode|Shared|Public)[/\\]"  # the same on every machine
_HOME = (
    rf"(?<![\w.~])(?:/home/|(?:/[a-z]|[A-Za-z]:)?/Users/|[A-Za-z]:\\+Users\\+)(?!{_NOBODYS})\w[^\s/\\'\":]*(?=[/\\])"
)

_QUOTED = r"""\\"(?! )([^"\n]+)\\"|"(?! )((?:\\.|[^"\\\n])+)"|'(?! )([^'\n]+)'"""
# A quote that never closes was cut off. Punctuation after a value is no part of it.
_BARE = r"""(?:\\?["'](?=\w))?(?![,=])(?P<bare>(?:[^\s"'`&;\\]|\\(?![\s"']))+(?<![.,:)\]}]))"""
_JUDGED = 200  # a long value is judged by its start, which keeps the work linear
_JOINT = r"""=(?![=>])|\\?["']?\]? ?(?:=>|:(?![/:])| =) ?| is (?![\w-]{1,80}=)|(?: |\\\r?\n)+"""
PLACE = rf"(?<![\w.-])(?P<name>[\w.-]{{1,80}})(?P<joint>{_JOINT})"

SHAPES = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:(?!-----BEGIN)[\s\S])*?-----END [A-Z ]{1,60}-----"
        r"|(?:(?:\s|\\[rn])+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): [^\n\\]*))+))",  # one that was cut off
    ),
    (("@",), r"://[^\s/:@]{0,256}:(?!\d{1,5}[/?#])(?P<secret>[^\s/]{1,512}|[^\s@]{1,128})@"),
    (
        ("authorization",),
        r"""(?i:authorization\\?["']?[:=] ?\\?["']?(?:bearer|basic|token) )(?P<secret>[^\s"'`\\]{6,})""",
    ),
    (("bearer ",), r"\b(?i:bearer) (?P<secret>(?=[\w.~+/=-]{24}|[\w.~+/=-]{0,23}\d)[\w.~+/=-]{6,})"),
    (("cookie:",), r"""(?i:cookie): ?[\w.-]{1,64}=(?P<secret>[^\s"']{8,})"""),
    (
        ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "xox", "npm_", "pypi-", "hf_"),
        r"\b(?P<secret>(?:gh[posur]|npm|hf)_[A-Za-z0-9]{20,}|(?:github_pat_|glpat-|pypi-AgE)[\w-]{20,}"
        r"|xox[a-z]-[\w-]{10,})",
    ),
    (
        ("sk-", "k_live_", "k_test_", "akia", "asia", "aiza", "eyj"),
        r"(?<![\w-])(?P<secret>sk-(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|A[KS]IA[A-Z0-9]{16}\b"
        r"|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    ),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    (("@",), r"https?://(?P<secret>(?=[\w-]{0,40}\d)[\w-]{20,512})@"),
    (("curl ",), r"""(?<!\S)(?:-u|--user)[ =]?["']?[^\s:"']{1,128}:(?P<secret>[^\s"']+)"""),
)

# How the words in a name end: DB_PASSWORD, apiKey, -storepass.
_PASSWORDS = ("password", "passwd", "passphrase", "pass", "pwd", "pw")
_CREDENTIALS = (*_PASSWORDS, "secret", "token", "key", "auth", "authorization", "credential", "credentials", "cookie")
_SETTINGS = (
    *"path dir home root file stdin url host port name user env mode level log debug profile target strategy".split(),
    *"lang locale all encoding tz flags opts options args tags version platform arch type accept agent".split(),
    *"module backend region branch shell editor term toolchain format goos engine proxy policy ref build skip".split(),
)
HINTS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie")
_NO_VALUE = (
    r"(?i)\$(?!\{\w+:-\w)[a-z_{(?@]|<|\[redacted|\{\{|\{[a-z_][\w.]*(?:\}|$)|\*{3}|…|\.\.\.|%\w+%|%[s(]|your[_-]"
    r"|(?:x{3,}|none|null|nil|true|false|yes|no|on|off|undefined|required|[01]|\$\d|)(?:\W*$|\\n)"
)
_STAND_INS = ("password", "pass", "secret", "changeme", "postgres", "root", "test")  # as in examples and containers
_PLAIN_KEYS = ("cache", "sort", "primary", "foreign", "public", "partition", "idempotency")
_PATH = r"^(?:[~.]{0,2}/|[A-Za-z]:\\|\.$)|\.(?:json|pem|key|pub|txt|p12|jks|ya?ml|toml|env)$"
# Commands in which a one-letter flag takes a password. Most say so by naming a user.
_PASSWORD_FLAGS = {
    "p": r"(?<!p)sql|maria|mongo|sshpass|\b7z|\blogin\b|\s(?:-[uU]|--user)",
    "P": r"sql(?!\w* .*-P ?\d+\b)|zip\b|\s-U",
    "a": r"(?:redis|valkey)-cli",
    "w": r"ldap|-password\b",
    "k": r"openssl",
}
_SAME_COMMAND = r"(?:\\\r?\n|[^\n|;&]){0,300}?"
_LONGER_FLAG = r"(?:rint|rune|erm|ath|ass|assword|assin)\b"  # as in `find -print`
_PORT = r"(?: ?[\d.]+:[\d:]+| \d{2,5})(?![^\s'\"`.,;)])"


def redact(text: str) -> str:
    """For what someone types on purpose. Code, paths, variables and prose about secrets stay."""
    text = without_shapes(text, SHAPES, kept=_STAND_INS)
    if mentions(text, HINTS):
        text = without(text, PLACE, _is_plainly_secret)
    return without_password_flags(text, lambda place: looks_secret(place.value))


def redact_field(fields: Entry, name: str) -> Json:
    """A field with every text in it redacted. A preference's value goes by its key, which may mark it as a secret."""
    label = str(fields.get("key")) if name == "value" else name
    return _with_each_text(fields[name], label, _redact_labelled)


def without_home(value: Json) -> Json:
    """A value with `~` for each home folder in it, whose name is its owner's."""
    return _with_each_text(value, "", lambda text, label: home_as_tilde(text))


def home_as_tilde(text: str) -> str:
    own = os.path.expanduser("~")
    if len(own) > 1 and own in text:
        text = re.sub(rf"(?<![\w.~/]){re.escape(own)}(?![\w-])", "~", text)
    if "/home/" in text or "Users" in text:
        text = re.sub(_HOME, "~", text)
    return text


def _with_each_text(value: Json, label: str, change: Callable[[str, str], str]) -> Json:
    if isinstance(value, list):
        return [_with_each_text(item, label, change) for item in value]
    if isinstance(value, dict):
        return {key: _with_each_text(item, key, change) for key, item in value.items()}
    return change(value, label) if isinstance(value, str) else value


def _redact_labelled(text: str, label: str) -> str:
    # A setting such as `hash_password` has a short word for its value.
    is_long_enough = len(text) >= 10 or label.lower() == "password"
    if is_long_enough and " " not in text and redact(f"{label}: {text}") == f"{label}: {REDACTED}":
        return REDACTED
    return redact(text)


class Place:
    """A name that is given a value: NAME=value, "name": "value", Name: value, --name value."""

    def __init__(self, match: re.Match[str], found: re.Match[str]) -> None:
        self.name = match["name"]
        self.value = found[found.lastindex or 0]
        self.is_quoted = not found["bare"]
        self.before = match.string[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
        self.joint = match["joint"].strip(" is\\\r\n")  # empty where only words follow one another
        self.is_assignment = "=" in self.joint or (self.is_quoted and self.joint.startswith(("'", '"')))
        self.is_in_sentence = match.string.startswith(f"{self.value} ", match.end())
        self.words = [word.lower() for word in _pieces(self.name)] or [""]
        self.is_setting = self.words[-1].endswith(_SETTINGS)  # PASSWORD_FILE names a file, and no password
        self.is_about_credential = not self.is_setting and any(word.endswith(_CREDENTIALS) for word in self.words)
        self.has_common_name = self.words in (["key"], ["token"])
        self.is_credential = self.words[-1].endswith(_CREDENTIALS) and not self.has_common_name


def _is_plainly_secret(place: Place) -> bool:
    if not place.is_about_credential or place.words[0] in _PLAIN_KEYS:
        return False
    is_given = place.is_assignment or place.name.startswith("--")
    is_password = place.words[-1] in _PASSWORDS or place.words[-1].endswith("password")  # not "bypass"
    if is_password and _is_plainly_password(place):
        return True
    if is_given:
        return looks_secret(place.value, or_weak=place.is_credential)
    # In prose, and under a name as common as "key", a hash is no secret.
    may_be_hash = place.has_common_name or not place.joint
    return looks_secret(place.value, or_weak=False) and not (may_be_hash and re.fullmatch("[0-9a-f-]+", place.value))


def _is_plainly_password(place: Place) -> bool:
    """Any literal may be a password, so here the place decides."""
    if place.is_assignment and (place.is_quoted or place.name.isupper()):
        is_variable = place.value.isupper() and "_" in place.value
        return not is_variable and place.value.lower() not in _STAND_INS
    starts_line = not place.before.strip(" \t-{,\"'")
    return starts_line and bool(place.joint) and looks_secret(place.value)


def looks_secret(value: str, *, or_weak: bool = True) -> bool:
    """Whether it is random; or else a weak secret, which has letters and digits, and is no code or address."""
    if is_random(value, 12):
        return "://" not in value
    is_code = re.search(r"[\s(\[{]|://|^[A-Za-z]\w*[._]\w", value) is not None
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return or_weak and is_mixed and len(value) >= 6 and not is_code


def is_random(value: str, length: int) -> bool:
    """Whether it has a run of letters and digits that long which falls into scraps, where a name falls into words."""
    runs = [run for run in re.findall("[A-Za-z0-9]+", value) if len(run) >= length]
    return any(len(run) < 3 * len(_pieces(run)) or re.fullmatch("[0-9a-f]{12,}", run) for run in runs)


def _pieces(text: str) -> list[str]:
    return re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)


def mentions(text: str, hints: tuple[str, ...]) -> bool:
    return any(map(text.lower().__contains__, hints))


def without_shapes(text: str, shapes: tuple[tuple[tuple[str, ...], str], ...], kept: tuple[str, ...] = ()) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["secret"] in kept or re.match(_NO_VALUE, match["secret"]):
            return match[0]
        start, end = match.span("secret")
        return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]

    for hints, pattern in shapes:
        if mentions(text, hints):
            text = re.sub(pattern, replace, text)
    return text


def without_password_flags(text: str, is_secret: Callable[[Place], bool]) -> str:
    for letter, command in _PASSWORD_FLAGS.items():
        if f"-{letter}" in text:
            lead = rf"(?:{command}){_SAME_COMMAND}\s(?P<name>-{letter})(?P<joint>)(?!{_LONGER_FLAG}|{_PORT}) ?(?!-)"
            text = without(text, lead, is_secret)
    return text


def without(text: str, lead: str, is_secret: Callable[[Place], bool]) -> str:
    """Replace each value that follows `lead` and is judged a secret. A value that stays may hold the next lead."""
    parts, done = [], 0
    for match in re.finditer(lead, text):
        value = re.compile(f"{_QUOTED}|{_BARE}")
        found = value.match(text, match.end(), match.end() + _JUDGED)
        if found and match.end() >= done and _is_literal(found) and is_secret(Place(match, found)):
            whole = value.match(text, match.end()) or found
            start, end = whole.span(whole.lastindex or 0)
            parts += [text[done:start], REDACTED]
            done = end
    return "".join([*parts, text[done:]])


def _is_literal(found: re.Match[str]) -> bool:
    """Neither rule touches a variable, a placeholder, a call, yes or no, or a path."""
    value = found[found.lastindex or 0]
    if re.match(_NO_VALUE, value) or re.match(r"[A-Za-z_][\w.]*[(\[]", found["bare"] or ""):
        return False
    return not re.search(_PATH, value) or is_random(value, 12)
