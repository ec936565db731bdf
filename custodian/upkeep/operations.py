"""Jobs, as operations."""

from datetime import datetime, timedelta

from custodian import clock
from custodian.domain.record import Value
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime
from custodian.store.jobs import JobRun, RunOutcome, history
from custodian.upkeep import alerts
from custodian.upkeep.jobs import registry, runner

_RUNS_LISTED = 10
# A morning message dated this soon after the start of the daemon's run is that run's own.
_SAME_RUN = timedelta(minutes=1)


class JobState(Value):
    name: str
    owner: str
    when: str
    limit_seconds: float
    next_at: datetime | None
    runs: list[JobRun]


def run_job(runtime: Runtime, job: str) -> JobRun:
    return runner.run(runtime, registry.named(job))


def list_jobs(call: Call) -> list[JobState]:
    """Return each job with its latest runs, the newest first."""
    settings = call.runtime.settings
    return [
        JobState(
            name=job.name,
            owner=job.owner,
            when=job.when(settings),
            limit_seconds=job.limit.total_seconds(),
            next_at=times.following(clock.now()).astimezone(times.zone) if (times := job.timetable(settings)) else None,
            runs=_runs(call, job),
        )
        for job in registry.JOBS.values()
    ]


def ping(call: Call) -> bool:
    """Answer at once. Health asks this, to tell a daemon that answers from one that only holds the lock."""
    return True


def _runs(call: Call, job: registry.Job) -> list[JobRun]:
    """Return a job's runs.

    Health, run by hand or by the timer, writes nothing to the database. Its latest such run is in a file.
    """
    runs = history(call.reader, job.name, _RUNS_LISTED)
    if job.name != registry.HEALTH or not (morning := alerts.last_morning(call.runtime.home)):
        return runs
    if runs and morning.at <= runs[0].started_at + _SAME_RUN:
        return runs
    outcome = RunOutcome.OK if morning.delivered else RunOutcome.FAILED
    summary = f"Broken: {', '.join(morning.checks_failed) or 'nothing'}."
    return [JobRun(job=job.name, scheduled=False, started_at=morning.at, outcome=outcome, summary=summary), *runs]
