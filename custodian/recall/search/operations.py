"""The one search, as an operation: a compiled answer first, if the question has one, and then the ranked records."""

from custodian import clock
from custodian.domain.query import Hit, Query, Results
from custodian.recall.pages.routing import page_hit, plain_question
from custodian.recall.search.compiled import recap
from custodian.recall.search.compiled.lists import list_hit
from custodian.recall.search.compiled.open_tasks import task_hits
from custodian.recall.search.searcher import Search, Searcher
from custodian.runtime.access import Call
from custodian.store.rated import Asked
from custodian.store.reader import Reader
from custodian.text.secrets.masking import mask

LONGEST_KEPT = 300  # This counts characters. Anything longer is a pasted text, and no question for the self-score.


def search(call: Call, query: Query) -> Results:
    runtime = call.runtime
    searcher = Searcher(runtime.models.embedder, runtime.models.reranker, runtime.settings, runtime.cache)
    results = search_with(searcher, call.reader, query)
    if call.agent:
        strong = [hit for hit in results.hits if hit.tier == "strong"]
        runtime.tally.used({name for hit in strong for name in hit.record_ids})
        if len(query.text) <= LONGEST_KEPT and not (query.all or query.as_of):
            given = [name for hit in results.hits for name in hit.record_ids]
            runtime.tally.asked(Asked(call.agent, mask(query.text), query.scope, given, clock.now()))
    return results


def search_with(searcher: Searcher, reader: Reader, query: Query) -> Results:
    with reader.one_commit():
        found = Search(searcher, reader, query)
        compiled = _compiled(found) if searcher.settings.routing else []
        results = found.results()
    best, listed = results.hits[0].score if results.hits else 0.0, {hit.id for hit in compiled}
    hits = [hit.model_copy(update={"score": best}) for hit in compiled]
    hits += [hit for hit in results.hits if hit.id not in listed]
    return Results(hits=hits[: query.k], degraded=results.degraded)


def _compiled(found: Search) -> list[Hit]:
    """A query with a filter asks for records, and so has no compiled answer."""
    asked = plain_question(found.query)
    if period := recap.period_asked(found, asked):
        # The records of other days have nothing to add, however well their words match.
        if (inside := recap.rows_in(found, period)).any():
            found.keep_to(inside)
        return [hit] if (hit := recap.recap_hit(found, period)) else []
    hit = page_hit(found.reader, found.settings, found.query, 0.0) or list_hit(found, asked)
    return task_hits(found, asked) or ([hit] if hit else [])
