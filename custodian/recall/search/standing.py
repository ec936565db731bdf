"""How far a record is to be believed and how much it matters, whatever its words. In log-odds, like every signal."""

import math
import re
from datetime import datetime

from custodian.domain.record import CONFIDENCE, DEFAULT_IMPORTANCE, VERBATIM, Basis, Kind
from custodian.recall.search.question import Question, Route
from custodian.recall.search.shortlist import Candidate
from custodian.store.index import filters
from custodian.store.reader import Reader
from custodian.text.dates.calendar import MONTHS

# The first four are small: they settle near ties, and never lift a record over a plainly better answer.
CONFIDENCE_WEIGHT = 0.8
IMPORTANCE_WEIGHT = 1.0
FRESHNESS_WEIGHT, FRESH_DAYS = 0.3, 90
HELPFUL_WEIGHT = 0.4
DOUBTED_PENALTY = 2.5
OUTDATED_PENALTY = 2.5
MOST_VOTES = 3  # Agents whose feedback counts, for each verdict.
WHEN_WEIGHT = 2.5  # For saying when, if that is the question.

_A_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekends?|weeks?|months?|years?|daily"
    rf"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:19|20)\d\d|\d\d?:\d\d|\d\d? ?[ap]m"
    rf"|{'|'.join(month for month in MONTHS if month != 'may')}|(?:in|of|\d) may)\b",
    re.IGNORECASE,
)


def weigh_standing(
    candidates: list[Candidate], reader: Reader, question: Question, now: datetime, monthly_decay: float
) -> None:
    ids = [candidate.record.id for candidate in candidates]
    verdicts = filters.feedback(reader, ids)
    outdated = filters.outdated_sources(reader, ids) if question.route is Route.TRUTH else set()
    for candidate in candidates:
        record, parts = candidate.record, candidate.parts
        parts["importance"] = IMPORTANCE_WEIGHT * (record.importance - DEFAULT_IMPORTANCE)
        parts["feedback"] = _feedback(verdicts.get(record.id, {}))
        if record.kind not in VERBATIM:  # What was said or written stays as true as it ever was.
            parts["confidence"] = CONFIDENCE_WEIGHT * (
                record.confidence_at(now, monthly_decay) - CONFIDENCE[Basis.IMPLIED]
            )
            parts["freshness"] = FRESHNESS_WEIGHT * 0.5 ** (max((now - record.current_as_of).days, 0) / FRESH_DAYS)
        if question.asks_when and (record.kind is Kind.EVENT or _A_TIME.search(candidate.passage)):
            parts["says when"] = WHEN_WEIGHT
        if record.id in outdated or not record.is_current(now):
            parts["outdated"] = -OUTDATED_PENALTY


def _feedback(verdicts: dict[str, int]) -> float:
    helpful = min(verdicts.get("helpful", 0), MOST_VOTES)
    doubts = min(verdicts.get("wrong", 0) + verdicts.get("stale", 0), MOST_VOTES)
    return HELPFUL_WEIGHT * math.log2(1 + helpful) - DOUBTED_PENALTY * math.log2(1 + doubts)
