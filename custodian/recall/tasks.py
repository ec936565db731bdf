"""What is left to do: tasks that were sent as such, and commitments inside other records."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

from custodian.domain.judging.overtaking import is_task
from custodian.domain.reading import Role
from custodian.domain.record import Kind, Record, same_text_key
from custodian.domain.statement import Statement, heading_of
from custodian.recall.pages.cues import LISTS_TASKS
from custodian.recall.pages.topics import Origin, origin_of
from custodian.recall.search.excerpts import body_of
from custodian.store import statements
from custodian.store.queries import tasks as queries
from custodian.store.reader import Reader
from custodian.text.dates.ahead import due_day
from custodian.text.language import is_english, looks_english

# After this many days in use, a task that nobody mentions again lapses. Only such days count, so that a holiday or an
# import of old logs does not empty the agenda. A day's log is never ticked off, and the next logs repeat what is still
# to do. A remark is not ticked off either. A task that was sent as one, or stands on a list that someone keeps, is.
LOGGED_LAPSES, REMARKED_LAPSES, KEPT_LAPSES = 4, 7, 30
# A terse line of a log reads much like an order, so without another sign the reading model must be this sure.
SURE = 0.8
# Fewer words, such as "Write tests", may mean something else each time.
LEAST_WORDS_OF_A_REPEAT = 4
_UNTICKED = "[ ]"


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
    """Return the tasks for the agenda, in the order in which they were stored.

    `latest` bounds the records that are read.
    """
    return [task for task in _unfinished(reader, scope, now, zone, latest) if not task.lapsed]


def lapsed_tasks(reader: Reader, now: datetime, zone: tzinfo) -> list[Task]:
    """Return the tasks that left the agenda with no word of their end. The review asks about them."""
    return [task for task in _unfinished(reader, None, now, zone) if task.lapsed]


def _unfinished(
    reader: Reader, scope: str | None, now: datetime, zone: tzinfo, latest: int | None = None
) -> list[Task]:
    records = [record for record in queries.holding_tasks(reader, scope, latest) if record.is_current(now)]
    parts, in_use = statements.of(reader, records), queries.days_in_use(reader, now, KEPT_LAPSES + 1)
    found = []
    for record in records:
        said_on = min(record.occurred_at, record.provenance.at).astimezone(zone).date()
        for statement in _tasks_in(record, parts[record.id]):
            day = due_day(statement.text if statement else record.text, said_on)
            if day or not statement or _is_meant_as_a_task(record, statement):
                due = record.due_at or (datetime.combine(day, time(), zone) if day else None)
                found.append(Task(record, statement, due, _has_lapsed(record, day, in_use)))
    return _without_repeats(found)


def _tasks_in(record: Record, parts: list[Statement]) -> list[Statement | None]:
    tasks = [part for part in parts if is_task(record, part)]
    unfinished = [part for part in tasks if not record.is_overtaken(part.start, part.end)]
    if record.kind is Kind.TASK and len(unfinished) == len(tasks):
        return [None] if tasks or not parts else []
    return list(unfinished)


def _is_meant_as_a_task(record: Record, statement: Statement) -> bool:
    """In a file, instructions and lists of features read like tasks too, so its layout must say that this is one."""
    origin = origin_of(record)
    if record.kind is Kind.TASK or _UNTICKED in statement.text:
        return True
    if origin is Origin.SENT:
        # The reading model knows only English, and can take a plain fact in another language for an order.
        return (
            statement.reading.chance(Role.TASK) >= SURE or looks_english(statement.text) or is_english(statement.text)
        )
    label = statement.text.partition(":")[0].replace("_", " ") if ":" in statement.text else ""
    heading = re.split(" > | / ", heading_of(record).of(record.text))[-1]
    is_sure = origin is Origin.LOG and statement.reading.chance(Role.TASK) >= SURE
    return is_sure or bool(LISTS_TASKS.search(f"{heading} {label}"))


def _has_lapsed(record: Record, due: date | None, in_use: list[date]) -> bool:
    if record.due_at or record.pinned:
        return False
    if origin_of(record) is Origin.LOG and not due:
        allowed = LOGGED_LAPSES
    else:
        allowed = KEPT_LAPSES if record.kind is Kind.TASK else REMARKED_LAPSES
    last_word = max(due or date.min, record.current_as_of.astimezone(UTC).date())
    return sum(day > last_word for day in in_use) > allowed


def _without_repeats(tasks: list[Task]) -> list[Task]:
    """A log carries a task over from day to day. Its last mention stands for the earlier ones."""

    def key(task: Task) -> Hashable:
        words = task.statement.text if task.statement else body_of(task.record).of(task.record.text)
        is_carried = origin_of(task.record) is Origin.LOG and len(words.split()) >= LEAST_WORDS_OF_A_REPEAT
        return (
            (task.record.scope, same_text_key(words), task.due) if is_carried and not task.record.pinned else id(task)
        )

    last = {key(task): task for task in sorted(tasks, key=lambda task: task.record.current_as_of)}
    return [task for task in tasks if last[key(task)] is task]
