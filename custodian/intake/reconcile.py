"""Has the judge compare each submission of a batch with its neighbours."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from custodian.domain import policy
from custodian.domain.decision import ComparedRecord
from custodian.domain.judging.findings import Finding, PairScores, Relation, checked, weigh_together
from custodian.domain.judging.subject import as_judged
from custodian.domain.judging.tuning import origin_of
from custodian.domain.owner import Owner
from custodian.domain.record import Record
from custodian.inference.models import as_model_error
from custodian.intake.neighbours import LIVE, Near, Neighbours, arrived_late
from custodian.runtime.process import Runtime
from custodian.store import tuning
from custodian.store.reader import Reader
from custodian.store.writer import Passages

Pair = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    """How a submission relates to one record. If `late`, that record is the newer, and would do the updating."""

    record: Record
    finding: Finding
    similarity: float
    scores: PairScores
    late: bool

    def candidate(self) -> ComparedRecord:
        return ComparedRecord(
            record_id=self.record.id,
            similarity=round(self.similarity, 3),
            relation=self.finding.relation,
            scores={name: round(score, 3) for name, score in asdict(self.scores).items()},
        )


class NotJudgedYetError(Exception):
    """Memory has moved since the judge's work was done, or a correction has nothing left to replace."""

    def __init__(self, record: Record) -> None:
        self.record = record


class Reconciler:
    """Does the models' work for a whole batch at once, before the transaction opens."""

    def __init__(self, runtime: Runtime, records: Sequence[Record], passages: Passages) -> None:
        self._runtime = runtime
        self._scores: dict[Pair, PairScores] = {}
        with runtime.reading() as reader:
            self._tuning = tuning.current(reader, runtime.models.judge.version)
            self._owner = runtime.owner(reader) if records else Owner()
            self._neighbours = Neighbours(runtime, passages, self._owner)
            for scope in {record.scope for record in records}:
                self._neighbours.find(reader, [record for record in records if record.scope == scope])
        self._score(pair for new in records for pair in self._pairs(self._neighbours.expected(new), new))

    @property
    def method(self) -> str:
        return self._tuning.method(self._runtime.models.judge.version)

    def compare(self, new: Record, memory: Reader) -> list[Comparison]:
        """Compare a record with memory as it stands now, and return the most certain finding first.

        This runs no model.
        """
        near = self._neighbours.to_compare(new, memory)
        if not self._neighbours.are_found_for(new) or any(pair not in self._scores for pair in self._pairs(near, new)):
            raise NotJudgedYetError(new)
        found = [self._compare(old, new, similarity, memory) for old, similarity in near]
        found = [c for c in found if c.record.status in LIVE or c.finding.relation is Relation.DUPLICATE]
        findings = weigh_together([comparison.finding for comparison in found])
        found = [replace(comparison, finding=finding) for comparison, finding in zip(found, findings, strict=True)]
        return sorted(found, key=lambda comparison: -comparison.finding.certainty)

    def judge_again(self, new: Record) -> None:
        """Do the models' work that `compare` found missing."""
        with self._runtime.reading() as reader:
            if not self._neighbours.are_found_for(new):
                self._neighbours.find(reader, [new])
            near = self._neighbours.to_compare(new, reader)
        self._score(self._pairs(near, new))

    def _pairs(self, near: Near, new: Record) -> Iterator[Pair]:
        for old, _ in near:
            yield as_judged(self._owner, (old, new))
            if arrived_late(new, old):
                yield as_judged(self._owner, (new, old))

    def _compare(self, old: Record, new: Record, similarity: float, memory: Reader) -> Comparison:
        late = arrived_late(new, old)
        finding, scores = self._relate(old, new, similarity, memory)
        if late and finding.relation is not Relation.DUPLICATE:
            finding, scores = self._relate(new, old, similarity, memory)
            if finding.relation is Relation.DUPLICATE:
                # The stored record says less than the late one, which therefore adds to it.
                finding = Finding(Relation.EXTENDS, finding.certainty, "it adds detail")
        return Comparison(old, finding, similarity, scores, late)

    def _relate(self, old: Record, new: Record, similarity: float, memory: Reader) -> tuple[Finding, PairScores]:
        scores = self._scores[texts := as_judged(self._owner, (old, new))]
        finding = self._tuning.relate(*texts, scores, origin_of(new), similarity)
        if finding.relation is not Relation.NEW and (ruled := memory.ruling(old.text, new.text)):
            finding = Finding(ruled, 1.0, "the owner ruled so")
        relation = policy.permitted(finding.relation, old, new)
        if relation is not finding.relation:
            finding = Finding(relation, finding.certainty, f"this {new.kind} cannot take the place of that {old.kind}")
        return finding, scores

    def _score(self, pairs: Iterable[Pair]) -> None:
        if not (wanted := [pair for pair in dict.fromkeys(pairs) if pair not in self._scores]):
            return
        with as_model_error("judge"):
            scores = checked(self._runtime.models.judge.compare(wanted), len(wanted))
        self._scores.update(zip(wanted, scores, strict=True))
