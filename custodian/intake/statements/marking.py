"""What a mark on a statement means for its record, and how it is put to the owner."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from custodian import clock
from custodian.domain.changes import Change, Overtake, edit, supersede
from custodian.domain.decision import quote
from custodian.domain.judging.overtaking import is_task
from custodian.domain.record import How, Kind, Overtaking, Record, Status
from custodian.store import statements
from custodian.store.reader import Reader

# Events, turns and documents keep their status, however much of them is out of date.
_RETIRED_WHOLE = (Kind.FACT, Kind.PROFILE)
_VERBS = {How.OVERTAKEN: "overtakes", How.COVERED: "holds for a while in place of", How.CLOSED: "closes"}


def marking(memory: Reader, mark: Overtaking, may_retire: bool = True, answered: str | None = None) -> list[Change]:
    """Return the changes that set a mark.

    They also end its record, if nothing else in that holds and no question but `answered` waits on it.
    """
    record = memory.get(mark.record_id)
    is_free = all(proposal.id == answered for proposal in record.proposed)
    ends = is_free and (may_retire or mark.how is How.CLOSED)
    is_needed = not record.is_overtaken(mark.start, mark.end)
    marks: list[Change] = [Overtake(overtaking=mark)] if is_needed else []
    return [*marks, *(ending(memory, record, [*record.marks, mark], clock.now()) if ends else ())]


def ending(memory: Reader, record: Record, marks: Sequence[Overtaking], now: datetime) -> list[Change]:
    """Return the changes that complete a task, or supersede a fact, once all of its statements are marked for good."""
    final = [mark for mark in marks if mark.how is not How.COVERED and mark.holds(now)]
    parts = statements.of(memory, [record])[record.id]
    if not final or not parts or record.status is not Status.ACTIVE:
        return []
    last = max(final, key=lambda mark: mark.since)
    standing = [part for part in parts if not any(mark.covers(part.start, part.end) for mark in final)]
    if record.kind is Kind.TASK and not any(is_task(record, part) for part in standing):
        return edit(record, status=Status.ARCHIVED, completed_at=last.since)
    if record.kind in _RETIRED_WHOLE and not standing and last.by and memory.get(last.by).status is Status.ACTIVE:
        return supersede(record, last.by)
    return []


def describe(mark: Overtaking, old: Record, new: Record, zone: tzinfo) -> str:
    """Return the beginning of the reason for a mark."""

    def day(moment: datetime) -> str:
        local = moment.astimezone(zone)
        return f"{local.day} {local:%b %Y}"

    begins = f", from {day(mark.since)}" if mark.since > clock.now() else ""
    ends = f", through {day(mark.until - timedelta(seconds=1))}" if mark.until else ""
    return (
        f"{quote(new, mark.by_start, mark.by_end)} {_VERBS[mark.how]} {quote(old, mark.start, mark.end)}{begins}{ends}"
    )
