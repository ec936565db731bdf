"""Reads of single records, lists and the log."""

from datetime import datetime

from pydantic import NonNegativeInt

from custodian import clock
from custodian.domain.decision import Logged
from custodian.domain.errors import NotFoundError
from custodian.domain.record import Kind, Proposal, Record, Status
from custodian.runtime.access import Call


class Explained(Record):
    """A record with every decision that touched it."""

    current_confidence: float
    decisions: list[Logged]


def show(call: Call, id: str) -> Explained | Logged:
    if id.startswith("d_"):
        return call.reader.decision(id)
    if id.startswith("e_"):
        raise NotFoundError(f"{id} is an entity's page, compiled from records. See `custodian entities show {id}`.")
    record = call.reader.get(id)
    confidence = record.confidence_at(clock.now(), call.runtime.settings.monthly_decay)
    decisions = call.reader.decisions(record_id=id, scope=record.scope)
    return Explained(**dict(record), current_confidence=round(confidence, 3), decisions=decisions)


def history(call: Call, id: str) -> list[Record]:
    return call.reader.history(id)


def listing(
    call: Call,
    all: bool = False,
    status: Status | None = None,
    scope: str | None = None,
    kinds: tuple[Kind, ...] = (),
    agent: str | None = None,
    limit: NonNegativeInt | None = None,
) -> list[Record]:
    return call.reader.records(
        statuses=[status] if status else [] if all else [Status.ACTIVE],
        unexpired_at=None if all or status else clock.now(),
        scope=scope,
        kinds=kinds,
        agent=agent,
        limit=limit,
    )


def log(
    call: Call,
    outcome: str | None = None,
    agent: str | None = None,
    batch: str | None = None,
    since: datetime | None = None,
    limit: NonNegativeInt | None = None,
) -> list[Logged]:
    return call.reader.decisions(outcome=outcome, agent=agent, batch=batch, since=since, limit=limit)


def waiting(call: Call) -> list[Proposal]:
    return call.reader.proposals()


def verify(call: Call, embedder: str | None = None) -> list[str]:
    """`embedder` is the one in the caller's settings, which may have changed since the daemon started."""
    # Commands import this module for its result types, and must not wait for NumPy.
    from custodian.store import verify as checks

    changed = embedder and embedder != call.runtime.settings.embedder
    call.reader.check_embedder(embedder if embedder and changed else call.runtime.models.embedder.name)
    return checks.verify(call.reader)
