"""What the owner's answers have taught the judge: its thresholds, and a light head over its scores."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

from custodian.domain.judging.findings import Finding, PairScores, Thresholds, relate
from custodian.domain.record import DEFAULT_SCOPE, Kind, Record

# These are the positions of the scores in `PairScores`.
DUPLICATE, UPDATES, EXTENDS, NEW, PARTIAL = range(5)
# The head multiplies scores, so it needs something to multiply. A score that hides a record is never raised to this:
# the judge sets those to zero on purpose for a pair that it could not read whole.
_LEAST_SCORE = 1e-3


@dataclass(frozen=True)
class Tuning:
    """The judge's thresholds, and a linear head over its scores, as learned from the owner's answers.

    It holds no words. `head` has a row for each of `features` and a column for each score. `origins` has such a row for
    a kind, scope or agent that the owner treats differently. Number 0 is the judge as it ships.
    """

    number: int = 0
    thresholds: Thresholds = field(default_factory=Thresholds)
    head: Sequence[Sequence[float]] = ()
    origins: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def method(self, judge_version: str) -> str:
        """Return the name under which this tuning's decisions are logged."""
        return f"{judge_version}+tuning{self.number}" if self.number else judge_version

    def relate(
        self, old: str, new: str, scores: PairScores, origin: Sequence[str] = (), similarity: float = 1.0
    ) -> Finding:
        """Return the finding for a pair under this tuning. The guards apply whatever was learned."""
        return relate(old, new, self.adjust(old, new, scores, origin), self.thresholds, similarity)

    def adjust(self, old: str, new: str, scores: PairScores, origin: Sequence[str] = ()) -> PairScores:
        if self.head:
            shape = features(old, new, scores)
            scores = _shifted(scores, [[x * w for w in row] for x, row in zip(shape, self.head, strict=True)])
        if rows := [self.origins[name] for name in origin if name in self.origins]:
            # The exam knows no origins, so what is learned about one may never make the judge bolder.
            own = _shifted(scores, rows)
            scores = replace(
                own, duplicate=min(own.duplicate, scores.duplicate), updates=min(own.updates, scores.updates)
            )
        return scores


def origin_of(new: Record) -> tuple[str, ...]:
    """Return the origins of the newer statement: its agent, kind and scope."""
    return origin(new.kind, new.scope, new.provenance.agent)


def origin(kind: str, scope: str, agent: str) -> tuple[str, ...]:
    """Return the origins that have weights of their own.

    A fact in the default scope is the ordinary case, which the exam stands for, so that kind and that scope are left
    out.
    """
    named = (("agent", agent, None), ("kind", kind, Kind.FACT), ("scope", scope, DEFAULT_SCOPE))
    return tuple(f"{what} {name}" for what, name, ordinary in named if name != ordinary)


def floored(scores: PairScores) -> list[float]:
    return [p if at in (DUPLICATE, UPDATES) else max(p, _LEAST_SCORE) for at, p in enumerate(astuple(scores))]


def features(old: str, new: str, scores: PairScores) -> list[float]:
    """Return the head's inputs: the scores, and a few numbers that describe how the two statements differ."""
    before, after = (set(re.findall(r"\w+", text.casefold())) for text in (old, new))
    changed = before ^ after
    return [
        1.0,
        *astuple(scores),
        len(before - after) / max(len(before), 1),
        len(after - before) / max(len(after), 1),
        float(any(character.isdigit() for word in changed for character in word)),
    ]


def _shifted(scores: PairScores, rows: Sequence[Sequence[float]]) -> PairScores:
    shifts = map(sum, zip(*rows, strict=True))
    weighed = [score * math.exp(shift) for score, shift in zip(floored(scores), shifts, strict=True)]
    return PairScores(*(score / sum(weighed) for score in weighed))
