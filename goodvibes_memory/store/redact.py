"""Take secrets out of new text. Variables, placeholders, hashes and prose about secrets stay."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REDACTED = "[REDACTED]"

_NAME = (
    r"(?i:pass(?:word|wd|phrase)|[_-](?:pass|pwd|auth)|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|encryption|account|auth|master|license)[_-]?key(?:_base)?)"
)
_NAME_HINTS = ("pass", "pwd", "auth", "secret", "token", "credential", "key")
_VALUE = r"""(?P<secret>"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|[^\s"'`&;,=][^\s"'`&;]*)"""
# Where a secret and a word can stand in the same place, a secret is what has a digit or is very long.
_UNLIKE_A_WORD = r"""(?=["']?(?:(?=[^\s"']{6})[^\s"'(]{0,64}\d|[A-Za-z+/]{24}))"""

# Each pattern is compiled only if one of its hints is in the lower-cased text: compiling is what costs.
_RULES = (
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:(?!-----BEGIN)[\s\S])*?-----END [A-Z ]{1,60}-----"
        r"|(?:(?:\s|\\[rn])+(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): [^\n\\]*))+))",  # one that was cut off
    ),
    (("://",), r"://[^\s/:@]{0,256}:(?P<secret>[^\s/]{1,512})@"),
    (
        ("authorization",),
        r"""(?i:authorization["']?[:=] ?["']?(?:bearer|basic|token) )(?P<secret>[^\s"'`]{6,})""",
    ),
    (("bearer ",), rf"\b(?i:bearer) {_UNLIKE_A_WORD}(?P<secret>[\w.~+/=-]+)"),
    (("cookie:",), r"""(?i:cookie): ?[\w.-]{1,64}=(?P<secret>[^\s"']{8,})"""),
    (
        ("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "xox", "npm_", "pypi-", "hf_"),
        r"\b(?P<secret>(?:gh[posur]|npm|hf)_[A-Za-z0-9]{20,}|(?:github_pat_|glpat-|pypi-AgE)[\w-]{20,}|xox[a-z]-[\w-]{10,})",
    ),
    (
        ("sk-", "k_live_", "k_test_", "akia", "asia", "aiza", "eyj"),
        r"(?<![\w-])(?P<secret>sk-(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|A[KS]IA[A-Z0-9]{16}\b"
        r"|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    ),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    (
        _NAME_HINTS,
        rf"""(?:{_NAME}(?:=|["'] ?: ?(?=["'])| = (?=["'])|(?:["']?: ?| = ){_UNLIKE_A_WORD})"""
        rf"|[A-Z]_KEY=(?=\S{{16}})|--(?:password|token|api-key|secret) {_UNLIKE_A_WORD}){_VALUE}",
    ),
    (("curl ",), r"""(?<!\S)(?:-u|--user) ?["']?[^\s:"']{1,128}:(?P<secret>[^\s"']+)"""),
    (
        ("mysql", "mariadb", "sshpass", "redis-cli", "docker login"),
        r"(?:(?:mysql|mariadb)\w{0,8} (?:[^\n|;&]{0,200}? )?-p|sshpass -p ?|redis-cli (?:[^\n|;&]{0,200}? )?-a "
        rf"|docker login (?:[^\n|;&]{{0,200}}? )?-p ){_VALUE}",
    ),
)
_NO_SECRET = (
    r"(?i)\$[a-z_{(]|[<{\[(*…]|\.\.\.|%\w*%|%[s(]|(?:x{3,}|none|null|nil|true|false|undefined|required|omit|include)\W*$"
    r"|(?:os\.|process\.)?(?:environ|env|getenv)\b|[\w.]+[(\[]|your[_-]"
)


def redact(text: str) -> str:
    lowered = text.lower()
    for hints, pattern in _RULES:
        if any(hint in lowered for hint in hints):
            text = re.sub(pattern, _replace, text)
    return text


def redact_value(value: Any, name: str = "") -> Any:
    """Redact every text in a JSON value. `name` is the key that it stands under, which may mark it as a secret."""
    if isinstance(value, list):
        return [redact_value(item, name) for item in value]
    if isinstance(value, dict):
        return {key: redact_value(item, key) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    is_named_secret = name and len(value.split()) == 1 and redact(f"{name}: {value}") == f"{name}: {REDACTED}"
    return REDACTED if is_named_secret else redact(value)


def _replace(match: re.Match[str]) -> str:
    secret = match["secret"]
    quote = secret[0] if secret[0] in "\"'" else ""
    if re.match(_NO_SECRET, secret.lstrip("\"'").rstrip("\"'")):
        return match[0]
    start, end = (position - match.start() for position in match.span("secret"))
    return f"{match[0][:start]}{quote}{REDACTED}{quote}{match[0][end:]}"
