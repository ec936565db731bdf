"""An item: what a page shows of a record as one line. It is an entry, or a line or sentence of a long one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, pairwise, takewhile

from custodian.domain.reading import Reading, Role
from custodian.domain.record import CURATED, KEPT_OUT, PINNED_IN, Kind, Mark, Record, excerpt
from custodian.domain.statement import Statement, heading_of
from custodian.recall.pages.text import LONGEST_TEXT
from custodian.text.markdown import REASON_LABEL
from custodian.text.sentences import Span, lines, sentences

# A longer entry from a file is taken apart. What an agent sent as one thing, and a rule or task, may be longer.
_LONGEST_ENTRY, _LONGEST_RUN = 300, 240
_SHORT_LEAD = 30
_BOLD = re.compile(r"(?<![\w/*])\*\*(?![/*])(?: (?=[A-Z]))?(?=\S)(.+?)(?<![\s/])\*\*")
_NUMBERING = re.compile(r"^\d+[.)] ")
_LINK = re.compile(r"\[\[(?:[^\[\]|\n]*\|)?([^\[\]\n]*)\]\]|\[([^\[\]\n]+)\]\([\w./ -]+\.md\)")
_REASON = re.compile(rf"\n\W*{REASON_LABEL}[*_]*:")
_LABEL = re.compile(r"([^\W\d][\w -]{1,24}): ")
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
    before: str  # This is what precedes it on its line: a bullet, a quotation's sign, or other sentences.
    has_a_lead: bool = False  # It is one entry of a list that a sentence introduced.
    place: int = 0  # This counts how many items that say something come before it in its section.
    person: str = ""  # This says whom its section of the owner's profile is about, if not the owner.

    @property
    def start(self) -> int | None:
        """What names the item within its record."""
        return None if self.is_whole else self.span.start

    @property
    def is_all_there(self) -> bool:
        """Whether it says all that the record does."""
        return self.is_whole and self.span.end == len(self.record.text) <= LONGEST_TEXT

    @property
    def opens_its_section(self) -> bool:
        return self.place == 0

    @property
    def label(self) -> str:
        """The words before the colon in a line such as "next_step: open the pull request"."""
        return found[1].replace("_", " ") if (found := _LABEL.match(self.text)) else ""

    @property
    def subject(self) -> str:
        """The nearest heading, or else the label."""
        return self.heading.rpartition(" / ")[2] or self.label

    @property
    def filed_under(self) -> str:
        """All the headings above it."""
        return f"{(self.record.folder or '').partition('/')[2]} {self.heading}"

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
    body = Span(title.end + 1 if title.end else 0, _end_of_the_gist(record, title))
    spans = list(_parts(record, body)) if statements and _is_taken_apart(record, body) else [body]
    found = []
    for span in spans:
        inside = [part for part in statements if span.start <= part.start < span.end]
        standing = [part for part in inside if not any(mark.covers(part.start, part.end) for mark in marks)]
        text = excerpt(without_markup(_without(marks, span, record.text)), LONGEST_TEXT)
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
            item = replace(item, heading=heading, text=item.text[len(lead) + 2 :], has_a_lead=len(lead) > _SHORT_LEAD)
        found.append(item)
    return found


def with_their_places(items: Sequence[PageItem]) -> list[PageItem]:
    """The items must come in the order in which they were stored."""
    found = []
    for _, section in groupby(items, key=_section_of):
        place = 0
        for item in section:
            found.append(replace(item, place=place))
            place += item.reading.role is not Role.NOTHING
    return found


def _section_of(item: PageItem) -> tuple[str | None, ...]:
    """An entry of many lines under no heading is a section itself."""
    record = item.record
    return record.provenance.session, record.folder, item.heading or ("" if item.is_whole else record.id)


def _shared_lead(one: PageItem, other: PageItem) -> str:
    if CURATED not in one.record.tags or (one.record.provenance, one.heading) != (
        other.record.provenance,
        other.heading,
    ):
        return ""
    pairs = zip(one.text.split(": ")[:-1], other.text.split(": ")[:-1], strict=False)
    lead = ": ".join(part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    return lead if len(lead.split()) > 2 and "; " not in lead else ""


def without_markup(text: str) -> str:
    """Remove bold type, and put the words of a link to another note in place of the link."""
    return _LINK.sub(lambda link: link[1] or link[2] or "", _BOLD.sub(r"\1", text))


def _end_of_the_gist(record: Record, title: Span) -> int:
    """An imported entry has its "Why:" and "How to apply:" after it. A page has room for the rule, not its story."""
    reason = _REASON.search(record.text, title.end + 2) if CURATED in record.tags else None
    return reason.start() if reason else len(record.text)


def _is_taken_apart(record: Record, body: Span) -> bool:
    if record.kind is Kind.DOCUMENT:
        return True
    is_entry = CURATED in record.tags and record.kind not in (Kind.RULE, Kind.TASK)
    return record.kind is not Kind.TASK and body.end - body.start > (_LONGEST_ENTRY if is_entry else LONGEST_TEXT)


def _parts(record: Record, body: Span) -> Iterator[Span]:
    """Return an entry's lines.

    A long one comes in runs of sentences, since a single sentence seldom says what it is about.
    """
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
    """Return what the rest of an entry is about, when the words that said so are overtaken."""
    return next((name.text for name in statement.reading.names if statement.text.find(name.text) in range(8)), "")


def _nearest(headings: str, record: Record) -> str:
    """Return the last heading. A note's title stays with it, and so does the heading above one such as "Details"."""
    parts = headings.split(" > " if record.kind is Kind.DOCUMENT else " / ")
    needs_both = record.kind is Kind.DOCUMENT or 1 in (len(parts[0].split()), len(parts[-1].split()))
    shown = [parts[0], parts[-1]] if needs_both else parts[-1:]
    return " / ".join(dict.fromkeys(_NUMBERING.sub("", without_markup(part)) for part in shown))


def _filed_under(record: Record) -> str:
    """A heading such as "Preferences" does not lead an entry's text, and still shows which entries belong together."""
    levels = (record.folder or "").split("/")[1:] if CURATED in record.tags and record.kind is Kind.PROFILE else []
    return without_markup(levels[-1]).rstrip(":") if levels else ""


def _as_one(statements: Sequence[Statement], record: Record) -> Reading:
    """Return the reading of the most important statement, with what the others add."""
    if not statements:
        return Reading({_ROLE_OF_KIND.get(record.kind, Role.STATE): 1.0})
    readings = [statement.reading for statement in statements]
    weightiest = max(readings, key=lambda reading: reading.importance)
    return replace(
        weightiest,
        # What follows a rule explains it.
        roles=readings[0].roles if readings[0].role is Role.RULE else weightiest.roles,
        about_owner=max(reading.about_owner for reading in readings),
        blocker=max(reading.blocker for reading in readings),
        names=tuple(name for reading in readings for name in reading.names),
    )
