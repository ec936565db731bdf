"""The days that a question names, such as "last week" or "in May", in the owner's time zone. English only."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from custodian.text.dates.calendar import MONTH_PATTERN, MONTHS, WEEKDAYS

COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "few": 3, "four": 4, "five": 5}
COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}
YEARS_BACK = 10  # A month without a year, as in "in May", can mean that month in this many past years.

_MONTH = rf"(?P<month>{MONTH_PATTERN})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})"
_IN = r"(?:in|during|of|from|early|late|mid|last|this|since)[ -]"

Days = tuple[date, date]  # The first day, and the day after the last.


class Period(NamedTuple):
    start: datetime
    end: datetime


def periods_in(text: str, now: datetime) -> list[Period]:
    """Return every period that a text names.

    For a date without a year, the latest comes first. `now` carries the time zone.
    """
    rest, found = text.lower(), []
    for pattern, read in _FORMS:
        for match in pattern.finditer(rest):
            since = rest.endswith("since ", 0, match.start()) or match[0].startswith("since")
            try:
                spans = read(match, now.date())
            # A date such as 31 June gives no period, but its words are still searched for.
            except (ValueError, OverflowError):
                continue
            found += [(start, now.date() + timedelta(1)) for start, _ in spans[:1]] if since else spans
        rest = pattern.sub(" ", rest)
    return [Period(*(datetime.combine(day, time(), now.tzinfo) for day in days)) for days in found]


def without_periods(text: str) -> str:
    """Return the text in lower case, and without the words that name periods."""
    rest = text.lower()
    for pattern, _ in _FORMS:
        rest = pattern.sub(" ", rest)
    return rest


def _calendar(match: re.Match[str], today: date) -> list[Days]:
    parts = match.groupdict()
    name, day = parts.get("month"), int(parts.get("day") or 0)
    if not name:
        return [_whole("year", date(int(parts["year"]), 1, 1))]
    month = int(name) if name.isdigit() else [full[:3] for full in MONTHS].index(name[:3]) + 1
    if parts.get("year"):
        return [_whole("day" if day else "month", date(int(parts["year"]), month, day or 1))]
    starts = [date(today.year - back, month, 1) + timedelta(max(day - 1, 0)) for back in range(YEARS_BACK)]
    spans = [_whole("day" if day else "month", start) for start in starts if start <= today and start.month == month]
    if match[0].startswith("last"):
        return [span for span in spans if span[1] <= today][:1]
    return spans[:1] if match[0].startswith("this") else spans


def _whole(unit: str, day: date) -> Days:
    """Return the calendar day, week, month or year that holds a day."""
    starts = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
    start = starts.get(unit, day.replace(month=1, day=1))
    return start, start + _length(unit, 1)


def _length(unit: str, count: int) -> timedelta:
    length: timedelta = relativedelta(**{f"{unit}s": count})
    return length


def _count(match: re.Match[str]) -> int:
    word = match["count"] or "one"
    return COUNTS.get(word) or int(word)


def _ago(match: re.Match[str], today: date) -> list[Days]:
    return [_whole(match["unit"], today - _length(match["unit"], _count(match)))]


def _past(match: re.Match[str], today: date) -> list[Days]:
    return [(today - _length(match["unit"], _count(match)), today + timedelta(1))]


def _this_or_last(match: re.Match[str], today: date) -> list[Days]:
    return [_whole(match["unit"], today - _length(match["unit"], match["which"] != "this"))]


def _weekday(match: re.Match[str], today: date) -> list[Days]:
    weekend = match["name"] == "weekend"
    wanted = WEEKDAYS.index("sunday" if weekend else match["name"])
    day = today - timedelta((today.weekday() - wanted) % 7 or 7)
    return [(day - timedelta(weekend), day + timedelta(1))]


def _day_of_month(match: re.Match[str], today: date) -> list[Days]:
    day = int(match["day"])
    return [_whole("day", (today if day <= today.day else today - _length("month", 1)).replace(day=day))]


def _days_back(count: int) -> Callable[[re.Match[str], date], list[Days]]:
    return lambda _, today: [_whole("day", today - timedelta(count))]


# The more exact forms come first, and what they match is not read again.
_FORMS = [
    (re.compile(rf"\b{pattern}"), read)
    for pattern, read in (
        (rf"{_YEAR}-(?P<month>[01]\d)(?:-(?P<day>[0-3]\d))?(?!\d)", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"{_IN}{_MONTH}", _calendar),
        (rf"(?:{_IN}|(?:spring|summer|autumn|fall|winter) ){_YEAR}", _calendar),
        (r"day before yesterday\b", _days_back(2)),
        (r"(?:yesterday|last night)\b", _days_back(1)),
        (r"(?:today|tonight|this (?:morning|afternoon|evening))\b", _days_back(0)),
        (rf"{_COUNT} {_UNIT}s? ago\b", _ago),
        (rf"(?:past|the last|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}s?\b(?! of)", _past),
        (rf"(?P<which>this|last|previous) {_UNIT}\b(?! of)", _this_or_last),
        (rf"(?:last|past|on|since) (?P<name>{'|'.join(WEEKDAYS)}|weekend)\b", _weekday),
        (r"(?:on|of|since) the (?P<day>[0-3]?\d)(?:st|nd|rd|th)\b(?! ?\w)", _day_of_month),
    )
]
