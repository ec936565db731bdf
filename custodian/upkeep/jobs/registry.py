"""The jobs. Each has an owner, a time limit, and a mark by which its work is checked apart from its own word."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from custodian.config.settings import Settings
from custodian.domain.decision import Outcome
from custodian.domain.errors import NotFoundError
from custodian.domain.record import CANARY_SCOPE
from custodian.runtime.process import Runtime
from custodian.upkeep import alerts, backup, canary, pruning
from custodian.upkeep.jobs.timetable import Timetable

HEALTH = "health"
# File systems round the time of a change, FAT to this.
_FILE_TIME_SECONDS = 2


class Start(NamedTuple):
    """When a run began: by `clock`, and by the system's clock, which stamps files."""

    at: datetime
    file_time: float


@dataclass(frozen=True)
class Job:
    name: str
    limit: timedelta
    # This returns a one-line summary without any record's text, or raises.
    work: Callable[[Runtime], str]
    left_its_mark: Callable[[Runtime, Start], bool]
    missing_mark: str
    # This says what must run the job.
    owner: str = "daemon"

    def when(self, settings: Settings) -> str:
        return str(getattr(settings, f"{self.name}_at"))

    def timetable(self, settings: Settings) -> Timetable | None:
        return Timetable.read(self.when(settings), settings.zone)


def named(name: str) -> Job:
    if name not in JOBS:
        raise NotFoundError(f"There is no job {name!r}. The jobs are {', '.join(JOBS)}.")
    return JOBS[name]


# These four import their work when they run, so that a broken module fails one job and not the daemon.
def _reflect(runtime: Runtime) -> str:
    from custodian.upkeep.reflection import reflect

    return reflect(runtime)


def _score(runtime: Runtime) -> str:
    from custodian.upkeep.score import score

    return score(runtime)


def _report(runtime: Runtime) -> str:
    from custodian.upkeep.report.weekly import report

    return report(runtime)


def _check_health(runtime: Runtime) -> str:
    from custodian.upkeep.health.morning import scheduled

    return scheduled(runtime)


def _prune_and_back_up(runtime: Runtime) -> str:
    # Pruning goes first, since it may make the room that the backup needs; its failure must not cost the backup.
    try:
        pruned = pruning.prune(runtime)
    finally:
        summary = backup.back_up(runtime)
    return f"{summary} Pruned {pruned} old receipt(s) and report(s)."


def _reflected(runtime: Runtime, start: Start) -> bool:
    from custodian.store.queries.reflection import last_run

    with runtime.reading() as reader:
        return (at := last_run(reader)) is not None and at >= start.at


def _backed_up(runtime: Runtime, start: Start) -> bool:
    return any(made.at >= start.at.replace(microsecond=0) and made.is_intact() for made in backup.backups(runtime.home))


def _scored(runtime: Runtime, start: Start) -> bool:
    from custodian.upkeep.score import trend

    with runtime.reading() as reader:
        return any(run.at >= start.at for run in trend(reader))


def _canary_ran(runtime: Runtime, start: Start) -> bool:
    with runtime.reading() as reader:
        return bool(reader.decisions(scope=CANARY_SCOPE, outcome=Outcome.REPLACED, since=start.at))


def _reported(runtime: Runtime, start: Start) -> bool:
    written = runtime.home.reports.glob("review-*")
    return any(path.stat().st_mtime >= start.file_time - _FILE_TIME_SECONDS for path in written)


def _examined(runtime: Runtime, start: Start) -> bool:
    return (morning := alerts.last_morning(runtime.home)) is not None and morning.at >= start.at


# The jobs stand in the order in which missed runs are made up. Health is last, so that it sees what became of the
# others.
JOBS = {
    job.name: job
    for job in (
        Job("canary", timedelta(minutes=15), canary.canary, _canary_ran, "the log shows no canary being replaced"),
        Job("reflect", timedelta(hours=1), _reflect, _reflected, "no reflection is on record"),
        Job("backup", timedelta(hours=1), _prune_and_back_up, _backed_up, "there is no new, intact backup"),
        Job("score", timedelta(hours=1), _score, _scored, "no new score is on record"),
        Job("report", timedelta(minutes=30), _report, _reported, "it wrote no report"),
        Job(
            HEALTH,
            timedelta(minutes=30),
            _check_health,
            _examined,
            "no morning message is on record",
            owner="daemon and timer",
        ),
    )
}
