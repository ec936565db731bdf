"""Whether a search's hits give what a question must get, and nothing stale. For a miss, it finds the cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from custodian import clock
from custodian.domain.query import Hit
from custodian.domain.record import Record, Status
from custodian.store import scores
from custodian.store.reader import Reader
from custodian.upkeep.score.results import Origin, QuestionResult


@dataclass(frozen=True)
class Wanted:
    """What counts as an answer: any one of these records or phrases."""

    records: Sequence[Record] = ()
    phrases: Sequence[str] = ()

    def is_in(self, hit: Hit) -> bool:
        shown = {hit.id, *hit.cites, *hit.context}
        return any(record.id in shown for record in self.records) or self.is_said_in(hit.text)

    def is_said_in(self, text: str) -> bool:
        return any(_phrase(words).search(text) for words in self.phrases)


@dataclass(frozen=True)
class Expectation:
    origin: Origin
    wanted: Sequence[Wanted]  # Each must be among the first hits.
    forbidden: Wanted = field(default_factory=Wanted)
    scope: str | None = None


def grade(reader: Reader, hits: Sequence[Hit], expectation: Expectation, depth: int) -> QuestionResult:
    """Grade the hits of one question. If it wants several things, its answer is placed where the last of them is."""
    answers = [
        _placed(hits, one, expectation.origin, depth) or _lost(reader, one, expectation) for one in expectation.wanted
    ]
    answer = max(
        answers, key=lambda one: (bool(one.cause), one.rank or 0), default=QuestionResult(origin=expectation.origin)
    )
    if not (expectation.forbidden.records or expectation.forbidden.phrases):
        return answer
    ahead = hits[: (answer.rank or depth + 1) - 1] if answers else hits[:1]
    served = [hit for hit in hits[:depth] if hit.tier == "strong" or hit in ahead]
    stale = next((hit for hit in served if _is_stale(hit, expectation)), None)
    found = {"cause": answer.cause or "stale served", "stale_id": stale.id} if stale else {}
    return answer.model_copy(update={"forbids": True, **found})


def _is_stale(hit: Hit, expectation: Expectation) -> bool:
    """Return whether a hit serves a stale statement.

    Old words that a note gives as old, or that stand beside the current ones, mislead nobody.
    """
    forbidden = expectation.forbidden
    if any(record.id == hit.id for record in forbidden.records):
        return True
    if any(wanted.is_in(hit) for wanted in expectation.wanted):
        return False
    given_as_old = [mark.text for mark in hit.marks_at(clock.now())] + [hit.previously or ""]
    return forbidden.is_said_in(hit.note) and not any(map(forbidden.is_said_in, given_as_old))


def _placed(hits: Sequence[Hit], wanted: Wanted, origin: Origin, depth: int) -> QuestionResult | None:
    if not (rank := next((place for place, hit in enumerate(hits, 1) if wanted.is_in(hit)), None)):
        return None
    if rank <= depth:
        return QuestionResult(origin=origin, rank=rank, record_id=hits[rank - 1].id)
    above = [hit.id for hit in hits[:depth]]
    return QuestionResult(origin=origin, rank=rank, record_id=hits[rank - 1].id, cause="outranked", outranked_by=above)


def _lost(reader: Reader, wanted: Wanted, expectation: Expectation) -> QuestionResult:
    """Find out why an answer was missed.

    One that memory holds only as history counts as never stored, and the result says what became of it.
    """
    texts = scores.texts(reader, expectation.scope) if wanted.phrases and expectation.origin == "owner" else ()
    holders = [*wanted.records, *reader.by_ids(name for name, text in texts if wanted.is_said_in(text)).values()]
    if current := [record for record in holders if record.is_current(clock.now())]:
        return QuestionResult(origin=expectation.origin, cause="not retrieved", record_id=current[0].id)
    if not holders:
        return QuestionResult(origin=expectation.origin, cause="never stored")
    last = max(holders, key=lambda record: record.n)
    status = "expired" if last.status is Status.ACTIVE else last.status.value
    return QuestionResult(origin=expectation.origin, cause="never stored", record_id=last.id, status=status)


def _phrase(words: str) -> re.Pattern[str]:
    """Return a pattern for whole words, so that 543 is not found in 5433. Scripts without spaces have no such edges."""
    edge, spelled = "[0-9A-Za-zÀ-ɏ]", r"\s+".join(map(re.escape, words.split()))
    return re.compile(f"(?<!{edge}){spelled}(?!{edge})", re.IGNORECASE)
