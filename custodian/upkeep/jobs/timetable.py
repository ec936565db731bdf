"""When a job is due, by the owner's wall clock. The same across sleep, restarts and changes of the clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count
from typing import Self

from custodian.config.upkeep import OFF, WEEKDAYS


@dataclass(frozen=True)
class Timetable:
    at: time
    weekday: int | None
    zone: tzinfo

    @classmethod
    def read(cls, setting: str, zone: tzinfo) -> Self | None:
        """Parse "03:00" or "sun 03:00". Return None for a job that is switched off."""
        if setting == OFF:
            return None
        day, _, clock_time = setting.rpartition(" ")
        hour, minute = map(int, clock_time.split(":"))
        return cls(time(hour, minute), WEEKDAYS.index(day) if day else None, zone)

    def latest(self, now: datetime) -> datetime:
        return next(moment for moment in self._from(now, -1) if moment <= now)

    def following(self, now: datetime) -> datetime:
        return next(moment for moment in self._from(now, 1) if moment > now)

    def _from(self, now: datetime, direction: int) -> Iterator[datetime]:
        """Yield the times in one direction.

        They start a day to the other side of `now`, since a skipped hour can push one past midnight.
        """
        today = now.astimezone(self.zone).date()
        days = (today + timedelta(days=offset) for offset in count(-direction, direction))
        return (self._on(day) for day in days if self.weekday in (None, day.weekday()))

    def _on(self, day: date) -> datetime:
        """Return the job's time on a day.

        A time that the spring change skips falls an hour later; one that autumn repeats counts the first time.
        """
        return datetime.combine(day, self.at, self.zone).astimezone(UTC)
