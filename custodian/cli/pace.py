"""How long a long command still needs."""

import time
from collections.abc import Callable

_SECONDS_BETWEEN_LINES = 20


class TimeLeft:
    def __init__(self, total: int | None, timer: Callable[[], float] = time.monotonic) -> None:
        self._total, self._timer = total, timer
        self._last_line = timer()
        # The first step also loads the models, so the pace is taken from its end.
        self._first: tuple[float, int] | None = None
        self.done = 0
        self.time_left = ""

    def advance(self, count: int) -> None:
        if not count:
            return
        now, self.done = self._timer(), self.done + count
        began, done_then = self._first = self._first or (now, self.done)
        if self._total and self.done >= self._total:
            self.time_left = "finishing"
        elif self._total and self.done > done_then:
            self.time_left = _in_words((self._total - self.done) * (now - began) / (self.done - done_then))

    def is_worth_a_line(self) -> bool:
        """Return whether it is time to print the estimate again."""
        if not self.time_left or self._timer() - self._last_line < _SECONDS_BETWEEN_LINES:
            return False
        self._last_line = self._timer()
        return True


def _in_words(seconds: float) -> str:
    if seconds < 60:
        return "under a minute left"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"about {hours} h {minutes} min left" if hours else f"about {minutes} min left"
