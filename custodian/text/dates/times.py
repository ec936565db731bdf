"""Times as people and agents write them, and as the store orders them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

# Outside these years a date is a slip, and arithmetic on it overflows.
_YEARS = range(1000, 9000)
# Smaller numbers are more likely a year, a count or a spreadsheet's day number than a moment before 1973.
_LEAST_EPOCH = 1e8
_EPOCH_IN_SECONDS_BELOW = 1e11
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.:-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
# Only abbreviations with one common meaning: CST, IST and BST each have several.
_ZONE_HOURS = {
    "UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_EXAMPLE = "Write it like 2026-12-01T09:30:00+01:00"


class AmbiguousDateError(ValueError):
    """The day or the month could come first."""


def utc_text(moment: datetime) -> str:
    """Write a time as fixed-width UTC, so that the order of the texts is the order of the times."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """Read a date, a time or an epoch number. An offset is kept; without one the time is in `zone`."""
    try:
        moment = _read(value)
    except (OverflowError, OSError) as error:
        raise ValueError(f"{value!r:.60} is out of range. {_EXAMPLE}") from error
    if moment.year not in _YEARS:
        raise ValueError(f"the year {moment.year} is out of range. {_EXAMPLE}")
    offset = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).utcoffset() or timedelta()
    return moment.replace(tzinfo=timezone(timedelta(minutes=round(offset.total_seconds() / 60))))


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    text = str(value).strip()
    if isinstance(value, bool | list | dict) or len(text) > 100:
        raise ValueError(f"this is not a date or a time. {_EXAMPLE}")
    if re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?", text) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
        return _from_epoch(float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


def _from_epoch(number: float) -> datetime:
    if not _LEAST_EPOCH <= number < 1e20:
        raise ValueError(f"the number {number:g} is not a plausible epoch time. {_EXAMPLE}")
    while number >= _EPOCH_IN_SECONDS_BELOW:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _from_words(text: str) -> datetime:
    from dateutil import parser

    day_first = False
    if found := _DAY_OR_MONTH_FIRST.search(text):
        first, second = int(found[1]), int(found[3])
        day_first = found[2] == "."
        if not day_first and first != second and max(first, second) <= 12:
            raise AmbiguousDateError(f"{text!r} is ambiguous: the day or the month could come first. {_EXAMPLE}")
    # dateutil reads "GMT+1" as POSIX does, an hour behind; people and JavaScript mean an hour ahead.
    plain = re.sub(r"\s*\([^)]*\)$", "", re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)", "", text))
    try:
        # What the text leaves out is filled from the default, so two defaults reveal it.
        one, other = (
            parser.parse(plain, default=datetime.fromisoformat(filler), dayfirst=day_first, tzinfos=_named_zone)
            for filler in ("2000-01-01", "2004-03-03")
        )
    except ValueError as error:
        cause = "is not a date that can be read" if isinstance(error, parser.ParserError) else str(error)
        raise ValueError(f"{text!r} {cause}. {_EXAMPLE}") from error
    if one != other:
        raise ValueError(f"{text!r} lacks the year, the month or the day. {_EXAMPLE}")
    moment: datetime = one
    return moment


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    if name not in _ZONE_HOURS:
        raise ValueError(f"names the time zone {name}, which is unknown or ambiguous")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))
