"""Checks of the jobs, their backups and their messages."""

from collections.abc import Iterator
from datetime import timedelta

from custodian.store.jobs import JobRun, RunOutcome, history
from custodian.upkeep import alerts
from custodian.upkeep.backup import backups
from custodian.upkeep.health.findings import RESTART, Checkup, HealthFinding, broken, some, span
from custodian.upkeep.jobs.registry import HEALTH, JOBS, Job

# A job gets this long beyond its own limit, for the jobs before it to take their turns and for a second attempt.
GRACE = timedelta(minutes=45)


def jobs(checkup: Checkup) -> Iterator[HealthFinding]:
    for job in JOBS.values():
        with checkup.runtime.reading() as reader:
            runs = [run for run in history(reader, job.name) if run.concluded]
        if job.timetable(checkup.runtime.settings):
            yield from _failure(checkup, job, runs) or _lateness(checkup, job, runs)


def backup(checkup: Checkup) -> Iterator[HealthFinding]:
    made = backups(checkup.runtime.home)
    if damaged := [copy.path.name for copy in made if not copy.is_intact()]:
        fix = "Check the disk, delete the damaged file, and run `custodian job run backup`."
        yield broken("backup", f"A backup is corrupt, having changed since it was verified: {some(damaged)}.", fix)
    if timetable := JOBS["backup"].timetable(checkup.runtime.settings):
        due = timetable.following(made[0].at if made else checkup.uptime.since)
        if checkup.uptime.awake_since(due) > JOBS["backup"].limit + GRACE:
            age = f"The newest backup is {span(checkup.now - made[0].at)} old." if made else "There is no backup."
            yield broken("backup", age, "Run `custodian job run backup`, which says what stands in its way.")


def delivery(checkup: Checkup) -> Iterator[HealthFinding]:
    yield from map(undelivered, alerts.undelivered(checkup.runtime.home))


def undelivered(failure: str) -> HealthFinding:
    fix = "Correct it in config.toml, and run `custodian job run health` to try again."
    return broken("delivery", f"A message was not delivered. {failure}", fix)


def _failure(checkup: Checkup, job: Job, runs: list[JobRun]) -> list[HealthFinding]:
    if not runs or (last := runs[0]).outcome is RunOutcome.OK:
        return []
    # The timer's and the owner's runs of health write nothing to the database. `delivery` speaks for those.
    if job.name == HEALTH and (morning := alerts.last_morning(checkup.runtime.home)) and morning.at >= last.started_at:
        return []
    message = f"The job {job.name} {last.outcome} on {checkup.day(last.started_at)}. {last.summary}"
    return [broken(f"job {job.name}", message, f"Remove the cause, and run `custodian job run {job.name}`.")]


def _lateness(checkup: Checkup, job: Job, runs: list[JobRun]) -> list[HealthFinding]:
    """Report a job that has not run on schedule.

    Runs by hand do not count: they show that the job works, and not that anything starts it.
    """
    timetable = job.timetable(checkup.runtime.settings)
    last = next((run.started_at for run in runs if run.scheduled and run.started_at <= checkup.now), None)
    if not timetable or not checkup.status:
        return []
    due = timetable.following(last or checkup.uptime.since)
    if checkup.uptime.awake_since(due) <= job.limit + GRACE:
        return []
    record = f"last ran on {checkup.day(last)}" if last else "has never run on schedule"
    return [
        broken(f"job {job.name}", f"The job {job.name} is overdue since {checkup.day(due)}, and {record}.", RESTART)
    ]
