"""Dates as people spell them. A spelling with two meanings is never guessed at."""

import re
import time
from functools import cache

_PARTS = r"\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DAY_FIRST = ("%Y %m %d", "%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y", "%b %d %Y")
_OTHER_ORDERS = ("%m %d %Y", "%m %d %y", "%y %m %d")


def utc_day(seconds: float | None = None) -> str:
    """The date at that time, or today's."""
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


@cache
def is_iso(text: str) -> bool:
    """A quick look at the shape alone; the schema decides whether the day exists."""
    return text[4::3] == "--" and len(text) == 10


@cache
def iso_date(text: str) -> str:
    """The date as YYYY-MM-DD, or the text as it is if that cannot be told."""
    if is_iso(text):
        return text
    readings = _readings(text)
    return min(readings) if len(readings) == 1 else text


def is_ambiguous(date: object) -> bool:
    return not is_iso(str(date)) and len(_readings(str(date))) > 1


def _readings(text: str) -> frozenset[str]:
    if re.fullmatch(r"[0-9]{10}(?:[0-9]{3})?", text):  # Unix time, in seconds or milliseconds
        return frozenset([utc_day(int(text[:10]))])
    day = re.sub(r"\d\d?:\S+", "", text.lower())
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1 \2 \3", day)
    parts = " ".join(re.findall(_PARTS, day)[:3])
    days = set()
    forms: tuple[str, ...] = _DAY_FIRST
    if "." not in day:  # where dots are used, the day comes first
        forms += _OTHER_ORDERS
    for form in forms:
        try:
            days.add(time.strftime("%Y-%m-%d", time.strptime(parts, form)))
        except ValueError:
            continue
    return frozenset(days)
