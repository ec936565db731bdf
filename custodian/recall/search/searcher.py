"""Search over records: filter, weigh every passage, rerank the leaders, order them, and write their notes."""

from dataclasses import dataclass, replace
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
from custodian.inference.models import as_model_error
from custodian.inference.protocols import Embedder, Reranker
from custodian.recall import derived
from custodian.recall.search import conflicts, excerpts, marks
from custodian.recall.search.calibration import unrelated_cosine
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.census import Meaning
from custodian.recall.search.presenting import Presenter
from custodian.recall.search.question import About, Asks, Question, Route, read_question
from custodian.recall.search.ranking import Ranking
from custodian.recall.search.rerank import rerank, rerank_reworded, rerank_sections
from custodian.recall.search.rewording import Rewording
from custodian.recall.search.shortlist import Shortlist
from custodian.recall.search.tiers import is_strong
from custodian.recall.search.weights import WEIGHTS, Weights
from custodian.recall.successors import Successors
from custodian.store import statements
from custodian.store.index import filters, search_index
from custodian.store.index.arrays import Mask
from custodian.store.index.cache import STATUSES, VectorCache
from custodian.store.queries.owner import owner
from custodian.store.reader import Reader

SHORTLIST = 20  # Records read whole, at least.
SPARE = 10  # Beyond `k`, when that is more.
ENGLISH_RERANKERS = "ms-marco"  # In another script they favour any text in that script, whatever it says.
_STATUS_NAMES = {code: status for status, code in STATUSES.items()}


@dataclass(frozen=True)
class Searcher:
    """What searches work with. It may be shared between threads, each with its own reader."""

    embedder: Embedder
    reranker: Reranker
    settings: Settings
    cache: VectorCache
    weights: Weights = WEIGHTS


