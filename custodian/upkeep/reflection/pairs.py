"""Finds duplicates and contradictions that intake missed: among imported, approved or lower-ranked neighbours."""

from collections.abc import Sequence
from dataclasses import asdict

from custodian.domain import policy
from custodian.domain.decision import ComparedRecord
from custodian.domain.errors import StoreError
from custodian.domain.judging.findings import Finding, PairScores, Relation, checked
from custodian.domain.judging.subject import as_judged
from custodian.domain.judging.tuning import origin_of
from custodian.domain.record import Record, same_text_key
from custodian.inference.models import as_model_error
from custodian.intake.outcomes import SAME_TEXT
from custodian.recall.derived import is_derived
from custodian.store import tuning
from custodian.store.index import search_index
from custodian.store.index.neighbours import nearest
from custodian.store.queries import reflection as store
from custodian.store.reader import Reader
from custodian.upkeep.reflection import resolving
from custodian.upkeep.reflection.run import ReflectionRun

FETCHED = 8
JUDGED = 2
# This is far above intake's floor. Every further pair is a chance to err, and a missed pair is usually a close one.
LEAST_SIMILARITY = 0.7
_SAME_WORDS = Finding(Relation.DUPLICATE, 1.0, "the same words")

# The older, the newer, and their cosine.
Pair = tuple[Record, Record, float]


def compare_pairs(run: ReflectionRun) -> None:
    for batch in run.changed("pairs"):
        run.counts["seen"] += len(batch)
        _merge_twins(run, batch)
        with run.runtime.reading() as reader:
            live = [r for r in reader.by_ids(r.id for r in batch).values() if _is_live(r, run)]
            scopes = {record.scope for record in live}
            pairs = [pair for scope in scopes for pair in _pairs(run, reader, [r for r in live if r.scope == scope])]
        if pairs:
            _judge(run, pairs)


def _merge_twins(run: ReflectionRun, batch: Sequence[Record]) -> None:
    """Merge records that have the same words, which needs no model.

    Each is read anew, so that no two are ever merged into each other.
    """
    with run.runtime.writing() as writer:
        for record in batch:
            for twin in store.twins(writer, record):
                older, newer = sorted(map(writer.get, (twin.id, record.id)), key=lambda one: one.n)
                if _is_live(older, run) and _is_live(newer, run) and not writer.ruling(older.text, newer.text):
                    decision = resolving.merge(writer, older, newer, _SAME_WORDS, SAME_TEXT)
                    run.apply(writer, decision or resolving.merge(writer, newer, older, _SAME_WORDS, SAME_TEXT))


def _pairs(run: ReflectionRun, reader: Reader, records: list[Record]) -> list[Pair]:
    cache = run.runtime.cache
    if (vectors := store.vectors_of(cache.current(reader), reader, records)) is None:
        raise StoreError(f"Some records have no vector. {search_index.REPAIR}")
    found = nearest(reader, cache, records[0].scope, [record.text for record in records], vectors, FETCHED + 1)
    # A pair is found from the side of its later record, unless the owner's approval has since made the earlier one
    # active.
    near = [
        [(n, cosine) for n, cosine in row if cosine >= LEAST_SIMILARITY and n != r.n and (n < r.n or r.approved)]
        for r, row in zip(records, found, strict=True)
    ]
    known = reader.by_numbers({n for row in near for n, _ in row})
    pairs: list[Pair] = []
    for record, row in zip(records, near, strict=True):
        others = [(known[n], cosine) for n, cosine in row if _is_open(run, reader, record, known[n], cosine)]
        for other, cosine in others[:JUDGED]:
            older, newer = sorted((other, record), key=_age)
            pairs.append((older, newer, cosine))
    return pairs


def _is_open(run: ReflectionRun, reader: Reader, one: Record, other: Record, cosine: float) -> bool:
    """Return whether anything could come of judging these two, and nobody has yet."""
    older, newer = sorted((one, other), key=_age)
    return (
        _is_live(other, run)
        and policy.is_worth_judging(older, newer, cosine)
        and same_text_key(one.text) != same_text_key(other.text)
        and other.id not in store.already_compared(reader, one)
        and one.id not in store.already_compared(reader, other)
    )


def _judge(run: ReflectionRun, pairs: Sequence[Pair]) -> None:
    judge = run.runtime.models.judge
    with run.runtime.reading() as reader:
        tuned, owner = tuning.current(reader, judge.version), run.runtime.owner(reader)
    texts = [as_judged(owner, (old, new)) for old, new, _ in pairs]
    with as_model_error("judge"):
        scores = checked(judge.compare(texts), len(pairs))
    run.counts["judged"] += len(pairs)
    method = tuned.method(judge.version)
    findings = [
        tuned.relate(*read, score, origin_of(new), cosine)
        for (_, new, cosine), read, score in zip(pairs, texts, scores, strict=True)
    ]
    with run.runtime.writing() as writer:
        for (older, newer, cosine), score, finding in zip(pairs, scores, findings, strict=True):
            if finding.relation in (Relation.NEW, Relation.EXTENDS) or writer.ruling(older.text, newer.text):
                continue
            old, new = writer.get(older.id), writer.get(newer.id)
            if not (_is_live(old, run) and _is_live(new, run)) or old.id in new.conflicts_with:
                continue
            if decision := resolving.resolve(writer, old, new, finding, run.settings.approval, method):
                evidence = {"certainty": finding.certainty, "candidates": [_candidate(old, cosine, finding, score)]}
                run.apply(writer, decision.model_copy(update=evidence))


def _candidate(record: Record, cosine: float, finding: Finding, scores: PairScores) -> ComparedRecord:
    rounded = {name: round(score, 3) for name, score in asdict(scores).items()}
    return ComparedRecord(record_id=record.id, similarity=round(cosine, 3), relation=finding.relation, scores=rounded)


def _is_live(record: Record, run: ReflectionRun) -> bool:
    return record.is_current(run.now) and not is_derived(record)


def _age(record: Record) -> tuple[float, int]:
    return record.current_as_of.timestamp(), record.n
