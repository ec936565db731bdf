"""The review, one item at a time."""

from urllib.parse import quote

from starlette.responses import Response

from custodian import operations as ops
from custodian.domain.record import Value
from custodian.operations.declaring import as_typed
from custodian.review import answers, selection
from custodian.review.items import Answer, ReviewItem
from custodian.review.learning import refitting
from custodian.review.showing import Showing
from custodian.servers.web import editing
from custodian.servers.web.visit import Visit, go
from custodian.store.queries.browse import RowNumber


class _Answered(Value):
    """The number of the answer that led to this page."""

    answered: RowNumber | None = None


def queue(visit: Visit) -> Response:
    """Show the item named by `at` if the queue still holds it, or else the queue's first."""
    return _show(visit, None)


def item(visit: Visit) -> Response:
    """Show one item, such as a message links to, whether or not this week's queue holds it."""
    return _show(visit, visit.id)


def answer(visit: Visit) -> Response:
    pick, more = visit.field("pick"), visit.field("more")
    given = Answer.OLDER if pick else visit.field("answer")
    reply = visit.act(
        ops.answer(
            ids=[pick] if pick else visit.fields("id"),
            answer=as_typed(given),
            edits=editing.edits(visit.form) if given == Answer.EDIT else None,
            only=visit.fields("only") if visit.field("listed") else None,
            random=bool(visit.field("random")),
        )
    )
    if reply.moved:
        return go(f"/review/{quote(reply.moved[0])}", more=more, answered=reply.n, moved=1)
    return go("/review", at=visit.field("next"), more=more, answered=reply.n, gone=len(reply.gone))


def take_back(visit: Visit) -> Response:
    reopened = visit.act(ops.take_back(n=as_typed(visit.field("n"))))
    return go(f"/review/{quote(reopened[0])}", more=visit.field("more"), reopened=1)


def _show(visit: Visit, item_id: str | None) -> Response:
    settings = visit.runtime.settings
    with visit.runtime.reading() as reader:
        week = selection.select(reader, settings, more="more" in visit.query)
        wanted = item_id or visit.query.get("at")
        shown = next((item for item in week.items if item.id == wanted), None)
        if item_id and not shown:
            shown = selection.find(reader, settings, item_id)
        # A link to something settled must not put another question under the owner's thumb.
        settled = bool(item_id and not shown)
        shown = shown or (None if settled else next(iter(week.items), None))
        values = {
            "draft": Showing(reader, settings).get(shown.draft.id) if shown else None,
            "last": answers.describe(reader, settings, visit.asked(_Answered).answered),
            "errors": refitting.error_rate(reader),
        }
    return visit.page(
        "review", 200, queue=week, item=shown, settled=settled, **_neighbours(week.items, shown), **values
    )


def _neighbours(items: list[ReviewItem], shown: ReviewItem | None) -> dict[str, str | None]:
    ids = [item.id for item in items]
    place = ids.index(shown.id) if shown and shown.id in ids else -1
    return {
        "previous": ids[place - 1] if place > 0 else None,
        "following": ids[place + 1] if place + 1 < len(ids) else None,
    }
