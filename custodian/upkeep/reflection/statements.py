"""Finishes the comparing of statements, and carries out the changes whose day has come."""

from custodian.domain.decision import Decision, Outcome, quote
from custodian.domain.record import Record
from custodian.intake.statements import queue
from custodian.intake.statements.marking import ending
from custodian.store.queries import overtaking, reflection
from custodian.store.writer import Writer
from custodian.upkeep.reflection.run import ReflectionRun, decided


def compare_statements(run: ReflectionRun) -> None:
    run.counts["overtaken"] += queue.catch_up(run.runtime, lambda: not run.must_stop())


def retire_when_due(run: ReflectionRun) -> None:
    """Retire the records whose announced change has come.

    Readers heed the mark from its day on, and this makes the record history.
    """

    def decide(writer: Writer, record: Record) -> Decision | None:
        changes = ending(writer, record, record.marks, run.now)
        if not changes or record.proposed or reflection.overruled(writer, record.id, Outcome.REPLACED):
            return None
        return decided(
            Outcome.REPLACED, f"Retired {quote(record)}: the announced change is in force.", record, changes, "date"
        )

    with run.runtime.reading() as reader:
        record_ids = overtaking.come_due(reader, run.now)
    run.each(record_ids, decide)
