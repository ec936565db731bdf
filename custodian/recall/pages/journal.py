"""A day's journal. Today's is working memory, and holds nothing that has been replaced. A past day's is history."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from custodian.domain.record import Kind, Record, Status
from custodian.recall.notes import day_of
from custodian.recall.pages.choosing import choose
from custodian.recall.pages.digest import digest_of
from custodian.recall.pages.layout import PageLayout
from custodian.recall.pages.selection import BY_KIND, EVENTS, LESSONS, RULES, SUMMARIES, TASKS, Selection
from custodian.recall.pages.text import Line, escape, fit, line
from custodian.recall.pages.topics import Topic
from custodian.recall.pages.worth import Weighed

SUMMARY, CHANGED, LEARNED, DONE = "Summary", "Changed", "Learned", "Done"
AUTOMATED, REPLACED, CONVERSATIONS = "Automated runs", "Since replaced", "Conversations"
_SECTIONS = (
    SUMMARY, EVENTS, CHANGED, LEARNED, RULES, LESSONS, TASKS, DONE, SUMMARIES, AUTOMATED, REPLACED, CONVERSATIONS,
)  # fmt: skip
# A day with fewer records is read as quickly as its summary.
_LEAST_TO_SUM_UP = 8
_SUMMARY_CHARACTERS, _PER_RECORD = 1000, 40
_SUMMARY_SHARES = {Topic.LATELY: 0.5, Topic.BLOCKED: 0.2, Topic.STANDING: 0.0, Topic.RULES: 0.0, Topic.LESSONS: 0.0}


def journal_page(selection: Selection, day: date, budget: int) -> str | None:
    """Return a day's journal, or None if nothing was noted on that day."""
    start, end = _bounds(selection, day)
    placed = _placed(selection, day)
    placed.sort(key=lambda pair: (pair[0] == REPLACED, pair[0] == AUTOMATED))
    lines = [
        *(_summary_line(one) for one in _summary(selection, day, placed)),
        *(line(section, record, selection.zone, previously=section == CHANGED) for section, record in placed),
        *(
            Line(CONVERSATIONS, f"{escape(agent)}: {turns} turn(s) in {sessions} session(s)")
            for agent, sessions, turns in selection.queries.turns_between(start, end)
        ),
    ]
    return fit(f"Journal {day}", lines, budget, _SECTIONS) if lines else None


def summary(selection: Selection, day: date) -> list[Weighed]:
    """Return the main lines of a past day, in their own words and order."""
    return _summary(selection, day, _placed(selection, day))


def _summary(selection: Selection, day: date, placed: Sequence[tuple[str, Record]]) -> list[Weighed]:
    records = [record for section, record in placed if section not in (REPLACED, AUTOMATED)]
    if day >= selection.today or len(records) < _LEAST_TO_SUM_UP:
        return []
    digest = digest_of(selection.reader, selection.settings, records, selection.now, fading=False)
    layout = PageLayout(selection.zone, None, lambda _: SUMMARY, [])
    choose(digest, layout, min(_SUMMARY_CHARACTERS, _PER_RECORD * len(records)), _SUMMARY_SHARES)
    return sorted(layout.chosen, key=lambda one: (one.item.record.occurred_at, one.item.record.n, one.item.span))


def _summary_line(one: Weighed) -> Line:
    item = one.item
    return Line(SUMMARY, f"{escape(': '.join(filter(None, [item.heading, item.text])))} `{item.record.id}`")


def _bounds(selection: Selection, day: date) -> tuple[datetime, datetime]:
    start = datetime.combine(day, time(), selection.zone)
    return start, start + timedelta(days=1)


def _placed(selection: Selection, day: date) -> list[tuple[str, Record]]:
    ranked = selection.by_importance(selection.queries.around(day, *_bounds(selection, day)))
    return [(section, record) for record in ranked if (section := _section(selection, record, day))]


def _section(selection: Selection, record: Record, day: date) -> str | None:
    zone = selection.zone
    if record.completed_at and day_of(record.completed_at, zone) == day:
        return DONE
    if record.status is Status.ARCHIVED or day_of(min(record.occurred_at, record.recorded_at), zone) != day:
        return None
    if day >= selection.today and not record.is_current(selection.now):
        return None
    if record.status is Status.SUPERSEDED:
        return REPLACED
    if record.provenance.automated and record.kind in (Kind.SUMMARY, Kind.EVENT):
        return AUTOMATED
    return CHANGED if record.previously else BY_KIND.get(record.kind, LEARNED)
