"""How far a record is to be believed and how much it matters, whatever its words."""

import math
from collections.abc import Mapping
from datetime import datetime

from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import CONFIDENCE, DEFAULT_IMPORTANCE, VERBATIM, Basis, Record
from custodian.recall.search.weights import Weights

FRESH_DAYS = 90
MOST_VOTES = 3  # For each verdict, the feedback of this many agents counts.


def standing(
    record: Record, verdicts: Mapping[str, int], now: datetime, monthly_decay: float, weights: Weights
) -> dict[str, float]:
    helpful = min(verdicts.get("helpful", 0), MOST_VOTES)
    doubts = min(verdicts.get("wrong", 0) + verdicts.get("stale", 0), MOST_VOTES)
    parts = {
        "importance": weights.importance * (record.importance - DEFAULT_IMPORTANCE),
        "feedback": weights.helpful * math.log2(1 + helpful) - weights.doubted * math.log2(1 + doubts),
    }
    if record.kind in VERBATIM or not is_dated(record):  # What was said or written stays as true as it ever was.
        return parts
    # Having been returned by a search is no sign of worth, so it does not count as a use here.
    unused = record.model_copy(update={"used_at": None}) if record.used_at else record
    return parts | {
        "confidence": weights.confidence * (unused.confidence_at(now, monthly_decay) - CONFIDENCE[Basis.IMPLIED]),
        "freshness": weights.freshness * 0.5 ** (max((now - record.current_as_of).days, 0) / FRESH_DAYS),
    }
