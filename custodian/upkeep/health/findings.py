"""What a check is given, and what it gives back."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from custodian import clock
from custodian.domain.record import Value
from custodian.runtime.process import Runtime
from custodian.runtime.status import DaemonStatus, last_status
from custodian.store.lock import daemon_pid
from custodian.upkeep.jobs.uptime import Uptime

# Either command also starts a daemon that is not running.
_RESTART_COMMAND = (
    "launchctl kickstart -k gui/$UID/local.custodian.daemon"
    if sys.platform == "darwin"
    else "systemctl --user restart custodian"
)
START = f"Start it: `{_RESTART_COMMAND}`, or `custodian run`. Its log says why it stopped."
RESTART = f"Restart the daemon: `{_RESTART_COMMAND}`, or `custodian run`."
_NAMES_SHOWN = 3


class HealthFinding(Value):
    """Something that is broken, or news.

    It never holds a record's text, since it may travel through a service that a purge cannot reach.
    """

    check: str
    message: str
    # What is broken has a fix. News has none.
    fix: str | None = None


def broken(check: str, message: str, fix: str) -> HealthFinding:
    return HealthFinding(check=check, message=message, fix=fix)


def news(check: str, message: str) -> HealthFinding:
    return HealthFinding(check=check, message=message)


class Health(Value):
    ok: bool
    at: datetime
    broken: list[HealthFinding]
    news: list[HealthFinding]

    @classmethod
    def of(cls, at: datetime, findings: Sequence[HealthFinding]) -> Self:
        faults = [finding for finding in findings if finding.fix]
        return cls(ok=not faults, at=at, broken=faults, news=[finding for finding in findings if not finding.fix])

    @property
    def checks_failed(self) -> list[str]:
        return list(dict.fromkeys(finding.check for finding in self.broken))

    @property
    def title(self) -> str:
        return "Custodian is well" if self.ok else f"Custodian needs you: {', '.join(self.checks_failed)}"

    @property
    def text(self) -> str:
        """The findings, in a form that reads as plain text and as Markdown."""
        faults = "\n".join(f"- {finding.message}\n  Fix: {finding.fix}" for finding in self.broken)
        items = "\n".join(f"- {finding.message}" for finding in self.news)
        parts = [f"Broken:\n{faults}" if faults else "Every check passed.", f"News:\n{items}" if items else ""]
        return "\n\n".join(filter(None, parts))


@dataclass(frozen=True)
class Checkup:
    runtime: Runtime
    now: datetime
    # The process that holds the lock as the daemon, and its status once it has finished starting.
    pid: int | None
    status: DaemonStatus | None
    uptime: Uptime

    @classmethod
    def begin(cls, runtime: Runtime) -> Self:
        now, home, pid = clock.now(), runtime.home, None
        with suppress(OSError):
            pid = daemon_pid(home.lock)
        status = said if (said := last_status(home)) and said.pid == pid else None
        uptime = Uptime.load(home)
        if uptime and status:
            uptime = uptime.until(now)
        elif status:
            # A scheduler that never left a mark gets no credit for sleep.
            uptime = Uptime(since=status.started_at, spans=[(status.started_at, now)], ticks=0)
        return cls(runtime, now, pid, status, uptime or Uptime.begin(now))

    def day(self, moment: datetime) -> str:
        local = moment.astimezone(self.runtime.settings.zone)
        return f"{local.day} {local:%b %H:%M}"

    def whole_days_since(self, moment: datetime) -> int:
        return self.uptime.whole_days_since(moment, self.now, self.runtime.settings.zone)


def some(names: Iterable[str]) -> str:
    """Return a few names, and how many more there are."""
    listed = [" ".join(name.split())[:80] for name in sorted(names)]
    more = len(listed) - _NAMES_SHOWN
    return ", ".join(listed[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def span(length: timedelta) -> str:
    minutes = round(length.total_seconds() / 60)
    if minutes < 120:
        return f"{minutes} minutes"
    return f"{round(minutes / 60)} hours" if minutes < 48 * 60 else f"{length.days} days"
