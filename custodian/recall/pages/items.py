"""An item: what a page shows of a record as one line. It is an entry, or a line or sentence of a long one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from custodian.domain.reading import Reading, Role
from custodian.domain.record import CURATED, KEPT_OUT, PINNED_IN, Kind, Mark, Record, excerpt
from custodian.domain.statement import Statement, heading_of
from custodian.recall.pages.text import LONGEST_TEXT
from custodian.text.sentences import Span, lines, sentences

# A longer entry from a file is taken apart. What an agent sent as one thing, and a rule or task, may be longer.
_LONGEST_ENTRY = 280
_BOLD = re.compile(r"(?<![\w/*])\*\*(?![\s/*])(.+?)(?<![\s/])\*\*")
_NUMBERING = re.compile(r"^\d+[.)] ")
_WORD = re.compile(r"\w\w")
_ROLE_OF_KIND = {
    Kind.RULE: Role.RULE,
    Kind.TASK: Role.TASK,
    Kind.EXPERIENCE: Role.KNOWLEDGE,
    Kind.EVENT: Role.HAPPENING,
    Kind.SUMMARY: Role.HAPPENING,
}


@dataclass(frozen=True)
class Item:
    """`text` has neither the headings nor any overtaken words. `is_whole` says that the record has no other item."""

    record: Record
    span: Span
    heading: str
    text: str
    reading: Reading
    is_whole: bool

    @property
    def start(self) -> int | None:
        """What names the item within its record."""
        return None if self.is_whole else self.span.start

    @property
    def is_all_there(self) -> bool:
        """Whether it says all that the record does."""
        return self.is_whole and len(self.record.text) <= LONGEST_TEXT

    @property
    def is_pinned(self) -> bool:
        narrowed = [tag for tag in self.record.tags if tag.startswith(f"{PINNED_IN}:")]
        return self.record.pinned and (not narrowed or self.is_whole or f"{PINNED_IN}:{self.start}" in narrowed)

    @property
    def is_kept_out(self) -> bool:
        return KEPT_OUT in self.record.tags or f"{KEPT_OUT}:{self.start}" in self.record.tags


def items_of(record: Record, statements: Sequence[Statement], now: datetime) -> list[Item]:
    """A record that has not been read yet is taken for what its kind says."""
    title, marks = heading_of(record), record.marks_at(now)
    body = Span(title.end + 1 if title.end else 0, len(record.text))
    spans = list(_parts(record, body)) if statements and _is_taken_apart(record, body) else [body]
    found = []
    for span in spans:
        inside = [part for part in statements if span.start <= part.start < span.end]
        standing = [part for part in inside if not any(mark.covers(part.start, part.end) for mark in marks)]
        text = excerpt(plain(_without(marks, span, record.text)), LONGEST_TEXT)
        if (standing or not statements) and _WORD.search(text):
            lost_subject = _subject(inside[0]) if standing and standing[0] is not inside[0] else ""
            heading = _nearest(title.of(record.text), record) or lost_subject or _filed_under(record)
            found.append(Item(record, span, heading, text, _as_one(standing, record), len(spans) == 1))
    return found


def plain(text: str) -> str:
    return _BOLD.sub(r"\1", text)


def _is_taken_apart(record: Record, body: Span) -> bool:
    if record.kind is Kind.DOCUMENT:
        return True
    is_entry = CURATED in record.tags and record.kind not in (Kind.RULE, Kind.TASK)
    return record.kind is not Kind.TASK and body.end - body.start > (_LONGEST_ENTRY if is_entry else LONGEST_TEXT)


def _parts(record: Record, body: Span) -> Iterator[Span]:
    for line in lines(body.of(record.text)):
        start = body.start + line.start
        text = line.of(body.of(record.text))
        parts = sentences(text) if len(text) > _LONGEST_ENTRY else [Span(0, len(text))]
        yield from (Span(start + part.start, start + part.end) for part in parts)


def _without(marks: Sequence[Mark], span: Span, text: str) -> str:
    kept, position = [], span.start
    for mark in sorted((mark for mark in marks if mark.touches(*span)), key=lambda mark: mark.start):
        kept.append(text[position : mark.start])
        position = max(position, mark.end)
    return "…".join([*kept, text[position : span.end]]).strip()


def _subject(statement: Statement) -> str:
    """What the rest of an entry is about, when the words that said so are overtaken."""
    return next((name.text for name in statement.reading.names if statement.text.find(name.text) in range(8)), "")


def _nearest(headings: str, record: Record) -> str:
    """The last heading, and for a note also its title."""
    parts = headings.split(" > " if record.kind is Kind.DOCUMENT else " / ")
    shown = [parts[0], parts[-1]] if record.kind is Kind.DOCUMENT or len(parts[0].split()) == 1 else parts[-1:]
    return " / ".join(dict.fromkeys(_NUMBERING.sub("", plain(part)) for part in shown))


def _filed_under(record: Record) -> str:
    """A heading such as "Preferences" does not lead an entry's text, and still shows which entries belong together."""
    levels = (record.folder or "").split("/")[1:] if CURATED in record.tags and record.kind is Kind.PROFILE else []
    return plain(levels[-1]).rstrip(":") if levels else ""


def _as_one(statements: Sequence[Statement], record: Record) -> Reading:
    """The reading of the most important statement, with what the others add."""
    if not statements:
        return Reading({_ROLE_OF_KIND.get(record.kind, Role.STATE): 1.0})
    readings = [statement.reading for statement in statements]
    return replace(
        max(readings, key=lambda reading: reading.importance),
        about_owner=max(reading.about_owner for reading in readings),
        blocker=max(reading.blocker for reading in readings),
        names=tuple(name for reading in readings for name in reading.names),
    )
