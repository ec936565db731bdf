"""Dates in tables and lists of messages, where a spreadsheet may have put the day or the month first."""

import re
from collections.abc import Iterable
from datetime import datetime

from custodian.importing.source import DateOrder, Options
from custodian.text.dates.times import AmbiguousDateError, parse_time

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_LAST_MONTH = 12


class DateReader:
    def __init__(self, options: Options, dates_in_file: Iterable[object]) -> None:
        self._zone, self._order = options.zone, options.dates or _order_shown(dates_in_file)

    def read(self, value: object) -> datetime:
        """Raises `ValueError` for a date that is ambiguous or cannot be read."""
        if self._order and (found := _DAY_AND_MONTH.match(str(value))):
            day, month = (found[1], found[3]) if self._order == "day-first" else (found[3], found[1])
            if int(month) > _LAST_MONTH:
                raise ValueError(f"{value!r} is not a date that is written {self._order}. Correct it")
            value = f"{day}.{month}.{found[4]}{str(value)[found.end() :]}"
        try:
            return parse_time(value, self._zone)
        except AmbiguousDateError as error:
            raise ValueError(f"{error}, or pass --dates day-first or month-first") from error


def _order_shown(dates: Iterable[object]) -> DateOrder | None:
    """Return whether the day or the month comes first, if the file's own dates leave no doubt."""
    found = [match for date in dates if (match := _DAY_AND_MONTH.match(str(date)))]
    day_first, month_first = (any(int(match[n]) > _LAST_MONTH for match in found) for n in (1, 3))
    return None if day_first == month_first else "day-first" if day_first else "month-first"
