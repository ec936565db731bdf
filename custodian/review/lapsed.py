"""The one item about all the tasks that left the agenda with no word of their end."""

from custodian import clock
from custodian.domain.changes import edit
from custodian.domain.decision import Decision, quote
from custodian.domain.record import How, Kind, Overtaking, Record, Status
from custodian.intake.statements.marking import marking
from custodian.owner.decisions import by_owner, said_by_owner
from custodian.recall.tasks import Task, lapsed_tasks
from custodian.review.items import ReviewItem, Topic, list_id
from custodian.review.showing import Showing
from custodian.store.reader import Reader

# A list of this length is read in a minute. The rest come up once these are answered.
_LISTED = 20


def item(show: Showing) -> ReviewItem | None:
    if not (tasks := _latest_first(show)):
        return None
    parts = [_part(show, task) for task in tasks[:_LISTED]]
    reason = "Nobody has mentioned them for a while, so they have left the agenda."
    if len(tasks) > len(parts):
        reason += f" These are the latest {len(parts)} of {len(tasks):,}."
    return ReviewItem(
        id=list_id(Topic.TASKS, [part.id for part in parts]), topic=Topic.TASKS, reason=reason, parts=parts
    )


def find(show: Showing, item_id: str) -> ReviewItem | None:
    """Return the list, or one task of it."""
    if not item_id.startswith(Topic.TASK) or not (listed := item(show)):
        return None
    return next((found for found in (listed, *listed.parts) if found.id == item_id), None)


def renewal(memory: Reader, part: ReviewItem) -> Decision:
    record, start, end = _place(memory, part)
    reason = f"The owner says that {quote(record, start, end)} is still to do."
    return by_owner("confirmed", reason, record, [said_by_owner(record, "confirm")])


def closing(memory: Reader, part: ReviewItem) -> Decision:
    (record, start, end), now = _place(memory, part), clock.now()
    if record.kind is Kind.TASK and (start, end) == (0, len(record.text)):
        changes = edit(record, status=Status.ARCHIVED, completed_at=now)
    else:
        changes = marking(memory, Overtaking(record_id=record.id, start=start, end=end, how=How.CLOSED, since=now))
    reason = f"The owner says that {quote(record, start, end)} is done or dropped."
    return by_owner(How.CLOSED, reason, record, changes)


def _latest_first(show: Showing) -> list[Task]:
    tasks = lapsed_tasks(show.reader, clock.now(), show.settings.zone)
    return sorted(tasks, key=lambda task: task.record.current_as_of, reverse=True)


def _part(show: Showing, task: Task) -> ReviewItem:
    start, end = task.statement.span if task.statement else (0, len(task.record.text))
    shown = show.statement(task.record, start, end)
    return ReviewItem(
        id=f"{Topic.TASK}-{task.record.id}-{start}-{end}", topic=Topic.TASK, old=shown, reason="It has lapsed."
    )


def _place(memory: Reader, part: ReviewItem) -> tuple[Record, int, int]:
    start, end = part.id.split("-")[-2:]
    return memory.get(part.subject.id), int(start), int(end)
