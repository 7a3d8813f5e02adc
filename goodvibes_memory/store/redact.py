"""Take secrets out of new text, by one of two rules.

What someone types stays unless it is plainly a credential. What the hook captures by itself loses each value that is
not plainly harmless. Compiling is what costs, so a pattern waits until one of its hints is in the text.
"""

import re
from collections.abc import Callable

from goodvibes_memory.store.typing_names import Any

REDACTED = "[REDACTED]"

_QUOTED = r"""\\"(?! )[^"\n]+\\"|"(?! )(?:\\.|[^"\\\n]){1,4096}"|'(?! )[^'\n]+'"""
_BARE = r"""(?:[^\s"'`&;\\]|\\(?![\s"']))"""
_JUDGED = 200  # a long value is judged by its start, which keeps the work linear
# A quote that never closes was cut off.
_VALUE = rf"""(?P<quoted>{_QUOTED})|(?:\\?["'](?=\w))?(?P<bare>(?![,=]){_BARE}{{1,{_JUDGED}}})"""
_JOINT = r"""=(?![=>])|\\?["']?\]? ?(?:=>|:(?![/:])| =) ?| is (?![\w-]{1,80}=)|(?: |\\\r?\n)+"""
_PLACE = rf"(?<![\w.-])(?P<name>[\w.-]{{1,80}})(?P<joint>{_JOINT})"

