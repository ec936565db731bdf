"""Health, the jobs, the self-score, and what the judge has learned."""

from contextlib import suppress

from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.domain.errors import CustodianError
from custodian.review.learning import refitting
from custodian.runtime.status import last_status
from custodian.servers.web.visit import Visit, go
from custodian.store import jobs as runs
from custodian.store import tuning
from custodian.store.database import DatabaseError
from custodian.store.lock import daemon_runs
from custodian.store.queries import review
from custodian.upkeep.alerts import last_morning
from custodian.upkeep.health import examine
from custodian.upkeep.jobs import registry
from custodian.upkeep.report.charts import charts
from custodian.upkeep.report.weekly import SPAN

_TUNINGS_SHOWN = 5
# Up to this many records, verifying every one is quick enough for a page.
_VERIFIED_AT_ONCE = 3000


def overview(visit: Visit) -> Response:
    """Show the verdict at once.

    In a large memory, the check that reads every record runs only when there is a reason.
    """
    morning = last_morning(visit.runtime.home)
    return _page(visit, verify=visit.site.found_a_fault or bool(morning and morning.checks_failed) or _is_small(visit))


def check(visit: Visit) -> Response:
    return _page(visit, verify=True)


def roll_back(visit: Visit) -> Response:
    visit.act(ops.roll_back())
    return go("/health")


def _is_small(visit: Visit) -> bool:
    with suppress(CustodianError, DatabaseError), visit.runtime.reading() as reader:
        return reader.last_record() <= _VERIFIED_AT_ONCE
    return True


def _page(visit: Visit, verify: bool) -> Response:
    home, health = visit.runtime.home, examine(visit.runtime, verify=verify)
    if verify:
        visit.site.found_a_fault = not health.ok
    running = daemon_runs(home.lock)
    verdict = {"health": health, "verified": verify, "running": running, "daemon": running and last_status(home)}
    try:
        return visit.page("health", 200, **verdict, **_history(visit))
    except (CustodianError, DatabaseError):
        if not verify:
            return _page(visit, verify=True)
        # The verdict names the cause, and is most needed when the database cannot be read.
        return visit.bare("health", 200, **verdict, runs={}, charts=None)


def _history(visit: Visit) -> dict[str, object]:
    now = clock.now()
    with visit.runtime.reading() as reader:
        return {
            "runs": {name: next(iter(runs.history(reader, name, 1)), None) for name in registry.JOBS},
            "charts": charts(reader, now - SPAN, now),
            "errors": refitting.error_rate(reader),
            "examples": sum(given.label is not None for given in review.answers(reader)),
            "tunings": tuning.adoptions(reader, _TUNINGS_SHOWN),
        }
