"""The daemon under test: starting it, watching it, and doing it harm."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

from bench.soak import command
from bench.soak.forked import Forked
from custodian import Client, clock
from custodian.config.home import Home
from custodian.files import write_atomically
from custodian.intake.inbox.attempts import MOST_ATTEMPTS
from custodian.intake.inbox.folder import Inbox
from custodian.runtime.process import Runtime
from custodian.runtime.status import last_status
from custodian.store import jobs, statements
from custodian.store.reader import Reader
from custodian.upkeep.jobs.registry import JOBS

_PATIENCE_SECONDS = 600

T = TypeVar("T")


class Rig:
    daemon: Forked | subprocess.Popen[bytes]

    def __init__(self, home: Home) -> None:
        self.home, self.log = home, Path(tempfile.mkstemp(suffix=".log")[1])
        self._env = {"CUSTODIAN_HOME": str(home.path), "CUSTODIAN_TIMEZONE": "UTC"}
        self._runtime, self._shift = Runtime(home), timedelta()
        self.move_clock()

    def fork(self, job: str | None) -> Forked:
        """Start a daemon in which this job is due at once, and no other."""
        times = {f"CUSTODIAN_{name.upper()}_AT": "off" for name in JOBS}
        if job:
            times[f"CUSTODIAN_{job.upper()}_AT"] = f"{self.move_clock(minutes=1):%H:%M}"
        self.daemon = forked = Forked(self._env | times, self.log)
        return forked

    def start(self, llm: str | None) -> None:
        """Start the daemon as its owner would, in a new process and with every job."""
        env = {**os.environ, **self._env, "CUSTODIAN_LLM_MODEL": llm or ""}
        with self.log.open("a") as log:
            self.daemon = subprocess.Popen([sys.executable, "-m", command.__name__, "run"], env=env, stderr=log)
        self.until(self.is_ready)

    def kill(self) -> None:
        self.daemon.kill()
        self.daemon.wait()

    def move_clock(self, **span: float) -> datetime:
        """Returns the daemon's new time."""
        self._shift += timedelta(**span)
        write_atomically(self.home.path / command.SHIFT, str(self._shift.total_seconds()))
        return clock.now() + self._shift

    def until(self, condition: Callable[[], object], every: float = 0.05) -> None:
        """The daemon has hung if it has logged and compared nothing for a long time."""
        deadline, progress = time.monotonic() + _PATIENCE_SECONDS, None
        while not condition():
            if time.monotonic() > deadline and progress != (progress := (self.log.stat().st_size, self.uncompared())):
                deadline = time.monotonic() + _PATIENCE_SECONDS
            if self.daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The daemon ended or hung. Its log is {self.log}")
            time.sleep(every)

    def is_ready(self) -> bool:
        return bool((status := last_status(self.home)) and status.pid == self.daemon.pid)

    def has_file_in_hand(self) -> bool:
        return any(self.home.inbox.glob(".claimed/*"))

    def is_drained(self) -> bool:
        return not any(self.home.inbox.glob("*.json")) and not self.has_file_in_hand()

    def can_bear_a_kill(self) -> bool:
        """An item that is in hand at too many deaths in a row is taken for their cause, and rejected."""
        with suppress(OSError):
            return all(claim.attempts()[1] < MOST_ATTEMPTS - 1 for claim in Inbox.all_of(self.home)[0].claims())
        return False

    def uncompared(self) -> int:
        """The length of the statement queue."""
        return self.read(statements.queue_length)

    def runs(self, job: str) -> list[jobs.JobRun]:
        """The latest first."""
        return self.read(lambda reader: jobs.history(reader, job))

    def read(self, query: Callable[[Reader], T]) -> T:
        with self._runtime.reading() as reader:
            return query(reader)

    def fill_disk(self, release: Callable[[], None]) -> None:
        ballast = self.home.path.parent / "ballast"
        errors = self.log.read_text().count("intake failed")
        # The daemon stands still meanwhile, so that it has work left when the disk is full.
        os.kill(self.daemon.pid, signal.SIGSTOP)
        release()
        self.until(lambda: not self.is_drained())
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        os.kill(self.daemon.pid, signal.SIGCONT)
        self.until(lambda: self.log.read_text().count("intake failed") > errors)
        ballast.unlink()

    def kill_llm(self) -> int:
        """Two facts that cannot simply replace each other make a conflict, which wakes the LLM."""
        texts = ["The depot opens at 7 and closes at 18.", "The depot now closes at 20."]
        Client(self.home.path, agent="soak").submit_many([{"text": text, "scope": "llm"} for text in texts])

        def children() -> list[int]:
            lists = Path(f"/proc/{self.daemon.pid}/task").glob("*/children")
            with suppress(OSError):
                return [int(pid) for path in lists for pid in path.read_text().split()]
            return []

        self.until(children)
        for pid in (found := children()):
            os.kill(pid, signal.SIGKILL)
        return len(found)

    def megabytes(self) -> list[int]:
        """The daemon's memory, and its write-ahead log."""
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        resident = next(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmRSS"))
        return [resident >> 10, Path(f"{self.home.database}-wal").stat().st_size >> 20]
