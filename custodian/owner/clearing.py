"""Archiving a whole kind or scope, in a way that one command takes back."""

from custodian.domain.decision import OWNER, Decision
from custodian.domain.errors import RefusedError
from custodian.domain.record import Kind, Value, new_id
from custodian.owner.edit import archive
from custodian.runtime.process import Runtime
from custodian.store.queries import browse

# Each transaction is short enough for intake not to notice, and each decision small enough to be read.
_RECORDS_AT_ONCE = 200


class Cleared(Value):
    records: int
    batch: str


def clear(runtime: Runtime, kind: Kind | None, scope: str | None, through: int) -> Cleared:
    """`through` is the last record that the owner was told of. What has arrived since stays."""
    if not kind and not scope:
        raise RefusedError("Name the kind or the scope to clear.")
    batch, count = new_id("clear"), 0
    while True:
        with runtime.writing() as writer:
            records = browse.to_clear(writer, kind, scope, through, _RECORDS_AT_ONCE)
            for each in sorted({record.scope for record in records}):
                members = [record for record in records if record.scope == each]
                cleared = Decision(
                    outcome="forgotten",
                    reason=f"The owner cleared {len(members)} record(s){f' of kind {kind}' if kind else ''}.",
                    actor=OWNER,
                    method=OWNER,
                    scope=each,
                    batch=batch,
                    changes=[change for record in members for change in archive(writer, record)],
                )
                writer.apply(cleared)
        if not records:
            return Cleared(records=count, batch=batch)
        count += len(records)
