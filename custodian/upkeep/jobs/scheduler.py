"""Starts each job when it is due.

`schedule` keeps nothing across a restart, so it only sets the pace. What is due follows from the timetable and the
recorded history, which makes a run that was missed, however often, due exactly once.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

import schedule

from custodian import clock
from custodian.domain.errors import RefusedError
from custodian.runtime.background import attempt
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.store import jobs as history
from custodian.store.jobs import RunOutcome
from custodian.upkeep import canary
from custodian.upkeep.jobs import runner
from custodian.upkeep.jobs.registry import JOBS, Job
from custodian.upkeep.jobs.uptime import Uptime

# A run that goes wrong is tried again, as when the network is not back yet after sleep; but not without end.
MOST_ATTEMPTS = 3
RETRY_AFTER = timedelta(minutes=20)
# Jobs that are due together go in order, the morning message last. A slow one holds up the next for this long.
TURN_SECONDS = 120.0
_PACE_SECONDS = 60
_TASK = "Scheduling jobs"


@contextmanager
def running(runtime: Runtime) -> Iterator[None]:
    """Run the jobs in the background, until `runtime.stopping` is set."""
    scheduler = Scheduler(runtime)
    attempt(runtime, _TASK, scheduler.prepare)
    thread = threading.Thread(target=scheduler.run, name="scheduler", daemon=True)
    thread.start()
    try:
        yield
    finally:
        runtime.stopping.set()
        thread.join()


class Scheduler:
    def __init__(self, runtime: Runtime, jobs: Sequence[Job] = tuple(JOBS.values())) -> None:
        self._runtime, self._jobs = runtime, jobs
        self._uptime = Uptime.load(runtime.home) or Uptime.begin(clock.now())
        self._threads: dict[str, threading.Thread] = {}
        # The attempts are kept here as well as in the history, which cannot be written on a full disk.
        self._tried: dict[str, list[datetime]] = {job.name: [] for job in jobs}

    def prepare(self) -> None:
        """Take over from the daemon before."""
        self._mark()
        canary.remember_inbox(self._runtime.home)
        with self._runtime.writing() as writer:
            history.close_abandoned(writer)

    def run(self) -> None:
        pace = schedule.Scheduler()
        pace.every().minute.at(":00").do(self.look)
        pace.run_all()
        # The wait is never longer than the pace, because `schedule` counts in local time and would sit out an hour that
        # is repeated.
        while not self._runtime.stopping.wait(min(pace.idle_seconds or 0, _PACE_SECONDS)):
            pace.run_all()
        for thread in self._threads.values():
            thread.join()

    def look(self) -> None:
        """Start whatever is due."""
        attempt(self._runtime, _TASK, self._mark)
        for job in self._jobs:
            attempt(self._runtime, f"Starting the job {job.name}", partial(self._start_if_due, job))

    def _start_if_due(self, job: Job) -> None:
        if not self._runtime.stopping.is_set() and self._is_due(job, clock.now()):
            self._give_turn(job)
            attempt(self._runtime, _TASK, self._mark)

    def _mark(self) -> None:
        status = last_status(self._runtime.home)
        self._uptime = self._uptime.marked(status.device if status else None)
        self._uptime.save(self._runtime.home)

    def _is_due(self, job: Job, now: datetime) -> bool:
        timetable = job.timetable(self._runtime.settings)
        if not timetable or (due := timetable.latest(now)) < self._uptime.since:
            return False
        with self._runtime.reading() as reader:
            runs = history.scheduled_since(reader, job.name, due, now)
        tried = self._tried[job.name] = [at for at in self._tried[job.name] if due <= at <= now]
        if max(len(runs), len(tried)) >= MOST_ATTEMPTS or any(run.outcome is RunOutcome.OK for run in runs):
            return False
        resting = any(now - at < RETRY_AFTER for at in (*tried, *(run.started_at for run in runs)))
        return not resting and not runner.is_running(self._runtime, job)

    def _give_turn(self, job: Job) -> None:
        def run() -> None:
            # The owner may have started it by hand a moment ago. It is then still due at a later look.
            with suppress(RefusedError):
                runner.run(self._runtime, job, scheduled=True)

        self._tried[job.name].append(clock.now())
        thread = self._threads[job.name] = threading.Thread(target=run, name=f"watching {job.name}", daemon=True)
        thread.start()
        thread.join(TURN_SECONDS)
