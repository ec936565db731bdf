"""When a later statement overtakes an earlier one, which words it overtakes, and for how long."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cached_property

from custodian.domain import policy
from custodian.domain.judging.findings import PairScores
from custodian.domain.judging.guards import content_stems, is_about_a_sibling
from custodian.domain.judging.rows import items_about
from custodian.domain.reading import Role
from custodian.domain.record import CURATED, DATED, UNDATED, Basis, How, Kind, Overtaking, Record
from custodian.domain.statement import Statement
from custodian.text.dates import ahead
from custodian.text.dates.calendar import MONTHS, WEEKDAYS
from custodian.text.language import is_measured
from custodian.text.sentences import Span, between

# A statement is put before the judge in a role if that role is at least this likely.
LIKELY_ROLE = 0.3
# A statement is marked as overtaken if the judge gives at least this probability.
OVERTAKES = 0.75
# A line without a date of its own needs more, since it may be newer than the change that seems to overtake it.
OVERTAKES_UNDATED = 0.8
# A marked record stays in search. Retiring it altogether takes this probability.
RETIRES = 0.95
# Each of the three is this much lower if intake's judge, which read the whole records, has linked them.
LINKED = 0.15
# From this probability on, a flag of the reading model counts.
FLAGGED = 0.5

_DATE_IN_NAME = re.compile(r"\d{4}[-_/]?\d\d[-_/]?\d\d")
_SOON = r"(?:today|tonight|tomorrow|(?:this|next) (?:\w+day|week|weekend|month))"
# These words make a statement temporary even if the reading model disagrees. They can only keep the standing fact, and
# never retire one.
_FOR_A_WHILE = re.compile(
    rf"(?i)\b(?:{_SOON} only|(?:only|just) (?:for )?{_SOON}"
    r"|just this once|temporarily|for the next \w+ (?:days|weeks)"
    r"|until then|in the meantime|(?:on (?:leave|holiday|vacation)|away|out of (?:the )?office) until)\b"
)
_PARTICIPLE = re.compile(r"\b(?:is|are) (?:now |all )?(\w+ed)\b")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_PHRASE_BREAK = re.compile(r",\s+|\s+[|—–+]\s+|\s+(?=(?:on|at|through|via|with|using|in|for|from) )")
_VALUES = {
    "weekday": re.compile(rf"(?i)\b(?:{'|'.join(WEEKDAYS)})s?\b"),
    "month": re.compile(rf"\b(?:{'|'.join(month.title() for month in MONTHS)})\b"),
    "number": re.compile(r"(?<![\w-])v?\d"),
}


@dataclass(frozen=True)
class Said:
    """A statement with the record that it is in.

    One that `has_overtaken` a state now stands for that state, whatever its own role: "Upgraded it to 4.3" is the only
    word on the version until the next upgrade. Nor does the role matter if its record `is_disputed`, since a judge has
    found the two records at odds.
    """

    record: Record
    statement: Statement
    has_overtaken: bool = False
    is_disputed: bool = False

    @cached_property
    def is_task(self) -> bool:
        return is_task(self.record, self.statement)

    @property
    def was_sent(self) -> bool:
        """Whether someone told memory this, unlike the many lines that a file merely has."""
        return CURATED not in self.record.tags and self.record.kind is not Kind.DOCUMENT

    @cached_property
    def is_dated(self) -> bool:
        """Whether this statement has a real date.

        An edit dates only the lines that it wrote, and not those that already stood in that section of the note.
        """
        stood_before = self.record.kind is Kind.DOCUMENT and self.statement.text in (self.record.previously or "")
        return is_dated(self.record) and not stood_before

    @cached_property
    def can_be_overtaken(self) -> bool:
        # A rule changes only as a whole and with the owner's approval, and so does what the owner's agents learned.
        if self.record.kind is Kind.RULE and (self.record.approved or CURATED not in self.record.tags):
            return False
        is_a_state = self.has_overtaken or self.is_disputed or self.statement.reading.chance(Role.STATE) >= FLAGGED
        return self.is_task or is_a_state

    @cached_property
    def can_overtake(self) -> bool:
        reading = self.statement.reading
        if self.record.kind is Kind.TURN or self.is_task or not self.is_dated:
            return False
        least = LIKELY_ROLE if self.was_sent else FLAGGED
        tells = self.is_disputed or reading.chance(Role.STATE, Role.HAPPENING) >= least
        return tells and reading.supposed < FLAGGED


@dataclass(frozen=True)
class Period:
    """When a statement holds. `until` is None if it holds for good, or is an exception with no known end."""

    since: datetime
    until: datetime | None = None
    is_exception: bool = False


def is_task(record: Record, statement: Statement) -> bool:
    """Return whether a statement is a task.

    A sender who calls it one is believed, but an import has only guessed it from a heading.
    """
    if record.kind is Kind.TASK:
        return CURATED not in record.tags or statement.reading.chance(Role.TASK, Role.RULE) >= LIKELY_ROLE / 2
    return statement.reading.role is Role.TASK


def is_dated(record: Record) -> bool:
    """Return whether its time says when it was written, and not only when a file was copied or touched."""
    if UNDATED in record.tags:
        return False
    if DATED in record.tags:
        return True
    # Format 1 had no such tags. There, an entry from a file was dated by its name, or by a date that made it an event.
    from_a_file = CURATED in record.tags or (record.kind is Kind.DOCUMENT and record.folder is not None)
    has_a_day = record.kind is Kind.EVENT or _DATE_IN_NAME.search(record.folder or "")
    return not from_a_file or bool(has_a_day) or record.occurred_at.second == record.occurred_at.microsecond == 0


def comes_after(new: Said, old: Said) -> bool:
    """Return whether `new` is in a position to overtake `old`, whatever the two say."""
    one, other = new.record, old.record
    if one.id == other.id or not (new.can_overtake and old.can_be_overtaken) or policy.differ_in_subject(one, other):
        return False
    if one.basis is Basis.INFERRED and other.basis is not Basis.INFERRED:
        return False
    if not _could_change(new, old):
        return False
    if not old.is_dated:
        # Whenever the line was written, that was before it was stored.
        return one.current_as_of > other.recorded_at or _is_a_change_of(new.statement, old)
    # Entries under one heading of one file were held true side by side.
    if one.folder and (one.provenance, one.folder) == (other.provenance, other.folder):
        return False
    return (one.current_as_of, one.n) > (other.current_as_of, other.n)


def _could_change(new: Said, old: Said) -> bool:
    """Return whether `new` is the sort of statement that could end `old`.

    A task ends only when something has happened, or a state has its verb, as "The van is booked" has. A problem does
    not end with another problem.
    """
    before, after = old.statement.reading, new.statement.reading
    if after.blocker >= FLAGGED and (old.is_task or before.blocker >= FLAGGED):
        return False
    if not old.is_task or after.chance(Role.HAPPENING) >= LIKELY_ROLE:
        return True
    verb = content_stems(" ".join(old.statement.text.removeprefix("[ ] ").split()[:1]))
    return not verb.isdisjoint(content_stems(" ".join(_PARTICIPLE.findall(new.statement.text))))


def _is_a_change_of(new: Statement, old: Said) -> bool:
    """Return whether `new` must be the later of the two, whatever their dates: it tells of a change from the old value.

    A later count or version looks just like an earlier one, so a change of a number has to name the number.
    """
    numbers = set(_NUMBER.findall(old.statement.text))
    names_it = old.is_task or not numbers or not numbers.isdisjoint(_NUMBER.findall(new.text))
    return new.reading.role is Role.HAPPENING and names_it


def may_retire(old: Said, new: Said, scores: PairScores) -> bool:
    return scores.updates >= RETIRES - _leeway(old, new)


def _leeway(old: Said, new: Said) -> float:
    """Return how much less is asked of the statement judge, because there is another sign of a link.

    The other judge has seen one, or a happening was sent that has every word of the task.
    """
    has_happened = old.is_task and new.was_sent and new.statement.reading.role is Role.HAPPENING
    repeats_the_task = has_happened and content_stems(old.statement.text) <= content_stems(new.statement.text)
    return LINKED if repeats_the_task or old.record.id in (*new.record.conflicts_with, *new.record.extends) else 0.0


def overtaking(old: Said, new: Said, scores: PairScores, zone: tzinfo) -> Overtaking | None:
    """Return the mark that the judge's scores justify, if any, for a pair in which `new` comes after `old`."""
    before, after = old.statement, new.statement
    least = OVERTAKES if old.is_dated else OVERTAKES_UNDATED
    if scores.change < least - _leeway(old, new) or is_about_a_sibling(before.text, after.text):
        return None
    if not (is_measured(before.text) and is_measured(after.text)):
        return None
    in_part = scores.partial > scores.updates or (not old.is_task and leaves_a_name(before, after))
    if not old.is_task and (items := items_about(old.record.text, before.span, after.text)):
        span = items[0] if len(items) == 1 else None
    else:
        span = changed_phrase(before, after) if in_part else before.span
    period = period_of(new, zone)
    if span is None or (old.is_task and (in_part or period.is_exception or period.since > new.record.current_as_of)):
        return None
    return Overtaking(
        record_id=old.record.id,
        start=span.start,
        end=span.end,
        how=How.CLOSED if old.is_task else How.COVERED if period.is_exception else How.OVERTAKEN,
        by=new.record.id,
        by_start=after.start,
        by_end=after.end,
        since=period.since,
        until=period.until,
    )


