"""The owner's `truth` note about an entity, line by line, with what later statements have changed."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from custodian.domain.entity import Entity
from custodian.domain.record import Mark, Record, excerpt
from custodian.domain.statement import heading_of
from custodian.recall.pages.items import without_markup
from custodian.recall.successors import Successors
from custodian.store.entities import lookup
from custodian.store.reader import Reader

LONGEST_LINE = 500

_LINE = re.compile(r"(?m)^(?:- )?(?P<words>.*\S)")


class NoteLine(NamedTuple):
    """`text` is what still holds of the line, and `marks` has the statements that overtook the rest."""

    record: Record
    heading: str
    text: str
    marks: list[Mark]

    @property
    def wording(self) -> str:
        """What holds now comes first."""
        later = (
            f"Since {mark.since:%Y-%m-%d}: {_plain(mark.by_text or 'no longer so')} "
            f"(the note says: {_plain(mark.text)})"
            for mark in self.marks
        )
        return " ".join(filter(None, [self.text, *later]))


def note_lines(reader: Reader, entity: Entity, now: datetime) -> list[NoteLine]:
    notes = map(Successors(reader, now, None).followed, lookup.own_notes(reader, entity))
    return [line for record in notes for line in _lines(record, record.marks_at(now))]


def _lines(record: Record, marks: list[Mark]) -> Iterator[NoteLine]:
    headings = heading_of(record)
    heading = headings.of(record.text).partition(" > ")[2].rpartition(" > ")[2]
    for line in _LINE.finditer(record.text, headings.end):
        start, end = line.span("words")
        touching = [mark for mark in marks if mark.touches(start, end)]
        standing = list(line["words"])
        for mark in touching:
            covered = range(max(mark.start, start) - start, min(mark.end, end) - start)
            standing[covered.start : covered.stop] = " " * len(covered)
        text = _plain("".join(standing))
        own = [mark for mark in touching if mark.start >= line.start()]
        if (has_words := bool(re.search(r"\w", text))) or own:
            yield NoteLine(record, heading, text if has_words else "", own)


def _plain(text: str) -> str:
    return excerpt(without_markup(text).replace("**", ""), LONGEST_LINE)
