"""Compares a judged submission with its nearest records, including the earlier items of its own batch."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from custodian.domain import policy
from custodian.domain.decision import ComparedRecord
from custodian.domain.judging.findings import Finding, PairScores, Relation, checked, weigh_together
from custodian.domain.judging.tuning import origin_of
from custodian.domain.record import Record, Status
from custodian.inference.models import as_model_error
from custodian.runtime.process import Runtime
from custodian.store import tuning
from custodian.store.index.neighbours import nearest
from custodian.store.reader import Reader
from custodian.store.writer import Passages

# Each record put before the judge costs time, and is a chance to err.
JUDGED = 3
# More are fetched than judged, since the batch may retire some before this item's turn.
FETCHED = 8
# Below this cosine two statements are about different things.
LEAST_SIMILARITY = 0.15
# A record whose cosine is this far below that of the nearest is not judged.
MOST_BEHIND = 0.15
LIVE = (Status.ACTIVE, Status.PENDING)

Pair = tuple[str, str]
Near = list[tuple[Record, float]]  # Each record is given with its cosine.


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
        self._runtime, self._passages = runtime, passages
        self._scores: dict[Pair, PairScores] = {}
        self._near: dict[str, Near] = {}
        self._archived: dict[str, Near] = {}
        with runtime.reading() as reader:
            self._tuning = tuning.current(reader, runtime.models.judge.version)
            for scope in {record.scope for record in records}:
                self._find(reader, [record for record in records if record.scope == scope])
        worth = ((old, new) for new in records for old, _ in _worth_judging(new, _best(self._near[new.id])))
        self._score(pair for old, new in worth for pair in _pairs(old, new))

    @property
    def method(self) -> str:
        return self._tuning.method(self._runtime.models.judge.version)

    def compare(self, new: Record, memory: Reader) -> list[Comparison]:
        """Compare a record with memory as it stands now, and return the most certain finding first.

        This runs no model.
        """
        near = self._to_compare(new, memory)
        if new.id not in self._near or any(pair not in self._scores for old, _ in near for pair in _pairs(old, new)):
            raise NotJudgedYetError(new)
        found = [self._compare(old, new, similarity, memory) for old, similarity in near]
        found = [c for c in found if c.record.status in LIVE or c.finding.relation is Relation.DUPLICATE]
        findings = weigh_together([comparison.finding for comparison in found])
        found = [replace(comparison, finding=finding) for comparison, finding in zip(found, findings, strict=True)]
        return sorted(found, key=lambda comparison: -comparison.finding.certainty)

    def judge_again(self, new: Record) -> None:
        """Do the models' work that `compare` found missing."""
        with self._runtime.reading() as reader:
            if new.id not in self._near:
                self._find(reader, [new])
            near = self._to_compare(new, reader)
        self._score(pair for old, _ in near for pair in _pairs(old, new))

    def _to_compare(self, new: Record, memory: Reader) -> Near:
        around = self._as_they_stand(new, memory)
        return [*_worth_judging(new, _to_judge(new, around, memory)), *_retracted_since(new, around, memory)]

    def _find(self, reader: Reader, records: list[Record]) -> None:
        texts = [record.text for record in records]
        vectors = np.stack([self._passages[text][0].vector for text in texts])
        stored = nearest(reader, self._runtime.cache, records[0].scope, texts, vectors, FETCHED)
        archived = nearest(reader, self._runtime.cache, records[0].scope, texts, vectors, JUDGED, [Status.ARCHIVED])
        known = reader.by_numbers(
            {n for row in (*stored, *archived) for n, cosine in row if cosine >= LEAST_SIMILARITY}
        )
        in_batch = vectors @ vectors.T
        for i, record in enumerate(records):
            near = [(known[n], cosine) for n, cosine in stored[i] if n in known]
            near += [(records[j], float(in_batch[i, j])) for j in range(i)]
            near = [(old, cosine) for old, cosine in near if cosine >= LEAST_SIMILARITY]
            # Nothing that the batch does can give it more to be compared with, so these need not be read again.
            if all(old.status is Status.ACTIVE for old, _ in near) and not _worth_judging(record, near):
                near = []
            self._near[record.id] = sorted(near, key=lambda pair: -pair[1])[: 2 * FETCHED]
            self._archived[record.id] = [(known[n], cosine) for n, cosine in archived[i] if n in known]

    def _as_they_stand(self, new: Record, memory: Reader) -> Near:
        """Read a record's stored neighbours again, since the batch may have changed them."""
        near = [*self._near.get(new.id, ()), *self._archived.get(new.id, ())]
        stored = memory.by_ids(old.id for old, _ in near) if near else {}
        return [(stored[old.id], similarity) for old, similarity in near if old.id in stored]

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
        scores = self._scores[old.text, new.text]
        finding = self._tuning.relate(old.text, new.text, scores, origin_of(new), similarity)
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


def _to_judge(new: Record, near: Near, memory: Reader) -> Near:
    """Choose the neighbours to judge.

    A pending record takes no active one's place, and brings along the record that it would replace.
    """
    live = _still_live(new, near, memory)
    active, pending = (_best([pair for pair in live if pair[0].status is status]) for status in LIVE)
    chosen = {record.id: (record, similarity) for record, similarity in (*active, *pending)}
    for record, similarity in pending:
        for proposal in memory.proposals(record_id=record.id):
            if (target := memory.head(memory.get(proposal.target))).status is Status.ACTIVE:
                chosen.setdefault(target.id, (target, similarity))
    return list(chosen.values())


def _still_live(new: Record, near: Near, memory: Reader) -> Near:
    live: dict[str, tuple[Record, float]] = {}
    for old, similarity in near:
        record = memory.head(old)
        if record.status in LIVE and not record.expired(new.recorded_at):
            live.setdefault(record.id, (record, similarity))
    return list(live.values())


def was_withdrawn_after(old: Record, new: Record, memory: Reader) -> bool:
    """Return whether `old` was retracted or forgotten after `new` was said."""
    if (retracted := memory.retracted_at(old)) and policy.surely_before(new, retracted):
        return True
    # Forgetting does not say that it stopped being true, so only the time of saying counts.
    said = new.model_copy(update={"occurred_at": new.provenance.at})
    return bool((forgotten := memory.forgotten_at(old)) and policy.surely_before(said, forgotten))


def _retracted_since(new: Record, near: Near, memory: Reader) -> Near:
    """Return the neighbours that were retracted after this was said, so that a late repeat in other words does not
    bring them back.
    """
    withdrawn = [
        (old, similarity) for old, similarity in near if not old.purged and was_withdrawn_after(old, new, memory)
    ]
    return _best(sorted(withdrawn, key=lambda pair: -pair[1]))


def _worth_judging(new: Record, near: Near) -> Near:
    return [(old, cosine) for old, cosine in near if policy.is_worth_judging(*_in_order(old, new), cosine)]


def _in_order(stored: Record, new: Record) -> tuple[Record, Record]:
    return (new, stored) if arrived_late(new, stored) else (stored, new)


def _best(near: Near) -> Near:
    """Return those of the neighbours that are worth judging. They are given in order of similarity."""
    return [(record, similarity) for record, similarity in near[:JUDGED] if similarity >= near[0][1] - MOST_BEHIND]


def arrived_late(new: Record, stored: Record) -> bool:
    return new.current_as_of < stored.current_as_of


def _pairs(old: Record, new: Record) -> list[Pair]:
    forward = (old.text, new.text)
    return [forward, (new.text, old.text)] if arrived_late(new, old) else [forward]
