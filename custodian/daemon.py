"""The daemon: the one place where the parts are wired together."""

import ctypes
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import structlog
from threadpoolctl import threadpool_limits

from custodian import clock
from custodian.domain.receipt import Result
from custodian.inference.models import as_model_error
from custodian.intake import note_folders
from custodian.intake.door import classifier
from custodian.intake.extraction import extractor
from custodian.intake.inbox.pace import BATCH_SECONDS
from custodian.intake.inbox.queue import IntakeQueue
from custodian.intake.inbox.watch import Watch
from custodian.intake.statements import queue as statement_queue
from custodian.owner import traces
from custodian.owner.purge import purge_again
from custodian.runtime.background import attempt
from custodian.runtime.process import Runtime
from custodian.runtime.status import DaemonStatus
from custodian.servers import http, metrics, sockets, web
from custodian.servers.systemd.notify import notify
from custodian.store import statements
from custodian.store.lock import DAEMON
from custodian.upkeep import second_opinion, views
from custodian.upkeep.jobs import scheduler

if TYPE_CHECKING:
    from custodian.importing.run import Progress

# How often the inbox is scanned with no event, the status is written, and use is counted.
TICK_SECONDS = 5.0
# A scan of a huge backlog is slow; this keeps scans to a tenth of the time, and the drain linear.
_REST_PER_SCAN = 9
# The first start downloads and converts the models.
_START_SECONDS = 1800
# A search lets go of the interpreter hundreds of times, and at Python's default waits 5 ms each time to get it back.
_SWITCH_SECONDS = 0.0005
_OPEN_FILES = 4096
_LOADING = "Loading the models"

# Each is a context manager that runs its own threads, and costs nothing when it is switched off.
_BESIDE_INTAKE = (
    http.serving,
    web.serving,
    metrics.serving,
    scheduler.running,
    views.keeping_current,
    second_opinion.running,
    extractor.extracting,
    statement_queue.comparing,
    note_folders.following,
    traces.emptying_wal,
)

log = structlog.get_logger()


def run_once(
    runtime: Runtime,
    on_results: Callable[[Sequence[Result]], None] = lambda _: None,
    progress: "Progress" = lambda *_: nullcontext(lambda _: None),
) -> int:
    """Drain the inbox, running no job. Returns how many files are left because they are still being written."""
    with runtime.as_writer("`custodian run --once`"), _stopping_on_signals(runtime.stopping.set):
        _leave_the_cores_to_the_models()
        _check_embedder(runtime)
        intake = IntakeQueue(runtime, on_results)
        intake.drain()
        if extractor.extract_all(runtime, intake.drain):
            intake.drain()
        _compare_statements(runtime, progress)
        attempt(runtime, "Writing the views", partial(views.rebuild, runtime))
        return intake.backlog


def _compare_statements(runtime: Runtime, progress: "Progress") -> None:
    """After an import this takes about as long again as the receipts did, so it has a bar of its own."""

    def waiting() -> int:
        with runtime.reading() as reader:
            return statements.queue_length(reader)

    left = waiting()

    def note_step() -> bool:
        nonlocal left
        before, left = left, min(left, waiting())
        advance(before - left)
        return True

    with progress(statement_queue.TASK, left) as advance:
        statement_queue.catch_up(runtime, note_step)


