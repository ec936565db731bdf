"""When the daemon was running and the machine awake. Lateness is measured in that time, so sleep alarms nobody."""

import time
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from custodian import clock
from custodian.config.home import Home
from custodian.domain.record import Value
from custodian.files import write_atomically

# The scheduler leaves a mark every minute or two. A longer gap between marks was sleep or downtime.
LONGEST_GAP = timedelta(minutes=15)
# Enough for a year of a laptop that is opened a few times a day.
_SPANS_KEPT = 1000


class Uptime(Value):
    since: datetime
    spans: list[tuple[datetime, datetime]]
    # The monotonic clock at the last mark. It stands still during sleep, which tells sleep from a hung scheduler.
    ticks: float
    # The accelerator that the models last ran on, if they ever ran on one.
    accelerator: str | None = None

    @classmethod
    def begin(cls, now: datetime) -> Self:
        return cls(since=now, spans=[(now, now)], ticks=time.monotonic())

    @classmethod
    def load(cls, home: Home) -> Self | None:
        try:
            return cls.model_validate_json(_file(home).read_bytes())
        except (OSError, ValidationError):
            return None

    def save(self, home: Home) -> None:
        write_atomically(_file(home), self.model_dump_json())

    def marked(self, device: str | None = None) -> Self:
        """Return this with the present moment added.

        Whatever lies in the future is dropped, since the clock was then set back.
        """
        now = clock.now()
        spans = [(start, min(end, now)) for start, end in self.spans if start <= now]
        start = spans.pop()[0] if spans and now - spans[-1][1] <= LONGEST_GAP else now
        return self.model_copy(
            update={
                "since": min(self.since, now),
                "spans": [*spans, (start, now)][-_SPANS_KEPT:],
                "ticks": time.monotonic(),
                "accelerator": self.accelerator if device in (None, "cpu") else device,
            }
        )

    def until(self, now: datetime) -> Self:
        """Return this with the time awake since the last mark added.

        That holds only while the process that marked it lives.
        """
        awake = min(timedelta(seconds=time.monotonic() - self.ticks), now - self.spans[-1][1])
        return self.model_copy(update={"spans": [*self.spans, (now - awake, now)]}) if awake > timedelta() else self

    def awake_since(self, moment: datetime) -> timedelta:
        return sum((end - max(start, moment) for start, end in self.spans if end > moment), timedelta())

    def whole_days_since(self, moment: datetime, now: datetime, zone: tzinfo) -> int:
        """Return on how many days the daemon ran, after that of `moment` and before today."""
        days: set[int] = set()
        for start, end in self.spans:
            days.update(range(start.astimezone(zone).toordinal(), end.astimezone(zone).toordinal() + 1))
        return sum(moment.astimezone(zone).toordinal() < day < now.astimezone(zone).toordinal() for day in days)


def _file(home: Home) -> Path:
    return home.run / "uptime.json"
