"""Dates as people spell them. A spelling with two meanings is never guessed at."""

import re
import time

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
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
    readings = _readings(text)
    return readings.pop() if len(readings) == 1 else text


def is_ambiguous(text: str) -> bool:
    return not is_iso(text) and len(_readings(text)) > 1


def _readings(text: str) -> set[str]:
    days = set()
    for year, month, day in _candidates(text.strip()):
        from datetime import date

        try:
            days.add(str(date(int(year) + 2000 * (len(year) == 2), int(month), int(day))))
        except ValueError:
            if int(month) <= 12 and int(day) <= 31:  # the 31st of February is a slip, and no other day
                days.add(text)
    return days


def _candidates(text: str) -> list[tuple[str, ...]]:
    """Each way to read the text as a year, a month and a day."""
    if match := re.match(_YEAR_FIRST, text):
        return [tuple(filter(None, match.groups()))]
    if match := re.match(_YEAR_LAST, text):
        first, separator, second, last = match.groups()
        if separator == ".":  # where dots are used, the day comes first
            return [(last, second, first)]
        year_first = [(first, second, last)] if len(first) == len(last) == 2 else []
        return [(last, second, first), (last, first, second), *year_first]
    if (match := re.match(_MONTH_NAMED, text)) and match[2].lower() in _MONTHS:
        return [(match[4], str(_MONTHS.index(match[2].lower()) + 1), match[1] or match[3])]
    if re.fullmatch(r"[0-9]{10}(?:[0-9]{3})?", text):  # Unix time, in seconds or milliseconds
        return [tuple(map(str, time.gmtime(int(text[:10]))[:3]))]
    return []
