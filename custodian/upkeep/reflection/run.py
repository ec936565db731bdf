"""What the steps of one reflection share."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from custodian import clock
from custodian.domain.changes import Change, records_touched
from custodian.domain.decision import Decision
from custodian.domain.record import Record
from custodian.runtime.process import Runtime
from custodian.store.queries import reflection as store
from custodian.store.writer import Writer

ACTOR = "job:reflect"
# One transaction has at most this many records, since intake waits for it.
BATCH = 100


class ReflectionRun:
    def __init__(self, runtime: Runtime, seconds: float) -> None:
        self.runtime, self.settings, self.now = runtime, runtime.settings, clock.now()
        self.counts: Counter[str] = Counter()
        self.unfinished = False
        self._deadline = self._step_ends = time.monotonic() + seconds

    def share_time(self, steps: int) -> None:
        """Give the next step its part of the time that is left, so that a long one cannot starve the rest."""
        self._step_ends = time.monotonic() + (self._deadline - time.monotonic()) / steps

    def must_stop(self) -> bool:
        """Return whether the step must end. Ask before each piece of work, which is then left for the next run."""
        stop = self.runtime.stopping.is_set() or time.monotonic() >= self._step_ends
        self.unfinished |= stop
        return stop

    def changed(self, step: str) -> Iterator[list[Record]]:
        """Yield in batches the records that became active since this step last ran.

        A batch counts as done when the next is asked for.
        """
        with self.runtime.reading() as reader:
            position, until = store.position(reader, step), store.last_change(reader)
        while position < until and not self.must_stop():
            with self.runtime.reading() as reader:
                records, position = store.activated(reader, position, until, BATCH)
            if records:
                yield records
            with self.runtime.writing() as writer:
                store.advance(writer, step, position)

    def each(self, record_ids: Sequence[str], decide: Callable[[Writer, Record], Decision | None]) -> None:
        """Decide on each record as it stands inside the transaction, so that intake cannot have moved it."""
        for start in range(0, len(record_ids), BATCH):
            if self.must_stop():
                return
            with self.runtime.writing() as writer:
                for record in writer.by_ids(record_ids[start : start + BATCH]).values():
                    self.apply(writer, decide(writer, record))

    def apply(self, writer: Writer, decision: Decision | None) -> None:
        if decision:
            # What becomes of an imported record is part of its import, which can then still be undone as a whole.
            touched = {record_id for change in decision.changes for record_id in records_touched(change)}
            writer.apply(decision.model_copy(update={"batch": store.batch_of(writer, touched)}))
            self.counts[decision.outcome] += 1


def decided(outcome: str, reason: str, record: Record, changes: Sequence[Change], method: str, **more: Any) -> Decision:
    fields = {"scope": record.scope, "record_id": record.id, **more}
    return Decision(outcome=outcome, reason=reason, actor=ACTOR, method=method, changes=list(changes), **fields)
