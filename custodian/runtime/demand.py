"""Whether anyone is waiting on this process, so that chores can step aside: its threads share one interpreter."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Requests come in bursts, so a chore starts only after this long without one.
_LULL_SECONDS = 0.05
# Under unending demand a chore still takes a step this often.
_LONGEST_WAIT_SECONDS = 5.0


class Demand:
    def __init__(self) -> None:
        # This is called with what was waited for, and for how many seconds. The metrics replace it when they are
        # switched on.
        self.report: Callable[[str, float], None] = lambda what, seconds: None
        self._lock = threading.Lock()
        self._waiting = 0
        self._last = 0.0

    @contextmanager
    def serving(self, what: str = "batch") -> Iterator[None]:
        began = time.monotonic()
        with self._lock:
            self._waiting += 1
        try:
            yield
        finally:
            with self._lock:
                self._waiting, self._last = self._waiting - 1, time.monotonic()
            self.report(what, time.monotonic() - began)

    def wait_until_idle(self) -> None:
        """Return once nobody is waiting on this process. A chore calls this between two of its steps."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while (self._waiting or time.monotonic() < self._last + _LULL_SECONDS) and time.monotonic() < deadline:
            time.sleep(_LULL_SECONDS)
