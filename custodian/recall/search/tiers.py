"""Whether a hit answers the question, or is only the nearest thing that memory has.

A score only orders the hits of one search, so the tier rests on evidence that means the same in every search.
"""

from custodian.domain.record import Kind
from custodian.recall.search.question import Question
from custodian.recall.search.shortlist import Candidate

ANSWERING_LOGIT = -2.0  # Answers in other words than the question's score down to here; near misses, below -3.
CLOSE = 0.55  # How near in meaning is enough with one word in common, on a scale from unrelated (0) to the same (1).
FAIRLY_CLOSE, SOME_WORDS = 0.45, 0.4
MOST_WORDS = 0.75
# Both models warm to any small talk by the person whom a question names, so a turn must show more.
TURN_LOGIT, TURN_WORDS = 0.0, 0.3


def is_strong(candidate: Candidate, question: Question, reranked: bool) -> bool:
    if "outdated" in candidate.parts or (question.is_direct and not candidate.names_match):
        return False
    if not question.is_latin:  # An English model finds all texts in a script that it cannot read alike.
        return candidate.coverage >= SOME_WORDS
    is_turn = candidate.record.kind is Kind.TURN
    if is_turn and candidate.coverage < TURN_WORDS:
        return False
    if candidate.logit is not None and candidate.logit >= (TURN_LOGIT if is_turn else ANSWERING_LOGIT):
        return True
    # The reranker has learnt from questions only: it is no judge of what bears on an instruction.
    if reranked and question.is_direct:
        return False
    closeness = candidate.closeness or 0
    if candidate.coverage >= SOME_WORDS:
        return closeness >= FAIRLY_CLOSE or candidate.coverage >= MOST_WORDS
    return candidate.coverage > 0 and closeness >= CLOSE and not is_turn
