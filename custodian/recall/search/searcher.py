"""The one search: filter, weigh every passage, rerank the leaders, and answer with dated notes."""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from custodian import clock
from custodian.config.settings import Settings
from custodian.domain.errors import ModelError, StoreError
from custodian.domain.query import Hit, Query, Results
from custodian.domain.record import Record, Status
from custodian.inference.models import blaming
from custodian.inference.protocols import Embedder, Reranker
from custodian.recall import derived
from custodian.recall.notes import render_note
from custodian.recall.search import conflicts
from custodian.recall.search.calibration import unrelated_cosine
from custodian.recall.search.question import Question, Route, read_question
from custodian.recall.search.rerank import rerank
from custodian.recall.search.routing import ANSWER_BONUS
from custodian.recall.search.shortlist import Candidate, Shortlist
from custodian.recall.search.standing import weigh_standing
from custodian.recall.search.tiers import is_strong
from custodian.store.index import filters, search_index
from custodian.store.index.cache import STATUSES, Mask, Scores, Snapshot, VectorCache
from custodian.store.reader import Reader

SHORTLIST = 20  # Records read whole, at least: standing and the reranker seldom lift one from further down.
SPARE = 10  # Beyond `k`, when that is more.
ENGLISH_RERANKERS = "ms-marco"  # In another script they favour any text in that script, whatever it says.
_STATUS_NAMES = {code: status for status, code in STATUSES.items()}


class Searcher:
    """May be shared between threads, each with its own reader."""

    def __init__(self, embedder: Embedder, reranker: Reranker, settings: Settings, cache: VectorCache) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._settings = settings
        self._cache = cache

    def search(self, reader: Reader, query: Query) -> Results:
        with reader.one_commit():
            return self._search(reader, self._in_zone(query))

    def _search(self, reader: Reader, query: Query) -> Results:
        now = clock.now()
        reader.check_embedder(self._embedder.name)
        snapshot = self._cache.current(reader)
        degraded = [gap] if (gap := filters.index_gap(reader, snapshot)) else []
        statuses = filters.statuses_at(reader, snapshot, query.as_of)
        wanted = filters.eligible(reader, snapshot, query, statuses, now)
        question = read_question(query.text, (query.asked_at or query.as_of or now).astimezone(self._settings.zone))
        if not question.text or not wanted.any():
            return Results(hits=[], degraded=degraded)

        cosines = None if query.mode == "keyword" else self._cosines(snapshot, wanted, question, degraded)
        shortlist = Shortlist(reader, snapshot, wanted, question, cosines)
        shortlist.weigh(by_keyword=query.mode != "vector" or cosines is None, routed=self._settings.routing)
        candidates = shortlist.best(max(SHORTLIST, self._settings.rerank_depth, query.k + SPARE))
        candidates += _missing_rivals(candidates, shortlist, reader)
        if query.as_of:
            _rewind(candidates, statuses, query.as_of)
        elif not query.all:
            outdated = derived.outdated(reader, [candidate.record for candidate in candidates], now)
            candidates = [candidate for candidate in candidates if candidate.record.id not in outdated]
        weigh_standing(candidates, reader, question, query.as_of or now, self._settings.monthly_decay)
        candidates.sort(key=lambda candidate: -candidate.score)
        readable = question.is_latin or ENGLISH_RERANKERS not in self._settings.reranker
        if candidates and readable and not query.fast:
            try:
                rerank(candidates, question.text, self._reranker, shortlist, reader, self._settings.rerank_depth)
            except ModelError as error:
                degraded.append(f"Ranked without the reranker. {error}")
        return Results(hits=self._hits(candidates, query, question, shortlist, reader), degraded=degraded)

    def _in_zone(self, query: Query) -> Query:
        """A time without an offset is the owner's."""
        naive = {name: at for name, at in query if isinstance(at, datetime) and at.tzinfo is None}
        return query.model_copy(update={name: at.replace(tzinfo=self._settings.zone) for name, at in naive.items()})

    def _cosines(self, snapshot: Snapshot, wanted: Mask, question: Question, degraded: list[str]) -> Scores | None:
        if not snapshot.blocks:
            return None
        try:
            with blaming("embedder"):
                vector = self._embedder.embed_query(question.text)
                unrelated = unrelated_cosine(self._embedder)
        except ModelError as error:
            degraded.append(f"Searched by keyword only. {error}")
            return None
        if len(vector) != (size := snapshot.blocks[0].shape[1]):
            raise StoreError(
                f"The index holds vectors of size {size}, but the embedder {self._embedder.name} gives {len(vector)}. "
                + search_index.REPAIR
            )
        # Rescaled so that unrelated texts are at zero, whichever the embedder.
        return (snapshot.cosines(vector, wanted) - np.float32(unrelated)) / np.float32(1 - unrelated)

    def _hits(
        self, candidates: list[Candidate], query: Query, question: Question, shortlist: Shortlist, reader: Reader
    ) -> list[Hit]:
        by_id = {candidate.record.id: candidate for candidate in candidates}
        leads = partial(conflicts.leads, reader, self._settings.approval)
        reranked = any(candidate.logit is not None for candidate in candidates)
        strong = {id_ for id_, one in by_id.items() if is_strong(one, question, reranked)}
        if self._settings.routing and question.route is Route.TRUTH:
            for answer in (by_id[id_] for id_ in strong if by_id[id_].is_statement):
                answer.parts["answers"] = ANSWER_BONUS
        shortlist.recount_crowds(candidates)
        ranked = sorted(candidates, key=lambda candidate: -candidate.score)
        hits = []
        for candidate, score in conflicts.with_rivals(ranked, by_id, leads)[: query.k]:
            # If one side of a conflict answers the question, then so does the other.
            sides = {candidate.record.id, *candidate.record.conflicts_with}
            hit = Hit(
                **vars(candidate.record),
                score=round(score, 3),
                tier="strong" if sides & strong else "weak",
                note=render_note(candidate.record, self._settings.zone, candidate.passage),
                explain=_explain(candidate, candidates, question, shortlist) if query.explain else None,
            )
            hits.append(hit)
        return hits


