"""A statement: a span of a record that can be true or false alone, with the context in which it is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from custodian.domain.reading import InContext, Reading, Role
from custodian.domain.record import CURATED, Kind, Record, excerpt
from custodian.domain.speech import spoken
from custodian.text.sentences import Span, clauses, sentences

# A record with more statements than this is reference material. The rest of it stays searchable, and is never marked.
MOST_STATEMENTS = 400
# The models read no further. Anything longer without a stop is data, not a statement.
LONGEST_STATEMENT = 1200
_CONTEXT_CHARACTERS = 160
_SUBJECT_WORDS = 6
_LEADS_ON = re.compile(r"(?i)\W*(?:s?he|it|its|they|his|her|their|this|that|these|those)\b")
# An import writes a ticked box as "Done: ".
_TICK = re.compile(r"(?:\[[xX]\]|[☑✅]\ufe0f?|Done:) ")
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Statement:
    """A span of a record, with what the reading model says about it.

    It is derived from the record's text, whose characters its offsets count.
    """

    start: int
    end: int
    text: str
    context: str
    reading: Reading

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def lasts(self) -> bool:
        return self.reading.role is not Role.NOTHING


def ticked_off(text: str) -> str | None:
    """Return the words behind a ticked box, if the text begins with one."""
    return text[tick.end() :] if (tick := _TICK.match(text)) else None


def minding_a_tick(text: str, reading: Reading) -> Reading:
    """A ticked item keeps the wording of a task, but tells of something that has happened."""
    if not ticked_off(text):
        return reading
    done = {Role.TASK: 0.0, Role.HAPPENING: reading.chance(Role.TASK, Role.HAPPENING)}
    return replace(reading, roles={**reading.roles, **done})


def split(record: Record) -> list[tuple[Span, InContext]]:
    """Return the spans of a record's statements, each with the context in which it is to be read."""
    if record.kind is Kind.TURN:
        return spoken(record.text)
    return list(islice(_statements(record), MOST_STATEMENTS))


def heading_of(record: Record) -> Span:
    """Return the span of the headings with which an import or a note folder began the text.

    It is empty if there are none.
    """
    if record.kind is Kind.DOCUMENT:
        title, newline, _ = record.text.partition("\n")
        # Reflection may have cut a followed note's name from a deep folder.
        is_a_note = record.provenance.session.startswith("note-") or _is_filed(title.partition(" > ")[0], record)
        return Span(0, len(title) if newline and is_a_note else 0)
    opening = record.text[: _CONTEXT_CHARACTERS * 2].partition("\n")[0] if CURATED in record.tags else ""
    # A heading may hold a colon itself, so the longest beginning that the folder accounts for is taken.
    ends = [colon.start() for colon in re.finditer(": ", opening) if _is_filed(opening[: colon.start()], record)]
    return Span(0, max(ends, default=0))


def _is_filed(text: str, record: Record) -> bool:
    """Return whether the words stand in the record's folder, in their order."""
    words, filed = _WORD.findall(text.casefold()), iter(_WORD.findall((record.folder or "").casefold()))
    return bool(words) and all(word in filed for word in words)


def _statements(record: Record) -> Iterator[tuple[Span, InContext]]:
    heading = heading_of(record)
    offset = heading.end + 1 if heading.end else 0
    title, body, subject = heading.of(record.text), record.text[offset:], ""
    for sentence in sentences(body):
        for n, clause in enumerate(clauses(body, sentence)):
            text = clause.of(body)
            if not (_WORD.search(text) or title) or len(text) > LONGEST_STATEMENT:
                continue
            # An entry is about what it begins with. A section of a note has many entries.
            leans = n > 0 or _LEADS_ON.match(text) or record.kind is not Kind.DOCUMENT
            context = " > ".join(filter(None, [title, subject if leans else ""]))
            span = Span(offset + clause.start, offset + clause.end)
            yield span, InContext(text, excerpt(context, _CONTEXT_CHARACTERS))
            if not subject or not leans:
                subject = " ".join(text.split()[:_SUBJECT_WORDS])
