"""Chooses the records with which a submission is compared: stored ones, and the earlier items of its own batch."""

import numpy as np

from custodian.domain import policy
from custodian.domain.judging.subject import differ_in_address, in_other_address
from custodian.domain.owner import Owner
from custodian.domain.record import Record, Status
from custodian.runtime.process import Runtime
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

Near = list[tuple[Record, float]]  # Each record is given with its cosine.


class Neighbours:
    """They are found before the transaction opens, and read again in it, since the batch may have changed them."""

    def __init__(self, runtime: Runtime, passages: Passages, owner: Owner) -> None:
        self._runtime, self._passages, self._owner = runtime, passages, owner
        self._near: dict[str, Near] = {}
        self._archived: dict[str, Near] = {}

    def are_found_for(self, new: Record) -> bool:
        return new.id in self._near

    def find(self, reader: Reader, records: list[Record]) -> None:
        """The records are of one scope, and in their batch's order."""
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
            otherwise = self._addressed_otherwise(reader, record)
            # Nothing that the batch does can give it more to be compared with, so these need not be read again.
            if all(old.status is Status.ACTIVE for old, _ in near) and not _worth_judging(record, near):
                near = []
            self._near[record.id] = _nearest_first([*_nearest_first(near)[: 2 * FETCHED], *otherwise])
            self._archived[record.id] = [(known[n], cosine) for n, cosine in archived[i] if n in known]

    def expected(self, new: Record) -> Near:
        """Return those that will be compared, unless the batch changes them first."""
        return _worth_judging(new, self._best_of(new, self._near[new.id]))

    def to_compare(self, new: Record, memory: Reader) -> Near:
        around = self._as_they_stand(new, memory)
        return [*_worth_judging(new, self._to_judge(new, around, memory)), *_retracted_since(new, around, memory)]

    def _to_judge(self, new: Record, near: Near, memory: Reader) -> Near:
        """Choose the neighbours to judge.

        A pending record takes no active one's place, and brings along the record that it would replace.
        """
        live = _still_live(new, near, memory)
        active, pending = (self._best_of(new, [pair for pair in live if pair[0].status is status]) for status in LIVE)
        chosen = {record.id: (record, similarity) for record, similarity in (*active, *pending)}
        for record, similarity in pending:
            for proposal in memory.proposals(record_id=record.id):
                if (target := memory.head(memory.get(proposal.target))).status is Status.ACTIVE:
                    chosen.setdefault(target.id, (target, similarity))
        return list(chosen.values())

    def _addressed_otherwise(self, reader: Reader, new: Record) -> Near:
        """Return the nearest records that call the owner otherwise than this one does. A shared name hides them."""
        if not (wording := in_other_address(self._owner, new)):
            return []
        vector = self._runtime.passages([wording])[wording][0].vector
        (row,) = nearest(reader, self._runtime.cache, new.scope, [wording], [vector], FETCHED)
        known = reader.by_numbers(n for n, cosine in row if cosine >= LEAST_SIMILARITY)
        return [(known[n], cosine) for n, cosine in row if n in known and differ_in_address(self._owner, known[n], new)]

    def _best_of(self, new: Record, near: Near) -> Near:
        """Records that address the owner otherwise are never as near as those that do not, so they are chosen apart."""
        apart = [pair for pair in near if differ_in_address(self._owner, pair[0], new)]
        return [*_best([pair for pair in near if pair not in apart]), *_best(apart)]

    def _as_they_stand(self, new: Record, memory: Reader) -> Near:
        """Read a record's stored neighbours again, since the batch may have changed them."""
        near = [*self._near.get(new.id, ()), *self._archived.get(new.id, ())]
        stored = memory.by_ids(old.id for old, _ in near) if near else {}
        return [(stored[old.id], similarity) for old, similarity in near if old.id in stored]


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


def _nearest_first(near: Near) -> Near:
    """A record that was found twice keeps its better cosine."""
    best: dict[str, tuple[Record, float]] = {}
    for record, cosine in sorted(near, key=lambda pair: -pair[1]):
        best.setdefault(record.id, (record, cosine))
    return list(best.values())


def _best(near: Near) -> Near:
    """Return those of the neighbours that are worth judging. They are given in order of similarity."""
    return [(record, similarity) for record, similarity in near[:JUDGED] if similarity >= near[0][1] - MOST_BEHIND]


def arrived_late(new: Record, stored: Record) -> bool:
    return new.current_as_of < stored.current_as_of
