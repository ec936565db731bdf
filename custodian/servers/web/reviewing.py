"""The review, one item at a time."""

from urllib.parse import quote

from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.operations.declaring import as_typed
from custodian.review.items import label_of
from custodian.review.learning import refitting
from custodian.review.questions import Questions
from custodian.review.selection import WEEK, select
from custodian.servers.web.visit import Visit, go
from custodian.store.queries import review


def queue(visit: Visit) -> Response:
    """The item named by `at` if the queue still holds it, else its first."""
    return _show(visit, None)


def item(visit: Visit) -> Response:
    """One item, such as a message links to, whether or not this week's queue holds it."""
    return _show(visit, visit.id)


def answer(visit: Visit) -> Response:
    ids = [str(name) for name in visit.form.getlist("id")]
    given, text, random = visit.field("answer"), visit.field("text") or None, bool(visit.field("random"))
    reply = visit.act(ops.answer(ids=ids, answer=as_typed(given), text=text, random=random))
    counts = {"answered": len(reply.answered), "gone": len(reply.gone)}
    return go("/review", at=visit.field("next"), more=visit.field("more"), **counts)


def take_back(visit: Visit) -> Response:
    reopened = visit.act(ops.take_back())
    return go(f"/review/{quote(reopened[0])}", more=visit.field("more"), reopened=1)


def _show(visit: Visit, item_id: str | None) -> Response:
    settings = visit.runtime.settings
    with visit.runtime.reading() as reader:
        week = select(reader, settings, more="more" in visit.query)
        wanted = item_id or visit.query.get("at")
        shown = next((item for item in week.items if item.id == wanted), None)
        if item_id and not shown:
            shown = Questions(reader, settings).find(item_id)
        settled = bool(item_id and not shown)
        lately = review.answers(reader, since=clock.now() - WEEK)
        errors = refitting.error_rate(reader)
    # A link to something settled must not put another question under the owner's thumb.
    shown = shown or (None if settled else next(iter(week.items), None))
    ids = [item.id for item in week.items]
    place = ids.index(shown.id) if shown and shown.id in ids else -1
    return visit.page(
        "review",
        queue=week,
        item=shown,
        settled=settled,
        previous=ids[place - 1] if place > 0 else None,
        following=ids[place + 1] if place + 1 < len(ids) else None,
        last=label_of(lately[-1].topic, lately[-1].answer) if lately else None,
        errors=errors,
    )
