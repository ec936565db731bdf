"""Questions about the current value of things that have changed. Search is most easily wrong about those."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from custodian.domain.record import How, Record
from custodian.domain.statement import heading_of
from custodian.recall.successors import Successors
from custodian.store.reader import Reader
from custodian.text.stems import stem
from custodian.text.words import FUNCTION_WORDS
from custodian.upkeep.score.generating import LONGEST_STATEMENT, opening

LEAST_SHARED = 2  # With fewer words in common, the two statements do not show what their subject is.


class ChangeQuestion(NamedTuple):
    question: str
    stale: str
    current: Record


def change_of(reader: Reader, old: Record, now: datetime) -> ChangeQuestion | None:
    """Return what became of a record that was replaced, or of the first statement in it that was overtaken."""
    for stale, words, current in _successions(reader, old, now):
        if current.is_current(now) and not current.purged and len(stale) <= LONGEST_STATEMENT and stale not in words:
            heading = heading_of(old).of(old.text)
            if subject := _shared(f"{heading} {stale}", f"{heading_of(current).of(current.text)} {words}"):
                return ChangeQuestion(f"What is the latest on {subject}?", stale, current)
            if start := opening(stale):
                return ChangeQuestion(f"What is the latest on {heading} {start}?".replace("  ", " "), stale, current)
    return None


def _successions(reader: Reader, old: Record, now: datetime) -> Iterator[tuple[str, str, Record]]:
    """Yield the old words, the words that hold now, and the record that those are in."""
    successors = Successors(reader, now, None)
    for mark in successors.followed(old).marks_at(now):
        if mark.how is How.OVERTAKEN and mark.by_text and (current := successors.record(mark.by)):
            yield mark.text, mark.by_text, current
    if old.superseded_by and not old.purged:
        head = reader.head(old)
        yield old.text, head.text, head


def _shared(old: str, new: str) -> str | None:
    """Return the words of the old statement that the new one has too.

    Numbers are left out, since they are the values.
    """
    stems = {stem(word.casefold()) for word in _words(new)}
    shared = {word.casefold(): word for word in _words(old) if stem(word.casefold()) in stems}
    return " ".join(shared.values()) if len(shared) >= LEAST_SHARED else None


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_][\w-]+", text) if word.casefold() not in FUNCTION_WORDS]
