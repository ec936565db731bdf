"""What holds now in place of an overtaken statement: the end of its chain of successors."""

from datetime import datetime

from custodian.domain.record import How, Mark, Record, Status
from custodian.store.reader import Reader

# A chain follows the order of time, so it has no loop. The limit only bounds the work.
LONGEST_CHAIN = 50


class Successors:
    """This follows marks as they stand at one moment or, with `as_of`, as memory had them then."""

    def __init__(self, reader: Reader, now: datetime, as_of: datetime | None) -> None:
        self._reader, self._as_of = reader, as_of
        self._now = as_of or now
        self._records: dict[str, Record | None] = {}

    def followed(self, record: Record) -> Record:
        """Return the record with each mark that is in force pointing to the statement that holds now."""
        if not record.marks:
            return record
        marks = [self._last(mark) if mark.holds(self._now) else mark for mark in record.marks]
        return record.model_copy(update={"marks": marks})

    def record(self, record_id: str | None) -> Record | None:
        if record_id and record_id not in self._records:
            found = self._reader.find(record_id)
            then = self._reader.marks_as_of([found], self._as_of)[0] if found and self._as_of else found
            self._records[record_id] = then
        return self._records[record_id] if record_id else None

    def _last(self, mark: Mark) -> Mark:
        for _ in range(LONGEST_CHAIN if mark.how is How.OVERTAKEN else 0):
            if not (later := self._next(mark)):
                break
            mark = mark.model_copy(update=later)
        return mark

    def _next(self, mark: Mark) -> dict[str, object] | None:
        if not (successor := self.record(mark.by)):
            return None
        for later in successor.marks_at(self._now):
            if later.touches(mark.by_start, mark.by_end):
                return {name: getattr(later, name) for name in ("by", "by_start", "by_end", "by_text")}
        version = self.record(successor.superseded_by) if successor.status is Status.SUPERSEDED else None
        if not version or version.purged or (self._as_of and version.recorded_at > self._as_of):
            return None
        return {"by": version.id, "by_start": 0, "by_end": len(version.text), "by_text": version.text}
