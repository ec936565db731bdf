"""Follows the log, and rebuilds the views once it has come to rest."""

import time
from contextlib import AbstractContextManager, nullcontext
from datetime import date

from custodian import clock
from custodian.runtime.background import repeating
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.entities import entity_index
from custodian.store.pages import membership
from custodian.upkeep.views.building import MANIFEST, build

TASK = "Writing the views"
LOOK_SECONDS = 1.0
# While decisions keep coming, the views are no further behind than this, unless a pass takes long.
PATIENCE_SECONDS = 60.0
# The longest stretch of rendering; a first build of thousands of files takes many.
SLICE_SECONDS = 2.0
# While decisions keep coming, the rest after a pass is this many times its length.
REST_PER_PASS = 30
RETRY_SECONDS = 30.0


def keeping_current(runtime: Runtime) -> AbstractContextManager[None]:
    return (
        repeating(runtime, TASK, LOOK_SECONDS, ViewUpdater(runtime).look) if runtime.settings.views else nullcontext()
    )


def rebuild(runtime: Runtime) -> str:
    """Bring every view up to date now."""
    return f"Wrote {build(runtime, runtime.stopping.is_set)} view(s)."


class ViewUpdater:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._seen: int | None = None
        self._built: tuple[int, date] | None = None
        self._built_at = clock.now()
        self._due_at = time.monotonic() + PATIENCE_SECONDS
        self._failure: tuple[Exception, float] | None = None

    def look(self) -> None:
        """Rebuild the views if it is time. When nothing has changed, this costs a few indexed queries."""
        now = clock.now()
        with self._runtime.reading() as reader:
            edition = reader.last_decision() + entity_index.edition(reader)
            state = (edition, now.astimezone(self._runtime.settings.zone).date())
            is_reading = bool(statements.next_in_queue(reader, 1))
            lapsed = membership.any_expired(reader, self._built_at, now)
        busy, self._seen = is_reading or self._seen not in (None, state[0]), state[0]
        if state == self._built and not lapsed and (self._runtime.home.views / MANIFEST).exists():
            self._due_at = max(self._due_at, time.monotonic() + PATIENCE_SECONDS)
        elif self._failure and time.monotonic() < self._failure[1]:
            raise self._failure[0].with_traceback(None)
        elif not busy or time.monotonic() >= self._due_at:
            self._built, self._built_at = state if self._pass() else None, now

    def _pass(self) -> bool:
        """Return whether it got to the end."""
        self._runtime.demand.wait_until_idle()
        began = time.monotonic()
        ends: float | None = None
        stopped = False

        def must_stop() -> bool:
            # The slice starts with the first file, so that slow planning cannot use it all up.
            nonlocal ends, stopped
            ends = ends or time.monotonic() + SLICE_SECONDS
            self._runtime.demand.wait_until_idle()
            stopped = self._runtime.stopping.is_set() or time.monotonic() > ends
            return stopped

        self._built = self._failure = None
        try:
            build(self._runtime, must_stop)
        except Exception as error:
            self._failure = (error, time.monotonic() + RETRY_SECONDS)
            raise
        finally:
            self._due_at = time.monotonic() + max(PATIENCE_SECONDS, REST_PER_PASS * (time.monotonic() - began))
        return not stopped
