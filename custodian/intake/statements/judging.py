"""Puts pairs of statements before the judges."""

from collections.abc import Sequence
from typing import NamedTuple

from custodian.domain.judging.findings import PairScores, checked
from custodian.domain.judging.overtaking import OVERTAKES, may_retire
from custodian.domain.reading import InContext
from custodian.domain.record import Kind, same_text_key
from custodian.domain.statement import ticked_off
from custodian.inference.models import Models, as_model_error
from custodian.intake.statements.pairing import Pair

TICKED = "ticked box"
# The statement judge's probability must reach the first, and the pair judge's the second.
_POSSIBLE, _SURE_ENOUGH = 0.2, 0.9
_NOT_AT_INTAKE = (Kind.EVENT, Kind.TASK, Kind.DOCUMENT)
_CERTAIN = PairScores(duplicate=0, updates=1, extends=0, new=0)


class Judged(NamedTuple):
    """`retires` says whether the verdict is sure enough to end the older record, once nothing else in that holds."""

    pair: Pair
    scores: PairScores
    method: str
    retires: bool


def judge(models: Models, pairs: Sequence[Pair], explained: Sequence[Judged] = ()) -> list[Judged]:
    """Judge the pairs, and return them in the order of time, with those that are `explained` already.

    That way a state is overtaken by the first statement that changed it.
    """
    settled = {one.pair.records for one in explained}
    pairs = [pair for pair in pairs if pair.records not in settled]
    ticked = [Judged(pair, _CERTAIN, TICKED, retires=True) for pair in pairs if _is_ticked_off(pair)]
    asked = [pair for pair in pairs if not _is_ticked_off(pair)]
    judged = [
        Judged(pair, scores, models.statement_judge.version, may_retire(pair.old, pair.new, scores))
        for pair, scores in zip(asked, by_statement_judge(models, asked), strict=True)
    ]
    return sorted(
        [*explained, *ticked, *_with_a_second_opinion(models, judged)],
        key=lambda one: (one.pair.new.record.current_as_of, one.pair.new.record.n, -one.scores.updates),
    )


def _with_a_second_opinion(models: Models, judged: list[Judged]) -> list[Judged]:
    """The statement judge is wary, as logs need. What was sent to memory also marks if the pair judge is sure.

    An older fact is left out, since that judge has read it whole at intake.
    """
    asked = [
        n
        for n, (pair, scores, *_) in enumerate(judged)
        if pair.new.was_sent and pair.old.record.kind in _NOT_AT_INTAKE and _POSSIBLE <= scores.updates < OVERTAKES
    ]
    for n, scores in zip(asked, by_pair_judge(models, [judged[n].pair.texts for n in asked]), strict=True):
        if scores.updates >= _SURE_ENOUGH:
            judged[n] = Judged(judged[n].pair, scores, models.judge.version, retires=False)
    return judged


def by_statement_judge(models: Models, pairs: Sequence[Pair]) -> list[PairScores]:
    texts = [
        (InContext(pair.texts[0], pair.old.statement.context), InContext(pair.texts[1], pair.new.statement.context))
        for pair in pairs
    ]
    with as_model_error("statement judge"):
        return checked(models.statement_judge.compare(texts), len(texts)) if texts else []


def by_pair_judge(models: Models, texts: Sequence[tuple[str, str]]) -> list[PairScores]:
    with as_model_error("judge"):
        return checked(models.judge.compare(texts), len(texts))


def _is_ticked_off(pair: Pair) -> bool:
    """Return whether the newer is the very same task with its box ticked, and not one under another heading."""
    old, new = pair.old.statement, pair.new.statement
    if not pair.old.is_task or not (done := ticked_off(new.text)) or new.context not in ("", old.context):
        return False
    return same_text_key(done) == same_text_key(old.text.removeprefix("[ ] "))