_SHAPES = (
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
_CAPTURED_SHAPES = (
    (("@",), r"https?://(?P<secret>[^\s/@:]{1,512})(?::[^\s/@]{0,512})?@"),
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

# How the words in a name end: DB_PASSWORD, apiKey, -storepass.
_PASSWORDS = ("password", "passwd", "passphrase", "pass", "pwd", "pw")
_CREDENTIALS = (*_PASSWORDS, "secret", "token", "key", "auth", "authorization", "credential", "credentials", "cookie")
_SETTINGS = (
    *"path dir home root file stdin url host port name user env mode level log debug profile target strategy".split(),
    *"lang locale all encoding tz flags opts options args tags version platform arch type accept agent".split(),
    *"module backend region branch shell editor term toolchain format goos engine proxy policy ref build skip".split(),
)
_HINTS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie")
_NO_VALUE = (
    r"(?i)\$(?!\{\w+:-\w)[a-z_{(?@]|<|\[redacted|\{\{|\{[a-z_][\w.]*\}|\*{3}|…|\.\.\.|%\w+%|%[s(]|your[_-]"
    r"|(?:x{3,}|none|null|nil|true|false|yes|no|on|off|undefined|required|[01]|\$\d|)(?:\W*$|\\n)"
)
_STAND_INS = ("password", "pass", "secret", "changeme", "postgres", "root", "test")  # as in examples and containers
_PLAIN_KEYS = ("cache", "sort", "primary", "foreign", "public", "partition", "idempotency")
# A short word or number, a version, a relative path.
_HARMLESS = r"[A-Za-z]{1,5}\+*|\d{1,5}|v?\d+(?:\.\d+)+|[\w.-]+/[\w./$*-]*|\w+\.[a-z]{1,3}"
_PATH = r"^(?:[~.]{0,2}/|[A-Za-z]:\\|\.$)|\.(?:json|pem|key|pub|txt|p12|jks|ya?ml|toml|env)$"
_PROSE = "is was not must cannot requires missing invalid or and to for option flag argument".split()
_LONG_FLAGS = ("-print", "-prune", "-perm", "-path", "-pass", "-password", "-passin")  # not -p with a value
# Commands in which a one-letter flag takes a password. Most say so by naming a user.
_PASSWORD_FLAGS = {
    "p": r"(?<!p)sql|maria|mongo|sshpass|\b7z|\blogin\b|\s(?:-[uU]|--user)",
    "P": r"sql(?!\w* .*-P ?\d+\b)|zip\b|\s-U",
    "a": r"(?:redis|valkey)-cli",
    "w": r"ldap|-password\b",
    "k": r"openssl",
}


def redact(text: str) -> str:
    """For what someone types on purpose. Code, paths, variables and prose about secrets stay."""
    text = _without_shapes(text, _SHAPES, kept=_STAND_INS)
    if _mentions(text, _HINTS):
        text = _without_values(text, _is_plainly_secret)
    return _without_password_flags(text, _looks_secret)


def redact_captured(text: str) -> str:
    """For the commands and error lines that nobody chose to store."""
    text = _without_shapes(text, _SHAPES + _CAPTURED_SHAPES)
    if _mentions(text, ("=", "-h ", "--header", "x-", "identified by", "securestring", *_HINTS)):
        text = _without_values(text, _may_be_secret)
    text = _without_password_flags(text, lambda value: True)
    if any(len(word) >= 16 for word in text.split()):
        text = re.sub(r"[A-Za-z0-9_+-]{16,}", _unless_readable, text)
    return text


def redact_value(value: Any, name: str = "") -> Any:
    """Redact every text in a JSON value. `name` is the key that it stands under, which may mark it as a secret."""
    if isinstance(value, list):
        return [redact_value(item, name) for item in value]
    if isinstance(value, dict):
        return {key: redact_value(item, key) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    # A setting such as `hash_password` has a short word for its value.
    is_long_enough = len(value) >= 10 or name.lower() == "password"
    is_candidate = is_long_enough and len(value.split()) == 1 and _mentions(name, _HINTS)
    if is_candidate and redact(f"{name}: {value}") == f"{name}: {REDACTED}":
        return REDACTED
    return redact(value)


class _Place:
    """A name that is given a value: NAME=value, "name": "value", Name: value, --name value."""

    def __init__(self, match: re.Match[str], value: str, is_quoted: bool) -> None:
        self.name = match["name"]
        self.value = value
        self.is_quoted = is_quoted
        self.before = match.string[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
        self.joint = match["joint"].strip(" is\\\r\n")  # empty where only words follow one another
        self.is_assignment = "=" in self.joint or (is_quoted and self.joint.startswith(("'", '"')))
        self.is_in_sentence = match.string.startswith(f"{value} ", match.end())
        self.words = [word.lower() for word in _pieces(self.name)] or [""]
        self.is_setting = self.words[-1].endswith(_SETTINGS)  # PASSWORD_FILE names a file, and no password
        self.is_about_credential = not self.is_setting and any(word.endswith(_CREDENTIALS) for word in self.words)
        self.has_common_name = self.words in (["key"], ["token"])
        self.is_credential = self.words[-1].endswith(_CREDENTIALS) and not self.has_common_name


def _is_plainly_secret(place: _Place) -> bool:
    if not place.is_about_credential or place.words[0] in _PLAIN_KEYS:
        return False
    is_given = place.is_assignment or place.name.startswith("--")
    is_password = place.words[-1] in _PASSWORDS or place.words[-1].endswith("password")  # not "bypass"
    if is_password and _is_plainly_password(place):
        return True
    if is_given:
        return _looks_secret(place.value, or_weak=place.is_credential)
    # In prose, and under a name as common as "key", a hash is no secret.
    may_be_hash = place.has_common_name or not place.joint
    return _looks_secret(place.value, or_weak=False) and not (may_be_hash and re.fullmatch("[0-9a-f-]+", place.value))


def _is_plainly_password(place: _Place) -> bool:
    """Any literal may be a password, so here the place decides."""
    if place.is_assignment and (place.is_quoted or place.name.isupper()):
        is_variable = place.value.isupper() and "_" in place.value
        return not is_variable and place.value.lower() not in _STAND_INS
    starts_line = not place.before.strip(" \t-{,\"'")
    return starts_line and bool(place.joint) and _looks_secret(place.value)


def _may_be_secret(place: _Place) -> bool:
    is_header = place.joint == ":" and re.search(r"""(?:-H|--header)[ =]?["']?$""", place.before) is not None
    if not place.is_assignment and not is_header:
        is_value = not place.value.startswith("-") and place.value not in _PROSE
        return is_value and (_is_secret_argument(place) or _is_secret_in_prose(place))
    if place.is_about_credential or place.words[-1] in ("pin", "otp", "sid", "sig", "salt"):
        return True
    return not _is_plainly_harmless(place, is_header=is_header)


def _is_plainly_harmless(place: _Place, *, is_header: bool) -> bool:
    is_random = _is_random(place.value, 8) and " " not in place.value and not place.value.isdigit()
    if is_random or " secret" in place.before:
        return False
    # Flags, keyword arguments and known settings take words. A variable, header or query may take anything.
    is_known_setting = place.is_setting and not _mentions(place.name, _HINTS)
    if is_known_setting or not (is_header or place.name.isupper() or place.before.endswith(("?", "&"))):
        return True
    return re.fullmatch(_HARMLESS, place.value) is not None


def _is_secret_argument(place: _Place) -> bool:
    """As in `--token x`, `config set api_key x` and `PASSWORD 'x'`."""
    lead = f"{place.before}{place.name}".lower()
    if place.name.startswith("-"):
        return place.is_about_credential or "secret set" in lead
    if place.is_quoted and re.search(r"(?:password|securestring|(?:user |['`] )\S* ?identified by)$", lead):
        return True
    return place.is_about_credential and bool(re.search(r"(?:config(?:ure)?(?: set| --\w+)*|setx) \S+$", lead))


def _is_secret_in_prose(place: _Place) -> bool:
    """An error that names a credential mostly goes on with what is wrong, and that must stay."""
    if place.joint and place.words[-1] in ("password", "passwd", "passphrase") and not place.is_in_sentence:
        return True
    if place.joint and place.is_credential and place.is_quoted:
        return not place.value.isupper()  # or it names the one that is missing
    if place.is_about_credential:
        return _looks_secret(place.value) if place.is_credential else _is_random(place.value, 8)
    is_near = place.name.lower().startswith("x-") or _mentions(place.before, _HINTS)
    return is_near and _is_random(place.value, 16) and "/" not in place.value


def _looks_secret(value: str, *, or_weak: bool = True) -> bool:
    """Whether it is random; or else a weak secret, which has letters and digits, and is no code or address."""
    if _is_random(value, 12):
        return "://" not in value
    is_code = re.search(r"[\s(\[{]|://|^[A-Za-z]\w*[._]\w", value) is not None
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return or_weak and is_mixed and len(value) >= 6 and not is_code


def _is_random(value: str, length: int) -> bool:
    """Whether it has a run of letters and digits that long which falls into scraps, where a name falls into words."""
    runs = [run for run in re.findall("[A-Za-z0-9]+", value) if len(run) >= length]
    return any(len(run) < 3 * len(_pieces(run)) or re.fullmatch("[0-9a-f]{12,}", run) for run in runs)


def _pieces(text: str) -> list[str]:
    return re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)


def _mentions(text: str, hints: tuple[str, ...]) -> bool:
    return any(map(text.lower().__contains__, hints))


def _unless_readable(match: re.Match[str]) -> str:
    word = match[0]
    is_commit_or_symbol = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}|_+Z.*", word) is not None
    return REDACTED if _is_random(word, 20) and not is_commit_or_symbol else word


def _without_shapes(text: str, shapes: tuple[tuple[tuple[str, ...], str], ...], kept: tuple[str, ...] = ()) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["secret"] in kept or re.match(_NO_VALUE, match["secret"]):
            return match[0]
        start, end = match.span("secret")
        return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]

    for hints, pattern in shapes:
        if _mentions(text, hints):
            text = re.sub(pattern, replace, text)
    return text


def _without_values(text: str, is_secret: Callable[[_Place], bool]) -> str:
    return _without(text, _PLACE, lambda match, value, is_quoted: is_secret(_Place(match, value, is_quoted)))


def _without_password_flags(text: str, is_secret: Callable[[str], bool]) -> str:
    def takes_password(match: re.Match[str], value: str, is_quoted: bool) -> bool:
        before = text[max(0, match.start() - 300) : match.start()].replace("\\\r\n", "").replace("\\\n", "")
        command = re.split(r"[\n|;&]", before)[-1] + match[0] + value
        is_port = re.fullmatch(r"[\d.]+:[\d:]+" if match[0][-1] != " " else r"[\d.]+:[\d:]+|\d{2,5}", value)
        is_other_flag = value.startswith("-") or match[0] + value in _LONG_FLAGS
        if is_port or is_other_flag:
            return False
        return re.search(_PASSWORD_FLAGS[match[1]], command) is not None and is_secret(value)

    if not any(f"-{letter}" in text for letter in _PASSWORD_FLAGS):
        return text
    return _without(text, rf"(?<!\S)-([{''.join(_PASSWORD_FLAGS)}]) ?", takes_password)


def _without(text: str, lead: str, is_secret: Callable[[re.Match[str], str, bool], bool]) -> str:
    """Replace each value that follows `lead` and is judged a secret. A value that stays may hold the next lead."""
    parts, done = [], 0
    for match in re.finditer(lead, text):
        found = re.compile(_VALUE).match(text, match.end())
        if match.end() < done or found is None:
            continue
        start, end = _span(found)
        value = text[start:end][:_JUDGED]
        if _is_literal(value, found["bare"]) and is_secret(match, value, bool(found["quoted"])):
            if len(found["bare"] or "") == _JUDGED and (rest := re.compile(f"{_BARE}*").match(text, end)):
                end = rest.end()
            parts += [text[done:start], REDACTED]
            done = end
    return "".join([*parts, text[done:]])


def _span(found: re.Match[str]) -> tuple[int, int]:
    """Where a value stands, without its quotes or the punctuation after it."""
    if found["quoted"]:
        quote = 2 if found["quoted"].startswith("\\") else 1
        return found.start() + quote, found.end() - quote
    return found.start("bare"), found.start("bare") + len(found["bare"].rstrip(".,:)]}") or found["bare"])


def _is_literal(value: str, bare: str | None) -> bool:
    """Neither rule touches a variable, a placeholder, a call, yes or no, or a path."""
    if re.match(_NO_VALUE, bare or value) or re.match(r"[A-Za-z_][\w.]*[(\[]", bare or ""):
        return False
    return not re.search(_PATH, value) or _is_random(value, 12)
