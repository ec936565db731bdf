"""A record as a dated note: the one wording that every interface shows."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from custodian import clock
from custodian.domain import speech
from custodian.domain.judging.overtaking import is_dated
from custodian.domain.record import How, Kind, Mark, Record, Status, excerpt
from custodian.domain.statement import heading_of
from custodian.text.names.mentions import names_not_in_text
from custodian.text.sentences import Span

QUOTED_LENGTH = 160
HEADING_LENGTH = 80
# This is the sender of imported entries when nobody was named. It tells a reader nothing.
_NO_SENDER = "import"
_SPEAKERS = {
    speech.OWN_WORDS: "the owner's words",
    speech.USER: "said by the owner",
    speech.ASSISTANT: "said by the assistant",
}
# This matches control characters, and the marks that reorder text on a screen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WORD = re.compile(r"\w")


class Shown(NamedTuple):
    """A record, and the parts of its text to show, in that order."""

    record: Record
    spans: Sequence[Span]


def render_note(record: Record, zone: tzinfo, passage: str | None = None) -> str:
    """Return the note for a whole record, or for one passage of a long one."""
    start = max(record.text.find(passage), 0) if passage else 0
    return note_of(Shown(record, [Span(start, start + len(passage or record.text))]), zone, clock.now())


def note_of(
    shown: Shown, zone: tzinfo, now: datetime, context: Sequence[Shown] = (), replaced_by: Record | None = None
) -> str:
    """Return one line: when it occurred, what holds now, what held before, who said it, and whatever should temper it.

    `context` is other entries under the same heading. `replaced_by` is what became of a fact drawn from a turn.
    """
    record = shown.record
    entries = " • ".join(
        [_text(shown, zone, now), *(span.of(one.record.text) for one in context for span in one.spans)]
    )
    text = "(purged)" if record.purged else _heading(shown) + entries
    remarks = _source(record, zone) + _terms(record, zone) + _doubts(record, zone)
    if replaced_by:
        remarks.append(f'since changed to "{excerpt(replaced_by.text, QUOTED_LENGTH)}"')
    return one_line(f"{date_label(record, zone)} {text}" + (f" ({'; '.join(remarks)})" if remarks else ""))


def date_label(record: Record, zone: tzinfo) -> str:
    """Return the date in brackets with which every note about this record begins."""
    return f"[{day_text(record.occurred_at, zone) if is_dated(record) else 'undated'}]"


def one_line(text: str) -> str:
    return " ".join(_UNSAFE.sub(" ", text).split())


def day_text(moment: datetime, zone: tzinfo) -> str:
    return day_of(moment, zone).isoformat()


def day_of(moment: datetime, zone: tzinfo) -> date:
    """A sender's own offset says what day it was for them. UTC says nothing, so the owner's zone decides."""
    is_bare_date = not (moment.hour or moment.minute or moment.second or moment.microsecond)
    return (moment if moment.utcoffset() or is_bare_date else moment.astimezone(zone)).date()


def _heading(shown: Shown) -> str:
    """Return the record's headings, if the spans leave them out.

    A long path is cut to the note's title and the last heading.
    """
    heading = heading_of(shown.record)
    if not heading.end or shown.spans[0].start < heading.end:
        return ""
    path = heading.of(shown.record.text).split(" > ")
    return f"{' > '.join(excerpt(part, HEADING_LENGTH) for part in dict.fromkeys([path[0], path[-1]]))}: "


def _text(shown: Shown, zone: tzinfo, now: datetime) -> str:
    """Return the words that still hold, then what holds in place of the others, and only then those."""
    record = shown.record
    marks = [mark for mark in record.marks if any(mark.touches(*span) for span in shown.spans)]
    in_force = [mark for mark in marks if mark.holds(now)]
    standing = [
        piece for span in shown.spans for piece in _without(span, in_force) if _WORD.search(piece.of(record.text))
    ]
    present = dict.fromkeys(_present(mark, zone) for mark in in_force)
    coming = dict.fromkeys(_coming(mark, zone) for mark in marks if mark.since > now)
    past = {(mark.start, mark.end): _past(mark, zone) for mark in in_force}
    return " ".join([_joined(record, standing if in_force else shown.spans), *present, *coming, *past.values()]).strip()


def _without(span: Span, marks: Sequence[Mark]) -> Iterator[Span]:
    start = span.start
    for mark in sorted((mark for mark in marks if mark.touches(*span)), key=lambda mark: mark.start):
        if start < mark.start:
            yield Span(start, mark.start)
        start = max(start, mark.end)
    if start < span.end:
        yield Span(start, span.end)


def _joined(record: Record, spans: Sequence[Span]) -> str:
    """An ellipsis stands wherever words are left out."""
    if not spans:
        return ""
    text, parts = record.text, []
    end = heading_of(record).end if spans[0].start else 0
    for span in spans:
        parts += ["…"] * bool(span.start < end or _WORD.search(text, end, span.start)) + [span.of(text).strip()]
        end = span.end
    return " ".join(parts + ["…"] * bool(_WORD.search(text, end)))


def _present(mark: Mark, zone: tzinfo) -> str:
    if mark.how is How.COVERED:
        label = f"For now, until {day_text(mark.until, zone)}" if mark.until else "For now"
    else:
        label = "Closed" if mark.how is How.CLOSED else "Now"
    return _labelled(label, mark.by_text) if mark.by_text else ""


def _coming(mark: Mark, zone: tzinfo) -> str:
    until = f" until {day_text(mark.until, zone)}" if mark.until else ""
    return _labelled(f"From {day_text(mark.since, zone)}{until}", mark.by_text or "no longer so")


def _past(mark: Mark, zone: tzinfo) -> str:
    day = day_text(mark.since, zone)
    labels = {How.OVERTAKEN: f"Until {day}", How.COVERED: "Otherwise", How.CLOSED: f"To do until {day}"}
    return _labelled(labels[mark.how], mark.text)


def _labelled(label: str, text: str) -> str:
    words = excerpt(text, 2 * QUOTED_LENGTH)
    return f"{label}: {words}" + ("" if words.endswith((".", "!", "?", "…", "。")) else ".")


def _source(record: Record, zone: tzinfo) -> list[str]:
    occurred, said = day_text(record.occurred_at, zone), day_text(record.provenance.at, zone)
    found = [words for tag, words in _SPEAKERS.items() if _spoke(record, tag)][:1]
    if subjects := names_not_in_text(record.text, record.about):
        found.append(f"about {excerpt(', '.join(subjects))}")
    if record.provenance.agent != _NO_SENDER:
        found.append(f"from {record.provenance.agent}" + (f" on {said}" if said != occurred else ""))
    if record.affirmed_at and (affirmed := day_text(record.affirmed_at, zone)) != said:
        found.append(f"confirmed {affirmed}")
    if record.previously and record.kind is not Kind.DOCUMENT:
        found.append(f'previously "{excerpt(record.previously, QUOTED_LENGTH)}"')
    return found


def _spoke(record: Record, tag: str) -> bool:
    return tag in record.tags and (tag == speech.OWN_WORDS or record.kind is Kind.TURN)


def _terms(record: Record, zone: tzinfo) -> list[str]:
    found = []
    if record.completed_at:
        found.append(f"done {day_text(record.completed_at, zone)}")
    elif record.due_at:
        found.append(f"due {day_text(record.due_at, zone)}")
    if record.expires_at:
        found.append(f"valid until {day_text(record.expires_at, zone)}")
    if record.kind is Kind.RULE and not record.approved:
        found.append("not approved by the owner")
    return found


def _doubts(record: Record, zone: tzinfo) -> list[str]:
    found = []
    if record.status is not Status.ACTIVE:
        found.append(f"superseded by {record.superseded_by}" if record.superseded_by else record.status.value)
    if record.conflicts_with:
        found.append(f"in conflict with {', '.join(record.conflicts_with)}")
    for proposal in record.proposed[:1]:
        change = f'"{excerpt(proposal.text, QUOTED_LENGTH)}"' if proposal.text else "a retraction"
        found.append(f"unconfirmed: {proposal.agent} proposed {change} on {day_text(proposal.at, zone)}")
    return found
