"""Whether anyone is waiting on this process, so that chores can step aside: its threads share one interpreter."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Requests come in bursts, so a chore starts only after this long without one.
_LULL_SECONDS = 0.05
# Under unending demand a chore still takes a step this often.
_LONGEST_WAIT_SECONDS = 5.0
BATCH = "batch"


class Demand:
    def __init__(self) -> None:
        # This is called with what was waited for, and for how many seconds. The metrics replace it when they are
        # switched on.
        self.report: Callable[[str, float], None] = lambda what, seconds: None
        self._lock = threading.Lock()
        # Both are kept by whether it is a batch of intake.
        self._waiting: Counter[bool] = Counter()
        self._last = {True: 0.0, False: 0.0}

    @contextmanager
    def serving(self, what: str = BATCH) -> Iterator[None]:
        began, is_batch = time.monotonic(), what == BATCH
        with self._lock:
            self._waiting[is_batch] += 1
        try:
            yield
        finally:
            with self._lock:
                self._waiting[is_batch] -= 1
                self._last[is_batch] = time.monotonic()
            self.report(what, time.monotonic() - began)

    def wait_until_idle(self, *, beside_intake: bool = False) -> None:
        """Return once nobody is waiting on this process. A chore calls this between two of its steps.

        One that may run `beside_intake` waits only for readers.
        """
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while (self._is_busy(False) or (not beside_intake and self._is_busy(True))) and time.monotonic() < deadline:
            time.sleep(_LULL_SECONDS)

    def _is_busy(self, with_batches: bool) -> bool:
        return bool(self._waiting[with_batches]) or time.monotonic() < self._last[with_batches] + _LULL_SECONDS
