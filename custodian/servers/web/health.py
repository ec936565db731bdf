"""Health, the jobs, the self-score, and what the judge has learned."""

from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.review.learning import refitting
from custodian.runtime.status import last_status
from custodian.servers.web.visit import Visit, go
from custodian.store import jobs as runs
from custodian.store import tuning
from custodian.store.lock import daemon_runs
from custodian.store.queries import review
from custodian.upkeep.health import examine
from custodian.upkeep.health.findings import Health
from custodian.upkeep.jobs import registry
from custodian.upkeep.report.charts import charts
from custodian.upkeep.report.weekly import SPAN

_TUNINGS_SHOWN = 5


def overview(visit: Visit) -> Response:
    """What is known already. The whole check reads every record, so it runs only when asked."""
    return _page(visit, None)


def check(visit: Visit) -> Response:
    return _page(visit, examine(visit.runtime))


def roll_back(visit: Visit) -> Response:
    visit.act(ops.roll_back())
    return go("/health")


def _page(visit: Visit, health: Health | None) -> Response:
    home, now = visit.runtime.home, clock.now()
    running = daemon_runs(home.lock)
    with visit.runtime.reading() as reader:
        values = {
            "runs": {name: next(iter(runs.history(reader, name, 1)), None) for name in registry.JOBS},
            "charts": charts(reader, now - SPAN, now),
            "errors": refitting.error_rate(reader),
            "examples": sum(given.label is not None for given in review.answers(reader)),
            "tunings": tuning.adoptions(reader, _TUNINGS_SHOWN),
        }
    return visit.page("health", 200, health=health, running=running, daemon=running and last_status(home), **values)
