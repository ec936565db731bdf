"""The page that shows what agents are told at the start of a conversation, and why."""

from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.operations.declaring import as_typed
from custodian.recall.briefing import Briefing, kept_out_items
from custodian.servers.web.visit import Visit, go
from custodian.store.queries import browse

_RUNNERS_UP = 30


def show(visit: Visit) -> Response:
    settings, scope = visit.runtime.settings, visit.query.get("scope")
    with visit.runtime.reading() as reader:
        briefing = Briefing(reader, settings, scope, settings.start_budget)
        kept_out, scopes = kept_out_items(reader, scope, clock.now()), browse.scopes(reader)
    lists = {"runners_up": briefing.runners_up()[:_RUNNERS_UP], "kept_out": kept_out}
    return visit.page("briefing", 200, briefing=briefing, budget=settings.start_budget, scopes=scopes, **lists)


def choose(visit: Visit) -> Response:
    start = as_typed(visit.field("start") or None)
    done = visit.act(ops.choose_line(id=visit.field("record"), choice=as_typed(visit.field("choice")), start=start))
    return go("/briefing", scope=visit.field("scope"), done=done.id)
