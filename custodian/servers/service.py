"""What installing a service has in common under systemd and launchd."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

from custodian.config.home import Home
from custodian.config.settings import Settings, load_settings
from custodian.domain.record import Value
from custodian.upkeep.jobs.timetable import Timetable

# The daemon's own morning message comes first. The check from outside speaks if that one did not.
_CHECK_DELAY = timedelta(minutes=15)
# With the daemon's message switched off, the one from outside is the only one.
_USUAL_TIME = time(7, 30)


class Installed(Value):
    files: list[Path]
    next: list[str]
    warnings: list[str] = []


def morning_check_at(settings: Settings) -> time:
    """Return the check's time in the owner's zone.

    It runs every day, even if the daemon's message is weekly, since a dead daemon cannot wait.
    """
    timetable = Timetable.read(settings.health_at, settings.zone)
    return (datetime.combine(date.min, timetable.at if timetable else _USUAL_TIME) + _CHECK_DELAY).time()


def alert_warnings(home: Home) -> list[str]:
    settings = load_settings(home)
    if settings.alert_urls or settings.alert_command:
        return []
    return [f"A failure would only be written to {home.reports}. To be told, set alert_urls in {home.config}."]
