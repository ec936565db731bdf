"""Archives summaries and insights whose sources have changed. Readers already leave them out."""

from custodian.domain.decision import Decision, quote
from custodian.domain.record import Record, Status
from custodian.owner.edit import archive
from custodian.recall import derived
from custodian.store.queries import reflection as store
from custodian.store.writer import Writer
from custodian.upkeep.reflection.run import ReflectionRun, decided


def retire_outdated(run: ReflectionRun) -> None:
    def decide(writer: Writer, record: Record) -> Decision | None:
        if record.status is not Status.ACTIVE or not derived.outdated(writer, [record], run.now):
            return None
        if store.vouched_for(writer, record) or store.overruled(writer, record.id, "outdated"):
            return None
        reason = f"Archived {quote(record)}: a record that it cites is no longer current, or is disputed."
        return decided("outdated", reason, record, archive(writer, record), "citations")

    with run.runtime.reading() as reader:
        record_ids = store.derived_to_check(reader, run.now)
    run.each(record_ids, decide)
