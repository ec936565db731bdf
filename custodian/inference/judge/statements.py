"""The statement judge: does a newer statement overtake an older state, or end an older task?"""

from collections.abc import Sequence

from custodian.domain.judging.findings import PairScores
from custodian.domain.reading import InContext
from custodian.inference.judge.nli import NliJudge


class NliStatementJudge:
    def __init__(self, judge: NliJudge) -> None:
        self._judge = judge

    @property
    def version(self) -> str:
        return self._judge.version

    def compare(self, pairs: Sequence[tuple[InContext, InContext]]) -> list[PairScores]:
        return self._judge.compare_quickly([(_joined(old), _joined(new)) for old, new in pairs]) if pairs else []


def _joined(statement: InContext) -> str:
    return f"{statement.context}: {statement.text}" if statement.context else statement.text
