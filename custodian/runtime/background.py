"""Chores beside intake: their failures are seen, and end neither them nor the daemon."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

import structlog

from custodian.domain.errors import CustodianError
from custodian.runtime.process import Runtime

# A chore that takes longer to stop is left behind. Each of its writes is whole or absent, so nothing is harmed.
_STOP_SECONDS = 10

log = structlog.get_logger()

T = TypeVar("T")


def attempt(runtime: Runtime, task: str, work: Callable[[], object]) -> None:
    """Do a chore. A failure stands in `runtime.faults`, where health finds it, until the chore succeeds."""
    try:
        work()
    except Exception as error:
        fault = f"{task} failed: {error}"
        if runtime.faults.get(task) != fault:
            log.error(fault, exc_info=not isinstance(error, CustodianError | OSError))
        runtime.faults[task] = fault
    else:
        runtime.faults.pop(task, None)


@contextmanager
def repeating(runtime: Runtime, task: str, seconds: float, work: Callable[[], object]) -> Iterator[None]:
    """Attempt a chore in a thread of its own while the block lasts: at once, and again after each rest of `seconds`."""
    ended = threading.Event()

    def loop() -> None:
        while not runtime.stopping.is_set():
            attempt(runtime, task, work)
            if ended.wait(seconds):
                return

    thread = threading.Thread(target=loop, name=task, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join(_STOP_SECONDS)


def in_background(task: str, work: Callable[[], T]) -> Future[T]:
    """Start work in a daemon thread, and return its future.

    Unlike an executor's thread, this one does not keep the process from ending.
    """
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=task, daemon=True).start()
    return future
