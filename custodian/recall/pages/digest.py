"""All that the briefing and the core pages choose from: a bounded number of items, each with its topic and worth."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

import numpy as np

from custodian.config.settings import Settings
from custodian.domain.judging.overtaking import is_dated
from custodian.domain.owner import Owner
from custodian.domain.reading import Role
from custodian.domain.record import Kind, Record
from custodian.recall.notes import day_of
from custodian.recall.pages import cues
from custodian.recall.pages.items import PageItem, items_of, with_leads_as_headings, with_their_places
from custodian.recall.pages.likeness import RELATED, TOUCHED, Likeness, likeness
from custodian.recall.pages.main_names import MainNames
from custodian.recall.pages.restating import mark_restated
from custodian.recall.pages.topics import Origin, Topic, is_plainly_a_task, topic_of, with_their_people
from custodian.recall.pages.worth import LONG_FILE, Scale, Weighed
from custodian.recall.tasks import Task, open_tasks
from custodian.store import statements
from custodian.store.entities.lookup import named_in
from custodian.store.pages.candidates import candidates
from custodian.store.pages.queries import PageQueries
from custodian.store.queries.owner import owner
from custodian.store.queries.tasks import days_in_use
from custodian.store.reader import Reader

_DAYS_COUNTED, _MOST_DATES, _LATEST_TASKS = 60, 200, 400
# Likeness takes the square of this in time and memory.
_MOST_ITEMS = 1500
_PER_DAY_MENTIONED, _MOST_DAYS_COUNTED = 0.06, 4
_RECENT_DAYS, _UNUSED = 7, 0.75
_LEAST_TO_SHOW_THE_WORK, _DORMANT = 40, 0.6
_CHANGED_SOMETHING, _IS_DUE = 0.15, 0.3


@dataclass(frozen=True)
class Digest:
    """`likeness` has a row and a column for each of `weighed`."""

    owner: Owner
    weighed: list[Weighed]
    likeness: Likeness


def gather(reader: Reader, settings: Settings, scope: str | None, now: datetime) -> Digest:
    tasks = dated_and_open(reader, scope, now, settings.zone, _LATEST_TASKS)
    return digest_of(reader, settings, candidates(reader, scope, now), now, tasks)


def dated_and_open(
    reader: Reader, scope: str | None, now: datetime, zone: tzinfo, latest: int | None = None
) -> list[Task]:
    """Return the open tasks, with the events and other dates that lie ahead."""
    queries, today = PageQueries(reader, scope, now, _MOST_DATES), now.astimezone(zone).date()
    coming = [
        (e, e.occurred_at) for e in queries.events_from(today - timedelta(days=1)) if e.occurred_at > e.recorded_at
    ]
    coming += [(record, record.due_at) for record in queries.due() if record.due_at and record.kind is not Kind.TASK]
    dates = [Task(record, None, at, lapsed=False) for record, at in coming if day_of(at, zone) >= today]
    return [*dates, *open_tasks(reader, scope, now, zone, latest)]


def digest_of(
    reader: Reader,
    settings: Settings,
    records: Iterable[Record],
    now: datetime,
    tasks: Sequence[Task] = (),
    fading: bool = True,
) -> Digest:
    """Without `fading`, each item is worth what it was on its day."""
    who = owner(reader, settings.owner_name, settings.owner_aliases)
    in_use = days_in_use(reader, now, _DAYS_COUNTED)[::-1] if fading else []
    by_number = {record.n: record for record in (*records, *(task.record for task in tasks))}
    found = list(_items(reader, [by_number[n] for n in sorted(by_number)], tasks, now))
    items = with_their_people(with_their_places(with_leads_as_headings([item for item, _ in found])), who)
    names = MainNames(items, named_in(reader, by_number))
    scale, weighed = Scale(items, who, names, in_use, settings.zone), []
    for item, (_, task) in zip(map(names.without_false_people, items), found, strict=True):
        is_open = task and (task.due or is_plainly_a_task(item, who))
        weighed.append(scale.weigh(item, Topic.OPEN if is_open else topic_of(item, who)))
        weighed[-1].holds_a_task = task is not None
        if task and task.due:
            weighed[-1].due = day_of(task.due, settings.zone)
            # A log seldom says that what it planned for the evening was done.
            if weighed[-1].origin is not Origin.LOG or not in_use or weighed[-1].due >= in_use[-1]:
                weighed[-1].add(_IS_DUE, "it has a date")
    weighed = sorted(weighed, key=lambda one: (one.due is None, -one.worth))[:_MOST_ITEMS]
    alike = likeness([_gist(one) for one in weighed])
    _favour_what_recurs(weighed, alike)
    _doubt_what_lies_unused(weighed, alike)
    _doubt_dormant_subjects(weighed, names)
    _favour_changes(weighed)
    mark_restated(weighed, alike)
    return Digest(who, weighed, alike)


def _items(
    reader: Reader, records: Sequence[Record], tasks: Sequence[Task], now: datetime
) -> Iterator[tuple[PageItem, Task | None]]:
    """Return each item with the open task that it holds. A task that is closed or has lapsed is no item."""
    parts, open_in = statements.of(reader, records), dict[str, list[Task]]()
    for task in tasks:
        open_in.setdefault(task.record.id, []).append(task)
    for record in records:
        for item in items_of(record, parts[record.id], now):
            holding = (task for task in open_in.get(record.id, ()) if _holds(item, task))
            held = next(holding, None)
            was_a_task = record.kind is Kind.TASK or (item.reading.role is Role.TASK and record.kind is Kind.EVENT)
            if held or not was_a_task or item.is_pinned:
                yield item, held


def _holds(item: PageItem, task: Task) -> bool:
    if task.statement is None:
        return True
    # A habit or a lesson reads much like a task.
    is_filed_otherwise = item.record.kind in (Kind.PROFILE, Kind.EXPERIENCE) and not task.due
    return item.span.start <= task.statement.start < item.span.end and not is_filed_otherwise


def _gist(one: Weighed) -> str:
    """Under a heading such as "Heron 2.0 released", the heading is the news."""
    is_headed = one.topic is Topic.LATELY and cues.IS_AN_OUTCOME.search(one.item.subject)
    return f"{one.item.subject} {one.item.text}" if is_headed else one.item.text


def _favour_what_recurs(weighed: Sequence[Weighed], alike: Likeness) -> None:
    day_of_each = [one.day if is_dated(one.item.record) else None for one in weighed]
    for one, own_day, row in zip(weighed, day_of_each, alike, strict=True):
        days = {day_of_each[n] for n in np.flatnonzero(row >= RELATED).tolist()} - {own_day, None}
        if days and not one.is_given:
            bonus = _PER_DAY_MENTIONED * min(len(days), _MOST_DAYS_COUNTED)
            one.scale(1 + bonus, f"it came up on {len(days) + 1} days")


def _doubt_what_lies_unused(weighed: Sequence[Weighed], alike: Likeness) -> None:
    """A long memory file also holds reference material, which the recent logs never touch."""
    recent = np.array([one.origin is Origin.LOG and one.age <= _RECENT_DAYS for one in weighed], np.bool_)
    sizes = Counter(one.item.record.provenance.session for one in weighed)
    for one, row in zip(weighed, alike, strict=True) if recent.sum() >= LONG_FILE else ():
        is_kept = one.origin is Origin.MEMORY_FILE and sizes[one.item.record.provenance.session] > LONG_FILE
        if (
            is_kept
            and one.topic in (Topic.STANDING, Topic.LESSONS)
            and not (one.is_given or cues.IS_STRESSED.search(one.item.filed_under))
            and row[recent].max() < TOUCHED
        ):
            one.scale(_UNUSED, "the recent logs do not touch it")


def _doubt_dormant_subjects(weighed: Sequence[Weighed], names: MainNames) -> None:
    """A file keeps its section on a project long after the work has moved on."""
    recent = [one for one in weighed if one.origin is Origin.LOG and one.age <= _RECENT_DAYS]
    active = {name for one in recent for name in names.in_words(one.item, f"{one.item.heading} {one.item.text}")}
    for one in weighed if len(recent) >= _LEAST_TO_SHOW_THE_WORK else ():
        is_kept = one.origin in (Origin.MEMORY_FILE, Origin.NOTE) and one.topic not in (Topic.OWNER, Topic.PEOPLE)
        subjects = names.in_words(one.item, one.item.heading) if is_kept and not one.is_given else set()
        if subjects and subjects.isdisjoint(active):
            one.scale(_DORMANT, "the recent logs do not name its subject")


def _favour_changes(weighed: Sequence[Weighed]) -> None:
    successors = [mark for one in weighed for mark in one.item.record.marks]
    starts = {(mark.by, mark.by_start) for mark in successors}
    changers = {by for by, _ in starts}
    for one in (one for one in weighed if not one.is_given and one.item.record.id in changers):
        if any((one.item.record.id, start) in starts for start in range(*one.item.span)):
            one.scale(1 + _CHANGED_SOMETHING, "it changed what was known")
