"""A compiled answer as a hit. It is no record, so its id names its route, and it cites the records that it shows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from custodian.domain.query import Hit
from custodian.domain.record import DEFAULT_SCOPE, Kind, Record, own_provenance
from custodian.recall.notes import one_line
from custodian.recall.search.searcher import Search

# This counts characters. The hit is the whole answer, so it may take about what a prompt can spare for memory.
BUDGET = 1900


class Line(NamedTuple):
    text: str
    record: Record


def fitting(lines: Iterable[Line]) -> list[Line]:
    kept, room = [], BUDGET
    for line in lines:
        if len(line.text) + 3 <= room:
            kept.append(line)
            room -= len(line.text) + 3
    return kept


def compiled_hit(search: Search, route: str, title: str, lines: Sequence[Line], left_out: int) -> Hit:
    records = [line.record for line in lines]
    texts = [one_line(line.text) for line in lines] + [f"and {left_out} more"] * bool(left_out)
    return Hit(
        id=route,
        submission_id=route,
        text="\n".join([f"{title}:", *texts]),
        kind=Kind.SUMMARY,
        scope=search.query.scope or DEFAULT_SCOPE,
        confidence=min(record.confidence for record in records),
        occurred_at=max(record.occurred_at for record in records),
        recorded_at=search.now,
        provenance=own_provenance(session=route, at=search.now),
        cites=list(dict.fromkeys(record.id for record in records)),
        score=0,
        tier="strong",
        note=f"{title}: {' • '.join(texts)}",
        explain=explained(search, route),
    )


def explained(search: Search, route: str) -> dict[str, object] | None:
    return {"route": route, "ranks": {}, "scores": {}, "evidence": {}} if search.query.explain else None
