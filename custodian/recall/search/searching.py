"""The one search, as an operation."""

from custodian.domain.query import Query, Results
from custodian.recall.pages.routing import page_hit
from custodian.recall.search.open_tasks import task_hits
from custodian.recall.search.searcher import Searcher
from custodian.runtime.access import Call


def search(call: Call, query: Query) -> Results:
    runtime = call.runtime
    searcher = Searcher(runtime.models.embedder, runtime.models.reranker, runtime.settings, runtime.cache)
    results = searcher.search(call.reader, query)
    best = results.hits[0].score if results.hits else 0.0
    if runtime.settings.routing and (tasks := task_hits(call.reader, runtime.settings, query, best)):
        listed = {task.id for task in tasks}
        others = [hit for hit in results.hits if hit.id not in listed]
        results = Results(hits=[*tasks, *others][: query.k], degraded=results.degraded)
    page = page_hit(call.reader, runtime.settings, query, best) if runtime.settings.routing else None
    hits = results.hits[: query.k - 1] if page else results.hits
    if call.agent:
        runtime.tally.used({*(page.cites if page else ()), *(hit.id for hit in hits if hit.tier == "strong")})
    return Results(hits=[page, *hits], degraded=results.degraded) if page else results
