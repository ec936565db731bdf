"""From ranked candidates to hits. The leading hits bring the context that they need, and the others are short."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import takewhile
from operator import eq

from custodian.domain.record import Kind, Record
from custodian.recall.notes import Shown, note_of
from custodian.recall.search import excerpts
from custodian.recall.search.candidate import Candidate
from custodian.recall.search.question import Asks, Question
from custodian.text.sentences import Span

# This says how many characters the first hits may show, by what is asked. Any later hit shows only what matches.
ROOM = {Asks.LIST: (750, 600, 450), Asks.WHY: (450, 350), Asks.ACCOUNT: (450, 350)}
USUAL_ROOM = (260,)
# A record that ranks this high is a hit of its own, so no note above it need repeat it. A weak one behind a strong one
# does not reach a prompt by itself, and so remains context.
OWN_HIT = 3
SHORT_SECTION = 400  # A section of up to this many characters comes whole, since part of a list misleads.
# Before the cells of a row, anything shorter than this many characters is the name of its first column.
LEAST_LEAD = 20


@dataclass(frozen=True)
class Presented:
    candidate: Candidate
    score: float
    note: str
    context: list[str]  # These are the ids of the other records that the note shows.


@dataclass(frozen=True)
class Presenter:
    question: Question
    beside: Callable[[Candidate], list[Candidate]]  # This gives the other entries under a candidate's heading.
    zone: tzinfo
    now: datetime

    def present(self, ranked: list[tuple[Candidate, float]], count: int) -> list[Presented]:
        """What a note above has shown as context is a hit again only if too few others are left."""
        rooms, shown = iter(ROOM.get(self.question.asks, USUAL_ROOM)), set[str]()
        first = [one for one, _ in ranked[: min(OWN_HIT, count)] if self.question.asks is not Asks.LIST]
        leaders = {one.record.id for one in first if one.is_strong or not first[0].is_strong}
        scores = {one.record.id: score for one, score in ranked}
        found, spare = list[Presented](), len(ranked) - count
        for candidate, score in ranked:
            if len(found) == count:
                break
            is_repeat = candidate.record.id in shown
            if is_repeat and spare > 0:
                spare -= 1
                continue
            shown.add(candidate.record.id)
            found.append(self._present(candidate, score, 0 if is_repeat else next(rooms, 0), shown | leaders, scores))
            shown.update(found[-1].context)
        return found

    def _present(
        self, candidate: Candidate, score: float, room: int, shown: set[str], scores: dict[str, float]
    ) -> Presented:
        spans = _own_spans(candidate, room)
        room -= sum(span.end - span.start for span in spans)
        others = [other for other in self.beside(candidate) if other.record.id not in shown] if room > 0 else []
        whole = sum(span.end - span.start for span in (_after_shared_lead(o.record, candidate.record) for o in others))
        room = whole if room < whole <= SHORT_SECTION else room
        entries = sorted(self._fitting(candidate, others, room, scores), key=lambda entry: entry.record.n)
        note = note_of(Shown(candidate.record, spans), self.zone, self.now, entries, candidate.replaced_by)
        return Presented(candidate, score, note, [entry.record.id for entry in entries])

    def _fitting(
        self, candidate: Candidate, others: list[Candidate], room: int, scores: dict[str, float]
    ) -> Iterator[Shown]:
        """Return the entries that fit.

        Those that were ranked come first, and then the nearest. A list is given from its beginning.
        """

        def place(other: Candidate) -> tuple[float, float]:
            # What follows a line explains it more often than what precedes it.
            return -scores.get(other.record.id, float("-inf")), abs(other.row - candidate.row - 0.5)

        for other in others if self.question.asks is Asks.LIST else sorted(others, key=place):
            body = _after_shared_lead(other.record, candidate.record)
            if body.end - body.start <= room and self._is_plain(other.record):
                room -= body.end - body.start
                yield Shown(other.record, [body])

    def _is_plain(self, record: Record) -> bool:
        """Return whether it can be shown without remarks of its own, for which context has no place."""
        is_disputed = record.conflicts_with or record.proposed or (record.kind is Kind.RULE and not record.approved)
        return record.is_current(self.now) and not is_disputed and not record.marks_at(self.now)


def _after_shared_lead(record: Record, shown: Record) -> Span:
    """An import repeats the sentence that introduces a list before each item. A note says it once."""
    body = excerpts.body_of(record)
    shared = sum(1 for _ in takewhile(bool, map(eq, record.text, shown.text)))
    lead = record.text.rfind(": ", 0, shared) + 2
    is_column = "; " in record.text[lead:] and lead - body.start < LEAST_LEAD
    return Span(lead, body.end) if lead > body.start + 1 and not is_column else body


def _own_spans(candidate: Candidate, room: int) -> list[Span]:
    """Return the best excerpt, and then as much of the rest of a long record as there is room for."""
    best, body = candidate.excerpts[0], excerpts.body_of(candidate.record)
    room -= best.end - best.start
    if room <= 0 or best == body or candidate.record.kind is Kind.TURN:
        return [best]
    after = excerpts.statements_in(candidate.record, Span(best.end, min(best.end + 2 * room, body.end)))
    before = excerpts.statements_in(candidate.record, Span(max(best.start - 2 * room, body.start), best.start))
    more: list[Span] = []
    for span in (*after[:1], *candidate.excerpts[1:2], *after, *before[::-1], *candidate.excerpts[2:]):
        if span.end - span.start <= room and not any(s.start < span.end and span.start < s.end for s in (best, *more)):
            more.append(span)
            room -= span.end - span.start
    return [best, *sorted(more, key=lambda span: (span.start < best.start, span.start))]
