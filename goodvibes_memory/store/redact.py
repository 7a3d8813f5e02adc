"""Take secrets out of new text. Variables, placeholders, hashes and prose about secrets stay."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REDACTED = "[REDACTED]"

_VALUE = r"""(?P<secret>\\"[^"\n]{1,4096}\\"|"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|[^\s"'`&;,=\\][^\s"'`&;]{0,8192})"""
_ARGUMENTS = r"(?:[^\n|;&]{0,200}? )?"

# Secrets known by their shape. Compiling is what costs, so a pattern waits until one of its hints is in the text.
_SHAPES = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:(?!-----BEGIN)[\s\S])*?-----END [A-Z ]{1,60}-----"
        r"|(?:(?:\s|\\[rn])+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): [^\n\\]*))+))",  # one that was cut off
    ),
    (("://",), r"://[^\s/:@]{0,256}:(?!\d{1,5}[/?#])(?P<secret>[^\s/]{1,512}|[^\s@]{1,128})@"),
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
    (("curl ",), r"""(?<!\S)(?:-u|--user) ?["']?[^\s:"']{1,128}:(?P<secret>[^\s"']+)"""),
    (
        ("mysql", "mariadb", "sshpass", "redis-cli", "docker login"),
        rf"(?:(?:mysql|mariadb)\w{{0,8}} {_ARGUMENTS}-p(?!\d+:\d|rint|rune|erm|ath)|sshpass -p ?"
        rf"|redis-cli {_ARGUMENTS}-a |docker login {_ARGUMENTS}-p ){_VALUE}",
    ),
)
# Secrets known by the name that they are given.
_NAME_HINTS = ("pass", "pwd", "_auth", "secret", "token", "credential", "key")
_NAMED = (
    r"(?P<name>(?i:pass(?:word|wd|phrase)|_pass|_pwd|_auth|secret|token|credentials?|key(?:_base)?))"
    rf"""(?P<joint>=|\\?["']? ?: ?| = | ){_VALUE}"""
)
_SECRET_KEYS = ("api", "access", "private", "secret", "signing", "encryption", "account", "auth", "master", "license")
_PLAIN_KEYS = ("cache", "sort", "primary", "foreign", "public", "partition", "idempotency")
_NO_SECRET = (
    r"(?i)\$[a-z_{(]|[<{\[(*…]|\.\.\.|%\w*%|%[s(]|(?:x{3,}|none|null|nil|true|false|undefined|required)\W*$"
    r"|(?:os\.|process\.)?(?:environ|env|getenv)\b|[\w.]+[(\[]|your[_-]"
)


def redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern in _SHAPES:
        if any(hint in lowered for hint in hints):
            text = re.sub(pattern, _replace, text)
    if any(hint in lowered for hint in _NAME_HINTS) and any(mark in text for mark in ("=", ":", "--")):
        text = _redact_named(text)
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
    is_candidate = name and len(value.split()) == 1 and (len(value) >= 10 or name.lower() == "password")
    return REDACTED if is_candidate and redact(f"{name}: {value}") == f"{name}: {REDACTED}" else redact(value)


def _redact_named(text: str) -> str:
    parts, done, position = [], 0, 0
    while match := re.compile(_NAMED).search(text, position):
        position = match.end("name")  # a harmless value may hold the next name
        if _names_a_secret(match):
            parts += [text[done : match.start()], _replace(match)]
            done = position = match.end()
    return "".join([*parts, text[done:]])


def _names_a_secret(match: re.Match[str]) -> bool:
    """The less a place looks like an assignment, the more its value must look like a secret."""
    before = match.string[max(0, match.start() - 60) : match.start()]
    prefix = re.split(r"[^\w.-]", before)[-1]
    name, joint = (prefix + match["name"]).lower(), match["joint"]
    value = match["secret"][:200].strip("\\\"'").rstrip(".,)")
    is_password = "pass" in match["name"].lower() or name.endswith("pwd")
    is_hash = not value.strip("0123456789abcdef-")
    looks_random = len(value) >= 24 or (len(value) >= 6 and any(map(str.isdigit, value)))
    if name.endswith(("key", "key_base")) and not name.rpartition("key")[0].rstrip("_-").endswith(_SECRET_KEYS):
        is_variable = joint == "=" and match["name"].isupper() and prefix.endswith("_")
        return is_variable and len(value) >= 16 and looks_random and not name[:-4].endswith(_PLAIN_KEYS)
    if joint == " ":
        return name.startswith("--") and looks_random
    is_quoted = match["secret"][0] in "\\\"'"
    if joint == "=" or (is_quoted and (joint == " = " or joint[0] in "\\\"'")):
        is_setting = (value.isdigit() and len(value) < 6) or (
            value.islower() and not value.isalnum() and not looks_random
        )
        return is_password or not is_setting or ("key" in name and not value.isdigit())
    starts_line = not before[: len(before) - len(prefix)].rpartition("\n")[2].strip(" \t-{,\"'")
    if starts_line and (is_password or not is_hash or "key" in name or "secret" in name):
        return looks_random
    return looks_random and len(value) >= 12 and not is_hash


def _replace(match: re.Match[str]) -> str:
    secret = match["secret"]
    quote = next((quote for quote in ('\\"', '"', "'") if secret.startswith(quote)), "")
    if re.match(_NO_SECRET, secret.strip("\\\"'")):
        return match[0]
    start, end = (position - match.start() for position in match.span("secret"))
    return f"{match[0][:start]}{quote}{REDACTED}{quote}{match[0][end:]}"
