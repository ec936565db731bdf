"""The morning message. The daemon sends it, and a timer sends it again if there is more to say, or no daemon."""

import tomllib
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any

from custodian import clock
from custodian.config.home import Home
from custodian.config.settings import Settings
from custodian.config.upkeep import UpkeepSettings
from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime
from custodian.text.decode import decode
from custodian.upkeep import alerts
from custodian.upkeep.health import examine
from custodian.upkeep.health.findings import Health, broken
from custodian.upkeep.health.work import undelivered
from custodian.upkeep.jobs.registry import HEALTH, JOBS

_CHANNELS = ("alert_urls", "alert_command")


def scheduled(runtime: Runtime) -> str:
    """Run health as a job. It has done its work when the owner is told, however bad the news."""
    health = tell(runtime, examine(runtime), once_a_day=True)
    if failures := [finding.message for finding in health.broken if finding.check == "delivery"]:
        raise CustodianError(" ".join(failures))
    return f"{health.title}."


def from_outside(home: Home, *, send: bool, once_a_day: bool = False) -> Health:
    """Check health from a process of its own, which must get its message out even when the settings cannot be read."""
    try:
        runtime = Runtime(home)
    except CustodianError as error:
        finding = broken("settings", str(error), "Correct the setting. Until then the daemon cannot start.")
        runtime, health = Runtime(home, _channels_only(home)), Health.of(clock.now(), [finding])
    else:
        health = examine(runtime)
    with closing(runtime):
        return tell(runtime, health, once_a_day=once_a_day) if send else health


def tell(runtime: Runtime, health: Health, *, once_a_day: bool = False) -> Health:
    """Send the message and the heartbeat. Returns `health` with how this delivery went in place of how the last did."""
    home, settings = runtime.home, runtime.settings
    name = f"health-{health.at.astimezone(settings.zone):%Y-%m-%d}.md"
    if once_a_day and _told_today(runtime, health):
        failures = alerts.undelivered(home) or alerts.file_report(home, name, health.title, health.text)
    elif health.broken or health.news or settings.alert_when_well:
        failures = alerts.send(runtime, health.title, health.text, report=name, urgent=not health.ok)
    else:
        failures = alerts.file_report(home, name, health.title, health.text)
    delivered = alerts.got_through(settings, failures)
    findings = [finding for finding in (*health.broken, *health.news) if finding.check != "delivery"]
    if not failures and Health.of(health.at, findings).ok:
        failures = alerts.heartbeat(settings)
    if failures != alerts.undelivered(home):
        alerts.record_failures(home, failures)
    alerts.record_morning(home, alerts.Morning(at=health.at, checks_failed=health.checks_failed, delivered=delivered))
    return Health.of(health.at, [*findings, *map(undelivered, failures)])


def _told_today(runtime: Runtime, health: Health) -> bool:
    if not (last := alerts.last_morning(runtime.home)) or not last.delivered:
        return False
    # Today begins with the morning message, so that an alarm in the night does not stand in for it.
    timetable = JOBS[HEALTH].timetable(runtime.settings)
    yesterday = health.at - timedelta(days=1)
    today = max(timetable.latest(health.at), yesterday) if timetable else yesterday
    return today <= last.at <= health.at and set(health.checks_failed) <= set(last.checks_failed)


def _channels_only(home: Home) -> Settings:
    """Return settings with whichever alert channels can still be read, a line at a time if the file as a
    whole cannot.
    """
    text = ""
    written: dict[str, Any] = {}
    with suppress(OSError):
        text = decode(home.config.read_bytes(), "replace")
    for part in (*text.splitlines(), text):
        with suppress(tomllib.TOMLDecodeError):
            written |= {key: value for key, value in tomllib.loads(part).items() if key in _CHANNELS}
    with suppress(ValueError):
        return Settings(**written)
    with suppress(ValueError):
        return Settings.model_construct(**UpkeepSettings(**written).model_dump())
    return Settings.model_construct()
