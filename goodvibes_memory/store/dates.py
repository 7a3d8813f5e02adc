"""Dates as people spell them. A spelling with two meanings is never guessed at."""

from __future__ import annotations

import re
import time

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)(?!\d)"
_YEAR_LAST = r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)"
_MONTH_NAMED = (
    r"(?i)(?:[a-z]{3,9},? )??(?:(\d\d?)(?:st|nd|rd|th|\.)?[- ])?([a-z]{3})[a-z]{0,6}\.?"
    r"(?(1)|[- ](\d\d?)(?:st|nd|rd|th)?),?[- ](?:[\d:]{8} (?:[a-z]{1,5} )?)?(\d{4}|\d\d)(?![\d:])"
)


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def is_iso(text: str) -> bool:
    """A quick look at the shape alone; the schema decides whether the day exists."""
    return len(text) == 10 and text[4] == text[7] == "-"


def iso_date(text: str) -> str:
    """The date as YYYY-MM-DD, or the text as it is if that cannot be told."""
    if is_iso(text):
        return text
    readings = _readings(text.strip())
    return readings.pop() if len(readings) == 1 else text


def is_ambiguous(text: str) -> bool:
    return not is_iso(text) and len(_readings(text.strip())) > 1


def _readings(text: str) -> set[str]:
    found: list[tuple[str, str | int, str]] = []
    if match := re.match(_YEAR_FIRST, text):
        year, month, day = filter(None, match.groups())
        found = [(year, month, day)]
    elif match := re.match(_YEAR_LAST, text):
        first, separator, second, year = match.groups()
        # Where dots are used, the day comes first.
        found = [(year, second, first)] + ([] if separator == "." else [(year, first, second)])
        found += [(first, second, year)] if len(first + year) == 4 and separator != "." else []
    elif (match := re.match(_MONTH_NAMED, text)) and match[2].lower() in _MONTHS:
        found = [(match[4], _MONTHS.index(match[2].lower()) + 1, match[1] or match[3])]
    elif re.fullmatch(r"[0-9]{10}(?:[0-9]{3})?", text):  # Unix time, in seconds or milliseconds
        return {time.strftime("%Y-%m-%d", time.gmtime(int(text[:10])))}
    numbers = [(int(year) + 2000 * (len(year) == 2), int(month), int(day)) for year, month, day in found]
    return {f"{y:04}-{m:02}-{d:02}" for y, m, d in numbers if 1 <= m <= 12 and 1 <= d <= 31}
