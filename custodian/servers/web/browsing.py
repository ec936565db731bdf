"""The pages that only look: search, records, folders, the journal and the log."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from custodian import clock
from custodian import operations as ops
from custodian.authority.terms import terms_of
from custodian.domain.decision import Logged
from custodian.domain.record import Kind, Record, Status, Value
from custodian.owner.undo import blockers
from custodian.recall.pages import catalog
from custodian.recall.pages.journal import summary
from custodian.review.selection import find
from custodian.servers.web.visit import PAGE_SIZE, Visit, url
from custodian.store.pages import queries
from custodian.store.queries import browse, review

_HITS = 15
# A record that is repeated every hour has thousands of decisions.
_DECISIONS_SHOWN = 30

Day = Annotated[date, Field(ge=date(1000, 1, 1), le=date(9000, 1, 1))]


class _Days(Value):
    day: Day | None = None
    since: Day | None = None
    until: Day | None = None
    skip: int = Field(default=0, ge=0, le=10**9)


def search(visit: Visit) -> Response:
    given, results = visit.query, None
    if text := given.get("q", "").strip():
        kinds = [given["kind"]] if "kind" in given else []
        results = visit.read(
            ops.search(text, k=_HITS, kinds=kinds, all="all" in given, scope=given.get("scope"), explain=True)
        )
    with visit.runtime.reading() as reader:
        scopes = browse.scopes(reader)
    return visit.page("search", results=results, kinds=list(Kind), scopes=scopes)


def records(visit: Visit) -> Response:
    status = visit.query.get("status", Status.ACTIVE)
    wanted = visit.asked(browse.RecordFilter, status=None if status == "any" else status)
    with visit.runtime.reading() as reader:
        found = browse.records(reader, wanted, PAGE_SIZE + 1)
        choices = {"kinds": list(Kind), "scopes": browse.scopes(reader), "agents": browse.agents(reader)}
    return visit.page("records", 200, records=found[:PAGE_SIZE], older=older(visit, found), **choices)


def record(visit: Visit) -> Response:
    settings = visit.runtime.settings
    with visit.runtime.reading() as reader:
        shown = reader.get(visit.id)
        ties = {"Conflicts with": shown.conflicts_with, "Extends": shown.extends, "Drawn from": shown.cites}
        values = {
            "record": shown,
            "confidence": shown.confidence_at(clock.now(), settings.monthly_decay),
            "uses": review.uses(reader, [shown.id]).get(shown.id, 0),
            "terms": terms_of(shown) if shown.kind is Kind.RULE and not shown.purged else [],
            "question": find(reader, settings, shown.id),
            "versions": reader.history(shown.id)[::-1],
            "ties": {name: list(reader.by_ids(ids[:PAGE_SIZE]).values()) for name, ids in ties.items() if ids},
            "entities": browse.named_in(reader, shown),
            "decisions": reader.decisions(record_id=shown.id, scope=shown.scope, limit=_DECISIONS_SHOWN)[::-1],
        }
    return visit.page("record", 200, **values)


def folders(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        counts = queries.folders(reader)
    shelves: dict[str, list[tuple[str, int]]] = {}
    for name in sorted(counts, key=str.casefold):
        shelves.setdefault(name.partition("/")[0], []).append((name, counts[name]))
    return visit.page("folders", shelves=shelves)


def journal(visit: Visit) -> Response:
    settings, asked = visit.runtime.settings, visit.asked(_Days)
    zone = settings.zone
    day = asked.day or clock.now().astimezone(zone).date()
    start, end = _midnight(visit, day), _midnight(visit, day + timedelta(days=1))
    with visit.runtime.reading() as reader:
        found = browse.between(reader, start, end, PAGE_SIZE + 1, asked.skip)
        before, after = (at and at.astimezone(zone).date() for at in browse.moments_around(reader, start, end))
        main = [] if asked.skip else summary(catalog.select(reader, settings, None, settings.journal_budget), day)
    rest = url("/journal", day=day, skip=asked.skip + PAGE_SIZE) if len(found) > PAGE_SIZE else None
    return visit.page("journal", day=day, main=main, records=found[:PAGE_SIZE], before=before, after=after, rest=rest)


def log(visit: Visit) -> Response:
    days = visit.asked(_Days)
    since = days.since and _midnight(visit, days.since)
    until = days.until and _midnight(visit, days.until + timedelta(days=1))
    with visit.runtime.reading() as reader:
        found = browse.decisions(reader, visit.asked(browse.LogFilter, since=since, until=until), PAGE_SIZE + 1)
        agents = browse.senders(reader)
        choices = {"outcomes": browse.outcomes(reader), "scopes": browse.scopes(reader), "agents": agents}
    return visit.page("log", 200, decisions=found[:PAGE_SIZE], older=older(visit, found), **choices)


def decision(visit: Visit) -> Response:
    with visit.runtime.reading() as reader:
        shown = reader.decision(visit.id)
        compared = reader.by_ids(candidate.record_id for candidate in shown.candidates)
        later = blockers(reader, shown)
    return visit.page("decision", decision=shown, compared=compared, blockers=later)


def older(visit: Visit, found: Sequence[Record] | Sequence[Logged]) -> str | None:
    """Return the address of the next page, if one more was found than a page holds."""
    if len(found) <= PAGE_SIZE:
        return None
    return url(visit.request.url.path, **{**visit.query, "done": None, "before": found[PAGE_SIZE - 1].n})


def _midnight(visit: Visit, day: date) -> datetime:
    return datetime.combine(day, time(), visit.runtime.settings.zone)
