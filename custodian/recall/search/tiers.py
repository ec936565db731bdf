"""Whether a hit answers the question, or is only the nearest thing that memory has.

A score only orders the hits of one search, so the tier rests on evidence that means the same in every search. The
reranker warms to anything on the question's subject. A hit for a question that asks for one value must therefore also
show that it has that value: by naming what is asked for, and by holding a number or a time if one is wanted.
"""

import re
from collections.abc import Callable

from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import Kind
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import About, Asks, Question
from custodian.text.dates.calendar import MONTHS, WEEKDAY_PATTERN
from custodian.text.dates.periods import COUNTS

# These are the least logits. An answer in other words than the question's scores down to the first. With much of the
# question left out a hit needs the second, and without the very thing that is asked for, the third.
ANSWERING_LOGIT, PARTIAL_LOGIT, UNNAMED_LOGIT = -3.0, 0.0, 4.0
UNNAMED_FACT_LOGIT = 1.0  # A fact is a full sentence, which the reranker judges better than a line of a log.
# With one word in common, this nearness in meaning is enough, on a scale from unrelated (0) to the same (1).
CLOSE = 0.55
FAIRLY_CLOSE, SOME_WORDS = 0.45, 0.4
MOST_WORDS = 0.75
# Both models warm to any small talk by the person whom a question names, so a turn must show more.
TURN_LOGIT, TURN_WORDS = 0.0, 0.3

_A_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekends?|weeks?|months?|years?|daily"
    rf"|(?:{WEEKDAY_PATTERN})s?|(?:19|20)\d\d|\d\d?:\d\d|\d\d? ?[ap]m"
    rf"|{'|'.join(month for month in MONTHS if month != 'may')}|(?:in|of|\d) may)\b",
    re.IGNORECASE,
)
_A_NUMBER = re.compile(rf"\d|\b(?:{'|'.join(word for word in COUNTS if word not in ('a', 'an'))})\b", re.IGNORECASE)
_ONE_VALUE = (Asks.VALUE, Asks.AMOUNT, Asks.WHEN)


def is_strong(candidate: Candidate, question: Question, reranked: bool, is_near: Callable[[str], bool]) -> bool:
    """`is_near` says whether a keyword is anywhere in the candidate's record or section."""
    if question.is_direct and question.names and not _names_match(candidate, question, is_near):
        return False
    if not question.is_latin:  # An English model finds all texts in a script that it cannot read alike.
        return candidate.coverage >= SOME_WORDS
    is_turn = candidate.record.kind is Kind.TURN
    if is_turn and candidate.coverage < TURN_WORDS:
        return False
    if candidate.logit is not None and candidate.logit >= (
        TURN_LOGIT if is_turn else _least_logit(candidate, question)
    ):
        return True
    # The reranker has learnt from questions only: it is no judge of what bears on an instruction.
    if reranked and question.is_direct:
        return False
    closeness = candidate.closeness or 0
    if candidate.coverage >= SOME_WORDS:
        return closeness >= FAIRLY_CLOSE or candidate.coverage >= MOST_WORDS
    return candidate.coverage > 0 and closeness >= CLOSE and not is_turn


def says_when(candidate: Candidate) -> bool:
    return candidate.record.kind is Kind.EVENT or bool(_A_TIME.search(candidate.best_text))


def _names_match(candidate: Candidate, question: Question, is_near: Callable[[str], bool]) -> bool:
    """A value belongs to all that the question names. A reason or a yes may be told of a part of it."""
    is_exact = question.asks in _ONE_VALUE and candidate.record.kind is not Kind.TURN
    return (all if is_exact else any)(map(is_near, question.names))


def _least_logit(candidate: Candidate, question: Question) -> float:
    if not question.is_direct or question.asks not in _ONE_VALUE:
        return ANSWERING_LOGIT
    if not candidate.held.issuperset(question.focus) or not _has_the_sort_of_value(candidate, question):
        return UNNAMED_FACT_LOGIT if candidate.is_judged or candidate.record.kind is Kind.PROFILE else UNNAMED_LOGIT
    return ANSWERING_LOGIT if question.focus or candidate.coverage >= MOST_WORDS else PARTIAL_LOGIT


def _has_the_sort_of_value(candidate: Candidate, question: Question) -> bool:
    if question.asks is Asks.WHEN:
        # The date of an entry says when something happened, but not when something will.
        is_its_date = question.about is About.PAST and is_dated(candidate.record)
        return is_its_date or bool(_A_TIME.search(candidate.best_text))
    return question.asks is not Asks.AMOUNT or bool(_A_NUMBER.search(candidate.best_text))
