"""Finds which words changed, where intake's judge is sure that one record is at odds with another.

Both judges vote. The pair judge knows more ways to word a correction, but reads a part without its subject. The
statement judge is given the subject, but can take a change to those words for a change to the part. A third sign is
that the two records agree once the part is left out.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from custodian.domain.judging.findings import SECOND_UPDATE, SURE, PairScores
from custodian.domain.judging.guards import is_about_a_sibling
from custodian.domain.judging.overtaking import Said, comes_after, may_retire
from custodian.domain.judging.rows import items_about
from custodian.domain.record import Record
from custodian.domain.statement import Statement
from custodian.inference.models import Models
from custodian.intake.statements.judging import Judged, by_pair_judge, by_statement_judge
from custodian.intake.statements.pairing import Pair
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.text.sentences import Span, listed

# From this probability of a change to the whole record on, the only question is where.
AT_ODDS = 0.9
# The three signs for the likeliest part must add up to this.
LIKELIEST = 0.8
# The judges' two must add up to this for a second part, or for a phrase that neither was asked about by itself.
BOTH = 1.5
# Below this, the judges have not said that a part is itself made of several things.
UNCLEAR = 0.3
# Longer records are compared like any others, by their nearest statements.
MOST_PAIRS = 48


class _Vote(NamedTuple):
    pair: Pair
    bare: PairScores
    in_context: PairScores
    relief: float  # By how much a change is less likely once the part is left out.

    @property
    def weight(self) -> float:
        return self.bare.change + self.in_context.change

    @property
    def evidence(self) -> float:
        return self.weight + self.relief


def explain(runtime: Runtime, records: Sequence[Record]) -> list[Judged]:
    """Return the pairs of statements that account for these records' conflicts."""
    with runtime.reading() as reader:
        others = reader.by_ids({name for record in records for name in record.conflicts_with})
        parts = statements.of(reader, [*records, *others.values()]) if others else {}
    linked = [(record, others[name]) for record in records for name in record.conflicts_with if name in others]
    disputes = {(old.id, new.id): (old, new) for pair in linked for old, new in (pair, pair[::-1])}
    return [
        judged
        for old, new in disputes.values()
        for judged in _explain(runtime.models, _pairs(old, parts[old.id], new, parts[new.id]))
    ]


def _pairs(old: Record, before: Sequence[Statement], new: Record, after: Sequence[Statement]) -> list[Pair]:
    if len(before) * len(after) > MOST_PAIRS:
        return []
    pairs = [Pair(Said(old, a, is_disputed=True), Said(new, b, is_disputed=True)) for a in before for b in after]
    return [pair for pair in pairs if comes_after(pair.new, pair.old) and not is_about_a_sibling(*pair.texts)]


def _explain(models: Models, pairs: Sequence[Pair]) -> list[Judged]:
    if not pairs:
        return []
    (whole,) = by_pair_judge(models, [(pairs[0].old.record.text, pairs[0].new.record.text)])
    if pairs[0].new.record.parent and whole.change < SECOND_UPDATE:
        return []  # It has replaced another record already.
    best, *others = _votes(models, pairs, whole)
    if items := items_about(best.pair.old.record.text, best.pair.old.statement.span, best.pair.new.record.text):
        return _one_item(models, best.pair, items, whole)
    if whole.updates >= SURE:
        start, end = pairs[0].old.statement.start, pairs[-1].old.statement.end
        is_one = Span(start, end) == best.pair.old.statement.span
        return [Judged(_over(best.pair, Span(start, end)), whole, models.judge.version, is_one and _retires(best))]
    if (whole.change < AT_ODDS and best.bare.updates < SURE) or best.evidence < LIKELIEST:
        return []
    found = [_narrowed(models, vote, whole) for vote in (best, *(vote for vote in others if vote.weight >= BOTH))]
    certainty, method = max(whole.change, best.bare.updates), models.judge.version
    return [_judged(vote, certainty, method) for vote in found if vote.weight >= BOTH or not _is_partial(vote)]


def _one_item(models: Models, pair: Pair, items: Sequence[Span], whole: PairScores) -> list[Judged]:
    """Return the item that changed in a line about one subject. If it is not clear which, the conflict stays."""
    if whole.change < AT_ODDS:
        return []
    changed = _over(pair, items[0])
    if len(items) > 1:
        best = _votes(models, [_over(pair, item) for item in items[:MOST_PAIRS]], whole)[0]
        if best.evidence < LIKELIEST or best.weight < UNCLEAR:
            return []
        changed = best.pair
    scores = PairScores(duplicate=0, updates=whole.change, extends=0, new=1 - whole.change)
    return [Judged(changed, scores, models.judge.version, retires=False)]


def _votes(models: Models, pairs: Sequence[Pair], whole: PairScores) -> list[_Vote]:
    """Return the pairs with both judges' scores, the likeliest change first."""
    # Without the first part the subject is gone too, which would prove nothing.
    old, new = pairs[0].old.record.text, pairs[0].new.record.text
    later = sorted({pair.old.statement.span for pair in pairs if re.search(r"\w", old[: pair.old.statement.start])})
    rests = by_pair_judge(models, [(old[:start] + old[end:], new) for start, end in later])
    # Only what sets one part apart from the others counts.
    usual = max(rest.change for rest in rests) if len(rests) > 1 else whole.change
    reliefs = {span: max(usual - rest.change, 0) for span, rest in zip(later, rests, strict=True)}
    bare, in_context = by_pair_judge(models, [pair.texts for pair in pairs]), by_statement_judge(models, pairs)
    votes = map(_Vote, pairs, bare, in_context, (reliefs.get(pair.old.statement.span, 0.0) for pair in pairs))
    return sorted(votes, key=lambda vote: -vote.evidence)


def _narrowed(models: Models, vote: _Vote, whole: PairScores) -> _Vote:
    """If only a part of a list has changed, return the vote for that item."""
    old = vote.pair.old
    items = listed(old.record.text, old.statement.span)
    if not _is_partial(vote) or not 1 < len(items) <= MOST_PAIRS:
        return vote
    best = _votes(models, [_over(vote.pair, item) for item in items], whole)[0]
    return best if best.evidence >= LIKELIEST else vote


def _over(pair: Pair, span: Span) -> Pair:
    """Return the pair with other words of the older record in place of its statement."""
    statement = replace(pair.old.statement, start=span.start, end=span.end, text=span.of(pair.old.record.text))
    return replace(pair, old=replace(pair.old, statement=statement))


def _is_partial(vote: _Vote) -> bool:
    return vote.bare.partial + vote.in_context.partial > max(vote.bare.updates + vote.in_context.updates, UNCLEAR)


def _retires(vote: _Vote) -> bool:
    return may_retire(vote.pair.old, vote.pair.new, vote.in_context)


def _judged(vote: _Vote, certainty: float, method: str) -> Judged:
    partial = certainty if _is_partial(vote) else 0.0
    scores = PairScores(duplicate=0, updates=certainty - partial, extends=0, new=1 - certainty, partial=partial)
    return Judged(vote.pair, scores, method, _retires(vote))
