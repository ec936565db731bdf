"""The history of the jobs."""

from datetime import datetime
from enum import StrEnum

from custodian.domain.record import Value
from custodian.store.database import insert, rows
from custodian.store.reader import Reader
from custodian.store.writer import Writer
from custodian.text.dates.times import utc_text

# This keeps more than a year of a daily job.
_RUNS_KEPT = 400


class RunOutcome(StrEnum):
    RUNNING = "running"
    OK = "ok"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    DID_NOTHING = "did nothing"
    INTERRUPTED = "interrupted"


class JobRun(Value):
    job: str
    scheduled: bool
    started_at: datetime
    seconds: float | None = None
    outcome: RunOutcome = RunOutcome.RUNNING
    summary: str = ""

    @property
    def concluded(self) -> bool:
        """Whether the run came to an end by itself, with success or failure."""
        return self.outcome not in (RunOutcome.RUNNING, RunOutcome.INTERRUPTED)


def save(writer: Writer, run: JobRun) -> None:
    """Record a run, in place of what was recorded when it began."""
    began = utc_text(run.started_at)
    writer.db.execute("DELETE FROM job_runs WHERE job = ? AND started_at = ? AND outcome = 'running'", [run.job, began])
    insert(writer.db, "job_runs", {**run.model_dump(mode="json"), "started_at": began})
    writer.db.execute(
        "DELETE FROM job_runs WHERE n IN (SELECT n FROM job_runs WHERE job = ? ORDER BY n DESC LIMIT -1 OFFSET ?)",
        [run.job, _RUNS_KEPT],
    )


def history(reader: Reader, job: str, limit: int = _RUNS_KEPT) -> list[JobRun]:
    """Return a job's runs, the latest first."""
    return [
        JobRun(**row)
        for row in rows(reader.db, "SELECT * FROM job_runs WHERE job = ? ORDER BY n DESC LIMIT ?", [job, limit])
    ]


def scheduled_since(reader: Reader, job: str, start: datetime, end: datetime) -> list[JobRun]:
    """Return the scheduler's runs that began in a period, the latest first."""
    sql = "SELECT * FROM job_runs WHERE job = ? AND scheduled AND started_at BETWEEN ? AND ? ORDER BY n DESC"
    return [JobRun(**row) for row in rows(reader.db, sql, [job, utc_text(start), utc_text(end)])]


def close_abandoned(writer: Writer) -> None:
    """Mark what an earlier process left running."""
    writer.db.execute(
        "UPDATE job_runs SET outcome = 'interrupted', summary = 'Its process ended first.' WHERE outcome = 'running'"
    )
