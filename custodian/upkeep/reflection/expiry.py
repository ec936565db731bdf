"""Archives records whose time is up. Readers hide them from that moment on; this makes it history."""

from custodian.domain.decision import Decision, quote
from custodian.domain.record import Record, Status
from custodian.owner.edit import archive
from custodian.store.queries import reflection as store
from custodian.store.writer import Writer
from custodian.upkeep.reflection.run import ReflectionRun, decided


def expire(run: ReflectionRun) -> None:
    def decide(writer: Writer, record: Record) -> Decision | None:
        is_over = record.status is Status.ACTIVE and record.expired(run.now)
        if not is_over or store.overruled(writer, record.id, "expired"):
            return None
        reason = f"Archived {quote(record)}: the time for which it was given has passed."
        return decided("expired", reason, record, archive(writer, record), "expiry")

    with run.runtime.reading() as reader:
        record_ids = store.expired(reader, run.now)
    run.each(record_ids, decide)
