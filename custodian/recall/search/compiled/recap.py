"""A question about a period and nothing else, such as "What did we do last week?", gets its main events."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from custodian.domain.query import Hit
from custodian.domain.reading import Role
from custodian.domain.record import Kind, Record, excerpt
from custodian.domain.statement import Statement, heading_of
from custodian.recall.notes import day_text
from custodian.recall.search.compiled.hit import BUDGET, Line, compiled_hit, fitting
from custodian.recall.search.excerpts import body_of
from custodian.recall.search.searcher import Search
from custodian.store import statements
from custodian.store.index.arrays import Mask
from custodian.text.dates.calendar import WEEKDAYS
from custodian.text.dates.periods import Period, periods_in, without_periods
from custodian.text.stems import stem
from custodian.text.words import FUNCTION_MARK, words

LEAST_RECORDS = 2
MOST_RECORDS = 2000  # Of a busier period, records are read at even intervals.
HEADING_LENGTH, LINE_LENGTH = 60, 90
STATEMENTS_EACH = 3
CHAPTER_DISCOUNT = 0.7  # The n-th subject of a chapter counts less by n to this power.
ROUTINE = 0.9  # A statement that is this sure to tell nothing is left out, even if its record has no other.
LEAST_WORTH = 0.1  # Among statements that all tell little, the first is taken.

# Words that ask for an account of a period without naming a subject.
_GENERAL = f"""happen go going do done get work ship build make finish complete accomplish achieve deliver change occur
    recap summary summarise summarize rundown overview review digest highlight catch fill bring speed brief update walk
    through give tell show remind please main key big important major thing stuff event activity progress new news
    anything everything day night morning afternoon evening session log quick short like far {" ".join(WEEKDAYS)}"""
_GENERAL_STEMS = frozenset(map(stem, words(_GENERAL)))
# An order such as "Finish everything today" has only general words too, and so has "What should I do today?".
_ASKS_FOR_ONE = re.compile(
    r"\b(?:recap|summar|rundown|overview|digest|highlights|main events|up to speed|(?:catch|fill|brief|update|walk) me)"
    r"|\b(?:what|anything)\b(?! (?:do|does|should|will|can|must|am|are|is|to)\b)"
)
_LATELY = re.compile(r"\b(?:lately|recently)\b")
# How much a statement of each role tells of what happened.
_TELLS = {Role.HAPPENING: 1.0, Role.STATE: 0.5, Role.KNOWLEDGE: 0.5, Role.RULE: 0.4, Role.TASK: 0.2}


class _Told(NamedTuple):
    worth: float
    text: str
    record: Record


def period_asked(search: Search, asked: str) -> Period | None:
    """The period, if the question names one and no subject."""
    text = _LATELY.sub("in the past week", asked.casefold())
    periods = periods_in(text, search.question.asked_at)
    if not (periods and _ASKS_FOR_ONE.search(text)) or any(
        not word.endswith(FUNCTION_MARK) and stem(word) not in _GENERAL_STEMS for word in words(without_periods(text))
    ):
        return None
    # A date without a year is also read in earlier years. Two different dates are the ends of a range.
    named = [period for period in periods if abs(period.start - periods[0].start) < timedelta(days=360)]
    return Period(min(period.start for period in named), max(period.end for period in named))


def rows_in(search: Search, period: Period) -> Mask:
    occurred = search.snapshot["occurred"]
    inside = (period.start.timestamp() <= occurred) & (occurred < period.end.timestamp())
    rows: Mask = search.wanted & search.snapshot["dated"] & inside
    return rows


def recap_hit(search: Search, period: Period) -> Hit | None:
    """One line for each subject of the period, the weightiest first."""
    snapshot = search.snapshot
    rows = np.flatnonzero(rows_in(search, period) & ~snapshot.of_kinds([Kind.TURN]) & ~snapshot["automated"])
    rows = rows[~snapshot.by_custodian()[rows]]
    numbers = np.unique(snapshot["record"][rows])
    if len(numbers) < LEAST_RECORDS:
        return None
    records = list(search.reader.by_numbers(numbers[:: math.ceil(len(numbers) / MOST_RECORDS)]).values())
    subjects = _by_subject(search, sorted(records, key=lambda record: record.n))
    zone, last = search.settings.zone, period.end - timedelta(days=1)
    days = list(dict.fromkeys([period.start.date().isoformat(), last.date().isoformat()]))
    length = min(max(BUDGET // (2 * len(subjects) + 1), LINE_LENGTH), 2 * LINE_LENGTH)
    lines = fitting(
        Line(
            (f"[{day_text(told.record.occurred_at, zone)}] " if len(days) > 1 else "") + _worded(told, length),
            told.record,
        )
        for told in _main_first(subjects)
    )
    title = f"Main events of {' to '.join(days)}"
    return compiled_hit(search, "recap", title, lines, max(len(subjects) - len(lines), 0)) if lines else None


def _by_subject(search: Search, records: Sequence[Record]) -> list[list[_Told]]:
    """The entries under one heading of one file have one subject. Any other record is a subject of its own."""
    read = statements.of(search.reader, records)
    subjects: dict[object, list[_Told]] = defaultdict(list)
    for record in records:
        heading = heading_of(record).of(record.text)
        key = (record.provenance.session, record.folder, heading) if heading else record.id
        subjects[key] += _told(record, read[record.id], search)
    return [told for told in subjects.values() if told]


def _told(record: Record, read: Sequence[Statement], search: Search) -> Iterator[_Told]:
    if not read:  # It waits to be read.
        yield _Told(record.importance / 2, body_of(record).of(record.text), record)
    for statement in read:
        tells = sum(share * statement.reading.chance(role) for role, share in _TELLS.items())
        has_changed = any(mark.touches(*statement.span) for mark in record.marks_at(search.now))
        is_all_there_is = not any(other.lasts for other in read) and statement.reading.chance(Role.NOTHING) < ROUTINE
        if not has_changed and (statement.lasts or is_all_there_is):
            yield _Told(tells * statement.reading.importance, statement.text, record)


def _main_first(subjects: list[list[_Told]]) -> Iterator[_Told]:
    """Every subject's main statement, and then the next of each. Writers lead with what matters, at both levels."""
    turns: Counter[object] = Counter()
    ranked = []
    for told in subjects:
        chapter = told[0].record.occurred_at.date(), *(told[0].record.folder or told[0].record.id).split("/")[:2]
        turns[chapter] += 1
        best = sorted((one.worth for one in told), reverse=True)[:STATEMENTS_EACH]
        weight = sum(worth / place for place, worth in enumerate(best, 1)) / turns[chapter] ** CHAPTER_DISCOUNT
        leading = sorted(enumerate(told, 1), key=lambda one: -(one[1].worth + LEAST_WORTH) / one[0])
        ranked += [(turn, -weight, one) for turn, (_, one) in enumerate(leading[:STATEMENTS_EACH])]
    return (told for *_, told in sorted(ranked, key=lambda entry: entry[:2]))


def _worded(told: _Told, length: int) -> str:
    heading = re.split(" > | / ", heading_of(told.record).of(told.record.text))[-1]
    text = excerpt(told.text.replace("**", ""), length if heading else length + HEADING_LENGTH)
    return f"{excerpt(heading, HEADING_LENGTH)}: {text}" if heading else text
