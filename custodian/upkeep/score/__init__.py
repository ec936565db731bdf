"""The weekly self-score: can search still find what it should?"""

from custodian.upkeep.score.results import QuestionResult, ScoreRun, Tally, falling, stale_share, trend
from custodian.upkeep.score.run import score

__all__ = ["QuestionResult", "ScoreRun", "Tally", "falling", "score", "stale_share", "trend"]
