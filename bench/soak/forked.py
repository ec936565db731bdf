"""A daemon that starts in a moment, and shows from outside which of its parts is in a write transaction."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from bench.soak import command
from custodian.runtime.process import Runtime
from custodian.store.writer import Writer

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["bench.soak.preloaded", __name__])


class Part(IntEnum):
    START = 0
    INTAKE = 1
    STATEMENTS = 2
    JOBS = 3
    OTHER = 4


class Forked:
    def __init__(self, env: dict[str, str], log: Path) -> None:
        # How often each part has begun or ended a transaction. An odd number means that one is open.
        self._edges = _CONTEXT.RawArray("i", len(Part))
        self._process = _CONTEXT.Process(target=_serve, args=(env, log, self._edges), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def transactions(self, part: Part) -> int:
        """How many the part has begun."""
        return (self._edges[part] + 1) // 2

    def writing(self) -> Part | None:
        return next((part for part in Part if self._edges[part] % 2), None)

    def poll(self) -> int | None:
        return self._process.exitcode

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> None:
        self._process.join()


def _serve(env: dict[str, str], log: Path, edges: MutableSequence[int]) -> None:
    from custodian.daemon import Daemon
    from custodian.intake.statements.queue import TASK

    os.environ.update(env)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    writing, loop, started = Runtime.writing, Daemon._loop, threading.Event()

    def part_of(thread: str) -> Part:
        if thread == "MainThread":
            return Part.INTAKE if started.is_set() else Part.START
        return Part.STATEMENTS if thread == TASK else Part.JOBS if thread.startswith("job ") else Part.OTHER

    @contextmanager
    def counted(runtime: Runtime) -> Iterator[Writer]:
        part = part_of(threading.current_thread().name)
        with runtime.exclusive():
            edges[part] += 1
            try:
                with writing(runtime) as writer:
                    yield writer
            finally:
                edges[part] += 1

    Runtime.writing, Daemon._loop = counted, lambda *given: started.set() or loop(*given)
    sys.argv = ["custodian", "run"]
    command.main()
