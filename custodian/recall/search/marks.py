"""What the marks on a hit mean for the question that was asked."""

from collections.abc import Mapping
from datetime import datetime

from custodian.domain.record import Mark, Record
from custodian.recall.search import excerpts
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import About, Question
from custodian.text.sentences import Span


def on_the_match(candidate: Candidate, shares: Mapping[str, float], now: datetime) -> list[Mark]:
    """Return the marks on what the question is about.

    A mark on another clause of the record does not count against it.
    """
    record, best = candidate.record, candidate.excerpts[0]
    marks = [mark for mark in record.marks_at(now) if mark.touches(*best)]
    if not marks:
        return []
    standing = [
        excerpts.overlap(span.of(record.text), shares)
        for span in excerpts.statements_in(record, best)
        if not any(mark.touches(*span) for mark in marks)
    ]
    marks = [mark for mark in marks if not standing or excerpts.overlap(mark.text, shares) > max(standing)]
    return [mark for mark in marks if _bears_as_much_as_the_rest(record, mark, shares)]


def _bears_as_much_as_the_rest(record: Record, mark: Mark, shares: Mapping[str, float]) -> bool:
    """A marked item of a list is not what was asked about, if the other items hold more of the question."""
    marked = Span(mark.start, mark.end)
    around = excerpts.statements_in(record, marked) or [marked]
    rest = f"{record.text[around[0].start : mark.start]} {record.text[mark.end : around[-1].end]}"
    changed, unchanged = (excerpts.overlap(text, shares) for text in (f"{mark.text} {mark.by_text or ''}", rest))
    return changed >= unchanged or excerpts.overlap(f"{rest} {mark.text}", shares) > unchanged


def holds_in_part(candidate: Candidate, now: datetime) -> bool:
    """Return whether only a phrase of the matching statement has changed.

    The question may be about the rest, which the successor does not repeat. Its note gives both.
    """
    record = candidate.record
    if not record.is_current(now) or candidate.replaced_by:
        return False
    marks = record.marks_at(now)
    return any(
        record.text[at].isalnum() and not any(mark.touches(at, at + 1) for mark in marks)
        for changed in candidate.overtaken
        for statement in excerpts.statements_in(record, Span(changed.start, changed.end))
        for at in range(*statement)
    )


def held_then(candidate: Candidate, question: Question) -> bool:
    """Return whether an overtaken statement is the very one that a question about the past asks for."""
    if question.about is About.FORMER:
        return True
    began = candidate.record.occurred_at
    return any(began < when.end <= mark.since for mark in candidate.overtaken for when in question.periods[:1])


def lead_with_the_change(successor: Candidate, candidates: list[Candidate]) -> None:
    """A long record that is a hit for what it overtook shows those words, and not others that happen to match."""
    if not successor.parts.get("successor"):
        return
    marks = (mark for one in candidates for mark in one.overtaken if mark.by == successor.record.id)
    if (mark := next(marks, None)) and not successor.excerpts[0].start <= mark.by_start < successor.excerpts[0].end:
        successor.excerpts = [Span(mark.by_start, mark.by_end)]
