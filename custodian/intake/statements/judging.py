"""Puts pairs of statements before the judges."""

from collections.abc import Sequence
from typing import NamedTuple

from custodian.domain.judging.findings import SURE, PairScores, checked
from custodian.domain.judging.overtaking import LINKED, OVERTAKES
from custodian.domain.record import same_text_key
from custodian.domain.statement import ticked_off
from custodian.inference.models import Models, as_model_error
from custodian.intake.statements.pairing import Pair

TICKED = "ticked box"
_CERTAIN = PairScores(duplicate=0, updates=1, extends=0, new=0)


class Judged(NamedTuple):
    pair: Pair
    scores: PairScores
    method: str


def judge(models: Models, pairs: Sequence[Pair]) -> list[Judged]:
    """Judge the pairs, and return them in the order of time.

    That way a state is overtaken by the first statement that changed it.
    """
    if not pairs:
        return []
    with as_model_error("statement judge"):
        texts = [(pair.old.statement.in_context, pair.new.statement.in_context) for pair in pairs]
        scores = checked(models.statement_judge.compare(texts), len(pairs))
    judged = [Judged(pair, one, models.statement_judge.version) for pair, one in zip(pairs, scores, strict=True)]
    judged = [Judged(one.pair, _CERTAIN, TICKED) if _is_ticked_off(one.pair) else one for one in judged]
    return sorted(
        _with_conflicts_explained(models, judged),
        key=lambda one: (one.pair.new.record.current_as_of, one.pair.new.record.n, -one.scores.updates),
    )


def _is_ticked_off(pair: Pair) -> bool:
    """Return whether the newer is the very same task with its box ticked, and not one under another heading."""
    old, new = pair.old.statement, pair.new.statement
    if not pair.old.is_task or not (done := ticked_off(new.text)) or new.context not in ("", old.context):
        return False
    return same_text_key(done) == same_text_key(old.text.removeprefix("[ ] "))


def _with_conflicts_explained(models: Models, judged: list[Judged]) -> list[Judged]:
    """Where intake found two records at odds and no statement of theirs seems to change, ask the pair judge which.

    It knows more ways to word a correction. Its word is enough for a mark, and never for retiring the record.
    """

    def records(one: Judged) -> tuple[str, str]:
        return one.pair.old.record.id, one.pair.new.record.id

    explained = {records(one) for one in judged if one.scores.updates + one.scores.partial >= OVERTAKES - LINKED}
    at_odds = [n for n, one in enumerate(judged) if one.pair.old.record.id in one.pair.new.record.conflicts_with]
    if not (asked := [n for n in at_odds if records(judged[n]) not in explained]):
        return judged
    with as_model_error("judge"):
        texts = [(judged[n].pair.old.statement.text, judged[n].pair.new.statement.text) for n in asked]
        scores = checked(models.judge.compare(texts), len(texts))
    enough = PairScores(duplicate=0, updates=OVERTAKES, extends=0, new=1 - OVERTAKES)
    for n, second in zip(asked, scores, strict=True):
        if second.updates >= SURE:
            judged[n] = Judged(judged[n].pair, enough, models.judge.version)
    return judged
