"""Aims each kill at a part of the daemon, and finds out afterwards what it struck."""

import random
import time
from collections import Counter
from itertools import cycle

from bench.soak.forked import Forked, Part
from bench.soak.rig import Rig
from custodian.store.jobs import RunOutcome
from custodian.upkeep.jobs.registry import JOBS

_START, _INTAKE, _STATEMENTS, _JOBS = Part.START, Part.INTAKE, Part.STATEMENTS, Part.JOBS
_AIMS = (_INTAKE, _STATEMENTS, _INTAKE, _JOBS, _INTAKE, _START, _INTAKE, _STATEMENTS, _INTAKE, _JOBS)
# After the moment aimed at, a kill waits between these powers of ten of a second. The short waits end inside the
# transaction, the middle ones between its commit and the receipt, and the long ones anywhere.
_WAIT = (-3.0, -0.5)
_WAIT_IN_A_JOB = (-2.0, 0.4)
# A part that has had nothing to do for this long is killed idle.
_IDLE_SECONDS = 1.0
_LOOK_SECONDS = 0.004


class Killer:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._chance = rig, random.Random(1)
        self._aims, self._jobs = cycle(_AIMS), cycle(JOBS)
        self._start_seconds = 0.1
        self.struck = Counter[str]()

    def start_and_kill(self) -> None:
        rig, aim = self._rig, next(self._aims)
        job = next(self._jobs) if aim is Part.JOBS else None
        daemon = rig.fork(job)
        began = time.monotonic()
        if aim is Part.START and rig.can_bear_a_kill():
            time.sleep(self._chance.uniform(0, self._start_seconds))
        else:
            rig.until(rig.is_ready, every=5 * _LOOK_SECONDS)
            self._start_seconds = time.monotonic() - began
            rig.until(rig.can_bear_a_kill)
            if job:
                time.sleep(10 ** self._chance.uniform(*_WAIT_IN_A_JOB))
            else:
                self._await_transaction(daemon, aim)
                time.sleep(10 ** self._chance.uniform(*_WAIT))
        rig.kill()
        self.struck.update(self._in_hand(daemon, job))

    def _await_transaction(self, daemon: Forked, part: Part) -> None:
        rig, wanted = self._rig, daemon.transactions(part) + self._chance.randint(1, 2)
        look_again = time.monotonic() + _IDLE_SECONDS

        def is_due() -> bool:
            nonlocal look_again
            if time.monotonic() > look_again:
                look_again = time.monotonic() + _IDLE_SECONDS
                return rig.is_drained() and (part is not Part.STATEMENTS or not rig.uncompared())
            return daemon.transactions(part) >= wanted

        rig.until(is_due, every=_LOOK_SECONDS)

    def _in_hand(self, daemon: Forked, job: str | None) -> list[str]:
        """The threads work side by side, so one kill may strike several."""
        rig, writing = self._rig, daemon.writing()
        ready = rig.is_ready()
        in_job = job and any(run.outcome is RunOutcome.RUNNING for run in rig.runs(job)[:1])
        found = {
            "while starting": not ready,
            "with a file in hand": ready and rig.has_file_in_hand(),
            "in a transaction of intake": writing is Part.INTAKE,
            "with statements to compare": ready and rig.uncompared(),
            "in a transaction of statements": writing is Part.STATEMENTS,
            f"in the job {job}": in_job,
            "in a transaction of a job": writing is Part.JOBS,
        }
        return [name for name, holds in found.items() if holds] or ["idle"]