class Daemon:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._wake = threading.Event()
        self._watch = Watch([runtime.home.inbox, runtime.home.spool], self._wake)
        self._started_at = clock.now()
        self._next_statement: str | None = None
        self._next_statement_since = self._started_at

    def run(self) -> None:
        """Run until stopped. The batch in hand is finished first."""
        runtime = self._runtime
        sys.setswitchinterval(_SWITCH_SECONDS)
        _set_limits()
        _leave_the_cores_to_the_models()
        with runtime.as_writer(DAEMON), _stopping_on_signals(self.stop), ExitStack() as parts:
            _check_embedder(runtime)
            # The database may be an older copy, put back by hand or by Litestream.
            attempt(runtime, "Repeating purges", partial(purge_again, runtime))
            attempt(runtime, "Removing drafts", partial(traces.remove_drafts, runtime.home))
            notify(f"EXTEND_TIMEOUT_USEC={_START_SECONDS * 1_000_000}")
            parts.enter_context(sockets.serving(runtime))
            self._load_models()
            if _LOADING not in runtime.faults:
                _check_embedder(runtime, runtime.models.embedder.size)
            parts.callback(self._watch.stop)
            parts.callback(attempt, runtime, "Counting use", self._count_use)
            for part in _BESIDE_INTAKE:
                parts.enter_context(part(runtime))
            parts.callback(runtime.stopping.set)
            notify("READY=1")
            log.info("running", home=str(runtime.home.path), device=self._device())
            with closing(IntakeQueue(runtime, _log_results, BATCH_SECONDS)) as intake:
                self._loop(intake)
            notify("STOPPING=1")
        log.info("stopped")

    def stop(self) -> None:
        self._runtime.stopping.set()
        self._wake.set()

    def _loop(self, intake: IntakeQueue) -> None:
        next_tick = next_scan = 0.0
        while not self._runtime.stopping.is_set():
            self._runtime.check_files()
            if time.monotonic() >= next_tick:
                self._tick(intake)
                next_tick = time.monotonic() + TICK_SECONDS
            if self._wake.is_set() and (began := time.monotonic()) >= next_scan:
                self._wake.clear()
                attempt(self._runtime, "Scanning the inbox", intake.scan)
                next_scan = began + (time.monotonic() - began) * (1 + _REST_PER_SCAN)
            intake.step()
            work = intake.seconds_to_next()
            rest = min(next_tick - time.monotonic(), TICK_SECONDS if work is None else work)
            if self._wake.is_set():
                self._runtime.stopping.wait(min(rest, next_scan - time.monotonic()))
            else:
                self._wake.wait(rest)

    def _tick(self, intake: IntakeQueue) -> None:
        attempt(self._runtime, "Watching the inbox", self._keep_watching)
        attempt(self._runtime, "Counting use", self._count_use)
        if _LOADING in self._runtime.faults and not intake.backlog:
            self._load_models()
        attempt(self._runtime, "Watching the statement queue", self._watch_statements)
        attempt(self._runtime, "Writing the daemon's status", partial(self._status(intake).save, self._runtime.home))
        _release_freed_memory()
        # Also during an outage: a restart mends neither a full disk nor a model, and would take search down too.
        notify("WATCHDOG=1")
        self._wake.set()

    def _status(self, intake: IntakeQueue) -> DaemonStatus:
        return DaemonStatus(
            pid=os.getpid(),
            started_at=self._started_at,
            at=clock.now(),
            device=self._device(),
            device_problem=self._runtime.models.device_problem(),
            backlog=intake.backlog,
            statements_waiting_since=self._next_statement_since if self._next_statement else None,
            faults=list(dict.fromkeys(filter(None, [intake.fault, *self._runtime.faults.copy().values()]))),
        )

    def _device(self) -> str | None:
        return None if _LOADING in self._runtime.faults else self._runtime.models.device()

    def _watch_statements(self) -> None:
        """Note since when the same record has been first in the statement queue."""
        with self._runtime.reading() as reader:
            first = next((record.id for record in statements.next_in_queue(reader, 1)), None)
        if first != self._next_statement:
            self._next_statement, self._next_statement_since = first, clock.now()

    def _keep_watching(self) -> None:
        self._runtime.home.make_folders()
        self._watch.renew()

    def _count_use(self) -> None:
        if self._runtime.tally:
            with self._runtime.writing() as writer:
                self._runtime.tally.flush(writer)

    def _load_models(self) -> None:
        def load() -> None:
            models = self._runtime.models
            models.load()
            with as_model_error("door"):
                classifier.load(models.embedder.name)

        attempt(self._runtime, _LOADING, load)


def _check_embedder(runtime: Runtime, size: int | None = None) -> None:
    with runtime.reading() as reader:
        reader.check_embedder(runtime.models.embedder.name, size)


def _set_limits() -> None:
    """Here as well as in the units, which may be an earlier release's, or not systemd's."""
    # A core dump would hold stored text, out of a purge's reach.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    # macOS allows only 256 open files unless a process asks for more.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard), hard))


def _leave_the_cores_to_the_models() -> None:
    """After each product of matrices, NumPy's helper threads would spin for longer than the product took."""
    threadpool_limits(1, "blas")


def _release_freed_memory() -> None:
    """glibc keeps what the models' batches free, hundreds of megabytes, until it is asked. Other C libraries do not."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _log_results(results: Sequence[Result]) -> None:
    # No text and no reason: a purge cannot reach the system's journal.
    for result in results:
        log.info(result.outcome, decision=result.decision_id, record=result.record_id, replay=result.replay)


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(*_: object) -> None:
        # In a thread of its own, since the signal may have interrupted the holder of an event's lock.
        threading.Thread(target=stop).start()

    before = {number: signal.signal(number, handle) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
