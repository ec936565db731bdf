"""Finds the few pairs of statements in which the later might overtake the earlier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from custodian.domain.judging.guards import content_stems
from custodian.domain.judging.overtaking import Said, comes_after
from custodian.domain.judging.subject import as_judged
from custodian.domain.owner import Owner
from custodian.domain.record import Record, Status, same_text_key
from custodian.inference.protocols import Vectors
from custodian.intake.statements.reading import models_in_use, read_stored
from custodian.runtime.process import Runtime
from custodian.store import statements
from custodian.store.index.neighbours import nearest
from custodian.store.queries import overtaking
from custodian.store.reader import Reader

# For each new statement, the statements of this many records are looked at.
FETCHED = 16
# WEIGHED of those statements are weighed. Then JUDGED earlier ones, and as many later ones, go before the judge.
WEIGHED, JUDGED = 32, 3
# Nearness is the cosine, and a bonus for the share of words in common. Below this, two have different subjects.
LEAST_NEARNESS = 0.62
WORDS_WEIGHT = 0.4
# A turn is read only when a statement comes this near to it.
LEAST_FOR_A_TURN = 0.55


@dataclass(frozen=True)
class Pair:
    """`nearness` is zero for a pair that was not found by it."""

    old: Said
    new: Said
    nearness: float = 0.0
    owner: Owner = field(default_factory=Owner)

    @property
    def records(self) -> tuple[str, str]:
        return self.old.record.id, self.new.record.id

    @cached_property
    def texts(self) -> tuple[str, str]:
        """The two statements as a judge is to read them."""
        texts = self.old.statement.text, self.new.statement.text
        return as_judged(self.owner, (self.old.record, self.new.record), texts)


@dataclass(frozen=True)
class _Point:
    said: Said
    vector: Vectors

    @property
    def stems(self) -> frozenset[str]:
        return content_stems(self.said.statement.text)

    def nearness(self, other: "_Point") -> float:
        shared = len(self.stems & other.stems) / max(min(len(self.stems), len(other.stems)), 2)
        if not shared and self._share_only_headings(other):
            return 0.0
        return float(self.vector @ other.vector) + WORDS_WEIGHT * shared

    def _share_only_headings(self, other: "_Point") -> bool:
        """Like headings bring two vectors close, but lines under them with no word in common are about other things."""
        mine, theirs = (content_stems(point.said.statement.context) for point in (self, other))
        return bool(mine & theirs) and self.stems.isdisjoint(theirs) and other.stems.isdisjoint(mine)


def pairs_for(runtime: Runtime, records: Sequence[Record]) -> list[Pair]:
    """Return the pairs between these records, which have been read, and all that was compared before them."""
    with runtime.reading() as reader:
        points = [point for found in _points(reader, records).values() for point in found]
        near = _neighbours(runtime, reader, points)
        waiting = statements.queued(reader, {n for row in near for n, _ in row}) - {record.n for record in records}
        others = reader.by_numbers({n for row in near for n, _ in row} - waiting)
    close = {n for row in near for n, cosine in row if cosine >= LEAST_FOR_A_TURN}
    read_stored(runtime, [record for n, record in others.items() if n in close])
    with runtime.reading() as reader:
        unread = {record.n for record in statements.unread(reader, others.values(), models_in_use(runtime))}
        known = _points(reader, [record for n, record in others.items() if n not in unread])
        owner = runtime.owner(reader)
    vectors = {n: np.stack([point.vector for point in found]) for n, found in known.items() if found}
    in_batch = {record.n for record in records}
    pairs: list[Pair] = []
    for point, row in zip(points, near, strict=True):
        # Within a batch, a pair is found from the side of the record that was stored later.
        numbers = [n for n, _ in row if n not in in_batch or n < point.said.record.n]
        pairs += _best(point, _closest(point, [(known[n], vectors[n]) for n in numbers if n in vectors]))
    return [replace(pair, owner=owner) for pair in _nearest_of_two_records(pairs)]


def _nearest_of_two_records(pairs: Sequence[Pair]) -> list[Pair]:
    """Keep for each statement only its nearest pair with each other record. The judge's time is most of intake's."""
    kept, taken = [], set[tuple[str, int, str]]()
    for pair in sorted(pairs, key=lambda pair: -pair.nearness):
        old, new = pair.records
        sides = {(old, pair.old.statement.start, new), (new, pair.new.statement.start, old)}
        if sides.isdisjoint(taken):
            kept.append(pair)
            taken |= sides
    return kept


def _closest(point: _Point, records: Sequence[tuple[list[_Point], Vectors]]) -> list[_Point]:
    """Return the closest statements by cosine alone, which keeps the cost flat where long records hold hundreds of
    similar ones.
    """
    if not records:
        return []
    others = [other for points, _ in records for other in points]
    cosines = np.concatenate([vectors @ point.vector for _, vectors in records])
    return [others[n] for n in np.argsort(-cosines, kind="stable")[:WEIGHED]]


def _points(reader: Reader, records: Sequence[Record]) -> dict[int, list[_Point]]:
    live = [record for record in records if record.status is Status.ACTIVE]
    found, successors = statements.embedded(reader, live), overtaking.successors(reader, live)
    return {
        record.n: [
            _Point(Said(record, statement, (record.id, statement.start) in successors), vector)
            for statement, vector in found.get(record.id, ())
            if vector is not None and not record.is_overtaken(statement.start, statement.end)
        ]
        for record in live
    }


def _neighbours(runtime: Runtime, reader: Reader, points: Sequence[_Point]) -> list[list[tuple[int, float]]]:
    near: list[list[tuple[int, float]]] = [[] for _ in points]
    for scope in {point.said.record.scope for point in points}:
        places = [n for n, point in enumerate(points) if point.said.record.scope == scope]
        texts = [points[n].said.statement.text for n in places]
        vectors = np.stack([points[n].vector for n in places])
        found = nearest(reader, runtime.cache, scope, texts, vectors, FETCHED, [Status.ACTIVE], verbatim=True)
        for n, row in zip(places, found, strict=True):
            near[n] = row
    return near


def _best(point: _Point, others: Sequence[_Point]) -> Iterator[Pair]:
    said, key = point.said, same_text_key(point.said.statement.text)
    scored = sorted(((point.nearness(other), other.said) for other in others), key=lambda pair: -pair[0])
    close = [(n, other) for n, other in scored if n >= LEAST_NEARNESS and same_text_key(other.statement.text) != key]
    yield from [Pair(other, said, nearness) for nearness, other in close if comes_after(said, other)][:JUDGED]
    yield from [Pair(said, other, nearness) for nearness, other in close if comes_after(other, said)][:JUDGED]