def _missing_rivals(candidates: list[Candidate], shortlist: Shortlist, reader: Reader) -> list[Candidate]:
    rivals = {rival for candidate in candidates for rival in candidate.record.conflicts_with}
    missing = rivals - {candidate.record.id for candidate in candidates}
    return shortlist.among([record.n for record in reader.by_ids(missing).values()]) if missing else []


def _rewind(candidates: list[Candidate], statuses: NDArray[np.int8], moment: datetime) -> None:
    """Give each record the status that it had then, and drop what was only learnt of it later."""
    existed = {candidate.record.id for candidate in candidates}
    for candidate in candidates:
        record: Record = candidate.record
        status = _STATUS_NAMES[statuses[record.n]]
        then = {
            "status": status,
            "superseded_by": record.superseded_by if status is Status.SUPERSEDED else None,
            "conflicts_with": [rival for rival in record.conflicts_with if rival in existed],
            "proposed": [proposal for proposal in record.proposed if proposal.at <= moment],
            "corroborated_by": [stamp for stamp in record.corroborated_by if stamp.at <= moment],
        }
        later = [
            name for name in ("affirmed_at", "completed_at", "used_at") if (getattr(record, name) or moment) > moment
        ]
        candidate.record = record.model_copy(update=then | dict.fromkeys(later))


def _explain(
    candidate: Candidate, before_rerank: list[Candidate], question: Question, shortlist: Shortlist
) -> dict[str, Any]:
    ranks = shortlist.ranks(candidate.row)
    ranks["standing"] = next(place for place, other in enumerate(before_rerank, 1) if other is candidate)
    if candidate.logit is not None:
        ranks["reranker"] = 1 + sum(
            other.logit is not None and other.logit > candidate.logit for other in before_rerank
        )
    evidence = {"closeness": candidate.closeness, "coverage": candidate.coverage, "logit": candidate.logit}
    return {
        "route": question.route.value,
        "ranks": ranks,
        "scores": {name: round(part, 2) for name, part in candidate.parts.items() if round(part, 2)},
        "evidence": {name: round(value, 2) for name, value in evidence.items() if value is not None},
    }
