"""Running one job: within its time limit, with its work checked and its run recorded."""

import copy
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path

import structlog

from custodian import clock
from custodian.domain.errors import CustodianError, RefusedError
from custodian.runtime.background import attempt
from custodian.runtime.process import Runtime
from custodian.store import jobs as history
from custodian.store.database import DatabaseError
from custodian.store.jobs import JobRun, RunOutcome
from custodian.text.secrets.masking import mask
from custodian.upkeep.jobs.registry import Job, Start

_LOOK_SECONDS = 0.2
# How long a job that is asked to stop may take to reach the end of its step.
_PARTING_SECONDS = 3.0
_SUMMARY_LENGTH = 600

log = structlog.get_logger()

Ending = tuple[RunOutcome, str]

# A thread cannot be killed, so a job that outlives its limit keeps its lock, and is not started a second time.
_locks: dict[tuple[Path, str], threading.Lock] = {}


def is_running(runtime: Runtime, job: Job) -> bool:
    return _lock(runtime, job).locked()


def run(runtime: Runtime, job: Job, *, scheduled: bool = False) -> JobRun:
    """Run a job to its end or its limit. Its failure is an outcome, not an exception."""
    lock = _lock(runtime, job)
    if not lock.acquire(blocking=False):
        raise RefusedError(f"The job {job.name} is running already. `custodian job list` shows since when.")
    began, ticks = JobRun(job=job.name, scheduled=scheduled, started_at=clock.now()), time.monotonic()
    _record(runtime, began)
    own, ending = _with_own_stop(runtime), Future[Ending]()

    def work() -> None:
        try:
            result = _work_and_check(own, job, Start(began.started_at, time.time()))
        finally:
            lock.release()
        ending.set_result(result)

    threading.Thread(target=work, name=f"job {job.name}", daemon=True).start()
    outcome, summary = RunOutcome.INTERRUPTED, "The command was stopped."
    try:
        outcome, summary = _supervise(runtime, own, job, ending)
    finally:
        own.stopping.set()
        summary = mask(" ".join(summary.split()))[:_SUMMARY_LENGTH]
        seconds = round(time.monotonic() - ticks, 3)
        ended = began.model_copy(update={"outcome": outcome, "summary": summary, "seconds": seconds})
        _record(runtime, ended)
    (log.info if outcome is RunOutcome.OK else log.error)(f"job {job.name}: {outcome}", summary=summary)
    return ended


def _lock(runtime: Runtime, job: Job) -> threading.Lock:
    return _locks.setdefault((runtime.home.path, job.name), threading.Lock())


def _with_own_stop(runtime: Runtime) -> Runtime:
    """Return a runtime with the same writer, models and caches, and a `stopping` that ends this job alone."""
    own = copy.copy(runtime)
    own.models, own.stopping = runtime.models, threading.Event()
    return own


def _work_and_check(runtime: Runtime, job: Job, start: Start) -> Ending:
    try:
        summary = job.work(runtime)
        if not job.left_its_mark(runtime, start):
            return RunOutcome.DID_NOTHING, f"It reported success, but {job.missing_mark}."
    except (CustodianError, OSError, DatabaseError) as error:
        return RunOutcome.FAILED, str(error)
    except Exception as error:
        log.exception(f"job {job.name} failed")
        # The message of an unforeseen error may quote a record, and a purge does not reach the history.
        return RunOutcome.FAILED, f"It raised {type(error).__name__}. The log says more."
    return RunOutcome.OK, summary


def _supervise(runtime: Runtime, own: Runtime, job: Job, ending: Future[Ending]) -> Ending:
    deadline = time.monotonic() + job.limit.total_seconds()
    while not wait([ending], _LOOK_SECONDS).done:
        if runtime.stopping.is_set():
            own.stopping.set()
            wait([ending], _PARTING_SECONDS)
            return RunOutcome.INTERRUPTED, "The daemon was stopped."
        if time.monotonic() > deadline:
            return RunOutcome.TIMED_OUT, f"It was told to stop at its limit of {job.limit}."
    return ending.result()


def _record(runtime: Runtime, run: JobRun) -> None:
    """Record a run, if that is possible.

    The job runs even if this fails: on a full disk, the morning message matters most.
    """

    def save() -> None:
        with runtime.writing() as writer:
            history.save(writer, run)

    attempt(runtime, "Recording a job's run", save)
