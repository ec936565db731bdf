"""The owner's word as a decision."""

from collections.abc import Sequence
from typing import Any

from custodian.domain.changes import Change
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.record import Record
from custodian.store.writer import Writer


def by_owner(outcome: str, reason: str, record: Record, changes: Sequence[Change], **fields: Any) -> Decision:
    return Decision(
        outcome=outcome,
        reason=reason,
        actor=OWNER,
        method=OWNER,
        scope=record.scope,
        record_id=record.id,
        changes=list(changes),
        **fields,
    )


def enact(writer: Writer, decision: Decision) -> Logged:
    """Apply a decision that creates no record."""
    writer.apply(decision)
    return writer.decision(decision.id)
