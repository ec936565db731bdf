"""Archives guesses and summaries that nobody repeats or uses. Anything else only comes up for review."""

from custodian.domain.decision import Decision, quote
from custodian.domain.record import Basis, Kind, Record, Status
from custodian.owner.edit import archive
from custodian.store.queries import reflection as store
from custodian.store.writer import Writer
from custodian.upkeep.reflection.run import ReflectionRun, decided


def fade(run: ReflectionRun) -> None:
    decay, floor = run.settings.monthly_decay, run.settings.review_below

    def decide(writer: Writer, record: Record) -> Decision | None:
        confidence = record.confidence_at(run.now, decay)
        if record.status is not Status.ACTIVE or confidence >= floor or store.vouched_for(writer, record):
            return None
        what = "a summary" if record.kind is Kind.SUMMARY else f"only {Basis.INFERRED}"
        reason = (
            f"Archived {quote(record)}: it is {what}, and without mention or use its confidence has fallen to "
            f"{confidence:.2f}."
        )
        return decided("faded", reason, record, archive(writer, record), "decay")

    with run.runtime.writing() as writer:
        # A use that is still only counted in memory keeps a record alive too.
        run.runtime.tally.flush(writer)
    with run.runtime.reading() as reader:
        record_ids = store.disposable(reader, decay, floor, run.now)
        run.counts["due"] = store.count_due(reader, decay, floor, run.now)
    run.each(record_ids, decide)
