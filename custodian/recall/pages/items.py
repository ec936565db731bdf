"""An item: what a page shows of a record as one line. It is an entry, or a line or sentence of a long one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise, takewhile

from custodian.domain.reading import Reading, Role
from custodian.domain.record import CURATED, KEPT_OUT, PINNED_IN, Kind, Mark, Record, excerpt
from custodian.domain.statement import Statement, heading_of
from custodian.recall.pages.text import LONGEST_TEXT
from custodian.text.sentences import Span, lines, sentences

# A longer entry from a file is taken apart. What an agent sent as one thing, and a rule or task, may be longer.
_LONGEST_ENTRY, _LONGEST_RUN = 300, 240
_SHORT_LEAD = 30
_BOLD = re.compile(r"(?<![\w/*])\*\*(?![/*])(?: (?=[A-Z]))?(?=\S)(.+?)(?<![\s/])\*\*")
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
class PageItem:
    """`text` has neither the headings nor any overtaken words. `is_whole` says that the record has no other item."""

    record: Record
    span: Span
    heading: str
    text: str
    reading: Reading
    is_whole: bool
    before: str  # What precedes it on its line: a bullet, a quotation's sign, or other sentences.
    person: str = ""  # Whom its section of the owner's profile is about, if not the owner.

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


def items_of(record: Record, statements: Sequence[Statement], now: datetime) -> list[PageItem]:
    """A record that has not been read yet is taken for what its kind says."""
    title, marks = heading_of(record), record.marks_at(now)
    body = Span(title.end + 1 if title.end else 0, len(record.text))
    spans = list(_parts(record, body)) if statements and _is_taken_apart(record, body) else [body]
    found = []
    for span in spans:
        inside = [part for part in statements if span.start <= part.start < span.end]
        standing = [part for part in inside if not any(mark.covers(part.start, part.end) for mark in marks)]
        text = excerpt(without_bold(_without(marks, span, record.text)), LONGEST_TEXT)
        if (standing or not statements) and _WORD.search(text):
            lost_subject = _subject(inside[0]) if standing and standing[0] is not inside[0] else ""
            heading = _nearest(title.of(record.text), record) or lost_subject or _filed_under(record)
            before = record.text[title.end : span.start].rpartition("\n")[2]
            found.append(PageItem(record, span, heading, text, _as_one(standing, record), len(spans) == 1, before))
    return found


def with_leads_as_headings(items: Sequence[PageItem]) -> list[PageItem]:
    """The entries of a list each begin with the sentence that introduced it. That needs saying only once."""
    leads = [_shared_lead(one, other) for one, other in pairwise(items)]
    found = []
    for item, *both in zip(items, ["", *leads], [*leads, ""], strict=False):
        if lead := min(filter(None, both), key=len, default=""):
            heading = lead if len(lead) > _SHORT_LEAD else ": ".join(filter(None, [item.heading, lead]))
            item = replace(item, heading=heading, text=item.text[len(lead) + 2 :])
        found.append(item)
    return found


def _shared_lead(one: PageItem, other: PageItem) -> str:
    if CURATED not in one.record.tags or (one.record.provenance, one.heading) != (
        other.record.provenance,
        other.heading,
    ):
        return ""
    pairs = zip(one.text.split(": ")[:-1], other.text.split(": ")[:-1], strict=False)
    lead = ": ".join(part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return lead if len(lead.split()) > 2 and "; " not in lead else ""


def without_bold(text: str) -> str:
    return _BOLD.sub(r"\1", text)


def _is_taken_apart(record: Record, body: Span) -> bool:
    if record.kind is Kind.DOCUMENT:
        return True
    is_entry = CURATED in record.tags and record.kind not in (Kind.RULE, Kind.TASK)
    return record.kind is not Kind.TASK and body.end - body.start > (_LONGEST_ENTRY if is_entry else LONGEST_TEXT)


def _parts(record: Record, body: Span) -> Iterator[Span]:
    """Its lines. A long one comes in runs of sentences, since a single sentence seldom says what it is about."""
    for line in lines(body.of(record.text)):
        offset = body.start + line.start
        first, *rest = sentences(record.text[offset : body.start + line.end]) or [Span(0, line.end - line.start)]
        start, end = first
        for sentence in rest:
            if sentence.end - start > _LONGEST_RUN:
                yield Span(offset + start, offset + end)
                start = sentence.start
            end = sentence.end
        yield Span(offset + start, offset + end)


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
    return " / ".join(dict.fromkeys(_NUMBERING.sub("", without_bold(part)) for part in shown))


def _filed_under(record: Record) -> str:
    """A heading such as "Preferences" does not lead an entry's text, and still shows which entries belong together."""
    levels = (record.folder or "").split("/")[1:] if CURATED in record.tags and record.kind is Kind.PROFILE else []
    return without_bold(levels[-1]).rstrip(":") if levels else ""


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
