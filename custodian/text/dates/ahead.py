"""The days to come that a statement names: when something is due, begins or ends. English only."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from custodian.text.dates.calendar import MONTH_PATTERN, MONTHS, WEEKDAYS
from custodian.text.dates.periods import COUNTS

Days = tuple[date, date]  # The first day, and the day after the last.

_MONTH = rf"(?P<month>{MONTH_PATTERN})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)"
# A date without a year that lies up to this far back has just passed. An earlier one is next year's.
_JUST_PASSED = timedelta(days=120)

_DUE = r"\b(?:on|by|before|due|deadline|for|until|till)\b:?(?: is| on| by)?"
# "From" begins something only where its phrase opens or closes a clause, unlike in "the letter from March is lost".
_FROM = r"(?:^\W*|[,;:(] ?)from|\bfrom(?=(?: (?!to\b|is\b|was\b)[\w-]+){1,4}(?:[.,;)]|$))"
_BEGINS = rf"(?:{_FROM}|\b(?:starting|starts|beginning|as of|effective))\b(?: on| in| from)?"
_ENDS = r"\b(?:until|till|til|through|thru)\b"


def due_day(text: str, today: date) -> date | None:
    """Return the day by which a task is to be done, if it names one."""
    found = _after(_DUE, text, today) or _after(r"(?=\b(?:today|tonight|tomorrow|this|next|in)\b)", text, today)
    return found and found[1] - timedelta(1)


def first_day(text: str, today: date) -> date | None:
    """Return the day to come from which a change holds, as in "from 1 July the rate is 21 percent"."""
    found = _after(_BEGINS, text, today) or _after(r"\bwill\b[^.]{0,80}?\b(?:on|in)", text, today)
    return found[0] if found and found[0] > today else None


def days_of_exception(text: str, today: date) -> Days | None:
    """Return the days for which an exception holds, as in "tomorrow only" or "until Friday"."""
    if until := _after(_ENDS, text, today):
        return first_day(text, today) or today, until[1]
    if stay := re.search(rf"(?i)\bfor (?:the next )?{_COUNT} {_UNIT}s?\b", text):
        first = first_day(text, today) or today
        return first, first + _length(stay) + timedelta(1)
    return _after(r"(?<![\w.:/-])", text, today)


def _after(cue: str, text: str, today: date) -> Days | None:
    """Return the first days that are named right after a cue."""
    lower = text.lower().replace("*", "")
    for opening in re.finditer(rf"{cue} ?(?:the )?", lower):
        for pattern, read in _FORMS:
            if match := pattern.match(lower, opening.end()):
                try:
                    return read(match, today)
                except (ValueError, OverflowError):  # Such as 31 June.
                    break
    return None


def _calendar(match: re.Match[str], today: date) -> Days:
    parts = match.groupdict()
    name, day = parts["month"], int(parts.get("day") or 0)
    month = int(name) if name.isdigit() else [full[:3] for full in MONTHS].index(name[:3]) + 1
    years = [int(parts["year"])] if parts["year"] else range(today.year - 1, today.year + 2)
    starts = [date(year, month, 1) + timedelta(max(day - 1, 0)) for year in years]
    first = next((start for start in starts if start >= today - _JUST_PASSED), starts[-1])
    if first.month != month:
        raise ValueError("the month has no such day")
    return first, first + (relativedelta(days=1) if day else relativedelta(months=1))


def _day_of_month(match: re.Match[str], today: date) -> Days:
    day = int(match["day"])
    return _one((today + relativedelta(months=day < today.day)).replace(day=day))


def _weekday(match: re.Match[str], today: date) -> Days:
    ahead = (WEEKDAYS.index(match["name"]) - today.weekday()) % 7
    return _one(today + timedelta(ahead or (0 if match["which"] == "this " else 7)))


def _this_or_next(match: re.Match[str], today: date) -> Days:
    unit = match["unit"]
    starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1)}
    step = relativedelta(**{f"{unit}s": 1})
    first = starts.get(unit, today.replace(month=1, day=1)) + step * (match["which"] == "next")
    return first, first + step


def _length(match: re.Match[str]) -> timedelta:
    length: timedelta = relativedelta(**{f"{match['unit']}s": COUNTS.get(match["count"]) or int(match["count"])})
    return length


def _one(day: date) -> Days:
    return day, day + timedelta(1)


_READERS: tuple[tuple[str, Callable[[re.Match[str], date], Days]], ...] = (
    (r"(?P<year>20\d\d)-(?P<month>[01]\d)-(?P<day>[0-3]\d)(?!\d)", _calendar),
    (rf"(?:[a-z]{{3,6}}day,? )?{_DAY} (?:of )?{_MONTH}{_YEAR}", _calendar),
    (rf"(?:[a-z]{{3,6}}day,? )?{_MONTH} (?:the )?{_DAY}{_YEAR}", _calendar),
    (rf"(?P<month>{'|'.join(MONTHS)})\b(?! (?:be|have|not)\b){_YEAR}", _calendar),
    (r"(?<=the )(?P<day>[0-3]?\d)(?:st|nd|rd|th)\b(?! [a-z]{4})", _day_of_month),
    (r"(?:today|tonight|this (?:morning|afternoon|evening))\b", lambda _, today: _one(today)),
    (r"tomorrow\b", lambda _, today: _one(today + timedelta(1))),
    (rf"(?P<which>this |next )?(?P<name>{'|'.join(WEEKDAYS)})\b", _weekday),
    (r"(?:end of )?(?P<which>this|next) (?P<unit>week|month|year)\b", _this_or_next),
    (rf"in {_COUNT} {_UNIT}s?\b", lambda match, today: _one(today + _length(match))),
)
_FORMS = [(re.compile(pattern), read) for pattern, read in _READERS]