class Search:
    """One search, within one commit."""

    def __init__(self, searcher: Searcher, reader: Reader, query: Query) -> None:
        reader.check_embedder(searcher.embedder.name)
        self.reader, self.settings, self._searcher = reader, searcher.settings, searcher
        self.query = query = _in_zone(query, self.settings)
        self.now = query.as_of or clock.now()
        self.question = read_question(query.text, (query.asked_at or self.now).astimezone(self.settings.zone))
        self.snapshot = searcher.cache.current(reader)
        self.degraded = [gap] if (gap := filters.index_gap(reader, self.snapshot)) else []
        self._statuses = filters.statuses_at(reader, self.snapshot, query.as_of)
        self.wanted = filters.eligible(reader, self.snapshot, query, self._statuses, self.now)
        self._successors = Successors(reader, self.now, query.as_of)

    def keep_to(self, rows: Mask) -> None:
        """For a question that has no subject, and so gives the reranker nothing to judge by."""
        self.wanted, self.query = self.wanted & rows, self.query.model_copy(update={"fast": True})

    def results(self) -> Results:
        if not self.question.text or not self.wanted.any():
            return Results(hits=[], degraded=self.degraded)
        shortlist = self._weigh_passages()
        candidates = self._read_leaders(shortlist)
        verdicts = filters.feedback(self.reader, [candidate.record.id for candidate in candidates])
        ranking = Ranking(self.question, shortlist, verdicts, self.now, self.settings, self._searcher.weights)
        self._look_for_changes(candidates, shortlist)
        before_rerank = ranking.order(candidates)
        self._rerank(before_rerank, shortlist)
        self._look_for_changes(candidates, shortlist)  # The reranker may have preferred another excerpt.
        self._set_tiers(candidates, shortlist)
        hits = self._hits(ranking.order(before_rerank), before_rerank, shortlist)
        return Results(hits=hits, degraded=self.degraded)

    def _weigh_passages(self) -> Shortlist:
        meaning = None if self.query.mode == "keyword" else self._meaning()
        shortlist = Shortlist(self.reader, self.snapshot, self.wanted, self.question, meaning)
        by_keyword = self.query.mode != "vector" or meaning is None
        shortlist.weigh(self._searcher.weights, by_keyword, self.settings.routing, self._depth())
        return shortlist

    def _depth(self) -> int:
        return max(SHORTLIST, 0 if self.query.fast else self.settings.rerank_depth, self.query.k + SPARE)

    def _meaning(self) -> Meaning | None:
        snapshot, embedder = self.snapshot, self._searcher.embedder
        if not snapshot.vectors.size:
            return None
        try:
            with as_model_error("embedder"):
                vector = embedder.embed_query(self.question.text)
                unrelated = unrelated_cosine(embedder)
        except ModelError as error:
            self.degraded.append(f"Searched by keyword only. {error}")
            return None
        if len(vector) != (size := snapshot.vectors.size):
            raise StoreError(
                f"The index holds vectors of size {size}, but the embedder {embedder.name} gives {len(vector)}. "
                + search_index.REPAIR
            )
        return Meaning(vector, unrelated)

    def _read_leaders(self, shortlist: Shortlist) -> list[Candidate]:
        """The best records, with those that are in conflict with them or have taken their place."""
        leaders = self._prepared(shortlist.best(self._depth()), shortlist)
        related = {name for one in leaders for name in one.record.conflicts_with}
        related |= {mark.by for one in leaders for mark in one.record.marks_at(self.now) if mark.by}
        related |= {one.replaced_by.id for one in leaders if one.replaced_by}
        missing = self.reader.by_ids(related - {one.record.id for one in leaders}) if related else {}
        others = shortlist.among([record.n for record in missing.values()]) if missing else []
        candidates = leaders + self._prepared(others, shortlist)
        if self.query.as_of:
            _rewind(candidates, self._statuses, self.query.as_of)
        elif not self.query.all:
            outdated = derived.outdated(self.reader, [candidate.record for candidate in candidates], self.now)
            return [candidate for candidate in candidates if candidate.record.id not in outdated]
        return candidates

    def _prepared(self, candidates: list[Candidate], shortlist: Shortlist) -> list[Candidate]:
        records = self.as_then([candidate.record for candidate in candidates])
        replaced = filters.replaced_facts(self.reader, [record.id for record in records if not self.query.as_of])
        for candidate, record in zip(candidates, records, strict=True):
            candidate.record = self._successors.followed(record)
            candidate.excerpts = excerpts.choose(candidate, shortlist.shares)
            if fact := self._successors.record(replaced.get(record.id)):
                head = self.reader.head(fact)
                candidate.replaced_by = head if head.is_current(self.now) and not head.purged else None
        return candidates

    def as_then(self, records: list[Record]) -> list[Record]:
        """With the marks that memory had at the time asked for."""
        return self.reader.marks_as_of(records, self.query.as_of) if self.query.as_of else records

    def _look_for_changes(self, candidates: list[Candidate], shortlist: Shortlist) -> None:
        question = self.question
        # What was said, a reason and the story of a change are as true after the change as before.
        wants_history = question.route is Route.CONVERSATION or question.asks in (Asks.WHY, Asks.ACCOUNT)
        wants_present = question.about in (About.PRESENT, About.ANY_TIME) and not wants_history
        for one in candidates:
            one.overtaken = marks.on_the_match(one, shortlist.shares, self.now)
            has_changed = bool(one.overtaken or one.replaced_by)
            one.is_outdated = not one.record.is_current(self.now) or (has_changed and wants_present)
            one.was_asked_for = has_changed and not one.is_outdated and marks.held_then(one, question)
        ended = {mark.by for one in candidates for mark in one.record.marks if mark.until and mark.until <= self.now}
        for exception in (one for one in candidates if wants_present and one.record.id in ended):
            exception.is_outdated |= len(exception.record.text) <= excerpts.WHOLE  # A longer one says more than that.

    def _rerank(self, candidates: list[Candidate], shortlist: Shortlist) -> None:
        is_readable = self.question.is_latin or ENGLISH_RERANKERS not in self.settings.reranker
        if not candidates or not is_readable or self.query.fast:
            return
        reranker, depth = self._searcher.reranker, self.settings.rerank_depth
        rewording = Rewording(
            self.question.text, owner(self.reader, self.settings.owner_name, self.settings.owner_aliases)
        )
        try:
            rerank(candidates, self.question.text, reranker, shortlist, self.reader, depth)
            rerank_reworded(candidates, rewording, reranker)
            rerank_sections(candidates, self.question.text, reranker, shortlist)
        except ModelError as error:
            self.degraded.append(f"Ranked without the reranker. {error}")
        if rewording.asks_about_the_owner:
            self._tell_the_owner_from_others(candidates, shortlist, rewording)

    def _tell_the_owner_from_others(
        self, candidates: list[Candidate], shortlist: Shortlist, rewording: Rewording
    ) -> None:
        """What is about the owner holds the question's word for them, whatever it calls them itself."""
        names = rewording.words_for_the_owner.intersection(self.question.keywords)
        read = statements.of(self.reader, [one.record for one in candidates if one.is_judged])
        for one in candidates:
            one.is_of_someone_else = any(map(rewording.is_about_someone_else, read[one.record.id][:1]))
            if rewording.in_the_owners_name(one.record, one.best_text):
                one.held |= names
                one.coverage = sum(shortlist.shares[word] for word in one.held)

    def _set_tiers(self, candidates: list[Candidate], shortlist: Shortlist) -> None:
        """If a statement answered the question, then so does what has taken its place."""
        reranked = any(candidate.logit is not None for candidate in candidates)
        answering = [c for c in candidates if is_strong(c, self.question, reranked, partial(shortlist.is_near, c))]
        strong = {name for one in answering for name in (one.record.id, *one.successors)}
        for candidate in candidates:
            holds = not candidate.is_outdated or marks.holds_in_part(candidate, self.now)
            candidate.is_strong = candidate.record.id in strong and holds

    def _hits(self, ranked: list[Candidate], before_rerank: list[Candidate], shortlist: Shortlist) -> list[Hit]:
        by_id = {candidate.record.id: candidate for candidate in ranked}
        placed = conflicts.with_rivals(ranked, by_id, partial(conflicts.leads, self.reader, self.settings.approval))
        for candidate in ranked:
            marks.lead_with_the_change(candidate, ranked)
        presenter = Presenter(self.question, partial(self._beside, shortlist), self.settings.zone, self.now)
        # If one side of a conflict answers the question, then so does the other.
        strong = {name for one in ranked if one.is_strong for name in (one.record.id, *one.record.conflicts_with)}
        explain = partial(_explain, before_rerank=before_rerank, question=self.question, shortlist=shortlist)
        return [
            Hit(
                **vars(shown.candidate.record),
                score=round(shown.score, 3),
                tier="strong" if shown.candidate.record.id in strong else "weak",
                note=shown.note,
                context=shown.context,
                explain=explain(shown.candidate) if self.query.explain else None,
            )
            for shown in presenter.present(placed, self.query.k)
        ]

    def _beside(self, shortlist: Shortlist, candidate: Candidate) -> list[Candidate]:
        others = shortlist.beside(candidate)
        records = self.as_then([other.record for other in others])
        return [replace(other, record=record) for other, record in zip(others, records, strict=True)]


def _in_zone(query: Query, settings: Settings) -> Query:
    """A time without an offset is the owner's."""
    naive = {name: at for name, at in query if isinstance(at, datetime) and at.tzinfo is None}
    return query.model_copy(update={name: at.replace(tzinfo=settings.zone) for name, at in naive.items()})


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
        "asks": question.asks.value,
        "about": question.about.value,
        "ranks": ranks,
        "scores": {name: round(part, 2) for name, part in candidate.parts.items() if round(part, 2)},
        "evidence": {name: round(value, 2) for name, value in evidence.items() if value is not None},
    }