def period_of(said: Said, zone: tzinfo) -> Period:
    """Return the time for which a statement holds. A future change waits for its day, and an exception ends."""
    record, statement = said.record, said.statement
    today = min(record.occurred_at, record.provenance.at).astimezone(zone).date()

    def dawn(day: date) -> datetime:
        return datetime.combine(day, time(), zone)

    first = ahead.first_day(statement.text, today)
    # A time that is only a few hours ahead comes from a clock that runs fast, and announces nothing.
    is_announced = record.occurred_at > max(record.recorded_at, record.provenance.at) + timedelta(hours=12)
    since = dawn(first) if first else record.occurred_at if is_announced else record.current_as_of
    is_temporary = statement.reading.temporary >= FLAGGED or bool(_FOR_A_WHILE.search(statement.text))
    if is_temporary and (days := ahead.days_of_exception(statement.text, today)):
        return Period(max(since, dawn(days[0])), record.expires_at or dawn(days[1]), is_exception=True)
    return Period(since, record.expires_at, bool(record.expires_at) or is_temporary)


def leaves_a_name(old: Statement, new: Statement) -> bool:
    """Return whether `new` changes a day or number of `old`, and says nothing of a name in another of its phrases."""
    changed = changed_phrase(old, new)
    if not changed or not _sorts(_words_at(old, changed)):
        return False
    said = f"{new.context} {new.text}".casefold()
    if any(name.text.casefold() not in f"{old.context} {old.text}".casefold() for name in new.reading.names):
        return False
    others = " ".join(_words_at(old, phrase) for phrase in _phrases(old)[1:] if phrase != changed)
    return any(name.text in others and name.text.casefold() not in said for name in old.reading.names)


def changed_phrase(old: Statement, new: Statement) -> Span | None:
    """Return the one phrase of `old` that `new` speaks of, or None if that is not clear."""
    stems, sorts = content_stems(new.text), _sorts(new.text)

    def nearness(phrase: Span) -> tuple[bool, int]:
        words = _words_at(old, phrase)
        return bool(_sorts(words) & sorts), len(content_stems(words) & stems)

    best, *rest = sorted(_phrases(old), key=nearness, reverse=True)
    return best if rest and nearness(best) > nearness(rest[0]) else None


def _phrases(statement: Statement) -> list[Span]:
    return between(statement.span, _PHRASE_BREAK.finditer(statement.text))


def _words_at(statement: Statement, span: Span) -> str:
    return statement.text[span.start - statement.start : span.end - statement.start]


def _sorts(text: str) -> set[str]:
    return {sort for sort, pattern in _VALUES.items() if pattern.search(text)}
