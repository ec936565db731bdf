"""What the owner does, as decisions, and the transaction in which they are applied."""

import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from custodian import clock
from custodian.domain.changes import Change, Mention
from custodian.domain.decision import OWNER, Decision, Logged
from custodian.domain.record import Kind, Provenance, Record
from custodian.runtime.process import Runtime
from custodian.store.writer import Passages, Writer


@dataclass(frozen=True)
class Transaction:
    memory: Writer
    passages: Passages

    def apply(self, decision: Decision) -> Logged:
        self.memory.apply(decision, self.passages)
        return self.memory.decision(decision.id)


@contextmanager
def transaction(runtime: Runtime, texts: Iterable[str] = ()) -> Iterator[Transaction]:
    """Open a transaction. `texts` are those of the records that it may create, which are embedded before it opens."""
    passages = runtime.passages(texts)
    with runtime.writing() as writer:
        if passages:
            writer.adopt_embedder(runtime.models.embedder.name, runtime.models.embedder.size)
        yield Transaction(writer, passages)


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


def said_by_owner(record: Record, what: Literal["confirm", "retract"], at: datetime | None = None) -> Change:
    now = clock.now()
    stamp = Provenance(agent=OWNER, machine=socket.gethostname(), session="review", at=now)
    return Mention(record_id=record.id, type=what, provenance=stamp, at=at or now)


def holds_now(record: Record) -> list[Change]:
    """Record the owner's word that a record is the latest on its subject. An event keeps its place in time."""
    return [] if record.kind is Kind.EVENT else [said_by_owner(record, "confirm")]


def enact(writer: Writer, decision: Decision) -> Logged:
    """Apply a decision that creates no record."""
    return Transaction(writer, {}).apply(decision)
