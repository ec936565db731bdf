"""What is left to do: tasks that were sent as such, and commitments inside other records."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

from custodian.domain.judging.overtaking import is_task
from custodian.domain.record import CURATED, Kind, Record
from custodian.domain.statement import Statement
from custodian.store import statements
from custodian.store.queries import tasks as queries
from custodian.store.reader import Reader
from custodian.text.dates.ahead import due_day

# Days in use after which a task that nobody mentions again lapses. Only such days count, so that a holiday or an
# import of old logs does not empty the agenda. A next step in a log goes stale sooner than a task that was sent as one.
NOTED_LAPSES, SENT_LAPSES = 7, 30


@dataclass(frozen=True)
class Task:
    """`statement` is None if the whole record is the task."""

    record: Record
    statement: Statement | None
    due: datetime | None
    lapsed: bool

    @property
    def text(self) -> str:
        return self.statement.text if self.statement else self.record.text


def open_tasks(reader: Reader, scope: str | None, now: datetime, zone: tzinfo, latest: int | None = None) -> list[Task]:
    """The tasks for the agenda, in the order in which they were stored. `latest` bounds the records that are read."""
    return [task for task in _unfinished(reader, scope, now, zone, latest) if not task.lapsed]


def lapsed_tasks(reader: Reader, now: datetime, zone: tzinfo) -> list[Task]:
    """The tasks that left the agenda with no word of their end. The review asks about them."""
    return [task for task in _unfinished(reader, None, now, zone) if task.lapsed]


def _unfinished(
    reader: Reader, scope: str | None, now: datetime, zone: tzinfo, latest: int | None = None
) -> Iterator[Task]:
    records = [record for record in queries.holding_tasks(reader, scope, latest) if record.is_current(now)]
    parts, in_use = statements.of(reader, records), queries.days_in_use(reader, now, SENT_LAPSES + 1)
    for record in records:
        for statement in _tasks_in(record, parts[record.id]):
            said_on = min(record.occurred_at, record.provenance.at).astimezone(zone).date()
            day = due_day(statement.text if statement else record.text, said_on)
            due = record.due_at or (datetime.combine(day, time(), zone) if day else None)
            yield Task(record, statement, due, _has_lapsed(record, day, in_use))


def _tasks_in(record: Record, parts: list[Statement]) -> list[Statement | None]:
    tasks = [part for part in parts if is_task(record, part)]
    unfinished = [part for part in tasks if not record.is_overtaken(part.start, part.end)]
    if record.kind is Kind.TASK and len(unfinished) == len(tasks):
        return [None] if tasks or not parts else []
    return list(unfinished)


def _has_lapsed(record: Record, due: date | None, in_use: list[date]) -> bool:
    if record.due_at or record.pinned:
        return False
    was_sent = record.kind is Kind.TASK and CURATED not in record.tags
    last_word = max(due or date.min, record.current_as_of.astimezone(UTC).date())
    return sum(day > last_word for day in in_use) > (SENT_LAPSES if was_sent else NOTED_LAPSES)
