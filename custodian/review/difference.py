"""Marks the words in which two statements differ."""

import re
from datetime import datetime
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from custodian.domain.field_changes import from_first_difference
from custodian.domain.record import Record
from custodian.review.items import ReviewItem, Shown

# More than this is not compared by eye, and the comparison is quadratic. The record's own page has the rest.
SHOWN_CHARACTERS = 1500
# This matches a number or a word with its inner punctuation, one character of an unspaced script, or anything else.
_TOKEN = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:[.,:/'’-][^\W\u3040-\u9fff]+)*|\s+|.", re.DOTALL
)


class Piece(NamedTuple):
    text: str
    changed: bool


class Side(NamedTuple):
    caption: str
    statement: Shown
    pieces: list[Piece]


def sides(item: ReviewItem) -> list[Side]:
    """The first is compared with the second, and each later one with the one before it."""
    texts = [statement.text for _, statement in item.sides]
    pairs = [marked(*pair) for pair in pairwise(texts)]
    pieces = [pairs[0][0], *(pair[1] for pair in pairs)] if pairs else [[Piece(shortened(t), False)] for t in texts]
    return [Side(*side, own) for side, own in zip(item.sides, pieces, strict=True)]


def marked(old: str, new: str) -> list[list[Piece]]:
    """Return each text in pieces. Case, spacing and a closing stop are no difference."""
    tokens = [_TOKEN.findall(shortened(text)) for text in from_first_difference(old, new, SHOWN_CHARACTERS)]
    places = [[at for at, token in enumerate(side) if token.strip(" \t\n.,")] for side in tokens]
    before, after = ([side[at].casefold() for at in own] for side, own in zip(tokens, places, strict=True))
    changed = [set(own) for own in places]
    for *starts, size in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks():
        for side, start in enumerate(starts):
            changed[side] -= set(places[side][start : start + size])
    return [_pieces(side, own) for side, own in zip(tokens, changed, strict=True)]


def with_marks(record: Record, now: datetime, length: int | None = None) -> list[Piece]:
    """Return a record's text, up to `length`, in pieces. Those that are out of date now count as changed."""
    text, marks = record.text[:length], record.marks_at(now)
    edges = sorted({0, len(text), *(min(edge, len(text)) for mark in marks for edge in (mark.start, mark.end))})
    pieces = [Piece(text[start:end], any(m.covers(start, end) for m in marks)) for start, end in pairwise(edges)]
    return pieces if text == record.text else [*pieces, Piece("…", False)]


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"


def _pieces(tokens: list[str], changed: set[int]) -> list[Piece]:
    gaps = {at for at, token in enumerate(tokens) if token.isspace() and {at - 1, at + 1} <= changed}
    runs = groupby(enumerate(tokens), key=lambda placed: placed[0] in changed or placed[0] in gaps)
    return [Piece("".join(token for _, token in run), differs) for differs, run in runs]
